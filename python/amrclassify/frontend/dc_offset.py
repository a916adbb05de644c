"""Taking out the receiver's DC offset, and giving it back to a signal whose carrier it turns out to be."""

from collections import deque

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify.dsp import power_of

_MEANS_PER_STEP = 32
_REMEMBERED = 512  # means: two seconds, which is longer than any dash of Morse
_ON = 0.05  # of the mean power
_STEADIER = 0.7  # of the envelope's variance


class DcBlocker:
    """The offset is the commonest short-term mean near the last estimate, so keying at 0 Hz does not move it."""

    def __init__(self) -> None:
        self.offset = 0j
        self._means: deque[complex] = deque(maxlen=_REMEMBERED)

    def remove(self, samples: np.ndarray) -> None:
        """In place."""
        is_first, length = not self._means, max(len(samples) // _MEANS_PER_STEP, 1)
        stretches = samples[: len(samples) // length * length].reshape(-1, length)
        self._means.extend((new := stretches.mean(1)).tolist())
        silent = [
            index for index in np.flatnonzero(new == 0) if length > _MEANS_PER_STEP and not stretches[index].any()
        ]
        means, offset = np.array(self._means), self.offset
        for reach in (1, 1, 1, 4, 4):
            distance = np.abs(means - offset)
            offset = complex(means[distance <= reach * np.sort(distance)[len(means) // 4]].mean())
        samples -= np.complex64(offset)
        if not is_first:  # a jump would splatter
            eased = samples[: len(samples) // 4]
            eased += np.linspace(1, 0, len(eased), dtype=np.float32) * np.complex64(offset - self.offset)
        stretches[silent] = 0  # a dropout has no offset
        self.offset = offset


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
