"""The user's settings for the detector."""

from dataclasses import dataclass, field
from numbers import Real
from statistics import NormalDist

import numpy as np

from amrclassify.errors import InputError

Band = tuple[float, float]  # centre and width, in the sample rate's units
Edges = tuple[float, float]  # lowest and highest, in cycles per sample

WHOLE_BAND = (-0.5, 0.5)
RECEIVERS = ("auto", "iq", "ssb", "fm")
MOST_SIGNALS = 2000  # at once


@dataclass(frozen=True)
class DetectorSettings:
    """What counts as a signal. A bad value raises InputError.

    Args:
        false_alarm_rate: the chance that noise alone passes the threshold in one cell of time and frequency.
        min_snr_db: signals that are weaker than this in their own band are not reported.
        hang_time: the seconds of silence that end a signal. None chooses by each signal's width and envelope.
        min_duration: signals that last fewer seconds are not reported.
        ignore: bands, as `(centre, width)`, in which nothing is reported. A centre is an offset or an RF frequency.
        receiver: what real samples are: `ssb` or `fm` for such a receiver's audio, or `iq` for baseband with no Q.
            `auto` tells from the waveform. Samples that are not real are always I/Q.

    Example:
        `classify(samples, 2.4e6, detector=DetectorSettings(min_snr_db=10, ignore=[(0, 5e3)]))`
    """

    false_alarm_rate: float = 1e-9
    min_snr_db: float = 1.0
    hang_time: float | None = None
    min_duration: float = 0.0
    ignore: tuple[Band, ...] = ()
    receiver: str = "auto"

    def __post_init__(self) -> None:
        if not isinstance(self.receiver, str) or self.receiver not in RECEIVERS:
            raise InputError(f"the receiver is {self.receiver!r}: choose {', '.join(RECEIVERS)}")
        _check(self.false_alarm_rate, 1e-15, 1e-3, "false-alarm rate", "a probability from 1e-15 to 1e-3")
        _check(self.min_snr_db, -20, 200, "least SNR", "decibels from -20 to 200")
        _check(self.min_duration, 0, 3600, "least duration", "seconds from 0 to 3600")
        if self.hang_time is not None:
            _check(self.hang_time, 0, 60, "hang time", "seconds from 0 to 60, or leave it out")
        if not isinstance(self.ignore, list | tuple | np.ndarray):
            raise InputError(f"the bands to ignore are {self.ignore!r}: give a list of (offset, width)")
        object.__setattr__(self, "ignore", tuple(map(checked_band, self.ignore)))

    @property
    def sigmas(self) -> float:
        """The false-alarm rate as a deviate of the normal distribution."""
        return -NormalDist().inv_cdf(self.false_alarm_rate)


@dataclass(frozen=True)
class Watch:
    """The user's settings, with bands in cycles per sample."""

    settings: DetectorSettings = field(default_factory=DetectorSettings)
    band: Edges = WHOLE_BAND
    ignored: tuple[Edges, ...] = ()

    def allows(self, frequency: float) -> bool:
        is_ignored = any(low <= frequency <= high for low, high in self.ignored)
        return self.band[0] <= frequency <= self.band[1] and not is_ignored

    @property
    def searched(self) -> Edges:
        """A signal at the band's edge has parts outside it."""
        spare = (self.band[1] - self.band[0]) / 2
        return self.band[0] - spare, self.band[1] + spare


def checked_band(band: object) -> Band:
    try:
        values = np.asarray(band)
    except ValueError:
        values = np.empty(0)
    if values.shape != (2,) or values.dtype.kind not in "iuf":
        raise InputError(f"the band is {band!r}: give it as (offset, width)")
    if not (np.isfinite(values).all() and values[1] > 0):
        raise InputError(f"the band {band!r} is empty: give a finite offset, and a width above zero")
    return float(values[0]), float(values[1])


def edges_of(band: Band | None, sample_rate: float, center_frequency: float | None = None) -> Edges:
    """A centre that is too large for an offset is an RF frequency. The edges may lie outside the stream's band."""
    if band is None:
        return WHOLE_BAND
    centre, width = band
    if abs(centre) > sample_rate / 2 and center_frequency is not None:
        centre -= center_frequency
    return (centre - width / 2) / sample_rate, (centre + width / 2) / sample_rate


def _check(value: object, least: float, most: float, name: str, wanted: str) -> None:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(f"the {name} is {value!r}: give {wanted}")
