"""Parting signals whose skirts touch, and so make one region."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from amrclassify.frontend.regions import Levels, Region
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

_NARROWEST = 10  # bins
_FEWEST_FRAMES = 24
_AMPLE_FRAMES = 100
_DEEP_VALLEY = 8.0  # times under the lower of the peaks on its two sides
_LOW_VALLEY = 3.5  # the same, for one that is no more than this many times the floor


def separate(region: Region, levels: Levels, known: list[float]) -> list[Region]:
    """The region itself, or each sender's main lobe. `known` holds the centres of the last search's signals.

    In doubt the region stays whole, since the half of one signal gets a confident and wrong label.
    """
    if region.width < _NARROWEST or len(levels.power) < _FEWEST_FRAMES:
        return [region]
    mean = levels.mean
    smoothed = np.convolve(mean[region.bins] / region.floor, [0.25, 0.5, 0.25], "same")
    if not (valleys := _valleys(smoothed, region.low)):
        return [region]
    edges = [region.low, *valleys, region.high]
    lobes = [replace(region, low=low, high=high, flat=False) for low, high in pairwise(edges)]
    mains = without_sidelobes(strongest_first(lobes, mean), mean)
    familiar = np.array([main.is_among(known) for main in mains])
    if len(mains) < 2 or (familiar.sum() < 2 and is_symmetric(mains, mean)):
        return [region]

    changes, alike = dependence(series_of(mains, levels.power))
    frames = len(levels.power)
    sigma = frames**-0.5
    certain = (changes > 6 * sigma) | (changes < -4.2 * sigma)
    likely = (changes > 4 * sigma) | (changes < -3.2 * sigma) | (alike > 0.6)
    spans = [
        spanning(one.region, other.region)
        for (i, one), (j, other) in combinations(enumerate(mains), 2)
        if certain[i, j] or (not (familiar[i] and familiar[j]) and (likely[i, j] or _may_be_one(one, other, frames)))
    ]
    parts = merged([_trimmed(main) for main in mains] + spans)
    return parts if len(parts) > 1 else [region]


def _trimmed(lobe: Shape) -> Region:
    """Its far skirts are its neighbours' as much as its own."""
    region, reach = lobe.region, 2 * lobe.width + 2
    return replace(
        region, low=max(region.low, int(lobe.centre - reach)), high=min(region.high, int(lobe.centre + reach))
    )


def _may_be_one(stronger: Shape, weaker: Shape, frames: int) -> bool:
    """Steady lines show no dependence even when they are one periodic signal's, and brief FSK shows little."""
    if stronger.tone and weaker.tone and max(stronger.width, weaker.width) < 6:
        return True
    if frames >= _AMPLE_FRAMES:
        return False
    is_near = abs(stronger.centre - weaker.centre) < 6 * stronger.width
    return is_near and weaker.strength > 0.45 * stronger.strength and 1 / 1.5 < weaker.width / stronger.width < 1.5


def _valleys(ratio: np.ndarray, first: int) -> list[int]:
    """The bins, counted from `first`, at which a power-to-floor `ratio` dips deeply between two peaks."""
    if len(ratio) < 5:
        return []
    rim = np.minimum(np.maximum.accumulate(ratio), np.maximum.accumulate(ratio[::-1])[::-1])
    depth = rim / (ratio * np.where(ratio < _LOW_VALLEY, _LOW_VALLEY, _DEEP_VALLEY) + 1e-9)
    deepest = int(depth.argmax())
    if depth[deepest] < 1:
        return []
    return [*_valleys(ratio[:deepest], first), first + deepest, *_valleys(ratio[deepest:], first + deepest)]
