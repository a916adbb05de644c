"""A pipeline on a thread of its own, behind a bounded queue."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch

from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.intake import Step
from amrclassify.result import Result

_QUEUED_SAMPLES = 2**21


class Outcome(NamedTuple):
    """What one block gave."""

    results: list[Result]
    strongest: Result | None


class Worker:
    """One stream. The pipeline's first exception goes to `on_error`; a block that raises is left out."""

    def __init__(self, pipeline: Pipeline, on_error: Callable[[Exception], None]) -> None:
        self._pipeline = pipeline
        self._on_error = on_error
        self._failed = False
        self._blocks: queue.Queue[Step] = queue.Queue(_QUEUED_SAMPLES // pipeline.intake.block_size)
        self._outcomes: deque[Outcome] = deque()
        self._thread = threading.Thread(target=self._run, name="amrclassify", daemon=True)
        self._thread.start()

    @property
    def needed(self) -> int:
        """How many more samples complete the next block."""
        return self._pipeline.intake.needed

    def offer(self, samples: np.ndarray, may_skip: bool) -> int:
        """Copy the samples in. A block that finds the queue full waits or is skipped; returns the samples skipped."""
        skipped = 0
        for block in self._pipeline.intake.push(samples):
            try:
                self._blocks.put(block, block=not may_skip)
            except queue.Full:
                skipped += len(block.samples)
        return skipped

    def wait(self) -> None:
        self._blocks.join()

    def outcomes(self) -> Iterator[Outcome]:
        """Those that are ready, each once."""
        while self._outcomes:
            yield self._outcomes.popleft()

    def finish(self) -> list[Result]:
        """End the stream and the thread, and return every Result that has not been collected."""
        self._blocks.put(self._pipeline.intake.finish())
        self._thread.join()
        return [result for outcome in self.outcomes() for result in outcome.results]

    def _run(self) -> None:
        # The batches are too small to gain from more threads, and the rest of the flowgraph needs the cores.
        torch.set_num_threads(1)
        last = False
        while not last:
            step = self._blocks.get()
            last = step.last
            try:
                self._outcomes.append(Outcome(self._pipeline.process(step), self._pipeline.strongest()))
            except Exception as error:  # if the thread died, the flowgraph would wait for it for ever
                if not self._failed:
                    self._failed = True
                    self._on_error(error)
            finally:
                self._blocks.task_done()
