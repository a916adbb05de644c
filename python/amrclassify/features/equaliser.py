"""Blind equalisation, which undoes multipath and an unknown pulse shape."""

import numpy as np
from numpy import float32, ndarray

from amrclassify.errors import InputError
from amrclassify.loops import dot, invert, loop, parts_of, single, summing_loop, unit_gain

_ITERATIONS = 4
_LOADING = 1e-3  # of the power; it keeps the empty parts of the band from being amplified


def equalised(half_symbols: ndarray, taps: int) -> ndarray:
    """One value for each symbol, at unit power, from two.

    Interference between symbols makes them more Gaussian. Shalvi and Weinstein's super-exponential iteration finds the
    filter whose output is the least so.

    Args:
        half_symbols: the even ones lie at the symbols' centres. Real ones give a real filter.
        taps: the filter's length, which is 1 modulo 4.

    Example:
        `symbols = equalised(samples_at_twice_the_symbol_rate, 17)`
    """
    if not 1 <= taps <= len(half_symbols):
        raise InputError(f"an equaliser of {taps} taps cannot take {len(half_symbols)} samples: give it fewer taps")
    values = single(half_symbols)
    found = _equalised(values.view(float32).reshape(len(values), -1), taps).view(values.dtype)
    return min(found[1], found[0], key=kurtosis)  # on bursts it seeks out the peakiest output instead


def kurtosis(samples: ndarray) -> float:
    """1 for a constant envelope, 2 for complex Gaussian noise, and 3 for real."""
    return _kurtosis(parts_of(samples), samples.dtype.kind == "c")


@summing_loop
def _kurtosis(parts: ndarray, is_complex: bool) -> float:
    count, powers, squares = len(parts) // (1 + is_complex), np.float64(0), np.float64(0)
    for index in range(count):
        if is_complex:
            power = np.float64(parts[2 * index]) ** 2 + np.float64(parts[2 * index + 1]) ** 2
        else:
            power = np.float64(parts[index]) ** 2
        powers, squares = powers + power, squares + power * power
    return max(float(squares * count / (powers * powers + 1e-300)), 1.0)


@loop
def _equalised(values: ndarray, taps: int) -> ndarray:
    """From `(samples, parts)` to two rows of parts: the symbols as they came, and equalised."""
    width, count = values.shape[1], (len(values) - taps) // 2 + 1
    # Tap `t` sees `planes[t % 2, part, t // 2 :]`.
    planes, gain = np.zeros((2, 2, len(values) // 2 + 1), float32), unit_gain(values.ravel(), len(values))
    for part in range(width):
        for index in range(len(values)):
            planes[index & 1, part, index >> 1] = values[index, part] * gain
    inverse = _inverse_covariance(planes, taps, count, width)
    found, symbols = np.empty((2, count, width), float32), np.empty((2, count), float32)
    weights, gradient = np.zeros(taps, np.complex128), np.empty(taps, np.complex128)
    weights[taps // 2], gaussian = 1, float32(4 - width)
    for iteration in range(_ITERATIONS + 1):
        _filter(planes, weights, width, symbols)
        i, q, level = symbols[0], symbols[1], float32(unit_gain(symbols.ravel(), count))
        for part in range(width if iteration % _ITERATIONS == 0 else 0):
            for index in range(count):
                found[iteration // _ITERATIONS, index, part] = symbols[part, index] * level
        for index in range(count):
            weight = level * (gaussian - (i[index] * level) ** 2 - (q[index] * level) ** 2)
            i[index], q[index] = i[index] * weight, q[index] * weight
        for tap in range(taps if iteration < _ITERATIONS else 0):
            gradient[tap] = _correlation(planes, tap, i, q, width)
        for tap in range(taps):
            weights[tap] = 0
            for other in range(taps):
                weights[tap] += inverse[tap, other] * gradient[other]
    return found.reshape(2, count * width)


@loop
def _filter(planes: ndarray, weights: ndarray, width: int, symbols: ndarray) -> None:
    i, q = symbols[0], symbols[1]
    for index in range(len(i)):
        i[index] = q[index] = 0
    for tap in range(len(weights)):
        x, y = planes[tap % 2, 0, tap // 2 :], planes[tap % 2, 1, tap // 2 :]
        a, b = float32(weights[tap].real), float32(weights[tap].imag)
        if width == 1:
            for index in range(len(i)):
                i[index] += a * x[index]
        elif a or b:
            for index in range(len(i)):
                i[index], q[index] = i[index] + (a * x[index] - b * y[index]), q[index] + (a * y[index] + b * x[index])


@summing_loop
def _correlation(planes: ndarray, tap: int, i: ndarray, q: ndarray, width: int) -> complex:
    """Of the conjugate of what a tap sees, with `i + jq`."""
    x, y = planes[tap % 2, 0, tap // 2 :], planes[tap % 2, 1, tap // 2 :]
    if width == 1:
        return complex(dot(i, x))
    real = imaginary = float32(0)
    for index in range(len(i)):
        real += x[index] * i[index] + y[index] * q[index]
        imaginary += x[index] * q[index] - y[index] * i[index]
    return complex(real, imaginary)


@loop
def _inverse_covariance(planes: ndarray, taps: int, count: int, width: int) -> ndarray:
    matrix = np.empty((taps, taps), np.complex128)
    for row in range(taps):
        own, first = planes[row % 2], row // 2
        for column in range(row + 1):
            if column < 2:
                found = _correlation(planes, row, planes[column, 0, :count], planes[column, 1, :count], width)
            else:  # the same sum as two taps earlier, one symbol on
                found, other = matrix[row - 2, column - 2], planes[column % 2]
                for shift, sign in ((-1, -1), (count - 1, 1)):
                    one = complex(own[0, first + shift], -own[1, first + shift])
                    found += sign * one * complex(other[0, column // 2 + shift], other[1, column // 2 + shift])
            matrix[column, row], matrix[row, column] = found.conjugate(), found
    invert(matrix, _LOADING * matrix[0, 0].real + 1e-20)
    return matrix
