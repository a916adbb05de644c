"""The papers' way: classify the stream's windows as they come, and pool a fixed number per Result."""

from typing import TYPE_CHECKING

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.detector_settings import Band, DetectorSettings
from amrclassify.frontend.settings import WINDOW
from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.intake import Step
from amrclassify.result import Result

if TYPE_CHECKING:
    from amrclassify.models.model import Model

DEFAULT_POOL = 64
_STEP = DEFAULT_POOL * WINDOW


class WindowPipeline(Pipeline):
    """Nothing is tracked, so each pool is a signal of its own, and its Result is final."""

    def __init__(self, model: "Model", pool: int) -> None:
        super().__init__(model, lambda sample_rate: (_STEP, _STEP), default_threshold=0.0)
        self._pool = pool
        self._start = self._end = 0  # of the unfinished pool
        self._sums: np.ndarray | float = 0.0  # its energy, then its statistics

    @property
    def joins_steps(self) -> bool:
        # The CPU's batches and such pools never straddle two steps.
        return self.model.device.type == "cpu" and DEFAULT_POOL % self._pool == 0

    def set_band(self, band: Band | None) -> None:
        if band is not None:
            name = self.model.name
            raise InputError(f"{name} takes the stream as it comes and cannot watch a band: use a field model")

    def set_detector(self, detector: DetectorSettings | None) -> None:
        if detector not in (None, DetectorSettings()):
            raise InputError(f"{self.model.name} takes the stream as it comes and has no detector: use a field model")

    def process(self, step: Step) -> list[Result]:
        offset, samples, last, tuning = step
        pools: list[tuple[int, int, np.ndarray]] = []
        if offset != self._end:
            pools += self._close()
            self._start = self._end = offset
        rows = self._rows(samples)
        if self._end == self._start and (whole := len(rows) // self._pool * self._pool):
            span, sums = self._pool * WINDOW, rows[:whole].reshape(-1, self._pool, rows.shape[1]).sum(1)
            pools += [(offset + span * index, offset + span * (index + 1), row) for index, row in enumerate(sums)]
            self._start = self._end = offset + whole * WINDOW
            rows = rows[whole:]
        while len(rows):
            missing = self._pool - (self._end - self._start) // WINDOW
            taken, rows = rows[:missing], rows[missing:]
            self._sums = self._sums + taken.sum(0)
            self._end += len(taken) * WINDOW
            if len(taken) == missing:
                pools += self._close()
        if last:
            pools += self._close()
        if not pools:
            return []
        starts, ends, totals = map(np.array, zip(*pools, strict=True))
        probabilities = self.model.decide(totals[:, 1:] * WINDOW / (ends - starts)[:, None])
        return [
            self._result(
                self._judge.verdict(row),
                start_offset=start,
                end_offset=end,
                sample_rate=tuning.sample_rate,
                center_frequency=tuning.center_frequency,
                rx_time=tuning.time_at(start),
                energy=float(sums[0]),
                signal_id=next(self._ids),
                final=True,
            )
            for row, (start, end, sums) in zip(probabilities, pools, strict=True)
        ]

    def _rows(self, samples: np.ndarray) -> np.ndarray:
        """A row for each window: its energy, and then its statistics."""
        windows = samples[: len(samples) // WINDOW * WINDOW].reshape(-1, 1, WINDOW)
        if not len(windows):
            return np.empty(0)
        parts = windows.view(np.float32)
        return np.hstack([np.einsum("wbi,wbi->wb", parts, parts), self.model.embed(windows)]).astype(np.float64)

    def _overall(self, finals: list[Result]) -> tuple[str, float]:
        if not finals:
            raise InputError(f"{self.model.name} needs at least {WINDOW} samples: give a longer recording")
        lengths = [result.end_offset - result.start_offset for result in finals]
        mean = np.average([list(result.probabilities.values()) for result in finals], 0, lengths)
        return self._judge.choose(mean)[:2]

    def _close(self) -> list[tuple[int, int, np.ndarray]]:
        pool = self._start, self._end, np.asarray(self._sums)
        self._start, self._sums = self._end, 0.0
        return [pool] if pool[1] > pool[0] else []
