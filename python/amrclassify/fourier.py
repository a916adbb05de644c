"""Fast Fourier transforms along the last axis, with SciPy's names and conventions, on ducc0's faster kernels."""

import math
from functools import lru_cache

import numpy as np
from ducc0.fft import c2c, c2r, good_size, r2c

# ducc0's codes for dividing by 1, by the square root of the length, and by the length.
_FORWARD = {"backward": 0, "ortho": 1, "forward": 2}
_INVERSE = {"backward": 2, "ortho": 1, "forward": 0}
_CACHED = 2**16  # points


def fft(values: np.ndarray, size: int | None = None, norm: str = "backward", overwrite_x: bool = False) -> np.ndarray:
    """`values` are cut or padded to `size`. With `overwrite_x`, complex values are transformed where they lie."""
    return _complex_transform(values, size, True, _FORWARD[norm], overwrite_x)


def long_fft(values: np.ndarray, spectrum: np.ndarray) -> None:
    """Write the transform of one complex64 row to `spectrum`, and spoil the row.

    One that outgrows the processor's cache is done as two batches of short ones (Bailey's four steps).
    """
    if len(values) <= _CACHED:
        c2c(values, None, True, 0, spectrum)
        return
    twiddles = _twiddles(len(values))
    grid = values.reshape(twiddles.shape)
    c2c(grid, (0,), True, 0, grid)
    grid *= twiddles
    c2c(grid, (1,), True, 0, spectrum.reshape(twiddles.shape[::-1]).T)


@lru_cache(2)
def _twiddles(size: int) -> np.ndarray:
    rows = max(each for each in range(1, math.isqrt(size) + 1) if not size % each)
    return np.exp(np.outer(np.arange(rows), np.arange(size // rows)) * (-2j * np.pi / size)).astype(np.complex64)


def ifft(values: np.ndarray, size: int | None = None, norm: str = "backward", overwrite_x: bool = False) -> np.ndarray:
    return _complex_transform(values, size, False, _INVERSE[norm], overwrite_x)


def rfft(values: np.ndarray, size: int | None = None, norm: str = "backward") -> np.ndarray:
    if not len(values) and values.ndim > 1:  # ducc0 refuses a batch of none
        return fft(values, size)[..., : (size or values.shape[-1]) // 2 + 1]
    return r2c(_resized(values, size), (values.ndim - 1,), True, _FORWARD[norm])


def irfft(values: np.ndarray, size: int, norm: str = "backward") -> np.ndarray:
    return c2r(_resized(values, size // 2 + 1), (values.ndim - 1,), size, False, _INVERSE[norm])


def next_fast_len(least: int, real: bool = False) -> int:
    return good_size(int(least), real)


def fftshift(spectrum: np.ndarray) -> np.ndarray:
    return _rotated(spectrum, (spectrum.shape[-1] + 1) // 2)


def ifftshift(spectrum: np.ndarray) -> np.ndarray:
    return _rotated(spectrum, spectrum.shape[-1] // 2)


def _complex_transform(values: np.ndarray, size: int | None, forward: bool, scaling: int, reuse: bool) -> np.ndarray:
    resized = _resized(values, size)
    if not len(values) and values.ndim > 1:
        return resized.astype(np.result_type(resized, np.complex64))
    in_place = resized.dtype.kind == "c" and (reuse or resized.shape[-1] > values.shape[-1])
    return c2c(resized, (values.ndim - 1,), forward, scaling, resized if in_place else None)


def _resized(values: np.ndarray, size: int | None) -> np.ndarray:
    if size is None or size <= values.shape[-1]:
        return values if size is None else values[..., :size]
    padded = np.zeros((*values.shape[:-1], size), values.dtype)
    padded[..., : values.shape[-1]] = values
    return padded


def _rotated(values: np.ndarray, first: int) -> np.ndarray:
    return np.concatenate((values[..., first:], values[..., :first]), -1)
