"""A pipeline on a thread of its own, behind a queue that can drop what it has no time for."""

import math
import threading
import time
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from amrclassify.models.threads import use_one_core
from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.dwells import Dwell
from amrclassify.pipeline.flow import samples_for
from amrclassify.pipeline.intake import Step
from amrclassify.pipeline.stale import StaleFilter
from amrclassify.result import Result

LONGEST_LAG = 0.8  # seconds that a step of a live stream may wait; many signals that start at once take over 0.5
_FULL_QUEUE = 1.0, 2**21, 2**25  # seconds of the stream, and the fewest and most samples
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
    """Runs one stream.

    Args:
        pipeline: whose intake makes the steps.
        on_error: gets each of the pipeline's exceptions. That step is left out.
        on_results: is called on the worker's thread whenever there are new Results to `collect`.
    """

    def __init__(
        self, pipeline: Pipeline, on_error: Callable[[Exception], None], on_results: Callable[[], None] = lambda: None
    ) -> None:
        # A block reads these three for every few thousand samples, so they are kept ready and need no lock.
        self.next_known_at: int | None = None  # of the first step that is not done
        self.backlog = 0  # the samples that wait behind the next step to be taken
        self.overdue_at = math.inf  # by `time.perf_counter`: when the queue is stale, or at once if it is full
        self._pipeline, self._on_error, self._on_results = pipeline, on_error, on_results
        self._most_joined = _MOST_JOINED if pipeline.joins_steps else 1  # which saves time if they are short
        self._stale = StaleFilter()
        self._waiting: deque[_Job] = deque()
        self._under_way: list[_Job] = []
        self._joined = np.empty(0, np.complex64)  # used again, since fresh memory is slow to map
        self._done: deque[StepResults] = deque()
        self._lock = threading.Lock()
        self._submitted, self._progressed = threading.Condition(self._lock), threading.Condition(self._lock)
        self._awaited = 0  # a waiter wakes once only this many jobs are left
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="amrclassify", daemon=True)
        self._thread.start()

    @property
    def has_results(self) -> bool:
        return bool(self._done)

    def submit(self, steps: Iterable[Step]) -> None:
        """Never waits: the caller holds back its source, or calls `skip`, as the `backlog` grows."""
        for step in steps:
            with self._lock:
                self._waiting.append(_Job(step, time.perf_counter()))
                self._update()
                self._submitted.notify()

    def skip(self) -> int:
        """Empty the queue, so that the next Results are fresh. Returns the samples skipped."""
        with self._lock:
            waiting, now = self._waiting, time.perf_counter()
            # The first retune must still end the signals from before it. After that there are none to end.
            self._waiting = deque([_Job(job.step, now) for job in waiting if job.step.last][:1])
            self._update()
            return sum(len(job.step.samples) for job in waiting) - sum(len(job.step.samples) for job in self._waiting)

    def wait(self, seconds: float, share: float = 1.0) -> None:
        """Until this share of the unfinished steps is done. The rest keep the thread busy meanwhile."""
        with self._lock:
            self._awaited = int(self._unfinished() * (1 - share))
            self._progressed.wait_for(lambda: self._unfinished() <= self._awaited, seconds)

    def collect(self) -> Iterator[StepResults]:
        """Those that are ready, each once. They include every step before `next_known_at`, if that was read first."""
        while self._done:
            yield self._done.popleft()

    def finish(self) -> None:
        """End every signal, and the thread. What is left can then be collected."""
        self.submit([self._pipeline.intake.finish()])
        with self._lock:
            self._closed = True
            self._submitted.notify()
        self._thread.join()

    def _unfinished(self) -> int:
        return len(self._under_way) + len(self._waiting)

    def _update(self) -> None:
        waiting, unfinished = self._waiting, self._under_way or self._waiting
        self.next_known_at = unfinished[0].known_at if unfinished else None
        self.backlog = waiting[-1].end - waiting[1].step.offset if len(waiting) > 1 else 0
        if not waiting:
            self.overdue_at = math.inf
        elif self.backlog < samples_for(waiting[0].step.tuning.sample_rate, *_FULL_QUEUE):
            self.overdue_at = waiting[0].queued_at + LONGEST_LAG
        else:
            self.overdue_at = -math.inf

    def _run(self) -> None:
        use_one_core()
        seconds_per_job = _LONGEST_BATCH
        while jobs := self._take(min(self._most_joined, int(_LONGEST_BATCH / seconds_per_job))):
            started = time.perf_counter()
            self._done += (done := self._process(jobs))
            seconds_per_job = max(time.perf_counter() - started, 1e-6) / len(jobs)
            with self._lock:
                self._under_way = []
                self._update()
                if self._unfinished() <= self._awaited:
                    self._progressed.notify_all()
            if any(each.results for each in done):
                self._on_results()

    def _take(self, most: int) -> list[_Job]:
        with self._lock:
            self._submitted.wait_for(lambda: self._waiting or self._closed)
            jobs = self._under_way
            while self._waiting and (not jobs or (len(jobs) < most and self._waiting[0].continues(jobs[-1]))):
                jobs.append(self._waiting.popleft())
            self._update()
            return jobs

    def _process(self, jobs: list[_Job]) -> list[StepResults]:
        step, length = jobs[0].step, jobs[-1].end - jobs[0].step.offset
        try:
            if len(jobs) > 1:
                self._joined = self._joined if len(self._joined) >= length else np.empty(length, np.complex64)
                samples = np.concatenate([job.step.samples for job in jobs], out=self._joined[:length])
                step = step._replace(samples=samples)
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
