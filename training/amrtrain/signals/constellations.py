"""Symbol alphabets, on their natural grids: PSK on the unit circle, PAM and QAM on the odd integers."""

from collections.abc import Sequence

import numpy as np


def psk(order: int) -> np.ndarray:
    return np.exp(2j * np.pi * np.arange(order) / order)


def pam(order: int) -> np.ndarray:
    return np.arange(1.0 - order, order, 2)


def qam(order: int) -> np.ndarray:
    side = pam(round(order**0.5))
    return (side[:, None] + 1j * side).ravel()


def rectangular_qam(order: int) -> np.ndarray:
    """Of an odd number of bits, twice as wide as it is high."""
    height = round((order / 2) ** 0.5)
    return (pam(2 * height)[:, None] + 1j * pam(height)).ravel()


def cross_qam(order: int) -> np.ndarray:
    """A square less its corners, for 32, 128 or 512 points."""
    points = qam(order * 9 // 8)
    return points[np.minimum(np.abs(points.real), np.abs(points.imag)) < 2 * (order * 9 // 8) ** 0.5 / 3]


def apsk(counts: Sequence[int], radii: Sequence[float]) -> np.ndarray:
    """Rings as in DVB-S2, which turns each by half a step unless it has 16 points."""
    return np.concatenate(
        [
            radius * psk(count) * np.exp(1j * np.pi / count * (count != 16))
            for count, radius in zip(counts, radii, strict=True)
        ]
    )
