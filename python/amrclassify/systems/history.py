"""A narrow signal's segments joined up, since a word of WSPR or of a time signal is longer than any one of them."""

from typing import NamedTuple

import numpy as np

from amrclassify.loops import mixed
from amrclassify.measurement.waveform import Waveform
from amrclassify.systems.demodulation import Centred, resampled

_WIDEST = 7000.0  # hertz
_LONGEST = 130.0  # seconds
_MOST_SAMPLES = 2**16


class _Placed(NamedTuple):
    centred: Centred
    start: float  # seconds
    centre: float  # hertz
    unit_power: float

    @property
    def end(self) -> float:
        return self.start + self.centred.seconds


class History:
    def __init__(self) -> None:
        self._segments: list[_Placed] = []
        self._is_last_full = True  # if not, the next covers it again

    def add(self, wave: Waveform) -> None:
        segment, centred = wave.segment, Centred.of(wave)
        if centred.bandwidth > _WIDEST:
            self._segments = []
            return
        start = (segment.start + segment.conditioned.samples_start) / wave.stream_rate
        new = _Placed(centred, start, segment.conditioned.frequency * wave.stream_rate, wave.unit_power)
        segments = [*(self._segments if self._is_last_full else self._segments[:-1]), new]
        while len(segments) > 1 and abs(new.end - segments[0].start) > min(
            _LONGEST, _MOST_SAMPLES / _rate_of(segments)
        ):
            segments.pop(0)
        self._segments, self._is_last_full = segments, segment.is_full

    def joined(self) -> Centred | None:
        """With silence in the gaps. The phase jumps at each joint. None if there is nothing to join."""
        if len(self._segments) < 2:
            return None
        longest, rate = max(self._segments, key=lambda each: each.centred.seconds), _rate_of(self._segments)
        first, loudest = min(each.start for each in self._segments), max(each.unit_power for each in self._segments)
        samples = np.zeros(round((max(each.end for each in self._segments) - first) * rate), np.complex64)
        for centred, start, centre, unit_power in self._segments:
            if abs(shift := (centre - longest.centre) / rate) < 1 / 3:
                own = resampled(centred.samples, rate / centred.rate) * (unit_power / loudest) ** 0.5
                place = samples[round((start - first) * rate) :][: len(own)]
                place[:] = mixed(own[: len(place)], shift)
        return Centred(samples, rate, max(each.centred.bandwidth for each in self._segments))


def _rate_of(segments: list[_Placed]) -> float:
    return max(each.centred.rate for each in segments)
