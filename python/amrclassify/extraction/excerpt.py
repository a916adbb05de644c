"""A signal at a rate of its own, with what is needed to place it again."""

import math
from dataclasses import dataclass, replace

from amrclassify.extraction.downconverter import Clock, Cut
from amrclassify.extraction.signals import Signal
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline.intake import UNKNOWN_RATE
from amrclassify.result import Result

_FILLED = 0.8  # of an output's band, by the filter's passband
_LOWEST_RATE = 2000.0


@dataclass(frozen=True)
class Excerpt:
    result: Result  # in the input's offsets and frequencies
    first_offset: float  # the input's sample at which the excerpt begins
    relative_frequency: float  # of the excerpt's middle, from the input's
    sample_rate: float  # in the units of the Result's

    @classmethod
    def of(cls, cut: Cut, index: int = 0) -> "Excerpt":
        """From one of a cut's samples on."""
        result, first = cut.signal.result, cut.clock.position_of(index) - cut.signal.shift
        rate = result.sample_rate
        return cls(result, first, _tidy(cut.centre * rate), _tidy(cut.clock.ratio * rate))

    @property
    def has_rate(self) -> bool:
        return self.result.sample_rate != UNKNOWN_RATE

    @property
    def center_frequency(self) -> float | None:
        """That of its middle, in hertz."""
        if (own := self.result.center_frequency) is None:
            return None
        return round(own - (self.result.relative_frequency or 0) + self.relative_frequency, 3)

    @property
    def time(self) -> float | None:
        """That of its first sample."""
        result = self.result
        lead = (result.start_offset - self.first_offset) / result.sample_rate
        return None if result.rx_time is None else result.rx_time - lead

    def own_result(self, length: int) -> Result:
        """The Result as if it had been found in the excerpt, which has so many samples."""
        result, ratio = self.result, self.sample_rate / self.result.sample_rate
        start, end = (
            round((offset - self.first_offset) * ratio) for offset in (result.start_offset, result.end_offset)
        )
        start = max(min(start, length - 1), 0)
        moved = replace(
            result,
            start_offset=start,
            end_offset=max(min(end, length), start + 1),
            sample_rate=self.sample_rate,
            relative_frequency=(result.relative_frequency or 0) - self.relative_frequency,
            energy=result.energy * ratio,
        )
        return moved if self.has_rate else moved.at_rate(UNKNOWN_RATE)


def centre_of(signal: Signal) -> float:
    """At a whole number of hertz, which a file's name can state."""
    second = TimeScale.at(signal.result.sample_rate).second
    return round(signal.centre * second) / second


def needed_rate(signal: Signal) -> float:
    """The least that has room for its filter, in samples per second, and no more than the input's."""
    second = TimeScale.at(signal.result.sample_rate).second
    return min(2 * max(abs(edge - signal.centre) for edge in signal.passband) / _FILLED, 1) * second


def round_rate(signal: Signal) -> float:
    """The first of 2, 3, 4, 6, 8, 12, 16, 24 and so on kS/s that is enough, or the input's rate."""
    needed = needed_rate(signal)
    rate = min(doubled_to(needed, _LOWEST_RATE), doubled_to(needed, 1.5 * _LOWEST_RATE))
    return min(rate, TimeScale.at(signal.result.sample_rate).second)


def doubled_to(needed: float, rate: float) -> float:
    return rate * 2 ** max(math.ceil(math.log2(needed / rate)), 0)


def own_cut(signal: Signal, first: int, rate: float) -> Cut:
    """A cut whose sample 0 is at the position `first`, at `rate` samples per second."""
    return Cut(signal, Clock(first, rate / TimeScale.at(signal.result.sample_rate).second), centre_of(signal))


def _tidy(value: float) -> float:
    """Without the rounding error of a division and a multiplication."""
    return float(f"{value:.13g}")
