"""A pipeline on a thread of its own, behind a queue that can shed what it has no time for."""

import threading
import time
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from amrclassify.models.threads import use_one_core
from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.dwells import Dwell
from amrclassify.pipeline.intake import Step
from amrclassify.pipeline.stale import StaleFilter
from amrclassify.result import Result

LONGEST_LAG = 0.8  # seconds that a step of a live stream may wait; many signals that start at once take over 0.5
_QUEUED_SAMPLES, _QUEUED_STEPS = 2**21, 4  # the queue is full when it holds both
_MOST_JOINED, _LONGEST_BATCH = 16, 0.05  # steps, and seconds of work


class StepResults(NamedTuple):
    known_at: int
    results: list[Result] | None  # None if the pipeline raised
    dwell: Dwell | None = None  # what the step watched
    is_last: bool = False  # before a retune, a gap or a stop


class _Job(NamedTuple):
    step: Step
    queued_at: float

    @property
    def end(self) -> int:
        return self.step.offset + len(self.step.samples)

    @property
    def known_at(self) -> int:
        """The step's last sample. That a step is the last before a retune shows only at the sample after it."""
        return self.end - (not self.step.last)

    def continues(self, job: "_Job") -> bool:
        is_whole = not (job.step.last or self.step.last)
        return is_whole and job.end == self.step.offset and job.step.tuning is self.step.tuning


class Worker:
    """One stream. Each of the pipeline's exceptions goes to `on_error`, and its step is left out."""

    def __init__(self, pipeline: Pipeline, on_error: Callable[[Exception], None]) -> None:
        self._pipeline = pipeline
        self._on_error = on_error
        self._most_joined = _MOST_JOINED if pipeline.joins_steps else 1  # which saves time if they are short
        self._stale = StaleFilter()
        self._waiting: deque[_Job] = deque()
        self._under_way: list[_Job] = []
        self._done: deque[StepResults] = deque()
        self._changed = threading.Condition()
        self._awaited = 0  # a waiter wakes once only this many jobs are left
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="amrclassify", daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        """The samples that wait behind the next step to be taken."""
        with self._changed:
            return self._waiting[-1].end - self._waiting[1].step.offset if len(self._waiting) > 1 else 0

    def submit(self, steps: Iterable[Step]) -> None:
        """Never waits: the caller holds back its source, or sheds, as the `backlog` grows."""
        if jobs := [_Job(step, time.monotonic()) for step in steps]:
            with self._changed:
                self._waiting += jobs
                self._changed.notify_all()

    def shed(self, longest_lag: float = LONGEST_LAG) -> int:
        """If the queue is full or stale, empty it, so that the next Results are fresh. Returns the samples skipped."""
        with self._changed:
            waiting, now = self._waiting, time.monotonic()
            is_full = self.backlog >= _QUEUED_SAMPLES and len(waiting) > _QUEUED_STEPS
            if not (is_full or (waiting and now - waiting[0].queued_at >= longest_lag)):
                return 0
            # The first retune must still end the signals from before it. After that there are none to end.
            self._waiting = deque([_Job(job.step, now) for job in waiting if job.step.last][:1])
            return sum(len(job.step.samples) for job in waiting) - sum(len(job.step.samples) for job in self._waiting)

    def wait(self, seconds: float, share: float = 1.0) -> None:
        """Until this share of the unfinished steps is done. The rest keep the thread busy meanwhile."""
        with self._changed:
            self._awaited = int(self._unfinished() * (1 - share))
            self._changed.wait_for(lambda: self._unfinished() <= self._awaited, seconds)

    def next_known_at(self) -> int | None:
        """That of the first step that is not done."""
        with self._changed:
            return next((job.known_at for job in chain(self._under_way, self._waiting)), None)

    def collect(self) -> Iterator[StepResults]:
        """Those that are ready, each once."""
        while self._done:
            yield self._done.popleft()

    def finish(self) -> None:
        """End every signal, and the thread. What is left can then be collected."""
        self.submit([self._pipeline.intake.finish()])
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    def _unfinished(self) -> int:
        return len(self._under_way) + len(self._waiting)

    def _run(self) -> None:
        use_one_core()
        seconds_per_job = _LONGEST_BATCH
        while jobs := self._take(min(self._most_joined, int(_LONGEST_BATCH / seconds_per_job))):
            started = time.perf_counter()
            done = self._process(jobs)
            seconds_per_job = (time.perf_counter() - started) / len(jobs)
            with self._changed:
                self._done += done
                self._under_way = []
                if self._unfinished() <= self._awaited:
                    self._changed.notify_all()

    def _take(self, most: int) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            jobs = self._under_way
            while self._waiting and (not jobs or (len(jobs) < most and self._waiting[0].continues(jobs[-1]))):
                jobs.append(self._waiting.popleft())
            return jobs

    def _process(self, jobs: list[_Job]) -> list[StepResults]:
        step = jobs[0].step
        try:
            if len(jobs) > 1:
                step = step._replace(samples=np.concatenate([job.step.samples for job in jobs]))
            results = self._stale.filter(self._pipeline.process(step), step)
        except Exception as error:  # if the thread died, the flowgraph would wait for it for ever
            self._on_error(error)
            return [StepResults(jobs[-1].known_at, None, None, step.last)]
        dwell = Dwell.of(step.offset, jobs[-1].end, step.tuning, self._pipeline.watch(step.tuning))
        if len(jobs) == 1:
            return [StepResults(jobs[0].known_at, results, dwell, step.last)]
        ends = [result.end_offset for result in results]
        cuts = pairwise([0, *(bisect(ends, job.end) for job in jobs)])
        done = [StepResults(job.known_at, results[first:last]) for job, (first, last) in zip(jobs, cuts, strict=True)]
        return [*done[:-1], done[-1]._replace(dwell=dwell)]
