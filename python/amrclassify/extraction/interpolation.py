"""Reading samples between their times, and shifting their frequency."""

import math

import numpy as np
from scipy.special import i0

from amrclassify.jit import njit

_TAPS, _PHASES = 12, 128
_KAISER_BETA = 9.0


def _kernel() -> np.ndarray:
    """A windowed sinc. Row `p` weighs the samples around a time that is `p / _PHASES` past one of them."""
    distances = np.arange(_TAPS) - (_TAPS // 2 - 1) - np.arange(_PHASES + 1)[:, None] / _PHASES
    weights = np.sinc(distances) * i0(_KAISER_BETA * np.sqrt(1 - (2 * distances / _TAPS) ** 2))
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


_KERNEL = _kernel()


def interpolated(samples: np.ndarray, first: float, step: float, count: int) -> np.ndarray:
    """The values at the times `first + n * step`, which have to be six samples from either end.

    The error is 80 dB down if the samples fill no more than the middle half of their band.
    """
    if samples.dtype != np.complex64 or samples.ndim != 1:
        raise ValueError(f"interpolation takes a row of complex64, not {samples.dtype} {samples.shape}")
    if not (step >= 0 and first >= _TAPS // 2 - 1 and first + (count - 1) * step < len(samples) - _TAPS // 2):
        raise ValueError(f"{count} times from {first:g}, {step:g} apart, do not lie inside {len(samples)} samples")
    values = np.empty(count, np.complex64)
    _interpolate(samples.view(np.float32), float(first), float(step), _KERNEL, values.view(np.float32))
    return values


def mix(samples: np.ndarray, frequency: float, phase: float) -> None:
    """Multiply the samples, in place, by `exp(2 pi j (phase + n * frequency))`."""
    side = math.isqrt(len(samples)) + 1  # a product of two short tables is quicker than an exponential for each
    coarse, fine = (
        np.exp(2j * np.pi * turns)
        for turns in (phase + frequency * side * np.arange(side), frequency * np.arange(side))
    )
    with np.errstate(all="ignore"):  # NaN and infinity pass
        samples *= np.outer(coarse.astype(np.complex64), fine.astype(np.complex64)).ravel()[: len(samples)]


@njit(fastmath=True)
def _interpolate(parts: np.ndarray, first: float, step: float, kernel: np.ndarray, values: np.ndarray) -> None:
    for index in range(len(values) // 2):
        time = first + index * step
        whole = int(time)
        phase = (time - whole) * _PHASES
        row = int(phase)
        share = np.float32(phase - row)
        early, late, around = kernel[row], kernel[row + 1], parts[2 * (whole + 1 - _TAPS // 2) :]
        real = imaginary = np.float32(0)
        for tap in range(_TAPS):
            weight = early[tap] + share * (late[tap] - early[tap])
            real += weight * around[2 * tap]
            imaginary += weight * around[2 * tap + 1]
        values[2 * index], values[2 * index + 1] = real, imaginary
