"""The loops of `expert.py`, between its Fourier transforms."""

import numpy as np
from numpy import float32, ndarray

from amrclassify.loops import (
    dot,
    loop,
    moving_average,
    remove_mean,
    squared_magnitudes,
    summing_loop,
    total,
    unit_gain,
)

_LEVELLED = 512  # samples
_UNSTEADY = 0.2  # of the power; levelling a steadier signal would only add the noise of its own symbols
_OUTERMOST = 1.7  # magnitude: a stray symbol counts for no more than this


@summing_loop
def swings(parts: ndarray, lag: int) -> tuple[float, float, float]:
    """The fields of `CarrierSwings`, from each sample and the one `lag` before it."""
    later, count = parts[2 * lag :], len(parts) // 2 - lag
    real = imaginary = radial = angular = float32(0)
    for t in range(count):
        real += later[2 * t] * parts[2 * t] + later[2 * t + 1] * parts[2 * t + 1]
        imaginary += later[2 * t + 1] * parts[2 * t] - later[2 * t] * parts[2 * t + 1]
    mean = complex(real / count + 1e-12, imaginary / count)
    cosine, sine = float32(mean.real / abs(mean)), float32(mean.imag / abs(mean))
    for t in range(count):
        i, q, x, y = later[2 * t], later[2 * t + 1], parts[2 * t], parts[2 * t + 1]
        now, before = np.sqrt(i * i + q * q), np.sqrt(x * x + y * y)
        across = (q * x - i * y) * cosine - (i * x + q * y) * sine
        radial += (now - before) * (now - before)
        angular += across * across / max(now * before, float32(0.3))
    return abs(mean), float(radial / count), float(angular / count)


@loop
def level(parts: ndarray) -> None:
    """Even out the fading of samples at unit power, if they have much."""
    levels = moving_average(squared_magnitudes(parts), np.intp(_LEVELLED), np.intp(1))
    if dot(levels, levels) / len(levels) - (total(levels) / len(levels)) ** 2 > _UNSTEADY**2:
        for t in range(len(levels)):
            gain = float32(1) / np.sqrt(max(levels[t], float32(0)) + float32(0.02))
            parts[2 * t], parts[2 * t + 1] = parts[2 * t] * gain, parts[2 * t + 1] * gain


@loop
def rhythms_of(parts: ndarray, spans: ndarray) -> tuple[ndarray, ndarray]:
    """The frequency; and rows that keep a clock: the power, then the squared change of frequency over each span."""
    power = squared_magnitudes(parts)
    frequency, rhythms = np.empty(len(power), float32), np.empty((1 + len(spans), len(power)), float32)
    limited_frequency(parts, power, frequency)
    for t in range(len(power)):
        rhythms[0, t] = power[t]
    for index in range(len(spans)):
        span, changes = min(spans[index], len(power)), rhythms[1 + index]
        smooth = moving_average(frequency, span, np.intp(1))
        later = smooth[span:]
        for t in range(len(later)):
            changes[t] = (later[t] - smooth[t]) ** 2
        for t in range(span):
            changes[len(later) + t] = (smooth[t] - smooth[len(later) + t]) ** 2
    for index in range(len(rhythms)):
        remove_mean(rhythms[index])
    return frequency, rhythms


@loop
def limited_frequency(parts: ndarray, power: ndarray, frequency: ndarray) -> None:
    """Of samples at unit power, taken as a loop. It is damped where they are weak."""
    frequency[0] = (parts[1] * parts[-2] - parts[0] * parts[-1]) / (power[0] + float32(0.25))
    for t in range(len(power) - 1):
        turn = parts[2 * t + 3] * parts[2 * t] - parts[2 * t + 2] * parts[2 * t + 1]
        frequency[t + 1] = turn / (power[t + 1] + float32(0.25))


@loop
def interpolated(parts: ndarray, first: float, step: float, count: int) -> ndarray:
    """Complex values at `first + step * n`, from straight lines between the given ones."""
    output = np.empty(2 * count, float32)
    for index in range(count):
        place = first + step * index
        before = max(min(int(place), len(parts) // 2 - 2), 0)
        share, at = float32(place - before), np.uintp(2 * before)
        for part in range(2):
            low, high = parts[at + np.uintp(part)], parts[at + np.uintp(part + 2)]
            output[2 * index + part] = low + (high - low) * share
    return output


@summing_loop
def axis_strength(parts: ndarray) -> float:
    """The mean square of each symbol's step from the last, at unit power. It is 1 for BPSK, and 0 for QPSK."""
    later, count = parts[2:], len(parts) // 2 - 1
    gain, real, imaginary = float32(unit_gain(parts, count + 1)), float32(0), float32(0)
    for t in range(count):
        i, q, x, y = later[2 * t] * gain, later[2 * t + 1] * gain, parts[2 * t] * gain, parts[2 * t + 1] * gain
        i, q = i * x + q * y, q * x - i * y
        real, imaginary = real + (i * i - q * q), imaginary + float32(2) * i * q
    return np.hypot(real, imaginary) / count


@loop
def powers_of(parts: ndarray) -> ndarray:
    """Rows with 2, 4, 8, 12 and 16 times each symbol's phase. The outer points say the most, and so weigh the most."""
    count = len(parts) // 2
    rows, gain = np.empty((5, 2 * count), float32), float32(unit_gain(parts, count))
    second, fourth, weights = rows[0], rows[1], np.empty(count, float32)
    cosines, sines = np.empty(count, float32), np.empty(count, float32)
    for t in range(count):
        i, q = parts[2 * t] * gain, parts[2 * t + 1] * gain
        inverse, weights[t] = float32(1) / (i * i + q * q + float32(1e-30)), min(i * i + q * q, float32(_OUTERMOST**2))
        cosines[t], sines[t] = (i * i - q * q) * inverse, float32(2) * i * q * inverse
    for t in range(count):
        second[2 * t], second[2 * t + 1] = weights[t] * cosines[t], weights[t] * sines[t]
    for t in range(count):
        cosines[t], sines[t] = cosines[t] * cosines[t] - sines[t] * sines[t], float32(2) * cosines[t] * sines[t]
    for t in range(count):
        fourth[2 * t], fourth[2 * t + 1] = weights[t] ** 2 * cosines[t], weights[t] ** 2 * sines[t]
    for row in range(2, 5):
        before, now = rows[row - 1], rows[row]
        for t in range(count):
            i, q = before[2 * t], before[2 * t + 1]
            now[2 * t], now[2 * t + 1] = i * cosines[t] - q * sines[t], i * sines[t] + q * cosines[t]
    return rows


@loop
def counts_of(values: ndarray, low: float, high: float, bins: int) -> ndarray:
    """A histogram for each column of `values`. The outer bins take what lies beyond them."""
    counts, scale = np.zeros((values.shape[1], bins), np.int32), float32(bins / (high - low))
    flat, places = values.ravel(), np.empty(values.size, np.uint32)
    for index in range(len(flat)):
        place = (flat[index] - float32(low)) * scale
        places[index] = min(place, float32(bins - 1)) if place > 0 else float32(0)
    by_row = places.reshape(values.shape)
    for column in range(len(counts)):
        for index in range(len(values)):
            counts[column, by_row[index, column]] += 1
    return counts


@loop
def standardised(values: ndarray) -> ndarray:
    """With a mean of 0, and a variance of 1."""
    output = values.copy()
    remove_mean(output)
    gain = float32(1) / (np.sqrt(dot(output, output) / float32(len(output))) + float32(1e-12))
    for index in range(len(output)):
        output[index] *= gain
    return output
