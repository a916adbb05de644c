"""Rectangles of time and frequency. Times are in input samples, and frequencies in cycles per input sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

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
        return self.energy / self.box.duration

    @property
    def snr(self) -> float:
        return self.power / (self.noise * sum(high - low for low, high in self.parts))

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
        if start <= self.box.start:
            return self
        return replace(self, box=self.box._replace(start=start), energy=self.power * (self.box.end - start))


def combined(parts: Sequence[Detection]) -> Detection:
    if len(parts) == 1:
        return parts[0]
    energy = sum(part.energy for part in parts)
    rising = sorted(parts, key=lambda part: part.box.centre)
    shares = np.cumsum([part.energy for part in rising]) / energy
    tail = _SIDELOBES if max(part.energy for part in parts) > energy / 2 else _NEGLIGIBLE
    first, last = np.searchsorted(shares, [tail, 1 - tail])
    main = rising[first : last + 1]
    strongest = max(parts, key=lambda part: part.energy).box
    lasting = [part.box for part in parts if part.energy >= tail * energy / len(parts)]
    # A narrow lobe's ends are vague, so they count only by as much as they are sure.
    blurs = [min(_BLUR / each.width, each.duration / 3) for each in lasting]
    start = min(each.start + blur for each, blur in zip(lasting, blurs, strict=True)) - min(blurs)
    end = max(each.end - blur for each, blur in zip(lasting, blurs, strict=True)) + min(blurs)
    start, end = min(start, strongest.start), max(end, strongest.end)
    box = Box(round(start), round(end), min(part.box.low for part in main), max(part.box.high for part in main))
    skirts = min(part.skirts[0] for part in parts), max(part.skirts[1] for part in parts)
    noise = sum(part.noise * part.energy for part in parts) / energy
    lobes = sum(part.lobes * part.box.duration for part in parts) / box.duration
    return Detection(
        box, skirts, energy, noise, lobes, hole_between([band for part in main for band in part.parts], box[2:])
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
