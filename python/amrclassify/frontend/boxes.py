"""Rectangles of time and frequency. Times are in input samples, and frequencies in cycles per input sample."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from typing import NamedTuple

_BLUR = 6  # reciprocal bandwidths
_HOLE = 0.6  # of a band
# Of a group's energy on each side, which does not widen its occupied band.
_NEGLIGIBLE = 0.01
_SIDELOBES = 0.03  # where one main lobe holds most of it


class Box(NamedTuple):
    start: int
    end: int  # exclusive
    low: float
    high: float

    @property
    def duration(self) -> int:
        return self.end - self.start

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True, eq=False)
class Detection:
    """Energy above the noise floor: a lobe of the spectrum while it is on, or several that belong together."""

    box: Box  # its occupied band
    skirts: tuple[float, float]  # the band in which it stands above the floor
    energy: float  # above the noise
    noise: float  # the floor's density: the power that it would have over the whole band
    lobes: float = 1.0  # how many are on at a time
    hole: tuple[float, float] | None = None  # a great part of its band that it leaves empty

    @property
    def power(self) -> float:
        return self.energy / (self.box.end - self.box.start)

    @property
    def snr(self) -> float:
        return self.power / (self.noise * (self.box.width - (self.hole[1] - self.hole[0] if self.hole else 0)))

    @property
    def parts(self) -> list[tuple[float, float]]:
        return [(self.box.low, self.hole[0]), (self.hole[1], self.box.high)] if self.hole else [self.box[2:]]

    def facing(self, other: "Detection") -> "Detection":
        """Itself, or its nearer part if the other lies in its hole."""
        if not (self.hole and self.hole[0] < other.box.centre < self.hole[1]):
            return self
        low, high = self.parts[other.box.centre > self.box.centre]
        return Detection(
            self.box._replace(low=low, high=high), (low, high), self.energy / 2, self.noise, self.lobes / 2
        )

    def after(self, start: int) -> "Detection":
        """The part of it from `start` on."""
        return self if start <= self.box.start else self.during(start, self.box.end)

    def during(self, start: int, end: int) -> "Detection":
        """The same band and power at other times."""
        box = Box(start, end, self.box.low, self.box.high)
        return Detection(box, self.skirts, self.power * (end - start), self.noise, self.lobes, self.hole)


class BandIndex:
    """Bands, each as (low, high, a number of the caller's), that can be looked up by frequency."""

    def __init__(self, bands: Iterable[tuple[float, float, int]] = ()) -> None:
        self._bands = sorted(bands)
        self._lows = [low for low, _, _ in self._bands]
        self._highest_yet = list(accumulate([high for _, high, _ in self._bands], max))

    def within(self, low: float, high: float) -> list[tuple[float, float, int]]:
        """Those that reach between two frequencies, lowest first."""
        candidates = self._bands[bisect_right(self._highest_yet, low) : bisect_left(self._lows, high)]
        return [band for band in candidates if band[1] > low]


def combined(parts: Sequence[Detection]) -> Detection:
    if len(parts) == 1:
        return parts[0]
    rising = sorted(parts, key=lambda part: part.box.low + part.box.high)
    totals, strongest = list(accumulate([part.energy for part in rising])), max(parts, key=lambda part: part.energy)
    energy = totals[-1]
    tail = energy * (_SIDELOBES if strongest.energy > energy / 2 else _NEGLIGIBLE)
    main = rising[bisect_left(totals, tail) : bisect_left(totals, energy - tail) + 1]
    (skirt_low, skirt_high), earliest, latest, sharpest, noise, lobes = strongest.skirts, inf, -inf, inf, 0.0, 0.0
    for part in parts:
        start, end, low, high = part.box
        skirt_low, skirt_high = min(skirt_low, part.skirts[0]), max(skirt_high, part.skirts[1])
        noise, lobes = noise + part.noise * part.energy, lobes + part.lobes * (end - start)
        if part.energy >= tail / len(parts):
            # A narrow lobe's ends are vague, so they count only by as much as they are sure.
            blur = min(_BLUR / (high - low), (end - start) / 3)
            earliest, latest, sharpest = min(earliest, start + blur), max(latest, end - blur), min(sharpest, blur)
    start, end = round(min(earliest - sharpest, strongest.box.start)), round(max(latest + sharpest, strongest.box.end))
    low, high = min([part.box.low for part in main]), max([part.box.high for part in main])
    hole = hole_between([band for part in main for band in part.parts], (low, high))
    return Detection(
        Box(start, end, low, high), (skirt_low, skirt_high), energy, noise / energy, lobes / (end - start), hole
    )


def hole_between(bands: list[tuple[float, float]], whole: tuple[float, float]) -> tuple[float, float] | None:
    """The widest gap between some bands, if it is most of the whole."""
    reach = whole[0]
    for low, high in sorted(bands):
        if low - reach > _HOLE * (whole[1] - whole[0]) and whole[0] < reach and low < whole[1]:
            return reach, low
        reach = max(reach, high)
    return None


def overlap(one: tuple[float, float], other: tuple[float, float]) -> float:
    """The length that two intervals share. It is negative when they are apart."""
    return min(one[1], other[1]) - max(one[0], other[0])


def agreement(one: tuple[float, float], other: tuple[float, float]) -> float:
    """Their intersection over their union."""
    return overlap(one, other) / (max(one[1], other[1]) - min(one[0], other[0]))
