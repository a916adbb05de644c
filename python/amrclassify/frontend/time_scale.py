"""The detector's lengths of time. They are set in seconds, so that nothing depends on the sample rate."""

import math
from dataclasses import dataclass
from functools import cached_property

from amrclassify.dsp import even_fast_length

ASSUMED_RATE = 1_048_576.0  # samples per second, when the rate is not known

_STEP_SECONDS = 0.125
_HOPS_PER_STEP = 16
_HOPS = (128, 2**19)  # samples; the upper limit bounds the memory above 67 MS/s
_FIRST_STEP = 16384  # samples, so that a short recording gets Results before it ends
_STEPS_SEARCHED = 7
_STEPS_PER_REVISIT = 3
_SUBSTEPS, _SLOWEST_WITH_SUBSTEPS = 4, 500e3  # a slower stream's would be too short to show a change of gain
_VECTOR = 32  # a long transform is twice as fast if its length is a multiple of this


@dataclass(frozen=True)
class TimeScale:
    """In samples."""

    second: float
    hop: int  # of the channelizer's STFT, whose frames are two hops long

    @classmethod
    def at(cls, sample_rate: float | None) -> "TimeScale":
        rate = ASSUMED_RATE if sample_rate in (None, 0, 1) else float(sample_rate or 0)
        hop = min(max(rate * _STEP_SECONDS / _HOPS_PER_STEP, _HOPS[0]), _HOPS[1])
        unit = _VECTOR if hop > _VECTOR * 64 else 1
        return cls(rate, unit * even_fast_length(hop / unit))

    @cached_property
    def step(self) -> int:
        """The stream is searched after each of these."""
        hops = min(max(round(self.second * _STEP_SECONDS / self.hop), 2), _HOPS_PER_STEP)
        return self.hop << round(math.log2(hops))

    @cached_property
    def substep(self) -> int:
        """The stream is taken in these parts of a step. After each, the signals that have ended are searched."""
        is_split = self.second > _SLOWEST_WITH_SUBSTEPS and self.second != ASSUMED_RATE
        return self.step // _SUBSTEPS if is_split else self.step

    @cached_property
    def first_step(self) -> int:
        return min(self.hop << max(math.floor(math.log2(_FIRST_STEP / self.hop)), 1), self.substep)

    def is_whole(self, start: int, end: int) -> bool:
        """Whether a step has room for no more parts. Steps double in length from the first, until they are whole."""
        return end - start + self.substep > self.step or (start < self.step and end - start >= start)

    @cached_property
    def revisit(self) -> int:
        """The longest that a signal which is being followed goes unsearched."""
        return _STEPS_PER_REVISIT * self.step

    @cached_property
    def history(self) -> int:
        """How far back a search may reach."""
        return _STEPS_SEARCHED * self.step

    @cached_property
    def longest_delay(self) -> int:
        """From a signal's start to its first Result."""
        return self.history + self.step
