"""The pipeline's entrance: fixed steps of the stream, each with what the radio was tuned to."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.steps import StepCutter, StepSamples

UNKNOWN_RATE = 1.0
_TIME_STAMPS = 64  # that a Tuning remembers

StepSizes = Callable[[float], tuple[int, int]]  # from the sample rate to the samples in a step, and in the first one


@dataclass(frozen=True)
class Tuning:
    sample_rate: float = UNKNOWN_RATE
    center_frequency: float | None = None
    time_stamps: tuple[tuple[int, float], ...] = ()  # offsets in order, each with its time in seconds
    stale_until: int = 0  # samples before this offset may have been received before the retune
    is_real: bool = False  # the samples came as real numbers

    def time_at(self, offset: int) -> float | None:
        """Each time stamp holds from its own sample on. The first also dates the samples before it."""
        if not self.time_stamps:
            return None
        stamped, time = next((stamp for stamp in self.time_stamps[::-1] if stamp[0] <= offset), self.time_stamps[0])
        return time + (offset - stamped) / self.sample_rate


class Step(NamedTuple):
    offset: int
    samples: np.ndarray
    last: bool  # of the stream, or before a retune: it ends every signal
    tuning: Tuning


class Intake:
    """Does no heavy work, so it can run on the thread that receives the samples."""

    def __init__(self, step_sizes: StepSizes) -> None:
        self.tuning = Tuning()
        self._step_sizes = step_sizes
        self._cutter = StepCutter(*step_sizes(UNKNOWN_RATE))
        self._origin = 0  # the cutter's position at offset 0

    @property
    def position(self) -> int:
        """The next sample's offset."""
        return self._cutter.position - self._origin

    @property
    def step_size(self) -> int:
        """The samples in a full step, at this tuning."""
        return self._cutter.size

    def push(self, samples: np.ndarray) -> Iterator[Step]:
        samples = np.asarray(samples)
        if (is_real := samples.dtype.kind != "c") != self.tuning.is_real:
            self.tuning = replace(self.tuning, is_real=is_real)
        return map(self._step, self._cutter.push(samples))

    def finish(self) -> Step:
        return self._step(self._cutter.restart(), last=True)

    def rewind(self) -> None:
        """After `finish`, count from 0 again. The tuning stays, and its clock runs on."""
        time = self.tuning.time_at(self.position)
        self._origin = self._cutter.position
        self.set_tuning(self.tuning.sample_rate, self.tuning.center_frequency, time)

    def retune(
        self, sample_rate: float | None = None, center_frequency: float | None = None, rx_time: float | None = None
    ) -> list[Step]:
        """As `set_tuning`, but None keeps a value."""
        old = self.tuning
        return self.set_tuning(
            sample_rate or old.sample_rate,
            old.center_frequency if center_frequency is None else center_frequency,
            old.time_at(self.position) if rx_time is None else rx_time,
        )

    def set_tuning(
        self, sample_rate: float, center_frequency: float | None, rx_time: float | None, stale_samples: int = 0
    ) -> list[Step]:
        """Start afresh at the next sample, and give the step that ends what came before. None is unknown."""
        now = self.position
        tuning = Tuning(
            checked_rate(sample_rate),
            None if center_frequency is None else finite(center_frequency, "centre frequency"),
            () if rx_time is None else ((now, finite(rx_time, "time")),),
            now + stale_samples,
        )
        steps = [self.finish()] if now else []
        self.tuning = tuning
        self._cutter.resize(*self._step_sizes(tuning.sample_rate))
        return steps

    def set_time(self, rx_time: float) -> None:
        """The time of the next sample, in seconds. Signals run on, and earlier samples keep their times."""
        stamps = (*self.tuning.time_stamps[1 - _TIME_STAMPS :], (self.position, finite(rx_time, "time")))
        self.tuning = replace(self.tuning, time_stamps=stamps)

    def _step(self, cut: StepSamples, last: bool = False) -> Step:
        return Step(cut.offset - self._origin, cut.samples, last, self.tuning)


def checked_rate(sample_rate: float | None) -> float:
    """Samples per second, where None and 0 stand for `UNKNOWN_RATE`."""
    rate = finite(sample_rate or UNKNOWN_RATE, "sample rate")
    if rate < 0:
        raise InputError(f"the sample rate is {sample_rate}: give a positive number, or leave it out")
    return rate


def finite(value: object, name: str) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"the {name} is {value!r}: give a finite number, or leave it out")
    return float(value)
