"""Blind equalisation, which undoes multipath and an unknown pulse shape."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_ITERATIONS = 4
_LOADING = 1e-3  # of the power; it keeps the empty parts of the band from being amplified


def equalised(half_symbols: np.ndarray, taps: int) -> np.ndarray:
    """One value for each symbol, from two. The even ones lie at the symbols' centres, and `taps` is 1 modulo 4.

    Interference between symbols makes them more Gaussian. Shalvi and Weinstein's super-exponential iteration finds the
    filter whose output is the least so. Real samples give a real filter.
    """
    rows = np.ascontiguousarray(sliding_window_view(half_symbols, taps)[::2])
    adjoint = rows.conj().T
    # BLAS rounds differently with each number of threads. In double precision that does not reach the result.
    exact = rows.astype(np.result_type(rows, np.float64))
    covariance = exact.conj().T @ exact
    inverse = np.linalg.inv(covariance + (_LOADING * covariance[0, 0] + 1e-20) * np.eye(taps)).astype(rows.dtype)
    symbols = plain = _normalised(rows[:, taps // 2])
    gaussian = 2 if np.iscomplexobj(rows) else 3
    for _ in range(_ITERATIONS):
        gradient = np.einsum("tn,n->t", adjoint, symbols * (gaussian - np.abs(symbols) ** 2))
        symbols = _normalised(np.einsum("nt,t->n", rows, inverse @ gradient))
    return min(symbols, plain, key=kurtosis)  # on bursts it seeks out the peakiest output instead


def kurtosis(samples: np.ndarray) -> float:
    """1 for a constant envelope, 2 for complex Gaussian noise, and 3 for real."""
    power = np.square(np.abs(samples))
    return max(float(np.square(power, dtype=np.float64).sum()) * len(power) / (float(power.sum()) ** 2 + 1e-30), 1.0)


def _normalised(symbols: np.ndarray) -> np.ndarray:
    return symbols * np.float32((len(symbols) / (float(np.square(np.abs(symbols)).sum()) + 1e-30)) ** 0.5)
