"""A narrow signal's segments joined up, since a word of WSPR or of a time signal is longer than any one of them."""

from typing import NamedTuple

import numpy as np

from amrclassify.measurement.look import Look
from amrclassify.systems.demodulation import Stretch, resampled

_WIDEST = 7000.0  # hertz
_LONGEST = 130.0  # seconds
_MOST_SAMPLES = 2**16


class _Piece(NamedTuple):
    stretch: Stretch
    start: float  # seconds
    centre: float  # hertz
    unit_power: float

    @property
    def end(self) -> float:
        return self.start + self.stretch.seconds


class History:
    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self._is_last_full = True  # if not, the next covers it again

    def add(self, look: Look) -> None:
        segment, stretch = look.segment, Stretch.of(look)
        if stretch.bandwidth > _WIDEST:
            self._pieces = []
            return
        start = (segment.start + segment.conditioned.samples_start) / look.stream_rate
        new = _Piece(stretch, start, segment.conditioned.frequency * look.stream_rate, look.unit_power)
        pieces = [*(self._pieces if self._is_last_full else self._pieces[:-1]), new]
        while len(pieces) > 1 and abs(new.end - pieces[0].start) > min(_LONGEST, _MOST_SAMPLES / _rate_of(pieces)):
            pieces.pop(0)
        self._pieces, self._is_last_full = pieces, segment.is_full

    def joined(self) -> Stretch | None:
        """With silence in the gaps. The phase jumps at each joint. None if there is nothing to join."""
        if len(self._pieces) < 2:
            return None
        longest, rate = max(self._pieces, key=lambda piece: piece.stretch.seconds), _rate_of(self._pieces)
        first, loudest = min(piece.start for piece in self._pieces), max(piece.unit_power for piece in self._pieces)
        samples = np.zeros(round((max(piece.end for piece in self._pieces) - first) * rate), np.complex64)
        for stretch, start, centre, unit_power in self._pieces:
            if abs(shift := (centre - longest.centre) / rate) < 1 / 3:
                own = resampled(stretch.samples, rate / stretch.rate) * (unit_power / loudest) ** 0.5
                place = samples[round((start - first) * rate) :][: len(own)]
                place[:] = own[: len(place)] * np.exp(2j * np.pi * shift * np.arange(len(place)))
        return Stretch(samples, rate, max(piece.stretch.bandwidth for piece in self._pieces))


def _rate_of(pieces: list[_Piece]) -> float:
    return max(piece.stretch.rate for piece in pieces)
