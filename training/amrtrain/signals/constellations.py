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


def apsk(counts: Sequence[int], radii: Sequence[float]) -> np.ndarray:
    """Rings as in DVB-S2, which turns each by half a step unless it has 16 points."""
    return np.concatenate(
        [
            radius * psk(count) * np.exp(1j * np.pi / count * (count != 16))
            for count, radius in zip(counts, radii, strict=True)
        ]
    )
