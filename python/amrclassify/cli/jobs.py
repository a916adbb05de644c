"""Working through many files, in this process or in several, with a progress bar on long work."""

import os
import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from amrclassify.errors import AmrError

if TYPE_CHECKING:
    from rich.progress import Progress

Outcome = TypeVar("Outcome")
Job = Callable[[Callable[[float], None]], Outcome]  # the work on one file; it takes a listener for the share done

_LONG_WORK = 1.0  # seconds
_REFRESH = 0.1


def in_order(jobs: Sequence[Job[Outcome]], processes: int) -> Generator[Outcome, None, None]:
    """Each file's outcome, as soon as it and those before it are done. The bar is hidden while the caller has one."""
    bar = _Bar(len(jobs))
    processes = min(processes, len(jobs))
    try:
        for outcome in _in_turn(jobs, bar) if processes < 2 else _in_parallel(jobs, bar, processes):
            bar.hide()
            yield outcome
    finally:
        bar.hide()


class _Bar:
    def __init__(self, files: int) -> None:
        self._files = files
        self._due: float | None = None
        self._progress: Progress | None = None

    def show(self, files_done: float) -> None:
        now = time.monotonic()
        self._due = self._due or now + _LONG_WORK
        if now < self._due or not sys.stderr.isatty():
            return
        self._due = now + _REFRESH
        if self._progress is None:
            from rich.console import Console
            from rich.progress import Progress

            self._progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = self._progress.add_task("", total=self._files)
        self._progress.update(self._task, completed=files_done, description=f"{int(files_done)} of {self._files} files")
        self._progress.start()

    def hide(self) -> None:
        if self._progress and self._progress.live.is_started:
            self._progress.stop()


def _in_turn(jobs: Sequence[Job[Outcome]], bar: _Bar) -> Iterator[Outcome]:
    for index, job in enumerate(jobs):
        yield job(partial(lambda before, share: bar.show(before + share), index))


def _in_parallel(jobs: Sequence[Job[Outcome]], bar: _Bar, processes: int) -> Iterator[Outcome]:
    import multiprocessing  # these take a while to import
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait

    context = multiprocessing.get_context("spawn")  # a forked process can use neither CUDA nor OpenMP
    shares, is_abandoned = context.RawArray("d", len(jobs)), context.RawValue("b")
    os.environ["OMP_NUM_THREADS"] = "1"  # NumPy's threads in every process would fight over the cores
    with ProcessPoolExecutor(processes, context, _join, (shares, is_abandoned)) as pool:
        try:
            pending = [pool.submit(_work_on, job, index) for index, job in enumerate(jobs)][::-1]
            while pending:
                while not wait(pending[-1:], _REFRESH).done:
                    if done := sum(shares):
                        bar.show(done)
                yield pending.pop().result()
        except BrokenExecutor as error:
            raise AmrError("a process died, perhaps for lack of memory: lower --jobs") from error
        finally:
            is_abandoned.value = True
            pool.shutdown(cancel_futures=True)


_shared: dict[str, Any] = {}  # in a worker process


def _join(shares: Any, is_abandoned: Any) -> None:
    import multiprocessing
    import signal
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=end_with_parent, daemon=True).start()
    _shared.update(shares=shares, is_abandoned=is_abandoned)


def _work_on(job: Job[Outcome], index: int) -> Outcome:
    def note(share: float) -> None:
        if _shared["is_abandoned"].value:
            raise KeyboardInterrupt
        _shared["shares"][index] = share

    note(0)
    outcome = job(note)
    note(1)
    return outcome
