"""`planes.py` on a CPU, where torch would pass over the samples once for each operation. Complex values are pairs."""

import numpy as np
from numpy import float32, ndarray

from amrclassify.loops import loop, unit_gain

_LONGEST_LAG = 3


@loop
def scale_to_unit_power(parts: ndarray, output: ndarray) -> None:
    """Both are `(bags, 2 * samples)`."""
    for bag in range(len(parts)):
        gain = unit_gain(parts[bag], parts.shape[1] // 2)
        for index in range(parts.shape[1]):
            output[bag, index] = parts[bag, index] * gain


@loop
def fill_field_planes(parts: ndarray, output: ndarray) -> None:
    """`(n, 2 * samples)` to `(n, 6, 2 * samples)`."""
    length = parts.shape[1] // 2
    magnitudes = np.empty(length, float32)
    cosines, sines = np.zeros(_LONGEST_LAG + length, float32), np.zeros(_LONGEST_LAG + length, float32)
    for window in range(len(parts)):
        source = parts[window]
        for t in range(length):
            i, q = source[2 * t], source[2 * t + 1]
            magnitudes[t] = np.sqrt(i * i + q * q)
            inverse = float32(1) / (magnitudes[t] + float32(1e-6))
            cosines[t + _LONGEST_LAG], sines[t + _LONGEST_LAG] = i * inverse, q * inverse
        same, polar, step = output[window, 0], output[window, 1], output[window, 2]
        leap, doubled, quadrupled = output[window, 3], output[window, 4], output[window, 5]
        for t in range(2 * length):
            same[t] = source[t]
        for t in range(length):
            i, q, c, s = source[2 * t], source[2 * t + 1], cosines[t + _LONGEST_LAG - 1], sines[t + _LONGEST_LAG - 1]
            step[2 * t], step[2 * t + 1] = i * c + q * s, q * c - i * s
        for t in range(length):
            polar[2 * t] = float32(2) * (magnitudes[t] - float32(1))
            polar[2 * t + 1] = float32(2) * step[2 * t + 1] / (magnitudes[t] + float32(0.25))
        for t in range(length):
            i, q, c, s = source[2 * t], source[2 * t + 1], cosines[t], sines[t]
            leap[2 * t], leap[2 * t + 1] = i * c + q * s, q * c - i * s
        for t in range(length):
            i, q, c, s = source[2 * t], source[2 * t + 1], cosines[t + _LONGEST_LAG], sines[t + _LONGEST_LAG]
            i, q, c, s = i * c - q * s, i * s + q * c, c * c - s * s, float32(2) * c * s
            doubled[2 * t], doubled[2 * t + 1] = i, q
            quadrupled[2 * t], quadrupled[2 * t + 1] = i * c - q * s, i * s + q * c
