"""Constant-false-alarm-rate (CFAR) tests on profiles of power over the noise floor, along frequency or time.

Under noise alone, the mean of `n` independent cells is gamma distributed with shape `n` and a mean of one. Every
threshold here is a quantile of that distribution, times `FLOOR_ERROR`.
"""

import math

import numpy as np

from amrclassify.jit import njit

FLOOR_ERROR = 1.3  # the true floor may be this much above its estimate
GAP_POWER = 0.03  # of a signal's peak: less is a gap, or the leak of a transmitter that is off
_VALLEY_DEPTH = 2.5  # the peaks on both sides of a valley stand this many times higher above the floor
_PEDESTAL = 3.0  # times the floor: beside a strong signal, this little is not its own
_VALLEY_SIGMAS = 3.2
_EDGE_SIGMAS = 3.0
_ROWS_TOGETHER = 8  # which makes the loops long enough for the vector registers


@njit()
def noise_quantile(frames: float, bins: float, sigmas: float) -> float:
    """The mean power of unit noise over `frames` by `bins` cells, `sigmas` standard deviations from typical.

    The cube root of a gamma variable is near normal (Wilson and Hilferty). The window makes neighbouring cells
    alike, so they count as fewer.
    """
    independent = max(1.0, 0.95 * frames) * max(1.0, 0.52 * bins + 0.25)
    return max(1 - 1 / (9 * independent) + sigmas / (3 * math.sqrt(independent)), 0.1) ** 3


@njit()
def _running_total(values: np.ndarray) -> np.ndarray:
    total = np.zeros(len(values) + 1)
    for index in range(len(values)):
        total[index + 1] = total[index] + values[index]
    return total


@njit()
def alarms(
    density: np.ndarray, weights: np.ndarray, frames: float, sigmas: float, widest: int, known: np.ndarray
) -> np.ndarray:
    """Which cells of `(rows, bins)` lie in a run of 1, 2, 4... bins whose mean passes its threshold.

    `weights` are one over the floor. A run that has passed counts in wider ones as its threshold, which lets them find
    its skirts. If it holds a bin that is `known` to be a signal's it counts as noise, or a crowd would pass as one.
    """
    found, bins = np.zeros(density.size, np.bool_), len(weights)
    levels = int(math.log2(min(widest, bins))) + 1
    thresholds = np.array(
        [FLOOR_ERROR * noise_quantile(frames, 2.0**level, sigmas) for level in range(levels)], np.float32
    )
    together = _ROWS_TOGETHER if bins & (bins - 1) == 0 else 1  # no run then spans two rows
    means = np.empty((2, min(together, len(density)) * bins), np.float32)
    for first in range(0, len(density), together):
        count, hits = 0, found[first * bins :]
        for given in density[first : first + together]:
            ratios, count = means[0, count : count + bins], count + bins
            for index in range(bins):
                ratios[index] = given[index] * weights[index]
        for level in range(levels):
            now, halved, threshold, passed = means[level % 2], means[1 - level % 2], thresholds[level], 0
            for index in range(count):
                passed += now[index] > threshold
            for index in range(count if passed else 0):
                if now[index] > threshold:
                    hits[index << level : (index + 1) << level] = True
                    own = (index << level) % bins
                    now[index] = 1 if len(known) and known[own : own + (1 << level)].any() else threshold
            count //= 2
            for index in range(count):
                halved[index] = np.float32(0.5) * (now[2 * index] + now[2 * index + 1])
    return found.reshape(density.shape)


@njit()
def runs_of(mask: np.ndarray, gap: int) -> list[tuple[int, int]]:
    """The start and end of each stretch of True, bridging up to `gap` False values."""
    found, first, end = [], -1, -1
    for index in range(len(mask)):
        if mask[index]:
            if first >= 0 and index - end > gap:
                found.append((first, end))
                first = -1
            first, end = index if first < 0 else first, index + 1
    if first >= 0:
        found.append((first, end))
    return found


@njit()
def _contrast(frames: float, bins: float) -> float:
    """The ratio that two means of one level seldom pass."""
    return noise_quantile(frames, bins, _VALLEY_SIGMAS) / noise_quantile(frames, bins, -_VALLEY_SIGMAS)


@njit()
def valleys(ratio: np.ndarray, averaged: np.ndarray, frames: float, sigmas: float) -> list[int]:
    """The bins at which a spectrum dips deeply, and beyond chance, between two peaks, at any smoothing.

    `averaged` is how many of the `frames` really count in each bin.
    """
    counts = _running_total(averaged)
    total, is_valley = _running_total(ratio), np.zeros(len(ratio), np.bool_)
    width = 1
    while 3 * width <= len(ratio):
        least_peak = FLOOR_ERROR * noise_quantile(frames, width, sigmas)
        peak, peak_at, dip, dip_at, dip_frames = 0.0, 0, np.inf, 0, frames
        for first in range(0, len(ratio) - width + 1, max(width // 2, 1)):
            level, middle = (total[first + width] - total[first]) / width, first + width // 2
            rim = min(level, peak)
            if rim > max(least_peak, 1 + _VALLEY_DEPTH * (dip - 1)) and rim > dip * _contrast(dip_frames, width):
                if not is_valley[peak_at : middle + 1].any():
                    is_valley[dip_at] = True
                peak, peak_at, dip = level, middle, np.inf
            elif level > peak:
                peak, peak_at, dip = level, middle, np.inf
            elif level < dip:
                dip, dip_at, dip_frames = level, middle, (counts[first + width] - counts[first]) / width
        width *= 2
    return [index for index in range(len(ratio)) if is_valley[index]]


@njit()
def strongest_peak(ratio: np.ndarray, frames: float, sigmas: float) -> tuple[int, float]:
    """The bin and the level of the run that passes its threshold most clearly. The level is zero if none does."""
    total = _running_total(ratio)
    best, low, high, width = 0.0, 0, 0, 1
    while width <= len(ratio):
        threshold = FLOOR_ERROR * noise_quantile(frames, width, sigmas)
        for first in range(0, len(ratio) - width + 1, max(width // 2, 1)):
            level = (total[first + width] - total[first]) / width
            score = (level - threshold) * math.sqrt(width)
            if score > best:
                best, low, high = score, first, first + width
        width *= 2
    if not best:
        return 0, 0.0
    return low + int(np.argmax(ratio[low:high])), (total[high] - total[low]) / (high - low)


@njit()
def extent(ratio: np.ndarray, peak: int, base: float) -> tuple[int, int]:
    """The stretch through `peak` with the greatest sum over `base`, which is the likeliest to stand above it."""
    first, end = peak, peak + 1
    gain = best = 0.0
    for index in range(peak - 1, -1, -1):
        gain += ratio[index] - base
        if gain >= best:
            first, best = index, gain
    gain = best = 0.0
    for index in range(peak + 1, len(ratio)):
        gain += ratio[index] - base
        if gain > best:
            end, best = index + 1, gain
    return first, end


@njit()
def occupied(ratio: np.ndarray, peak: int, level: float, share: float) -> tuple[float, float]:
    """The edges, in bins from the first one's lower edge, of the band that holds `share` of a peak's power.

    A low pedestal does not count, however wide it is: it is splatter, or an error in the floor.
    """
    base = max(min(0.1 * level, 1 + _PEDESTAL), 0.003 * level, FLOOR_ERROR)
    first, end = extent(ratio, peak, base)
    total = np.zeros(end - first + 1)
    for index in range(end - first):
        total[index + 1] = total[index] + max(ratio[first + index] - base, 1e-9)
    return first + _reaching(total, (1 - share) / 2), first + _reaching(total, (1 + share) / 2)


@njit()
def _reaching(total: np.ndarray, share: float) -> float:
    """Where a running total reaches a share of its last value."""
    index, wanted = 0, share * total[-1]
    while index < len(total) - 2 and total[index + 1] < wanted:
        index += 1
    return index + (wanted - total[index]) / max(total[index + 1] - total[index], 1e-300)


@njit()
def bursts(ratio: np.ndarray, bins: float, sigmas: float, bridged: float) -> list[tuple[int, int]]:
    """The runs of frames in which a band is on. Gaps of up to `bridged` frames are part of a run."""
    total, frames = _running_total(ratio), len(ratio)
    # Smooth no more than it takes to lift the signal clear of the noise, so that strong bursts keep sharp ends.
    reach, smoothed = 0, np.empty(frames)
    while True:
        for frame in range(frames):
            first, end = max(frame - reach, 0), min(frame + reach + 1, frames)
            smoothed[frame] = (total[end] - total[first]) / (end - first) - 1
        noise = FLOOR_ERROR * noise_quantile(2 * reach + 1, bins, _EDGE_SIGMAS) - 1
        if smoothed.max() > 4 * noise or noise < 2 * (FLOOR_ERROR - 1) or reach > frames:
            break
        reach = 3 * reach + 1
    peak = smoothed.max()
    on = np.flatnonzero(
        smoothed > max(min(noise, peak / 2), min(peak / 4, _PEDESTAL), GAP_POWER * peak, FLOOR_ERROR - 1)
    )
    found, first = [], 0
    for index in range(len(on)):
        if index == len(on) - 1 or on[index + 1] - on[index] > bridged + 1:
            start, end = on[first], on[index] + 1
            run = ratio[start:end]
            if run.max() > FLOOR_ERROR * noise_quantile(1, bins, sigmas) or run.mean() > FLOOR_ERROR * noise_quantile(
                end - start, bins, sigmas
            ):
                found.append((start, end))
            first = index + 1
    return found
