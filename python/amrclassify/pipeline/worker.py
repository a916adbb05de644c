"""A pipeline on a thread of its own, behind a queue that can shed what it has no time for."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from amrclassify.models.threads import use_one_core
from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.intake import Step
from amrclassify.result import Result

LONGEST_LAG = 0.5  # seconds that a step of a live stream may wait
_QUEUED_SAMPLES = 2**21


class Outcome(NamedTuple):
    """What one step gave."""

    known_at: int
    results: list[Result] | None  # None if the pipeline raised


class _Job(NamedTuple):
    step: Step
    queued_at: float

    @property
    def known_at(self) -> int:
        """The step's last sample. That a step is the last before a retune shows only at the sample after it."""
        return self.step.offset + len(self.step.samples) - (not self.step.last)


class Worker:
    """One stream. Each of the pipeline's exceptions goes to `on_error`, and its step is left out."""

    def __init__(self, pipeline: Pipeline, on_error: Callable[[Exception], None]) -> None:
        self._pipeline = pipeline
        self._on_error = on_error
        self._most_jobs = max(_QUEUED_SAMPLES // pipeline.intake.block_size, 2)
        self._jobs: deque[_Job] = deque()  # the first is under way
        self._outcomes: deque[Outcome] = deque()
        self._changed = threading.Condition()
        self._awaited = 0  # a waiter wakes once only this many jobs are left
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="amrclassify", daemon=True)
        self._thread.start()

    @property
    def is_full(self) -> bool:
        return len(self._jobs) > self._most_jobs

    def submit(self, steps: Iterable[Step]) -> None:
        """Never waits: the caller holds back its source, or sheds, while the queue `is_full`."""
        for step in steps:
            with self._changed:
                self._jobs.append(_Job(step, time.monotonic()))
                self._changed.notify_all()

    def shed(self, longest_lag: float = LONGEST_LAG) -> int:
        """If the queue is full or stale, empty it, so that the next Results are fresh. Returns the samples skipped."""
        with self._changed:
            if len(self._jobs) < 2 or not (self.is_full or time.monotonic() - self._jobs[1].queued_at >= longest_lag):
                return 0
            under_way, *waiting = self._jobs
            # The first retune must still end the signals from before it. After that there are none to end.
            kept = [job._replace(queued_at=time.monotonic()) for job in waiting if job.step.last][:1]
            self._jobs = deque([under_way, *kept])
            return sum(len(job.step.samples) for job in waiting) - sum(len(job.step.samples) for job in kept)

    def wait(self, seconds: float, spare: int = 0) -> None:
        """Until a step is done and at most `spare` are left, which keep the thread busy meanwhile."""
        with self._changed:
            self._awaited = max(min(spare, len(self._jobs) - 1), 0)
            self._changed.wait_for(lambda: len(self._jobs) <= self._awaited, seconds)

    def next_known_at(self) -> int | None:
        """That of the first step that is not done."""
        with self._changed:
            return self._jobs[0].known_at if self._jobs else None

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

    def _run(self) -> None:
        use_one_core()
        while job := self._next_job():
            try:
                results = self._pipeline.process(job.step)
            except Exception as error:  # if the thread died, the flowgraph would wait for it for ever
                results = None
                self._on_error(error)
            with self._changed:
                self._outcomes.append(Outcome(job.known_at, results))
                self._jobs.popleft()
                if len(self._jobs) <= self._awaited:
                    self._changed.notify_all()

    def _next_job(self) -> _Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed)
            return self._jobs[0] if self._jobs else None
