"""Where signals wait until they have ended, since only then are their names and their peaks known."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

_PAGE = 2**13  # samples
_PAGE_BYTES = 8 * _PAGE


class Spool:
    """One file without a name, which not even a kill leaves behind. Its pages are used again and again."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._free: list[int] = []
        self._pages = 0

    def store(self, samples: np.ndarray) -> int:
        if not self._free:
            self._free.append(self._pages)
            self._pages += 1
        self._file.seek(self._free[-1] * _PAGE_BYTES)
        self._file.write(samples.data)
        return self._free.pop()

    def load(self, page: int) -> np.ndarray:
        self._file.seek(page * _PAGE_BYTES)
        return np.frombuffer(self._file.read(_PAGE_BYTES), np.complex64)

    def release(self, pages: list[int]) -> None:
        self._free += pages

    def close(self) -> None:
        self._file.close()


class SpooledSamples:
    """One signal's samples, of which under a page is in memory. Iterating gives them in chunks."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._pages: list[int] = []
        self._tail = np.empty(0, np.complex64)
        self.length = 0  # lower it to leave the rest out

    def append(self, samples: np.ndarray) -> None:
        joined = np.concatenate([self._tail, samples], dtype=np.complex64)
        whole = len(joined) // _PAGE * _PAGE
        self._pages += map(self._spool.store, joined[:whole].reshape(-1, _PAGE))
        self._tail = joined[whole:].copy()
        self.length += len(samples)

    def __iter__(self) -> Iterator[np.ndarray]:
        for index, first in enumerate(range(0, self.length, _PAGE)):
            page = self._spool.load(self._pages[index]) if index < len(self._pages) else self._tail
            yield page[: self.length - first]

    def discard(self) -> None:
        self._spool.release(self._pages)
        self._pages, self.length = [], 0
