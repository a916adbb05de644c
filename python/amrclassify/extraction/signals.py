"""Where a signal lies in the stream, and how wide a filter it needs. Frequencies are in cycles per input sample."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.labels import Measurements, facts_of
from amrclassify.result import Result

_LONGEST_MARGIN = 0.03  # seconds before and after a signal
_MARGIN = 128  # reciprocal bandwidths
_NOWHERE: Edges = (math.inf, -math.inf)
_FAINT_NEIGHBOUR = 1e-3  # of a signal's power: so little does no harm, and may be its own splatter


class _Skirts(NamedTuple):
    """A filter's width: so many times the occupied bandwidth, and at least so many hertz."""

    factor: float
    least: float = 0.0


# The occupied bandwidth leaves out the edges of pulses, and the peaks of speech, which hold little of the power.
_VOICE_FM = _Skirts(2.5, 16e3)  # Carson's rule, for a deviation of 5 kHz
_SKIRTS: dict[Measurements, _Skirts] = {
    "linear": _Skirts(1.6),
    "staggered": _Skirts(1.6),
    "ofdm": _Skirts(1.3),
    "chirp": _Skirts(1.3),
    "frequency-keying": _Skirts(2.0),
    "amplitude-keying": _Skirts(6.0),
    "pulse": _Skirts(4.0),
    "am": _Skirts(2.5, 9e3),
    "ssb": _Skirts(1.5, 4.8e3),
    "fm": _VOICE_FM,
    "none": _VOICE_FM,  # a bare carrier may be about to speak
}


class _Place(NamedTuple):
    centre: float
    width: float  # occupied
    reach: float  # of the filter, on each side

    @classmethod
    def of(cls, result: Result) -> "_Place":
        centre = (result.relative_frequency or 0) / result.sample_rate
        width = min((result.bandwidth or 0) / result.sample_rate, 1) or 1
        if is_demodulated(result):  # the sound is kept as it is, with both halves of its spectrum
            centre, width = 0.0, 2 * width
        skirts, second = _SKIRTS[facts_of(result.label).measurements], TimeScale.at(result.sample_rate).second
        return cls(centre, width, max(skirts.factor * width, skirts.least / second) / 2)


class Signal:
    """One signal, as its Results so far describe it.

    Its `start` and `end` are positions in the stream, which are the Results' offsets plus `shift`. Until its final
    Result, it has no end. `least_margin` is in seconds.
    """

    def __init__(self, result: Result, shift: int = 0, least_margin: float = 0.0) -> None:
        self.shift = shift
        self.end = math.inf
        self.stream_end = math.inf  # where its margin is cut short
        self._scale = TimeScale.at(result.sample_rate)
        self._least_margin = least_margin
        self._place = _Place.of(result)
        self._visited = self._passed = _NOWHERE
        self.update(result)

    def has_jumped(self, result: Result) -> bool:
        """Whether a new Result puts it elsewhere, as when it has proved to be one of several signals."""
        old, new = self._place, _Place.of(result)
        return abs(new.centre - old.centre) > min(new.reach, old.reach)

    def update(self, result: Result) -> None:
        if self.has_jumped(result):
            self._visited = self._passed = _NOWHERE
        self.result, self.start = result, result.start_offset + self.shift
        if result.final:
            self.end = min(self.end, result.end_offset + self.shift)
        centre, width, reach = self._place = _Place.of(result)
        second = self._scale.second
        self.band = centre - width / 2, centre + width / 2
        self.margin = round(max(min(_MARGIN / width, _LONGEST_MARGIN * second), self._least_margin * second))
        # A signal may drift, so its filter takes in wherever it has been since its measures settled.
        visited = _hull(self._visited, (centre, centre))
        self.centre = sum(visited) / 2
        self.passband = _hull(_hull(self._passed, visited), (centre - reach, centre + reach))
        if result.end_offset - result.start_offset > self._scale.longest_delay:
            self._visited = visited
            if facts_of(result.label).measurements != "none":  # whose width is only a guess at what is to come
                self._passed = self.passband

    @property
    def first(self) -> int:
        """Its start, less the margin."""
        return max(self.start - self.margin, 0)

    @property
    def last(self) -> float:
        """Its end, plus the margin."""
        return min(self.end + self.margin, self.stream_end)


class Neighbourhood:
    """The signals that are on together."""

    def __init__(self, signals: Sequence[Signal]) -> None:
        table = np.array([(*each.band, each.result.power, each.start, each.end) for each in signals]).reshape(-1, 5)
        self._lows, self._highs, self._powers, self._starts, self._ends = table.T
        self._centres = (self._lows + self._highs) / 2

    def room_of(self, signal: Signal) -> Edges:
        """The borders between it and its neighbours. They never cut into its own occupied band."""
        (low, high), centre = signal.band, sum(signal.band) / 2
        matters = self._powers >= _FAINT_NEIGHBOUR * signal.result.power
        matters &= (self._starts < signal.end) & (self._ends > signal.start)
        below, above = matters & (self._centres < low), matters & (self._centres > high)
        # Channels on a grid meet halfway between their centres, however much of its channel each fills just now.
        halfway = (self._centres + centre) / 2
        gaps = np.maximum(np.maximum(low - self._highs, self._lows - high), 0)
        spare = np.clip(np.abs(halfway - centre) - (high - low) / 2, gaps / 4, 3 * gaps / 4)
        return low - spare[below].min(initial=math.inf), high + spare[above].min(initial=math.inf)


def is_demodulated(result: Result) -> bool:
    """Whether it was found in an FM receiver's audio, where a signal's band is given from exactly 0 Hz up."""
    return bool(result.bandwidth) and math.isclose(2 * (result.relative_frequency or 0), result.bandwidth or 0)


def _hull(one: Edges, other: Edges) -> Edges:
    return min(one[0], other[0]), max(one[1], other[1])
