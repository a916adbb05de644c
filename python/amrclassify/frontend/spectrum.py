"""Measurements on averaged power spectra: the noise level, what stands above it, how wide that is, and its lines."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from amrclassify import fourier
from amrclassify.frontend.cfar import noise_quantile
from amrclassify.loops import largest, loop, moving_average, parts_of, ranked, single, squared_magnitudes

_LINE_BINS = 5  # a spectral line's main lobe and first sidelobe
_LINE_ALLOWANCE = 0.1
_SMOOTHINGS = (1, 7, 31)  # bins, over any of which a band may stand out of the noise...
_SIGMAS, _MARGIN = 4.0, 1.2  # ...by so many standard deviations, times this


class Peak(NamedTuple):
    place: float  # between bins
    power: float
    clarity: float  # its power, over that of the bins around it


def runs(mask: np.ndarray, gap: int = 0) -> list[tuple[int, int]]:
    """The start and end of each stretch of True, bridging up to `gap` False values."""
    where = np.flatnonzero(mask)
    if not len(where):
        return []
    breaks = np.flatnonzero(np.diff(where) > gap + 1)
    starts = [where[0], *where[breaks + 1]]
    return [(int(start), int(last) + 1) for start, last in zip(starts, [*where[breaks], where[-1]], strict=True)]


def occupied_band(spectrum: np.ndarray, floor: float, frames: float, share: float) -> tuple[float, float] | None:
    """The band that holds `share` of the power above the floor, in bins: bin `i` spans `i - 1/2` to `i + 1/2`.

    The strongest few bins are cut down first: a carrier would hide the width of its sidebands.
    """
    thresholds = np.array([_MARGIN * noise_quantile(float(frames), float(width), _SIGMAS) for width in _SMOOTHINGS])
    low, high = _occupied_band(single(spectrum), float(floor), thresholds, float(share))
    return (low, high) if high > low else None


@loop
def _occupied_band(spectrum: np.ndarray, floor: float, thresholds: np.ndarray, share: float) -> tuple[float, float]:
    count = len(spectrum)
    ratio, limited, excess = np.empty(count, float32), np.empty(count, float32), np.zeros(count, float32)
    for index in range(count):
        ratio[index] = min(spectrum[index] / (floor + 1e-300), 1e30)
    for scale in range(len(thresholds)):
        threshold = float32(thresholds[scale])
        for index in range(count):  # without the limit, smoothing would spread a strong signal over its neighbours
            limited[index] = min(ratio[index], threshold + threshold)
        smooth = moving_average(limited, _SMOOTHINGS[scale], np.intp(1))
        for index in range(count):
            excess[index] = max(ratio[index] - float32(1), float32(0)) if smooth[index] > threshold else excess[index]
    top = largest(excess)
    if top == 0:
        return 0.0, 0.0
    limit, whole, kept = max(ranked(excess, max(count - 1 - _LINE_BINS, 0)), float32(2e-3) * top), 0.0, 0.0
    for index in range(count):
        whole, excess[index] = whole + excess[index], min(excess[index], limit)
        kept += excess[index]
    # What is left of a keyed carrier has long tails, made by its edges and not by its symbols.
    tail = kept * (1 - share + _LINE_ALLOWANCE * min(1.0, 2 * (1 - kept / whole))) / 2
    low = high = below = 0.0
    for index in range(count):
        above = below + excess[index]
        if below <= tail < above:
            low = index + (tail - below) / excess[index]
        if below < kept - tail <= above:
            high = index + (kept - tail - below) / excess[index]
        below = above
    return low - 0.5, high - 0.5


def power_spectrum(values: np.ndarray, size: int) -> np.ndarray:
    """The squared magnitudes of a transform of `size`, as float32. Real values have only the frequencies from 0 up."""
    return squared_magnitudes(parts_of((fourier.fft if values.dtype.kind == "c" else fourier.rfft)(values, size)))


def peaks_of(power: np.ndarray, size: int, bins: range, floor_bins: int, clarity: float, most: int) -> list[Peak]:
    """The lines that stand out of a periodogram, strongest first.

    Args:
        power: as `power_spectrum` gives it.
        size: that of its transform.
        bins: where to look. They wrap round, and so may be negative.
        floor_bins: over how many the median is taken that a line is compared with.
        clarity: how many times that floor a line must be. Noise reaches about 10.
        most: how many to give.

    Example:
        `peaks_of(power_spectrum(samples, 4096), 4096, range(-500, 500), 96, 20, 3)[0].place / 4096`
    """
    if len(bins) < 1:
        return []
    found = _peaks(single(power), int(size), bins.start, bins.stop, floor_bins, float(clarity)).tolist()
    return [Peak(*row) for row in sorted(found, key=lambda row: -row[1])[:most]]


@loop
def _peaks(power: np.ndarray, size: int, first: int, end: int, floor_bins: int, clarity: float) -> np.ndarray:
    floor, around = local_floor(power, size, first, end, floor_bins), _unwrapped(power, size, first - 1, end + 1)
    found, count = np.empty((len(floor) // 2 + 1, 3)), 0
    for index in range(len(floor)):
        before, at, after = around[index], around[index + 1], around[index + 2]
        if at > clarity * floor[index] and at >= before and at > after:
            found[count, 0] = first + index + vertex(np.sqrt(before), np.sqrt(at), np.sqrt(after))
            found[count, 1], found[count, 2], count = at, at / floor[index], count + 1
    return found[:count]


@loop
def vertex(before: float, at: float, after: float) -> float:
    """How far the top of a parabola through three float32 values lies from the middle one."""
    return 0.5 * (after - before) / max(2 * at - before - after, 1e-30)


@loop
def local_floor(power: np.ndarray, size: int, first: int, end: int, floor_bins: int) -> np.ndarray:
    """The mean power of a periodogram's continuous part, from bin `first` up to `end`. See `peaks_of`."""
    count, half = end - first, floor_bins // 2
    medians = np.empty((count - 1 + 2 * floor_bins) // floor_bins, float32)
    around = _unwrapped(power, size, first - half, first - half + len(medians) * floor_bins)
    for row in range(len(medians)):  # the median of noise's power is ln 2 of its mean, and ignores a line
        medians[row] = ranked(around[row * floor_bins :][: 2 * half - 1], half - 1) / np.log(2)
    floor, least = np.empty(count, float32), float32(1e-5) * largest(around[half:][:count]) + float32(1e-20)
    for row in range(len(medians) - 1):
        between, slope = floor[row * floor_bins :][:floor_bins], (medians[row + 1] - medians[row]) / float32(floor_bins)
        for index in range(len(between)):
            between[index] = max(medians[row] + slope * float32(index + 1), least)
    return floor


@loop
def _unwrapped(power: np.ndarray, size: int, first: int, end: int) -> np.ndarray:
    """The bins that `power` lacks are the mirror images of those that it has."""
    values, place = np.empty(end - first, float32), first % size
    for index in range(len(values)):
        values[index] = power[np.uintp(place if place < len(power) else size - place)]
        place = place + 1 if place + 1 < size else 0
    return values
