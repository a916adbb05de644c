"""Joining the regions that one transmitter made: FSK's tones, AM's sidebands, a voice's formants."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from amrclassify.frontend.regions import Region

_MOST_REGIONS = 48
_FAINTEST = 1e-5  # of the strongest region's power
_BY_PRODUCT = 0.03  # of its source's power: splatter, a harmonic or an image
_SIDELOBE = 0.1  # of its main lobe's power
_WIDEST_SPAN = 0.6  # of the band


@dataclass(frozen=True)
class _Shape:
    region: Region
    strength: float  # power above the floor
    centre: float  # bin
    tone: int | None  # the bin that holds much of its power, if one does


def join_regions(regions: list[Region], power: np.ndarray) -> list[Region]:
    """One region per transmitter. `power` is `(frames, bins)`."""
    # A plateau under other regions is their background, not their source.
    backgrounds = [region for region in regions if any(map(region.holds, regions))]
    regions = [region for region in regions if region not in backgrounds]
    if len(regions) < 2:
        return regions + backgrounds
    mean = power.mean(0, np.float64)
    shapes = _strongest_first(regions, mean)
    spans = [*_simultaneous(shapes, power), *_sidebands(shapes, len(mean))]

    joined: list[Region] = []
    for span in sorted(spans, key=lambda span: span.low):
        if joined and span.low < joined[-1].high:
            joined[-1] = _spanning(joined[-1], span)
        else:
            joined.append(span)
    return _without_sidelobes(_strongest_first(joined, mean)) + backgrounds


def _strongest_first(regions: list[Region], mean: np.ndarray) -> list[_Shape]:
    shapes = []
    for region in regions:
        excess = np.maximum(mean[region.bins] - region.floor, 1e-3 * region.floor)
        centre = region.low + np.arange(region.width) @ excess / excess.sum()
        tone = region.low + int(excess.argmax()) if excess.max() > excess.sum() / 4 else None
        shapes.append(_Shape(region, excess.sum(), centre, tone))
    shapes.sort(key=lambda shape: -shape.strength)
    return [shape for shape in shapes[:_MOST_REGIONS] if shape.strength > _FAINTEST * shapes[0].strength]


def _spanning(one: Region, other: Region) -> Region:
    return replace(one, low=min(one.low, other.low), high=max(one.high, other.high), flat=False, line=False)


def _simultaneous(shapes: list[_Shape], power: np.ndarray) -> Iterator[Region]:
    """Each region that is no by-product of a stronger one, and the span of each pair that is keyed as one."""
    series = np.stack([power[:, shape.region.bins].sum(1, np.float64) for shape in shapes])
    strength = np.array([shape.strength for shape in shapes])
    together, alike = _dependence(np.sqrt(series / series.max(1, keepdims=True)))
    kept = np.flatnonzero(~((together | alike) & (strength[:, None] < _BY_PRODUCT * strength)).any(1))
    yield from (shapes[i].region for i in kept)

    brief = np.maximum(series[:, 0], series[:, -1]) < series.max(1) / 3
    one_burst = alike & brief & brief[:, None] & (strength > strength[:, None] / 3)
    for stronger, weaker in kept[np.argwhere(np.triu((together | one_burst)[np.ix_(kept, kept)], 1))]:
        span = _spanning(shapes[stronger].region, shapes[weaker].region)
        if span.width < _WIDEST_SPAN * power.shape[1]:
            yield span


def _dependence(amplitudes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of rows: do they change at the same moments, again and again; and are they on at the same time?"""
    frames = amplitudes.shape[1]
    if frames < 8:
        never = np.zeros((len(amplitudes), len(amplitudes)), bool)
        return never, never
    changes = np.diff(amplitudes)
    # Strangers may start or stop together by chance, so the few largest changes count no more than the rest.
    limit = np.sort(np.abs(changes))[:, -min(8, frames // 2), None]
    following = _correlation(np.clip(changes, -limit, limit))
    # A gain that changes makes everything rise and fall together, but only one sender's tones take turns.
    together = (following > min(0.85, 5.5 / frames**0.5)) | (following < -min(0.7, 4.2 / frames**0.5))
    return together, _correlation(amplitudes) > min(0.9, 7.5 / frames**0.5)


def _correlation(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(1, keepdims=True)
    # The small addend keeps the rounding errors of noiseless tones from correlating.
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-3
    return centred @ centred.T


def _twins(shapes: list[_Shape]) -> Iterator[tuple[_Shape, _Shape]]:
    return ((one, other) for one, other in combinations(shapes, 2) if other.strength > 0.45 * one.strength)


def _mirrored(one: _Shape, other: _Shape, centre: float, slack: float = 0.0) -> bool:
    return abs((one.centre + other.centre) / 2 - centre) < 0.7 + 0.1 * other.region.width + slack


def _sidebands(shapes: list[_Shape], size: int) -> Iterator[Region]:
    """The spans of equal regions on both sides of a carrier, which may have been taken for the DC offset."""
    for one, other in _twins([shape for shape in shapes if shape.strength > 3 * shape.region.floor]):
        # Only tones can have a carrier that is weaker than they are.
        tones = one.tone and other.tone and other.strength > max(10 * other.region.floor, 0.75 * one.strength)
        carriers = [shape.tone for shape in shapes if shape.tone and (tones or shape.strength > one.strength)]
        span = _spanning(one.region, other.region)
        if span.width < size / 2 and any(
            _mirrored(one, other, centre) for centre in carriers + [size / 2] * bool(tones)
        ):
            yield span


def _without_sidelobes(shapes: list[_Shape]) -> list[Region]:
    """Faint equal regions on both sides of a strong one are its sidelobes."""
    sidelobes = {
        shape
        for one, other in _twins(shapes)
        for main in shapes
        if one.strength < _SIDELOBE * main.strength and _mirrored(one, other, main.centre, 0.03 * main.region.width)
        for shape in (one, other)
    }
    return [shape.region for shape in shapes if shape not in sidelobes]
