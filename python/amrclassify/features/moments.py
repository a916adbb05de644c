"""Moments of complex samples, and the cumulants that follow from them.

The pair `(p, q)` names order `p` with `q` conjugates: the moment is E[x^(p-q) conj(x)^q]. Those with `q > p/2` are
conjugates of the rest, and are left out.
"""

from functools import cache
from math import comb

import numpy as np

from amrclassify.errors import InputError
from amrclassify.jit import check_shapes, njit

HIGHEST_ORDER = 16  # beyond it, the sum that gives a cumulant cancels too many of float64's digits
_CHUNK = 256


def pairs(order: int, lowest: int = 2) -> list[tuple[int, int]]:
    """The layout of every vector here: by order, then by conjugates. Moments start at order 1, cumulants at 2."""
    if not isinstance(order, int | np.integer) or not 2 <= order <= HIGHEST_ORDER:
        raise InputError(f"the order is {order!r}: give a whole number from 2 to {HIGHEST_ORDER}")
    return [(p, q) for p in range(lowest, order + 1) for q in range(p // 2 + 1)]


def moments(samples: np.ndarray, order: int, standardise: bool = False) -> np.ndarray:
    """Complex `(n, length)` to complex128 `(n, moments)`. Without `standardise`, their mean pools the rows."""
    check_shapes("moments", "n length", [samples])
    sums = np.zeros((len(samples), len(pairs(order, lowest=1))), np.complex128)
    _moment_kernel(np.ascontiguousarray(samples), order, standardise, sums)
    return sums


def cumulants_of_moments(raw: np.ndarray, order: int) -> np.ndarray:
    """`(n, moments)` to `(n, cumulants)` of the signal at unit power. A constant signal gives zeros.

    Cumulants above the first do not depend on the mean, so the moments need not be central.
    """
    columns = np.array(pairs(order, lowest=1))
    check_shapes("cumulants", f"n {len(columns)}", [raw])
    found = np.zeros(raw.shape, np.complex128)
    _cumulant_kernel(np.ascontiguousarray(raw, np.complex128), columns, _binomials(order), found)
    power = found[:, 2:3].real
    varies = power > 1e-6 * raw[:, 2:3].real
    return varies * found[:, 1:] / np.where(varies, power, 1) ** (columns[1:, 0] / 2)


def batched_cumulants(samples: np.ndarray, order: int) -> np.ndarray:
    """Complex `(n, length)` at any scale and offset to `(n, cumulants)`. A row with NaN or infinity gives zeros."""
    return cumulants_of_moments(moments(samples, order, standardise=True), order)


@cache
def _binomials(order: int) -> np.ndarray:
    return np.array([[comb(n, k) for k in range(order + 1)] for n in range(order + 1)], float)


@njit()
def _cumulant_kernel(raw: np.ndarray, columns: np.ndarray, binomial: np.ndarray, found: np.ndarray) -> None:
    # With a plain and b conjugated factors, each partition puts the first plain factor in a block with i more plain
    # and j conjugated ones:  m[a, b] = sum over i, j of C(a-1, i) C(b, j) k[i+1, j] m[a-1-i, b-j].
    m = np.zeros(binomial.shape, np.complex128)
    k = np.zeros(binomial.shape, np.complex128)
    m[0, 0] = 1
    for row in range(len(raw)):
        for column in range(len(columns)):
            a, b = columns[column, 0] - columns[column, 1], columns[column, 1]
            m[b, a], m[a, b] = np.conj(raw[row, column]), raw[row, column]
            cumulant, k[a, b] = m[a, b], 0
            for i in range(a):
                for j in range(b + 1):
                    cumulant -= binomial[a - 1, i] * binomial[b, j] * k[i + 1, j] * m[a - 1 - i, b - j]
            k[b, a], k[a, b] = np.conj(cumulant), cumulant
            found[row, column] = cumulant


@njit(fastmath={"reassoc", "contract"}, error_model="numpy")
def _moment_kernel(samples: np.ndarray, order: int, standardise: bool, sums: np.ndarray) -> None:
    # x^(p-q) conj(x)^q is x^(p-2q) |x|^(2q), so every moment is a dot product of two tabulated powers.
    real, imaginary = np.ones((order + 1, _CHUNK)), np.zeros((order + 1, _CHUNK))
    energy = np.ones((order // 2 + 1, _CHUNK))
    length = samples.shape[1]
    for row in range(len(samples)):
        mean, gain = 0j, 1.0
        if standardise:
            for n in range(length):
                mean += samples[row, n]
            mean, spread = mean / length, 0.0
            for n in range(length):
                spread += abs(samples[row, n].real - mean.real) + abs(samples[row, n].imag - mean.imag)
            if not 1e-14 * abs(mean) * length < spread < np.inf:
                continue
            gain = length / spread
        for start in range(0, length, _CHUNK):
            count = min(_CHUNK, length - start)
            for n in range(count):
                real[1, n] = (samples[row, start + n].real - mean.real) * gain
                imaginary[1, n] = (samples[row, start + n].imag - mean.imag) * gain
            for p in range(2, order + 1):
                for n in range(count):
                    real[p, n] = real[p - 1, n] * real[1, n] - imaginary[p - 1, n] * imaginary[1, n]
                for n in range(count):
                    imaginary[p, n] = real[p - 1, n] * imaginary[1, n] + imaginary[p - 1, n] * real[1, n]
            for q in range(1, order // 2 + 1):
                for n in range(count):
                    energy[q, n] = energy[q - 1, n] * (real[1, n] ** 2 + imaginary[1, n] ** 2)
            column = 0
            for p in range(1, order + 1):
                for q in range(p // 2 + 1):
                    real_sum, imaginary_sum = 0.0, 0.0
                    for n in range(count):
                        real_sum += real[p - 2 * q, n] * energy[q, n]
                        imaginary_sum += imaginary[p - 2 * q, n] * energy[q, n]
                    sums[row, column] += complex(real_sum, imaginary_sum) / length
                    column += 1
