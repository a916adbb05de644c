"""Gathering signals that the front end has conditioned, each with as many windows as it gave, on all cores."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import psutil

from amrclassify.frontend.settings import WINDOW
from amrtrain.examples import Examples

_MOST_WINDOWS = 34  # kept of each signal: a bag, and room to slide it
_SHARD = 100  # signals
_FEWEST_SHARED = 60  # shards; fewer are not worth starting other processes for


class Example(NamedTuple):
    windows: np.ndarray  # consecutive
    snr_db: float
    expert: np.ndarray | None = None


MakeExample = Callable[[np.random.Generator, str], Example]


def gather(
    labels: Sequence[str], example: MakeExample, per_key: int, seed: int, progress: Callable[[int, int], None]
) -> Examples:
    """`per_key` signals of each label. Each depends on the seed and its number alone, so any cores give one set."""
    total = per_key * len(labels)
    # Pages that are never written take no memory.
    windows = np.empty((total * _MOST_WINDOWS, WINDOW), np.complex64)
    counts: list[int] = []
    snrs, features, filled = [], [], 0
    for signal, snr_db, expert in _in_shards(partial(_numbered, labels, example, seed), total):
        windows[filled : filled + len(signal)] = signal
        filled += len(signal)
        counts.append(len(signal))
        snrs.append(snr_db)
        features += [] if expert is None else [expert.astype(np.float16)]
        progress(len(counts), total)
    columns = np.resize(labels, total), np.array(snrs, np.float32), np.arange(total)
    label, snr, signal = (column.repeat(counts) for column in columns)
    return Examples(windows[:filled], label, snr, signal, expert=np.array(features) if features else None)


def _in_shards(make: Callable[[int], Example], total: int) -> Iterator[Example]:
    cores = psutil.cpu_count() or 1
    if cores == 1 or total < _FEWEST_SHARED * _SHARD:
        yield from map(make, range(total))
        return
    pool = ProcessPoolExecutor(min(cores, total // _SHARD), multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(make, range(total), chunksize=_SHARD)
    finally:
        pool.shutdown(cancel_futures=True)


def _numbered(labels: Sequence[str], example: MakeExample, seed: int, number: int) -> Example:
    rng = np.random.default_rng([seed, number])
    made = example(rng, labels[number % len(labels)])
    first = rng.integers(max(len(made.windows) - _MOST_WINDOWS, 0) + 1)
    return made._replace(windows=made.windows[first : first + _MOST_WINDOWS])
