"""A narrow signal's segments joined up, since a word of WSPR or of a time signal is longer than any one of them."""

from typing import NamedTuple

import numpy as np

from amrclassify.frontend.findings import Segment
from amrclassify.measurement.look import Look
from amrclassify.systems.demodulation import resampled

_WIDEST = 3500.0  # hertz
_LONGEST = 130.0  # seconds
_MOST_SAMPLES = 2**16


class _Piece(NamedTuple):
    look: Look
    start: float  # seconds
    centre: float  # hertz

    @property
    def end(self) -> float:
        return self.start + len(self.look.samples) / self.look.rate


class History:
    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self._is_last_full = True

    def add(self, segment: Segment, look: Look, sample_rate: float) -> None:
        pieces = self._pieces if self._is_last_full else self._pieces[:-1]
        if look.bandwidth * look.rate > _WIDEST:
            self._pieces = []
            return
        seen = segment.conditioned
        # Without `longer`, which would keep the whole front end alive, and without what was worked out from it.
        bare = Look(look.samples, look.rate, look.bandwidth, look.noise, look.unit_power)
        new = _Piece(bare, (segment.start + seen.samples_start) / sample_rate, seen.frequency * sample_rate)
        pieces, self._is_last_full = [*pieces, new], segment.is_full
        while len(pieces) > 1 and new.end - pieces[0].start > min(_LONGEST, _MOST_SAMPLES / _rate_of(pieces)):
            pieces.pop(0)
        self._pieces = pieces

    def joined(self) -> Look | None:
        """With silence in the gaps. The phase jumps at each joint. None if there is nothing to join."""
        if len(self._pieces) < 2:
            return None
        longest, rate = max(self._pieces, key=lambda piece: piece.end - piece.start), _rate_of(self._pieces)
        start = min(piece.start for piece in self._pieces)
        samples = np.zeros(round((max(piece.end for piece in self._pieces) - start) * rate), np.complex64)
        for look, begins, centre in self._pieces:
            if abs(centre - longest.centre) < rate / 3:
                own = resampled(look.samples, rate / look.rate) * (look.unit_power / longest.look.unit_power) ** 0.5
                place = samples[round((begins - start) * rate) :][: len(own)]
                place[:] = (own * np.exp(2j * np.pi * (centre - longest.centre) / rate * np.arange(len(own))))[
                    : len(place)
                ]
        bandwidth = max(piece.look.bandwidth * piece.look.rate for piece in self._pieces)
        return Look(samples, rate, bandwidth / rate, longest.look.noise)


def _rate_of(pieces: list[_Piece]) -> float:
    return max(piece.look.rate for piece in pieces)
