"""What a stream is tuned to, from the user's settings and from what the radio reports."""

import operator
from collections.abc import Callable

from amrclassify.pipeline.intake import UNKNOWN_RATE, checked_rate, finite

_ROUNDING = 0.05  # the share by which a radio may miss the rate, or the step in frequency, that it is asked for
_LONGEST_RETUNE = 1.0  # seconds from a setter's call to the radio's report of the same change
FILTER_DELAY = 4096  # samples by which a filter may move the tags of the first sample

_Operation = Callable[[float, float], float]


class Tuner:
    """Filters pass a radio's reports on unchanged, so behind a decimator they describe another stream.

    The user's values therefore win. A later change in the radio's rate scales the user's, and a later change in its
    frequency shifts the user's. 0 stands for a value that the user does not know.
    """

    def __init__(self, sample_rate: float = 0, center_frequency: float = 0) -> None:
        self._rate = _Setting(operator.truediv, operator.mul)
        self._frequency = _Setting(operator.sub, operator.add)
        self._is_shifted = False
        self._samples = 0
        self.set_sample_rate(sample_rate)
        self.set_center_frequency(center_frequency)

    @property
    def sample_rate(self) -> float:
        return self._rate.value or self._rate.reported or UNKNOWN_RATE

    @property
    def center_frequency(self) -> float | None:
        """None if it is unknown. Without a rate, no signal's offset can be added to it."""
        if self.sample_rate == UNKNOWN_RATE:
            return None
        if self._frequency.value is not None:
            return self._frequency.value
        return self._frequency.reported if self._is_radios_band else None

    @property
    def decimation(self) -> float:
        """The radio's rate over the stream's, or 1 where the radio does not say."""
        ratio = (self._rate.reported or self.sample_rate) / self.sample_rate
        return 1 if abs(ratio - 1) < _ROUNDING else ratio

    @property
    def clock_rate(self) -> float:
        """The samples that really come in a second, where the radio has rounded the user's rate."""
        return (self.decimation == 1 and self._rate.reported) or self.sample_rate

    def advance(self, count: int) -> None:
        """This many more samples have passed."""
        self._samples += count

    def set_sample_rate(self, sample_rate: float) -> None:
        rate = checked_rate(sample_rate)
        self._rate.set(None if rate == UNKNOWN_RATE else rate, self._report_deadline())

    def set_center_frequency(self, center_frequency: float) -> None:
        self._frequency.set(finite(center_frequency or 0, "centre frequency") or None, self._report_deadline())

    def command_frequency(self, frequency: float) -> None:
        """The radio has been told to tune to this."""
        if self._frequency.reported is None:
            self.set_center_frequency(frequency)
        else:
            self._frequency.report(frequency, self._samples, is_change=True)

    def report(
        self,
        rate: float | None = None,
        freq: float | None = None,
        time: float | None = None,
        shift: float | None = None,
    ) -> None:
        """Take the tags of one sample: the radio's rate, frequency and time, and a translating filter's shift."""
        is_under_way = self._samples > FILTER_DELAY
        if shift is not None:
            self._is_shifted = shift != 0
        if rate is not None:
            # With the time, a radio repeats its rate whether or not that has changed.
            self._rate.report(rate, self._samples, is_change=is_under_way and time is None)
        if freq is not None:
            self._frequency.report(freq, self._samples, is_change=is_under_way and self._is_radios_band)

    @property
    def _is_radios_band(self) -> bool:
        """A decimating filter may have moved the band too, by any amount."""
        return self.decimation == 1 and not self._is_shifted

    def _report_deadline(self) -> float:
        return self._samples and self._samples + _LONGEST_RETUNE * self.sample_rate


class _Setting:
    """A user's value that moves with the radio's. `compare` gives a ratio or a difference, which `apply` applies.

    A flowgraph that retunes its radio often calls our setter too, and that change must not count twice.
    """

    def __init__(self, compare: _Operation, apply: _Operation) -> None:
        self._compare, self._apply = compare, apply
        self.value: float | None = None
        self.reported: float | None = None
        self._replaced: float | None = None  # by the setter, since the last report
        self._deadline = 0.0  # the sample until which reports are taken for the setter's own change

    def set(self, value: float | None, deadline: float) -> None:
        if value != self.value:
            self._replaced, self.value, self._deadline = self.value or self.reported, value, deadline

    def report(self, reported: float, now: int, is_change: bool) -> None:
        """`is_change` matters only for the first report, which has no other to be compared with."""
        before, self.reported = self.reported, reported
        if self.value is None or reported == before:
            return
        replaced, self._replaced = self._replaced, None
        if now < self._deadline:
            return
        if before is None:
            self.value = reported if is_change else self.value
            return
        change = self._compare(reported, before)
        if replaced is None or abs(self._apply(replaced, change) - self.value) > _ROUNDING * abs(replaced - self.value):
            self.value = self._apply(self.value, change)
