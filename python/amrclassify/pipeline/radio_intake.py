"""A pipeline's intake behind a radio, which retunes it and stamps its time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from amrclassify.errors import InputError
from amrclassify.pipeline.intake import UNKNOWN_RATE, Intake, Step, Tuning
from amrclassify.pipeline.tuner import FILTER_DELAY, Tuner

DEFAULT_STALE_SAMPLES = 150_000  # an RTL-SDR's buffer of 131,072, and the time that its tuner takes
_MOST_STALE_SAMPLES = 2**53
_LONGEST_JITTER = 0.02  # seconds by which a time stamp may be off before that counts as a gap


class Retune(NamedTuple):
    offset: int
    tuning: Tuning


class RadioIntake:
    """`stale_samples` is how many of the radio's samples after a retune may still be from the old band."""

    def __init__(self, intake: Intake, tuner: Tuner, stale_samples: float) -> None:
        if not (isinstance(stale_samples, int | float) and 0 <= stale_samples <= _MOST_STALE_SAMPLES):
            raise InputError(f"stale_samples is {stale_samples!r}: give a number from 0 up")
        self.tuner = tuner
        self._intake, self._stale_samples = intake, stale_samples
        self._tagged_frequency: float | None = None
        self._retunes: list[Retune] = []
        self._is_fresh = True  # no sample has come since the last retune
        self.follow_tuner()

    def push(self, samples: np.ndarray) -> Iterator[Step]:
        if len(samples) and (self._is_fresh or not self._intake.position):
            self._retunes.append(Retune(self._intake.position, self._intake.tuning))
            self._is_fresh = False
        self.tuner.advance(len(samples))
        return self._intake.push(samples)

    def report(self, values: dict[str, float]) -> list[Step]:
        """Take the next sample's tags, as `Tuner.report` does. Gives any step that this ends."""
        self.tuner.report(**values)
        # The tag marks the retune even if the tuner knew of it already, or knows no frequency at all.
        has_moved = values.get("freq") not in (None, self._tagged_frequency)
        self._tagged_frequency = values.get("freq", self._tagged_frequency)
        return self.follow_tuner(values.get("time"), has_moved)

    def follow_tuner(self, rx_time: float | None = None, has_moved: bool = False) -> list[Step]:
        """Apply the tuner's values, and this time, from the next sample on. Gives any step that this ends."""
        intake, old = self._intake, self._intake.tuning
        rate, frequency, expected = self.tuner.sample_rate, self.tuner.center_frequency, old.time_at(intake.position)
        time = None if rate == UNKNOWN_RATE else expected if rx_time is None else rx_time
        follows_gap = time is not None and expected is not None and abs(time - expected) > _LONGEST_JITTER
        if has_moved or follows_gap or (rate, frequency) != (old.sample_rate, old.center_frequency):
            stale = max(old.stale_until - intake.position, 0)
            if intake.position > FILTER_DELAY and (has_moved or frequency != old.center_frequency):
                stale = round(min(self._stale_samples / self.tuner.decimation, _MOST_STALE_SAMPLES))
            self._is_fresh = True
            return intake.set_tuning(rate, frequency, time, stale)
        if time is not None and time != expected:
            intake.set_time(time)
        return []

    def new_retunes(self) -> list[Retune]:
        """Where the stream began, and each retune and gap in it, once."""
        retunes, self._retunes = self._retunes, []
        return retunes
