"""What the sections share: their settings, the cores, child processes, and the tables."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from unittest import mock

from amrclassify.models.catalogue import shipped_models

Figures = dict[str, float]  # what the targets are judged on

_Returned = TypeVar("_Returned")

# A child inherits its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
"""


@dataclass(frozen=True)
class Settings:
    shared: Path
    scratch: Path  # for the bands' files
    seed: int = 1
    models: tuple[str, ...] = tuple(shipped_models())
    bands: tuple[str, ...] = ()  # the busy bands to play, or none for all
    scale: float = 1.0  # of every length of time


@contextlib.contextmanager
def cores(count: int) -> Iterator[None]:
    """For this thread, and the threads and processes that it starts. The first core is the likeliest to be busy."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def durations(call: Callable[[], object], seconds: float) -> list[float]:
    """The processor time of each call, for about this long, and at least once."""
    found: list[float] = []
    while not found or sum(found) < seconds:
        started = time.process_time()
        call()
        found.append(time.process_time() - started)
    return found


def whole_process(*arguments: object) -> tuple[float, float]:
    """The processor seconds and peak bytes of Python with these arguments."""
    output = subprocess.check_output([sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)])
    seconds, peak = map(float, output.split())
    return seconds, peak


def in_new_process(call: Callable[[], _Returned], environment: Mapping[str, str] | None = None) -> _Returned:
    spawn = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, environment or {}), ProcessPoolExecutor(1, spawn) as executor:
        return executor.submit(call).result()


def memory(kind: str) -> int:
    """In bytes: `VmRSS` is what this process holds, and `VmHWM` the most that it has held."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{kind}:")[1].split()[0])


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> None:
    print(f"### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(cell if isinstance(cell, str) else figure(cell) for cell in row)} |")
    print(flush=True)
