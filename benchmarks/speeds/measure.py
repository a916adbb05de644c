"""What the sections share: their budget, the cores, and the tables."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amrclassify.models.catalogue import DEFAULT, shipped_models

Figures = dict[str, float]  # what the targets are judged on

# A child inherits its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


@dataclass(frozen=True)
class Budget:
    shared: Path
    models: Sequence[str] = tuple(shipped_models())
    samples: int = 10**8  # of a long run
    seconds: float = 1.5  # after which a long run is cut short
    repeats: int = 3
    large_file: int = 4 * 10**9  # bytes
    generated_per_key: int = 1000

    def seconds_for(self, model: str) -> float:
        return self.seconds * (6 if model == DEFAULT else 1)


@contextlib.contextmanager
def cores(count: int) -> Iterator[None]:
    """For this thread, and the threads and processes that it starts."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def durations(call: Callable[[], object], seconds: float, most: int = 1000) -> list[float]:
    """Of each call, for about this long."""
    found: list[float] = []
    while not found or (sum(found) < seconds and len(found) < most):
        started = time.perf_counter()
        call()
        found.append(time.perf_counter() - started)
    return found


def whole_process(*arguments: object) -> tuple[float, float]:
    """The seconds and peak bytes of Python with these arguments."""
    output = subprocess.check_output([sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)])
    seconds, peak = map(float, output.split())
    return seconds, peak


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def latency(seconds: Sequence[float]) -> str:
    """The median and the 99th percentile, in milliseconds."""
    return " / ".join(figure(1e3 * value) for value in np.percentile(seconds, [50, 99])) if len(seconds) else "none"


def megasamples(rate: float, is_cut_short: bool) -> str:
    return figure(rate / 1e6) + "†" * is_cut_short


def print_markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
