"""What decides the windows that a model sees. Its file stores them, so it always sees signals as it did in training."""

from dataclasses import dataclass

WINDOW = 128


@dataclass(frozen=True)
class FrontEndSettings:
    power_share: float = 0.96  # a signal's bandwidth holds this much of its power, spectral lines aside
    occupancy: float = 1 / 3  # share of the conditioned band that this bandwidth fills
    flat_width: float = 1.3  # the filter is flat over this many bandwidths...
    stop_width: float = 2.2  # ...and reaches zero at this many
    fewest_windows: int = 4  # a short segment is oversampled to give this many
    bag_windows: int = 32  # consecutive windows that are embedded together
    segment_bags: int = 2  # the most bags that one segment gives
    quiet_window_power: float = 0.05  # a window with less than this share of a typical loud one's power is a gap
    dither_power: float = 1e-5  # of the signal's
    expert_features: bool = False  # each segment comes with those of `features.expert`
    synchronise: bool = False  # windows hold one sample per symbol, with the carrier's offset removed
