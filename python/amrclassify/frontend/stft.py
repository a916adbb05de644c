"""The short-time Fourier transform (STFT), with a Hann window. Bin `i` is at `i / size - 1/2` cycles per sample.

Frames are transformed a few at a time, so that each passes through the processor's cache only once.
"""

from functools import lru_cache

import numpy as np

from amrclassify import fourier
from amrclassify.jit import njit

_CHUNK = 2**15  # samples


def short_time_spectra(samples: np.ndarray, spectra: np.ndarray, total: np.ndarray) -> None:
    """Fill `(frames, size)` spectra from frames that overlap by half, and add their power to `total`."""
    size, parts = spectra.shape[1], np.ascontiguousarray(samples).view(np.float32)
    frame = np.empty((1, size), np.complex64)
    for index in range(len(spectra)):
        _window(parts[size * index :], _centring_window(size), size, frame.view(np.float32))
        fourier.long_fft(frame[0], spectra[index])
        _add_power(spectra[index], total)


def short_time_density(samples: np.ndarray, size: int, hop: int, space: np.ndarray | None = None) -> np.ndarray:
    """`(frames, size)` of power, scaled so that white noise of unit power gives a mean of one.

    It is written to the first rows of `space`, if that is given.
    """
    count, parts = (len(samples) - size) // hop + 1, np.ascontiguousarray(samples).view(np.float32)
    density = np.empty((count, size), np.float32) if space is None else space[:count]
    if len(density) < count:
        raise ValueError(f"there is space for {len(density)} of {count} frames")
    chunk = min(max(_CHUNK // size, 1), count)
    frames = np.empty((chunk, size), np.complex64)
    for first in range(0, count, chunk or 1):
        frames = frames[: count - first]
        _window(parts[2 * hop * first :], _centring_window(size), 2 * hop, frames.view(np.float32))
        fourier.fft(frames, overwrite_x=True)
        _put_power(frames.view(np.float32), density_per_bin_power(size), density[first:])
    return density


def density_per_bin_power(size: int) -> float:
    """White noise that puts a power of one in each bin has this power per sample."""
    return 8 * size / 3


@lru_cache(64)
def _centring_window(size: int) -> np.ndarray:
    """Its halves add up to one, and its alternating sign puts DC in the middle. Each value is there for I and for Q."""
    n = np.arange(size)
    return (np.sin(np.pi * n / size) ** 2 * (1 - 2 * (n & 1)) / size).astype(np.float32).repeat(2)


@njit()
def _window(parts: np.ndarray, window: np.ndarray, stride: int, frames: np.ndarray) -> None:
    for frame in range(len(frames)):
        source, target = parts[frame * stride : frame * stride + len(window)], frames[frame]
        for index in range(len(source)):
            target[index] = source[index] * window[index]


@njit()
def _add_power(frame: np.ndarray, total: np.ndarray) -> None:
    for index in range(len(frame)):
        total[index] += frame[index].real * frame[index].real + frame[index].imag * frame[index].imag


@njit()
def _put_power(parts: np.ndarray, scale: float, density: np.ndarray) -> None:
    for row in range(len(parts)):
        frame, target = parts[row], density[row]
        for index in range(len(target)):
            target[index] = np.float32(scale) * (frame[2 * index] ** 2 + frame[2 * index + 1] ** 2)
