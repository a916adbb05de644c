"""Cutting a stream at fixed offsets, so that nothing downstream can tell how it was chunked."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_COPIED = 2**16  # samples at a time, which stay in the cache
_LARGEST_PART = 1e15  # of a sample's I or Q; the power of anything larger overflows float32


class StepSamples(NamedTuple):
    offset: int
    samples: np.ndarray  # a complex64 copy, in which values that are not finite, or absurdly large, are zero


class StepCutter:
    """Steps end at `first` samples and at each doubling of that, until they are `size` long."""

    def __init__(self, size: int, first: int) -> None:
        self.size = size
        self._first = first
        self._origin = self._offset = 0
        self._samples = np.empty(0, np.complex64)  # made when a step begins, so that an idle stream holds none
        self._length, self._filled = first, 0

    @property
    def needed(self) -> int:
        """How many more samples complete the next step."""
        return self._length - self._filled

    @property
    def position(self) -> int:
        """The next sample's offset."""
        return self._offset + self._filled

    def push(self, samples: np.ndarray) -> Iterator[StepSamples]:
        while len(samples):
            if self.needed == self.size and (count := min(len(samples), _COPIED) // self.size) > 1:
                # Short steps are quicker to copy and check together.
                steps = made_finite(np.array(samples[: count * self.size], np.complex64)).reshape(count, -1)
                first, self._offset, samples = self._offset, self._offset + steps.size, samples[steps.size :]
                yield from map(StepSamples, range(first, self._offset, self.size), steps)
                continue
            if not self._filled:
                self._samples = np.empty(self._length, np.complex64)
            taken, samples = samples[: self.needed], samples[self.needed :]
            self._samples[self._filled : self._filled + len(taken)] = taken
            self._filled += len(taken)
            if not self.needed:
                yield self._cut(min(self.size, self.position - self._origin))

    def resize(self, size: int, first: int) -> None:
        """Only before the first sample, or straight after `restart`."""
        self.size, self._first, self._length = size, first, first

    def restart(self) -> StepSamples:
        """The step so far, however short. Those after it grow from `first` again."""
        self._origin = self.position
        return self._cut(self._first)

    def _cut(self, next_size: int) -> StepSamples:
        step = StepSamples(self._offset, made_finite(self._samples[: self._filled]))
        self._offset += self._filled
        self._samples, self._length, self._filled = np.empty(0, np.complex64), next_size, 0
        return step


def made_finite(samples: np.ndarray) -> np.ndarray:
    parts = samples.view(np.float32)
    if len(parts) and not -_LARGEST_PART < parts.min() <= parts.max() < _LARGEST_PART:
        parts[~(np.abs(parts) < _LARGEST_PART)] = 0
    return samples
