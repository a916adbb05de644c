"""The paths that release 0.2.0 showed. The readers are in `recordings`, and the writers in `output`."""
