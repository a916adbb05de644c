"""From a stream of samples to windows of one signal each: detection, tracking and conditioning."""
