"""Gathering signals that the front end has conditioned, each with as many windows as it gave."""

from collections.abc import Callable, Sequence

import numpy as np

from amrclassify.frontend.settings import WINDOW
from amrtrain.examples import Examples

_MOST_WINDOWS = 40  # kept of each signal: a bag, and room to slide it


def gather(
    labels: Sequence[str],
    example: Callable[[np.random.Generator, str], tuple[np.ndarray, float]],
    per_key: int,
    seed: int,
    progress: Callable[[int, int], None],
) -> Examples:
    """`per_key` signals of each label. `example` gives one's consecutive windows and its SNR."""
    total = per_key * len(labels)
    # Pages that are never written take no memory.
    windows = np.empty((total * _MOST_WINDOWS, WINDOW), np.complex64)
    counts, snrs, filled = [], [], 0
    for number in range(total):
        rng = np.random.default_rng([seed, number])
        signal, snr_db = example(rng, labels[number % len(labels)])
        signal = signal[rng.integers(max(len(signal) - _MOST_WINDOWS, 0) + 1) :][:_MOST_WINDOWS]
        windows[filled : filled + len(signal)] = signal
        filled += len(signal)
        counts.append(len(signal))
        snrs.append(snr_db)
        progress(number + 1, total)
    columns = np.resize(labels, total), np.array(snrs, np.float32), np.arange(total)
    label, snr, signal = (column.repeat(counts) for column in columns)
    return Examples(windows[:filled], label, snr, signal)
