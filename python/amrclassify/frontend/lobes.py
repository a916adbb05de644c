"""The tests that divide one spectrogram into lobes, as compiled loops.

`ratio` is `(frames, bins)` of power over the noise floor, from frames that overlap by half. Times are in frames, and
frequencies in bins from the first one's lower edge.
"""

import math

import numpy as np

from amrclassify.frontend import cfar
from amrclassify.jit import njit

_OCCUPIED = 0.96  # of a lobe's power
_BRIDGED = 48  # reciprocal bandwidths: a shorter gap is keying
_TRAIN, _BRIDGED_IN_A_TRAIN = 4, 512  # so many bursts in one band are one sender's, unless they lie far apart
_CLEAR = 2.0  # times the floor
_STEADY = 4.0  # times the floor, all the time
_MANY_BURSTS, _UNEVEN_DB, _ALIKE = 12, 3.0, 0.8  # their count, the deviation of their levels, and a correlation


@njit()
def over_floor(
    density: np.ndarray, first: int, end: int, floor: np.ndarray, lowest: float, bin_width: float, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """The `ratio` of a baseband's bins from `first` to `end`, and their floor. `floor` spans the whole band."""
    noise, weights = np.empty(end - first), np.empty(end - first, np.float32)
    for index in range(end - first):
        place = min(max((lowest + (index + 0.5) * bin_width + 0.5) * len(floor), 0.0), len(floor) - 1.0)
        cell = min(int(place), len(floor) - 2)
        noise[index] = floor[cell] + (place - cell) * (floor[cell + 1] - floor[cell])
        weights[index] = noise[index] * rate
    ratio = np.empty((len(density), end - first), np.float32)
    for frame in range(len(density)):
        source, target = density[frame, first:end], ratio[frame]
        for index in range(len(target)):
            target[index] = source[index] / weights[index]
    return ratio, noise


@njit()
def _spectrum(ratio: np.ndarray, start: int, stop: int, first: int, end: int) -> np.ndarray:
    spectrum = np.zeros(end - first)
    for frame in range(start, stop):
        cells = ratio[frame, first:end]
        for index in range(len(cells)):
            spectrum[index] += cells[index]
    for index in range(len(spectrum)):
        spectrum[index] /= stop - start
    return spectrum


@njit()
def _envelope(ratio: np.ndarray, start: int, stop: int, first: int, end: int) -> np.ndarray:
    envelope = np.empty(stop - start)
    for frame in range(start, stop):
        total = 0.0
        for cell in ratio[frame, first:end]:
            total += cell
        envelope[frame - start] = total / (end - first)
    return envelope


@njit()
def spectrum_and_valleys(ratio: np.ndarray, sigmas: float) -> tuple[np.ndarray, list[int]]:
    frames, bins = ratio.shape
    spectrum, averaged = _spectrum(ratio, np.int64(0), frames, np.int64(0), bins), np.full(bins, 1e-30)
    for cells in ratio:
        for index in range(bins):
            averaged[index] += np.float64(cells[index]) ** 2 / frames
    # A few clicks or syllables give a ragged spectrum, however many frames lie between them.
    for index in range(bins):
        averaged[index] = frames * min(2 * spectrum[index] ** 2 / averaged[index], 1.0)
    return spectrum, cfar.valleys(spectrum, averaged, float(frames), sigmas)


@njit()
def between_senders(ratio: np.ndarray, cuts: np.ndarray) -> list[int]:
    """The cuts that do not go through the packets of many senders, which are better divided in time first."""
    is_kept = np.ones(len(cuts), np.bool_)
    # The widest bursty part so far, and the last part that matched it.
    model, model_width, matched, reach = np.empty(0), 0, 0, 0
    for part in range(len(cuts) + 1):
        first, end = cuts[part - 1] if part else 0, cuts[part] if part < len(cuts) else ratio.shape[1]
        envelope = _envelope(ratio, np.int64(0), len(ratio), first, end)
        if first >= reach or envelope.min() > _STEADY:
            model_width = 0
        if model_width and _share_senders(model, envelope):
            is_kept[matched:part] = False
        elif end - first <= model_width or not _share_senders(envelope, envelope):
            continue
        if end - first > model_width:
            model, model_width = envelope, end - first
        matched, reach = part, end + 2 * model_width
    return [cuts[index] for index in range(len(cuts)) if is_kept[index]]


@njit()
def _share_senders(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two envelopes have many bursts, of very different levels, that rise and fall alike."""
    count = x = y = xx = yy = xy = 0.0
    for frame in range(1, len(one) - 1):
        is_peak = one[frame - 1] * other[frame - 1] < one[frame] * other[frame] >= one[frame + 1] * other[frame + 1]
        if is_peak and max(one[frame], other[frame]) > 2 * _CLEAR:
            a, b = 10 * math.log10(one[frame] + 1e-3), 10 * math.log10(other[frame] + 1e-3)
            count, x, y, xx, yy, xy = count + 1, x + a, y + b, xx + a * a, yy + b * b, xy + a * b
    if count < _MANY_BURSTS:
        return False
    first, second, shared = xx - x * x / count, yy - y * y / count, xy - x * y / count
    return min(first, second) > count * _UNEVEN_DB**2 and shared > _ALIKE * math.sqrt(first * second)


@njit()
def skirts(spectrum: np.ndarray, frames: float, sigmas: float) -> tuple[int, int]:
    """The bins in which the strongest peak stands above the floor. There are none if it may be noise."""
    peak, level = cfar.strongest_peak(spectrum, frames, sigmas)
    if not level:
        return 0, 0
    low, high = cfar.extent(spectrum, peak, min(max(0.1 * level, cfar.FLOOR_ERROR), _CLEAR))
    is_carrier = spectrum[peak] > spectrum[low:high].sum() / 4  # whose sidebands may be faint
    return cfar.extent(spectrum, peak, cfar.FLOOR_ERROR) if is_carrier else (low, high)


@njit()
def _occupied(spectrum: np.ndarray, frames: float) -> tuple[float, float]:
    peak, level = cfar.strongest_peak(spectrum, frames, 1.0)
    return cfar.occupied(spectrum, peak, level, _OCCUPIED)


@njit()
def _gap(bins: float, symbols: float, longest: float) -> float:
    """In frames, so many reciprocal bandwidths."""
    return min(2 * symbols / max(bins, 1.0), longest)


@njit()
def bursts(
    ratio: np.ndarray, spectrum: np.ndarray, first: int, end: int, sigmas: float, longest_gap: float
) -> tuple[float, float, list[tuple[int, int]]]:
    """The occupied band of what lies from bin `first` to `end`, and the runs of frames in which it is on."""
    low, high = _occupied(spectrum[first:end], float(len(ratio)))
    core_first, core_end = first + int(low), min(first + math.ceil(high), end)
    envelope, width = _envelope(ratio, np.int64(0), len(ratio), core_first, core_end), float(core_end - core_first)
    on = cfar.bursts(envelope, width, sigmas, _gap(high - low, float(_BRIDGED), longest_gap))
    if len(on) >= _TRAIN:
        on = cfar.bursts(envelope, width, sigmas, _gap(high - low, float(_BRIDGED_IN_A_TRAIN), longest_gap))
    return first + low, first + high, on


@njit()
def faint_bursts(ratio: np.ndarray, first: int, end: int, sigmas: float, longest_gap: float) -> list[tuple[int, int]]:
    """The same runs, for bins whose mean spectrum shows nothing."""
    envelope, width = _envelope(ratio, np.int64(0), len(ratio), first, end), float(end - first)
    return cfar.bursts(envelope, width, sigmas, _gap(width, float(_BRIDGED_IN_A_TRAIN), longest_gap))


@njit()
def holds_more_than_noise(ratio: np.ndarray, start: int, stop: int, first: int, end: int, sigmas: float) -> bool:
    if cfar.strongest_peak(_spectrum(ratio, start, stop, first, end), float(stop - start), sigmas)[1] > _CLEAR:
        return True
    loudest = _envelope(ratio, start, stop, first, end).max()
    return loudest > _CLEAR * cfar.noise_quantile(1.0, float(end - first), sigmas)


@njit()
def measure(
    ratio: np.ndarray, noise: np.ndarray, start: int, stop: int, first: int, end: int
) -> tuple[float, float, float, float, float]:
    """A lobe's occupied band; the sum and the peak of its spectrum's excess over the floor; and the floor under it."""
    spectrum = _spectrum(ratio, start, stop, first, end)
    low, high = _occupied(spectrum, float(stop - start))
    total = peak = weighted = 0.0
    for index in range(len(spectrum)):
        excess = max(spectrum[index] - 1, 1e-3)
        total, peak, weighted = total + excess, max(peak, excess), weighted + excess * noise[first + index]
    return first + low, first + high, total, peak, weighted / total
