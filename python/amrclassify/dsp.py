"""Arithmetic on samples and spectra."""

import math

import numpy as np

from amrclassify import fourier


def power_of(values: np.ndarray) -> np.ndarray:
    return values.real**2 + values.imag**2


def at_unit_power(samples: np.ndarray) -> np.ndarray:
    # Dividing by the peak first keeps the squares inside float32's range at any gain.
    samples = samples / np.abs(samples).max()
    return samples / np.sqrt(power_of(samples).mean())


def band_of(spectra: np.ndarray, first: int, size: int, room: tuple[int, int]) -> np.ndarray:
    """`size` bins from `first` on, with zeros for those outside `room`."""
    band = np.zeros((*spectra.shape[:-1], size), np.complex64)
    low, high = max(first, room[0]), min(first + size, room[1])
    if low < high:
        band[..., low - first : high - first] = spectra[..., low:high]
    return band


def even_fast_length(least: float) -> int:
    return 2 * fourier.next_fast_len(math.ceil(least / 2), real=True)


def phasors(cycles: np.ndarray) -> np.ndarray:
    """exp(2 pi j cycles) as complex64. Whole turns go first, so that float32 stays exact on long signals."""
    angles = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    return np.stack([np.cos(angles), np.sin(angles)], -1).view(np.complex64)[..., 0]
