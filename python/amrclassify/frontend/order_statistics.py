"""Medians and means over many short columns at once, which NumPy takes one column at a time."""

import numpy as np

from amrclassify.jit import njit


def sorted_columns(values: np.ndarray) -> np.ndarray:
    """A float32 copy in which each column rises."""
    rows = np.array(values, np.float32, order="C")
    _merge_exchange(rows.reshape(len(rows), -1))
    return rows


def column_medians(values: np.ndarray) -> np.ndarray:
    rows = sorted_columns(values)
    return (rows[(len(rows) - 1) // 2] + rows[len(rows) // 2]) / np.float32(2)


def running_median(values: np.ndarray, size: int) -> np.ndarray:
    """Over an odd number of rows, with the ends reflected, as SciPy's `median_filter` does."""
    reach, count = size // 2, len(values)
    padded = np.concatenate([values[:reach][::-1], values, values[::-1][:reach]])
    return sorted_columns(np.array([padded[shift : shift + count] for shift in range(size)]))[reach]


@njit()
def group_means(rows: np.ndarray, size: int) -> np.ndarray:
    """The mean of each `size` consecutive rows. Those that are left over are dropped."""
    means, share = np.zeros((len(rows) // size, rows.shape[1]), np.float32), np.float32(1 / size)
    for index in range(len(means) * size):
        row, mean = rows[index], means[index // size]
        for column in range(len(row)):
            mean[column] += share * row[column]
    return means


@njit()
def _merge_exchange(rows: np.ndarray) -> None:
    """Batcher's sorting network. Its steps do not depend on the values, so all columns take them together."""
    half = 1
    while 2 * half < len(rows):
        half *= 2
    run = half
    while run:
        span, parity, distance = half, 0, run
        while distance:
            for index in range(len(rows) - distance):
                if index & run == parity:
                    lower, upper = rows[index], rows[index + distance]
                    for column in range(len(lower)):
                        one, other = lower[column], upper[column]
                        lower[column], upper[column] = (one, other) if one < other else (other, one)
            span, parity, distance = span // 2, run, span - run
        run //= 2
