"""Joining the regions that one transmitter made: FSK's tones, AM's sidebands, a voice's formants."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from amrclassify.frontend.regions import Region
from amrclassify.frontend.shapes import (
    Shape,
    dependence,
    is_symmetric,
    merged,
    series_of,
    spanning,
    strongest_first,
    without_sidelobes,
)

_BY_PRODUCT = 0.03  # of its source's power: splatter, a harmonic or an image
_NEAR = 2.0  # times the sum of two widths
_WIDEST_SPAN = 0.6  # of the band


def join_regions(regions: list[Region], power: np.ndarray, mean: np.ndarray, known: list[float]) -> list[Region]:
    """One region per transmitter. `power` is `(frames, bins)`, and `known` holds the last search's centres."""
    # A plateau under other regions is their background, not their source.
    backgrounds = [region for region in regions if region.flat and any(map(region.holds, regions))]
    regions = [region for region in regions if region not in backgrounds]
    if len(regions) < 2:
        return regions + backgrounds
    shapes = strongest_first(regions, mean)
    joined = merged([*_simultaneous(shapes, power, known), *_sidebands(shapes, mean)])
    return [shape.region for shape in without_sidelobes(strongest_first(joined, mean), mean)] + backgrounds


def _simultaneous(shapes: list[Shape], power: np.ndarray, known: list[float]) -> Iterator[Region]:
    """Each region that is no by-product of a stronger one, and the span of each pair that is keyed as one."""
    series, sigma = series_of(shapes, power), len(power) ** -0.5
    changes, levels = dependence(series)
    # A gain that changes makes everything rise and fall together, but only one sender's tones take turns.
    taking_turns = changes < -min(0.7, 4.2 * sigma)
    together = (changes > min(0.85, 5.5 * sigma)) | taking_turns
    alike = levels > min(0.9, 7.5 * sigma)
    strength = np.array([shape.strength for shape in shapes])
    kept = np.flatnonzero(~((together | alike) & (strength[:, None] < _BY_PRODUCT * strength)).any(1))
    yield from (shapes[i].region for i in kept)

    brief = np.maximum(series[:, 0], series[:, -1]) < 1 / 3
    one_burst = alike & brief & brief[:, None] & (strength > strength[:, None] / 3)
    for stronger, weaker in kept[np.argwhere(np.triu((together | one_burst)[np.ix_(kept, kept)], 1))]:
        one, other = shapes[stronger], shapes[weaker]
        span = spanning(one.region, other.region)
        # Strangers far apart change together when a third signal's skirt lies under both.
        near = abs(one.centre - other.centre) < _NEAR * (one.width + other.width)
        keyed = taking_turns[stronger, weaker] or one_burst[stronger, weaker] or (one.tone and other.tone)
        were_apart = not (one.tone and other.tone) and one.is_among(known) and other.is_among(known)
        if were_apart and abs(changes[stronger, weaker]) < 0.6:
            continue
        swallows = any(shape.strength > 3 * one.strength and shape.touches(span) for shape in shapes[:stronger])
        if (near or keyed) and not swallows and span.width < _WIDEST_SPAN * power.shape[1]:
            yield span


def _sidebands(shapes: list[Shape], mean: np.ndarray) -> Iterator[Region]:
    """The spans of equal regions on both sides of a carrier, which may have been taken for the DC offset."""
    toned, size = [shape for shape in shapes if shape.tone], len(mean)
    for one, other in combinations([shape for shape in shapes if shape.strength > 3 * shape.region.floor], 2):
        if not toned or other.strength < 0.45 * one.strength:
            continue
        # Only tones can have a carrier that is weaker than they are.
        tones = one.tone and other.tone and other.strength > max(10 * other.region.floor, 0.75 * one.strength)
        carriers = [shape.tone or 0 for shape in toned if tones or shape.strength > one.strength]
        middle, slack = (one.centre + other.centre) / 2, 0.7 + 0.1 * other.region.width
        mirrored = any(abs(middle - centre) < slack for centre in carriers + [size // 2] * bool(tones))
        if mirrored and (span := spanning(one.region, other.region)).width < size / 2:
            within = [shape for shape in shapes if shape.touches(span) and shape.strength >= other.strength]
            if (tones and all(shape.tone for shape in within)) or is_symmetric(within, mean):
                yield span
