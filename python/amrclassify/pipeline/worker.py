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
from amrclassify.pipeline.intake import Step
from amrclassify.result import Result

LONGEST_LAG = 0.5  # seconds that a step of a live stream may wait
_QUEUED_SAMPLES = 2**21
_MOST_JOINED, _LONGEST_BATCH = 16, 0.05  # steps, and seconds of work


class Outcome(NamedTuple):
    """What one step gave."""

    known_at: int
    results: list[Result] | None  # None if the pipeline raised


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
    """One stream. Each of the pipeline's exceptions goes to `on_error`, and its step is left out.

    `joins` says that the pipeline gives the same Results for several steps as one, which saves time if they are short.
    """

    def __init__(self, pipeline: Pipeline, on_error: Callable[[Exception], None], joins: bool = False) -> None:
        self._pipeline = pipeline
        self._on_error = on_error
        self._most_joined = _MOST_JOINED if joins else 1
        self._most_waiting = max(_QUEUED_SAMPLES // pipeline.intake.block_size, 2)
        self._waiting: deque[_Job] = deque()
        self._under_way: list[_Job] = []
        self._outcomes: deque[Outcome] = deque()
        self._changed = threading.Condition()
        self._awaited = 0  # a waiter wakes once only this many jobs are left
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="amrclassify", daemon=True)
        self._thread.start()

    @property
    def is_full(self) -> bool:
        return len(self._waiting) >= self._most_waiting

    def submit(self, steps: Iterable[Step]) -> None:
        """Never waits: the caller holds back its source, or sheds, while the queue `is_full`."""
        if jobs := [_Job(step, time.monotonic()) for step in steps]:
            with self._changed:
                self._waiting += jobs
                self._changed.notify_all()

    def shed(self, longest_lag: float = LONGEST_LAG) -> int:
        """If the queue is full or stale, empty it, so that the next Results are fresh. Returns the samples skipped."""
        with self._changed:
            waiting, now = self._waiting, time.monotonic()
            if not (self.is_full or (waiting and now - waiting[0].queued_at >= longest_lag)):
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

    def outcomes(self) -> Iterator[Outcome]:
        """Those that are ready, each once."""
        while self._outcomes:
            yield self._outcomes.popleft()

    def finish(self) -> list[Result]:
        """End the stream and the thread, and return every Result that has not been collected."""
        self.submit([self._pipeline.intake.finish()])
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()
        return [result for outcome in self.outcomes() for result in outcome.results or ()]

    def _unfinished(self) -> int:
        return len(self._under_way) + len(self._waiting)

    def _run(self) -> None:
        use_one_core()
        seconds_per_job = _LONGEST_BATCH
        while jobs := self._take(min(self._most_joined, int(_LONGEST_BATCH / seconds_per_job))):
            started = time.perf_counter()
            outcomes = self._process(jobs)
            seconds_per_job = (time.perf_counter() - started) / len(jobs)
            with self._changed:
                self._outcomes += outcomes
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

    def _process(self, jobs: list[_Job]) -> list[Outcome]:
        step = jobs[0].step
        try:
            if len(jobs) == 1:
                return [Outcome(jobs[0].known_at, self._pipeline.process(step))]
            results = self._pipeline.process(step._replace(samples=np.concatenate([job.step.samples for job in jobs])))
        except Exception as error:  # if the thread died, the flowgraph would wait for it for ever
            self._on_error(error)
            return [Outcome(jobs[-1].known_at, None)]
        ends = [result.end_offset for result in results]
        cuts = pairwise([0, *(bisect(ends, job.end) for job in jobs)])
        return [Outcome(job.known_at, results[first:last]) for job, (first, last) in zip(jobs, cuts, strict=True)]
