"""Joining the regions that one transmitter made: FSK's tones, AM's sidebands, a voice's formants."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from amrclassify.frontend.regions import Region

_MOST_REGIONS = 48
_BY_PRODUCT = 0.03  # of its source's power: a sidelobe, splatter, harmonic or image
_FAINTEST = 1e-5  # of the strongest region's power


def join_regions(regions: list[Region], power: np.ndarray) -> list[Region]:
    """One region per transmitter, in order of frequency. `power` is `(frames, bins)`."""
    if len(regions) < 2:
        return regions
    series = np.stack([power[:, region.bins].sum(1, np.float64) for region in regions])
    strength = series.mean(1) - [region.floor * region.width for region in regions]
    order = [i for i in np.argsort(-strength, kind="stable")[:_MOST_REGIONS] if strength[i] > _FAINTEST * strength.max()]
    # A plateau under other regions is their background, not their source.
    backgrounds = [regions[i] for i in order if regions[i].flat and _holds_another(regions[i], regions)]
    order = [i for i in order if regions[i] not in backgrounds]
    if not order:
        return backgrounds
    regions, series, strength = [regions[i] for i in order], series[order], strength[order]

    together, alike = _dependence(np.sqrt(series / series.max(1, keepdims=True)))
    by_product = (together | alike) & (strength[:, None] < _BY_PRODUCT * strength)
    brief = np.maximum(series[:, 0], series[:, -1]) < series.max(1) / 3
    kept = np.flatnonzero(~by_product.any(1))
    spans = [(regions[i].low, regions[i].high) for i in kept]
    for i, j in combinations(kept, 2):
        low, high = min(regions[i].low, regions[j].low), max(regions[i].high, regions[j].high)
        one_burst = alike[i, j] and brief[i] and brief[j] and strength[j] > strength[i] / 3
        if (together[i, j] or one_burst) and high - low < 0.6 * power.shape[1]:
            spans.append((low, high))
    spans += _sidebands(regions, strength, power.mean(0, np.float64))

    joined: list[Region] = []
    for low, high in sorted(spans):
        if joined and low < joined[-1].high:
            joined[-1] = replace(joined[-1], high=max(high, joined[-1].high), flat=False, line=False)
        else:
            joined.append(replace(next(region for region in regions if region.low == low), high=high))
    return joined + backgrounds


def _holds_another(region: Region, regions: list[Region]) -> bool:
    return any(region.low <= other.low and other.high <= region.high for other in regions if other is not region)


def _dependence(amplitudes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of rows: do they change at the same moments, again and again; and are they on at the same time?"""
    frames = amplitudes.shape[1]
    if frames < 8:
        return (np.zeros((len(amplitudes),) * 2, bool),) * 2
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


def _sidebands(regions: list[Region], strength: np.ndarray, mean: np.ndarray) -> list[tuple[int, int]]:
    """The spans of equal regions on both sides of a carrier, which may have been taken for the DC offset."""
    centres = np.array([np.average(np.arange(r.low, r.high), weights=mean[r.bins] ** 2.0) for r in regions])
    peaked = [mean[r.bins].max() > 0.25 * power for r, power in zip(regions, strength, strict=True)]
    spans = []
    for i, j in combinations(range(len(regions)), 2):
        first, second = regions[i], regions[j]
        if strength[j] < max(0.5 * strength[i], 3 * second.floor) or abs(centres[i] - centres[j]) > len(mean) / 2:
            continue
        middle = (centres[i] + centres[j]) / 2
        # Only tones can have a carrier weaker than they are.
        tones = peaked[i] and peaked[j] and strength[j] > 10 * second.floor
        carriers = [centres[k] for k in range(len(regions)) if peaked[k] and (k < i or tones) and k not in (i, j)]
        if tones and strength[j] > 0.75 * strength[i]:
            carriers.append(len(mean) / 2)
        if any(abs(carrier - middle) < 0.5 + 0.1 * second.width for carrier in carriers):
            spans.append((min(first.low, second.low), max(first.high, second.high)))
    return spans
