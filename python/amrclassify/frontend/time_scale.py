"""The detector's lengths of time. They are set in seconds, so that nothing depends on the sample rate."""

import math
from dataclasses import dataclass

from amrclassify.dsp import even_fast_length

ASSUMED_RATE = 1_048_576.0  # samples per second, when the rate is not known

_STEP_SECONDS = 0.125
_HOPS_PER_STEP = 16
_HOPS = (128, 2**19)  # samples; the upper limit bounds the memory above 67 MS/s
_FIRST_STEP = 16384  # samples, so that a short recording gets Results before it ends
_STEPS_SEARCHED = 7


@dataclass(frozen=True)
class TimeScale:
    """In samples."""

    second: float
    hop: int  # of the channelizer's STFT, whose frames are two hops long

    @classmethod
    def at(cls, sample_rate: float | None) -> "TimeScale":
        rate = ASSUMED_RATE if sample_rate in (None, 0, 1) else float(sample_rate or 0)
        return cls(rate, even_fast_length(min(max(rate * _STEP_SECONDS / _HOPS_PER_STEP, _HOPS[0]), _HOPS[1])))

    @property
    def step(self) -> int:
        """The stream is searched after each of these."""
        hops = min(max(round(self.second * _STEP_SECONDS / self.hop), 2), _HOPS_PER_STEP)
        return self.hop << round(math.log2(hops))

    @property
    def first_step(self) -> int:
        return min(self.hop << max(math.floor(math.log2(_FIRST_STEP / self.hop)), 1), self.step)

    @property
    def history(self) -> int:
        """How far back a search may reach."""
        return _STEPS_SEARCHED * self.step

    @property
    def longest_delay(self) -> int:
        """From a signal's start to its first Result."""
        return self.history + self.step
