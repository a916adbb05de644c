"""Taking out the receiver's DC offset, and giving it back to a signal whose carrier it turns out to be."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify.dsp import power_of
from amrclassify.jit import njit

_MEANS_PER_STEP = 32
_REMEMBERED = 512  # means: two seconds, which is longer than any dash of Morse
_ON = 0.05  # of the mean power
_STEADIER = 0.7  # of the envelope's variance


class DcBlocker:
    """The offset is the commonest short-term mean near the last estimate, so keying at 0 Hz does not move it."""

    def __init__(self, step: int) -> None:
        self.offset = 0j
        self._step = step
        self._received = 0
        self._means = np.empty(0, np.complex128)

    def remove(self, samples: np.ndarray, ends_a_step: bool) -> None:
        """In place. The estimate moves only at the end of a step."""
        is_first, self._received = not self._received, self._received + len(samples)
        length = max(min(max(self._received // 2, len(samples)), self._step) // _MEANS_PER_STEP, 1)
        length, parts = min(length, len(samples)), samples.view(np.float32)
        new = _subtract(parts, np.complex64(self.offset), length)
        self._means = np.concatenate([self._means, new])[-_REMEMBERED:]
        if not ends_a_step:
            return
        means, offset = self._means, self.offset
        for reach in (1, 1, 1, 4, 4):
            distance = np.abs(means - offset)
            near = distance <= reach * np.partition(distance, len(means) // 4)[len(means) // 4]
            offset = complex(means[near].sum()) / np.count_nonzero(near)
        eased = 0 if is_first else len(samples) // 4  # a jump would splatter
        _ease(parts, np.complex64(offset - self.offset), eased, length, new)
        self.offset = offset


@njit(fastmath={"reassoc", "contract"})
def _subtract(parts: np.ndarray, offset: complex, length: int) -> np.ndarray:
    """Give the mean that each `length` samples had. A dropout has no offset, and stays silent."""
    means = np.zeros(len(parts) // (2 * length), np.complex128)
    for stretch in range(len(means) + 1):
        values = parts[2 * length * stretch : 2 * length * (stretch + 1)]
        real = imaginary = np.float32(0)
        for index in range(len(values) // 2):
            real, imaginary = real + values[2 * index], imaginary + values[2 * index + 1]
        if stretch < len(means):
            means[stretch] = complex(real, imaginary) / length
        if real or imaginary or length <= _MEANS_PER_STEP or values.any():
            for index in range(len(values) // 2):
                values[2 * index] -= offset.real
                values[2 * index + 1] -= offset.imag
    return means


@njit()
def _ease(parts: np.ndarray, change: complex, eased: int, length: int, means: np.ndarray) -> None:
    """Subtract a change of the offset, which grows over the first `eased` samples."""
    for stretch in range(len(means) + 1):
        values = parts[2 * length * stretch : 2 * length * (stretch + 1)]
        if means[min(stretch, len(means) - 1)] or length <= _MEANS_PER_STEP or values.any():
            first, slope = np.float32(length * stretch + 1), np.float32(1 / (eased + 1))
            for index in range(len(values) // 2):
                share = min((first + np.float32(index)) * slope, np.float32(1))
                values[2 * index] -= share * change.real
                values[2 * index + 1] -= share * change.imag


def is_own_carrier(offset: np.ndarray, samples: np.ndarray) -> bool:
    """Whether a signal has lost its carrier, which is `offset` at each of its samples, by being tuned exactly to 0 Hz.

    The sidebands of AM and of keying are then in step with the offset, and FM has a steadier envelope with it.
    A time signal, which is mostly on, leaves it only to dip towards zero.
    """
    strength, power = float(power_of(offset[0])), float(power_of(samples).mean())
    if strength < 1e-3 * power:
        return False
    aligned = samples * offset.conj() / strength**0.5
    if abs(aligned.mean()) ** 2 < 0.1 * strength and np.square(aligned).mean().real > 0.3 * power:
        return True
    lowest, highest = np.quantile(uniform_filter1d(aligned.real, len(aligned) // 64 + 1), [0.04, 0.96]) / strength**0.5
    if -1.2 < lowest < -0.4 and abs(highest) < 0.2:
        return True
    aligned = aligned[power_of(aligned) > _ON * power]  # any offset would fill the gaps of a keyed signal
    return bool(np.abs(aligned + strength**0.5).var() < _STEADIER * np.abs(aligned).var() and strength < 30 * power)
