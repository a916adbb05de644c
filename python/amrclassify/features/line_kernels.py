"""`lines.py` on a CPU: two fused loops around the transforms. Complex values are pairs."""

import numpy as np
from numpy import float32, ndarray

from amrclassify import fourier
from amrclassify.errors import InputError
from amrclassify.features.expert_kernels import limited_frequency
from amrclassify.loops import largest, loop, place_of_largest, remove_mean, squared_magnitudes, total

_SHORTEST = 32  # samples


def line_shares(samples: ndarray, shortest_repeat: int, output: ndarray) -> None:
    """Fill `output` (bags, 22) with the shares whose logarithms are the statistics."""
    bags, length = samples.shape
    if length < _SHORTEST or output.shape != (bags, 22) or (samples.dtype, output.dtype) != (np.complex64, float32):
        raise InputError(f"the kernel lines got {samples.dtype} {samples.shape}: give complex64 rows of {_SHORTEST} up")
    powers, rhythms = np.empty((bags, 4, length), np.complex64), np.empty((bags, 2, length), float32)
    _expand(samples.view(float32), powers.view(float32), rhythms)
    padded = fourier.fft(samples, 2 * length)
    # The transform of a real spectrum is its inverse transform's conjugate, times the length.
    lagged = fourier.rfft(squared_magnitudes(padded.view(float32).ravel()).reshape(bags, -1))
    spectra = fourier.fft(powers, overwrite_x=True), fourier.rfft(rhythms), lagged
    _measure(*(spectrum.view(float32) for spectrum in spectra), shortest_repeat, output)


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
        limited_frequency(source, envelope, frequency)
        remove_mean(frequency)
        for t in range(length):
            frequency[t] *= frequency[t]
        remove_mean(frequency)
        remove_mean(envelope)


@loop
def _strongest_lines(power: ndarray, whole: float, output: ndarray) -> None:
    cells, smeared = np.empty(len(power) - 1, float32), np.empty(len(power) // 6 - 1, float32)
    for index in range(len(cells)):
        cells[index] = power[index] + power[index + 1]
    for index in range(len(smeared)):
        first = 6 * index
        smeared[index] = cells[first] + cells[first + 2] + cells[first + 4]
        smeared[index] += cells[first + 6] + cells[first + 8] + cells[first + 10]
    position = place_of_largest(cells)
    strongest = cells[position]
    for beside in range(position - 4, position + 5):
        cells[beside % len(cells)] = 0
    output[0], output[1], output[2] = strongest / whole, largest(cells) / whole, largest(smeared) / whole


@loop
def _measure(lines: ndarray, rhythms: ndarray, lagged: ndarray, shortest_repeat: int, output: ndarray) -> None:
    length = lines.shape[2] // 2
    slow = length // 16
    for bag in range(len(lines)):
        for row in range(4):
            power = squared_magnitudes(lines[bag, row])
            _strongest_lines(power, max(total(power), 1e-12), output[bag, 3 * row :])
        for row in range(2):
            power = squared_magnitudes(rhythms[bag, row])
            whole = max(total(power), 1e-12)
            _strongest_lines(power[slow:], whole, output[bag, 12 + 3 * row :])
            output[bag, 18 + row] = total(power[:slow]) / whole
        repeat = largest(squared_magnitudes(lagged[bag, 2 * shortest_repeat : 2 * length]))
        output[bag, 20], output[bag, 21] = repeat / (2.0 * length * length) ** 2, 1 / length
