"""The pipeline's entrance: fixed blocks of the stream, each with what the radio was tuned to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.blocks import BlockCutter


@dataclass(frozen=True)
class Tuning:
    sample_rate: float = 1.0
    center_frequency: float | None = None
    time: float | None = None  # seconds, at the sample `time_offset`
    time_offset: int = 0

    def time_at(self, offset: int) -> float | None:
        return None if self.time is None else self.time + (offset - self.time_offset) / self.sample_rate


class Step(NamedTuple):
    offset: int
    samples: np.ndarray
    last: bool  # of the stream, or before a retune: it ends every signal
    tuning: Tuning


class Intake:
    """Does no heavy work, so it can run on the thread that receives the samples."""

    def __init__(self, cutter: BlockCutter) -> None:
        self.tuning = Tuning()
        self._cutter = cutter

    @property
    def block_size(self) -> int:
        return self._cutter.size

    @property
    def needed(self) -> int:
        """How many more samples complete the next step."""
        return self._cutter.needed

    def push(self, samples: np.ndarray) -> Iterator[Step]:
        return (Step(*block, False, self.tuning) for block in self._cutter.push(samples))

    def finish(self) -> Step:
        return Step(*self._cutter.restart(), True, self.tuning)

    def retune(
        self, sample_rate: float | None = None, center_frequency: float | None = None, rx_time: float | None = None
    ) -> list[Step]:
        """Start afresh at the next sample, and give the step that ends what came before. None keeps a value."""
        now, old = self._cutter.position, self.tuning
        rate = _finite(sample_rate or None, "sample rate", old.sample_rate)
        if not rate or rate < 0:
            raise InputError(f"the sample rate is {sample_rate}: give a positive number, or leave it out")
        frequency = _finite(center_frequency, "centre frequency", old.center_frequency)
        tuning = Tuning(rate, frequency, _finite(rx_time, "time", old.time_at(now)), now)
        steps = [self.finish()] if now else []
        self.tuning = tuning
        return steps

    def set_time(self, rx_time: float) -> None:
        """The time of the next sample, in seconds. Signals run on."""
        self.tuning = replace(self.tuning, time=_finite(rx_time, "time", None), time_offset=self._cutter.position)


def _finite(value: object, name: str, otherwise: float | None) -> float | None:
    if value is None:
        return otherwise
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"the {name} is {value!r}: give a finite number, or leave it out")
    return float(value)
