"""The recent past of the stream, from which the display computes whatever it is asked to show."""

from dataclasses import dataclass

import numpy as np

_PAGE = 2**16  # samples


@dataclass(frozen=True)
class Samples:
    """The stream from offset `start` to `end`. It shares its pages with the recorder, so a pause copies nothing."""

    pages: dict[int, np.ndarray]
    start: int
    end: int

    def read(self, start: int, end: int) -> np.ndarray:
        """What is not held reads as zero."""
        samples = np.zeros(end - start, np.complex64)
        first, last = max(start, self.start), min(end, self.end)
        while first < last:
            number, index = divmod(first, _PAGE)
            count = min(_PAGE - index, last - first)
            if (page := self.pages.get(number)) is not None:
                samples[first - start :][:count] = page[index:][:count]
            first += count
        return samples


class Recorder:
    """Keeps the last `kept` samples from offset `start` on. One thread writes, and any may take a snapshot."""

    def __init__(self, start: int, kept: int) -> None:
        self._pages: dict[int, np.ndarray] = {}
        self._start = self._end = start
        self._kept = kept

    def write(self, offset: int, samples: np.ndarray) -> None:
        while len(samples):
            number, index = divmod(offset, _PAGE)
            if number not in self._pages:
                self._forget(offset - self._kept)
                self._pages[number] = np.zeros(_PAGE, np.complex64)
            part, samples = samples[: _PAGE - index], samples[_PAGE - index :]
            self._pages[number][index : index + len(part)] = part
            self._end = offset = offset + len(part)

    def clear(self) -> None:
        self._pages, self._start = {}, self._end

    def snapshot(self) -> Samples:
        end = self._end  # first, so that the pages reach it
        return Samples(self._pages.copy(), min(self._start, end), end)

    def _forget(self, before: int) -> None:
        self._start = max(self._start, before)
        while self._pages and ((oldest := next(iter(self._pages))) + 1) * _PAGE <= before:
            del self._pages[oldest]
