"""Holding a stream back until its signals are known."""

from collections.abc import Iterator

import numpy as np

_PAGE = 2**16  # samples


class DelayLine:
    """The recent samples of a stream, by their position in it."""

    def __init__(self) -> None:
        self.end = 0
        self._pages: dict[int, np.ndarray] = {}
        self._spare: list[np.ndarray] = []  # fresh memory takes longer to map than to fill

    def append(self, samples: np.ndarray) -> None:
        for number, within, among in _pages_of(self.end, len(samples)):
            if number not in self._pages:
                self._pages[number] = self._spare.pop() if self._spare else np.empty(_PAGE, np.complex64)
            self._pages[number][within] = samples[among]
        self.end += len(samples)

    def read(self, first: int, count: int) -> np.ndarray:
        """A copy. What is not held reads as zero."""
        samples = np.zeros(count, np.complex64)
        for number, within, among in _pages_of(first, min(count, self.end - first)):
            if number in self._pages:
                samples[among] = self._pages[number][within]
        return samples

    def forget(self, before: int) -> None:
        while self._pages and ((oldest := next(iter(self._pages))) + 1) * _PAGE <= before:
            self._spare.append(self._pages.pop(oldest))


def _pages_of(first: int, count: int) -> Iterator[tuple[int, slice, slice]]:
    """Each page that some samples touch, with their place in it, and its place among them."""
    done = 0
    while done < count:
        number, at = divmod(first + done, _PAGE)
        length = min(count - done, _PAGE - at)
        yield number, slice(at, at + length), slice(done, done + length)
        done += length
