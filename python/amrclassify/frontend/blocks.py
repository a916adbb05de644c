"""Cutting a stream at fixed offsets, so that nothing downstream can tell how it was chunked."""

from collections.abc import Iterator

import numpy as np


class BlockCutter:
    """Blocks end at `first` samples and at each doubling of that, until they are `size` long."""

    def __init__(self, size: int, first: int) -> None:
        self.offset = 0  # where the latest block ended
        self._size = size
        self._block = np.empty(first, np.complex64)
        self._filled = 0

    @property
    def needed(self) -> int:
        """How many more samples complete the next block."""
        return len(self._block) - self._filled

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        while len(samples):
            taken, samples = samples[: self.needed], samples[self.needed :]
            self._block[self._filled : self._filled + len(taken)] = taken
            self._filled += len(taken)
            if not self.needed:
                yield self.flush()

    def flush(self) -> np.ndarray:
        """The block so far, however short."""
        block = self._block[: self._filled]
        self.offset += self._filled
        if self._filled:
            self._block, self._filled = np.empty(min(self._size, self.offset), np.complex64), 0
        return block
