"""The loops that `pair_features.py` runs between its Fourier transforms."""

import numpy as np

from amrclassify.jit import njit

TINY = 1e-12
_REORDERED = {"reassoc", "contract", "nsz"}  # lets sums run in the vector registers


@njit(fastmath=_REORDERED)
def power_between(values: np.ndarray, first: int, end: int) -> float:
    total, parts = np.float32(0), values[first:end].view(np.float32)
    for index in range(len(parts)):
        total += parts[index] * parts[index]
    return float(total)


@njit()
def line_share(spectrum: np.ndarray) -> float:
    """The strongest bin's share of the power."""
    peak = np.float32(0)
    for value in spectrum:
        peak = max(peak, value.real * value.real + value.imag * value.imag)
    return peak / (power_between(spectrum, np.int64(0), len(spectrum)) + TINY)


@njit(fastmath=_REORDERED)
def moments(samples: np.ndarray) -> tuple[float, float]:
    """Their mean power, and their mean squared power."""
    parts, power, square = samples.view(np.float32), 0.0, 0.0
    for index in range(len(samples)):
        each = float(np.float64(parts[2 * index] ** 2 + parts[2 * index + 1] ** 2))
        power += each
        square += each * each
    return power / len(samples), square / len(samples)


@njit(fastmath=_REORDERED)
def envelopes_and_products(samples: np.ndarray) -> np.ndarray:
    """The envelopes of two rows of samples. The rows become their product and their conjugate product."""
    one, other = samples[0].view(np.float32), samples[1].view(np.float32)
    envelopes = np.empty(samples.shape, np.float32)
    first, second = envelopes[0], envelopes[1]
    for index in range(len(first)):
        a, b, c, d = one[2 * index], one[2 * index + 1], other[2 * index], other[2 * index + 1]
        first[index], second[index] = np.sqrt(a * a + b * b), np.sqrt(c * c + d * d)
        one[2 * index], one[2 * index + 1] = a * c - b * d, a * d + b * c
        other[2 * index], other[2 * index + 1] = a * c + b * d, b * c - a * d
    return envelopes


@njit()
def swings(rhythms: np.ndarray, first: int, end: int) -> tuple[float, float, float]:
    """The powers of two envelopes, and their covariance, between two bins of their spectra."""
    together = 0.0
    for index in range(first, end):
        together += (rhythms[0, index] * np.conj(rhythms[1, index])).real
    return power_between(rhythms[0], first, end), power_between(rhythms[1], first, end), together


@njit(fastmath=_REORDERED, error_model="numpy")
def distort(samples: np.ndarray) -> None:
    """The first two rows go through a limiter. The third becomes the first, through a cubic amplifier."""
    size, cubed = samples.shape[1], samples[2].view(np.float32)
    for row in (1, 0):
        parts = samples[row].view(np.float32)
        scale = np.float32(1 / (power_between(samples[row], np.int64(0), size) / size + TINY))
        for index in range(size):
            real, imaginary = parts[2 * index], parts[2 * index + 1]
            power = (real * real + imaginary * imaginary) * scale
            gain = np.float32(1) / np.sqrt(power + np.float32(0.05))
            parts[2 * index], parts[2 * index + 1] = real * gain, imaginary * gain
            cubed[2 * index], cubed[2 * index + 1] = real * power, imaginary * power


@njit()
def inner_product(one: np.ndarray, other: np.ndarray) -> complex:
    total = 0j
    for index in range(len(one)):
        total += one[index] * np.conj(other[index])
    return total
