"""Sets of times or frequencies, as intervals."""

import numpy as np
from numpy.typing import ArrayLike

_TOUCHING = 1e-6  # above the rounding of a time since 1970


class Intervals:
    """The union of some intervals, which are given in any order. `starts` and `ends` are in order and apart."""

    def __init__(self, starts: ArrayLike, ends: ArrayLike) -> None:
        starts, ends = np.asarray(starts, float), np.asarray(ends, float)
        order = np.argsort(starts, kind="stable")
        starts, reached = starts[order], np.maximum.accumulate(ends[order])
        is_first = starts > np.r_[-np.inf, reached[:-1]] + _TOUCHING
        self.starts, self.ends = starts[is_first], reached[np.roll(is_first, -1)]
        self._before = np.r_[0, np.cumsum(self.ends - self.starts)]

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def total(self) -> float:
        return float(self._before[-1])

    def covered_before(self, points: ArrayLike) -> np.ndarray:
        """How much of the set lies below each point. This is an axis from which the gaps have been cut out."""
        points = np.asarray(points, float)
        if not len(self):
            return np.zeros_like(points)
        index = self.index_of(points).clip(0)
        return self._before[index] + points.clip(self.starts[index], self.ends[index]) - self.starts[index]

    def point_at(self, covered: ArrayLike) -> np.ndarray:
        """The inverse of `covered_before`."""
        index = (np.searchsorted(self._before, covered, "right") - 1).clip(0, len(self) - 1)
        return self.starts[index] + covered - self._before[index]

    def covered_within(self, starts: ArrayLike, ends: ArrayLike) -> np.ndarray:
        return self.covered_before(ends) - self.covered_before(starts)

    def index_of(self, points: ArrayLike) -> np.ndarray:
        """The last interval that starts at or below each point, or -1."""
        return np.searchsorted(self.starts, points, "right") - 1
