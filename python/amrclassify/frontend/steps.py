"""Cutting a stream at fixed offsets, so that nothing downstream can tell how it was chunked."""

import weakref
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_LEAST_BUFFER = 2**16  # samples; shorter steps share a buffer
_SPARE_SAMPLES, _SPARE_BUFFERS = 2**21, 4  # the most that are kept for use again, whichever is more
_LARGEST_PART = 1e15  # of a sample's I or Q; the power of anything larger overflows float32
_NO_SAMPLES = np.empty(0, np.complex64)


class StepSamples(NamedTuple):
    offset: int
    samples: np.ndarray  # a complex64 copy, in which values that are not finite, or absurdly large, are zero


class StepCutter:
    """Steps end at `first` samples and at each doubling of that, until they are `size` long.

    Example:
        `[len(step.samples) for step in StepCutter(4, 1).push(np.ones(13))]` is `[1, 1, 2, 4, 4]`.
    """

    def __init__(self, size: int, first: int) -> None:
        self.size = size
        self._first = first
        self._origin = self._offset = 0
        self._length = first  # of the step that is being filled
        self._spare: deque[memoryview] = deque()
        self._use(_NO_SAMPLES)

    @property
    def position(self) -> int:
        """The next sample's offset."""
        return self._offset + self._filled - self._start

    def push(self, samples: np.ndarray) -> Iterator[StepSamples]:
        """Take real or complex samples, and give the steps that they complete."""
        while len(samples):
            if self._filled == len(self._buffer):
                self._use(_NO_SAMPLES)  # so that the full buffer may be the next one
                self._use(self._new_buffer())
            room = len(self._buffer) - self._filled
            taken, samples = np.ascontiguousarray(samples[:room], np.complex64), samples[room:]
            self._bytes[8 * self._filled : 8 * self._filled + taken.nbytes] = bytes_of(taken)
            self._filled += len(taken)
            if count := (self._filled - self._start) // self._length:
                first, length = self._offset, self._length
                self._length = min(self.size, first + count * length - self._origin)
                offsets = range(first, first + count * length, length)
                yield from map(StepSamples, offsets, self._cut(count * length).reshape(count, length))

    def resize(self, size: int, first: int) -> None:
        """Only before the first sample, or straight after `restart`."""
        self.size, self._first, self._length = size, first, first

    def restart(self) -> StepSamples:
        """The step so far, however short. Those after it grow from `first` again."""
        step = StepSamples(self._offset, self._cut(self._filled - self._start))
        self._origin, self._length, self._spare = self._offset, self._first, deque()
        self._use(_NO_SAMPLES)  # so that an idle stream holds no memory
        return step

    def _use(self, buffer: np.ndarray) -> None:
        self._buffer, self._bytes, self._start, self._filled = buffer, bytes_of(buffer), 0, 0

    def _new_buffer(self) -> np.ndarray:
        """Fresh memory takes longer to map than to fill, so a buffer is used again once no view of it is left."""
        if self._length < self.size:
            return np.empty(self._length, np.complex64)
        length = self.size * max(_LEAST_BUFFER // self.size, 1)
        memory = self._spare.pop() if self._spare else bytes_of(np.empty(length, np.complex64))
        while len(self._spare) > max(_SPARE_SAMPLES // length, _SPARE_BUFFERS):
            self._spare.popleft()
        buffer = np.frombuffer(memory, np.complex64)
        weakref.finalize(buffer, self._spare.append, memory).atexit = False
        return buffer

    def _cut(self, count: int) -> np.ndarray:
        self._start, self._offset = self._start + count, self._offset + count
        return made_finite(self._buffer[self._start - count : self._start])


def bytes_of(samples: np.ndarray) -> memoryview:
    """To copy contiguous samples by. NumPy would hand the GIL over, and winning it back takes longer than the copy."""
    return samples.view(np.uint8).data


def made_finite(samples: np.ndarray) -> np.ndarray:
    """Complex64 samples, with each I or Q that is not finite, or is absurdly large, set to zero in place."""
    parts = samples.view(np.float32)
    if not np.vdot(parts, parts) < _LARGEST_PART**2:
        parts[~(np.abs(parts) < _LARGEST_PART)] = 0
    return samples
