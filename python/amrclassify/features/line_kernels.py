"""`lines.py` on a CPU: two fused loops around the transforms. Complex values are pairs."""

from typing import Any

import numpy as np
from numpy import float32, ndarray

from amrclassify import fourier
from amrclassify.features.plane_kernels import loop, summing_loop


def line_shares(samples: ndarray, shortest_repeat: int, output: ndarray) -> None:
    """Fill `output` (bags, 22) with the shares whose logarithms are the statistics."""
    bags, length = samples.shape
    powers, rhythms = np.empty((bags, 4, length), np.complex64), np.empty((bags, 2, length), float32)
    _expand(samples.view(float32), powers.view(float32), rhythms)
    padded = fourier.fft(samples, 2 * length)
    # The transform of a real spectrum is its inverse transform's conjugate, times the length.
    lagged = fourier.rfft(_squared_magnitudes(padded.view(float32).ravel()).reshape(bags, -1))
    spectra = fourier.fft(powers, overwrite_x=True), fourier.rfft(rhythms), lagged
    _measure(*(spectrum.view(float32) for spectrum in spectra), shortest_repeat, output)


@loop
def _squared_magnitudes(parts: ndarray) -> ndarray:
    power = np.empty(len(parts) // 2, float32)
    for index in range(len(power)):
        power[index] = parts[2 * index] * parts[2 * index] + parts[2 * index + 1] * parts[2 * index + 1]
    return power


@summing_loop
def _sum(values: ndarray) -> Any:
    total = float32(0)
    for index in range(len(values)):
        total += values[index]
    return total


@loop
def _largest(values: ndarray) -> Any:
    """Floats that are not negative are in the order of their bits, and a maximum of integers vectorises."""
    bits, best = values.view(np.int32), np.int32(0)
    for index in range(len(bits)):
        best = max(best, bits[index])
    return np.int32(best).view(float32)


@loop
def _centre(values: ndarray) -> None:
    mean = _sum(values) / float32(len(values))
    for index in range(len(values)):
        values[index] -= mean


@loop
def _expand(parts: ndarray, powers: ndarray, rhythms: ndarray) -> None:
    length = rhythms.shape[2]
    for bag in range(len(parts)):
        source, envelope, frequency = parts[bag], rhythms[bag, 0], rhythms[bag, 1]
        first, second, fourth, eighth = powers[bag, 0], powers[bag, 1], powers[bag, 2], powers[bag, 3]
        for t in range(length):
            i, q = source[2 * t], source[2 * t + 1]
            first[2 * t], first[2 * t + 1], envelope[t] = i, q, i * i + q * q
            second[2 * t], second[2 * t + 1] = i * i - q * q, float32(2) * i * q
        for t in range(length):
            i, q, power = second[2 * t], second[2 * t + 1], envelope[t] + float32(1e-3)
            i, q, gain = i * i - q * q, float32(2) * i * q, float32(1) / (power * power * power)
            fourth[2 * t], fourth[2 * t + 1] = i, q
            eighth[2 * t], eighth[2 * t + 1] = (i * i - q * q) * gain, float32(2) * i * q * gain
        frequency[0] = (source[1] * source[-2] - source[0] * source[-1]) / (envelope[0] + float32(0.25))
        for t in range(length - 1):
            turn = source[2 * t + 3] * source[2 * t] - source[2 * t + 2] * source[2 * t + 1]
            frequency[t + 1] = turn / (envelope[t + 1] + float32(0.25))
        _centre(frequency)
        for t in range(length):
            frequency[t] *= frequency[t]
        _centre(frequency)
        _centre(envelope)


@loop
def _strongest_lines(power: ndarray, whole: float, output: ndarray) -> None:
    cells, smeared = np.empty(len(power) - 1, float32), np.empty(len(power) // 6 - 1, float32)
    for index in range(len(cells)):
        cells[index] = power[index] + power[index + 1]
    for index in range(len(smeared)):
        first = 6 * index
        smeared[index] = cells[first] + cells[first + 2] + cells[first + 4]
        smeared[index] += cells[first + 6] + cells[first + 8] + cells[first + 10]
    strongest, position = _largest(cells), 0
    while position < len(cells) - 1 and cells[position] != strongest:
        position += 1
    for beside in range(position - 4, position + 5):
        cells[beside % len(cells)] = 0
    output[0], output[1], output[2] = strongest / whole, _largest(cells) / whole, _largest(smeared) / whole


@loop
def _measure(lines: ndarray, rhythms: ndarray, lagged: ndarray, shortest_repeat: int, output: ndarray) -> None:
    length = lines.shape[2] // 2
    slow = length // 16
    for bag in range(len(lines)):
        for row in range(4):
            power = _squared_magnitudes(lines[bag, row])
            _strongest_lines(power, max(_sum(power), 1e-12), output[bag, 3 * row :])
        for row in range(2):
            power = _squared_magnitudes(rhythms[bag, row])
            whole = max(_sum(power), 1e-12)
            _strongest_lines(power[slow:], whole, output[bag, 12 + 3 * row :])
            output[bag, 18 + row] = _sum(power[:slow]) / whole
        repeat = _largest(_squared_magnitudes(lagged[bag, 2 * shortest_repeat : 2 * length]))
        output[bag, 20], output[bag, 21] = repeat / (2.0 * length * length) ** 2, 1 / length
