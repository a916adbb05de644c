"""One signal's measurements, gathered over its segments."""

from typing import Any

from amrclassify.frontend.findings import Segment
from amrclassify.labels import LabelFacts
from amrclassify.measurement.symbol_rate import symbol_rate

_CLOCKED_SEGMENTS = 3  # the symbol rate is measured on this many...
_CLOCK_RETRY = 16  # ...and then on one in this many, until they agree
_SAME_RATE = 0.01


class Meter:
    def __init__(self, sample_rate: float) -> None:
        """`sample_rate` is the stream's, or 1 if that is not known."""
        self._sample_rate = sample_rate
        self._segments = 0
        self._rates: list[float] = []
        self._label = ""

    def add(self, segment: Segment, label: str, facts: LabelFacts) -> None:
        """`label` is the signal's likeliest so far, a built-in one where it has a parent."""
        conditioned, relabelled = segment.conditioned, label != self._label
        self._segments += segment.is_full
        if relabelled:
            self._rates, self._label = [], label
        retry = not self._segments % _CLOCK_RETRY and not self._symbol_rate()
        if not conditioned.rate or not (relabelled or retry or self._segments <= _CLOCKED_SEGMENTS):
            return
        if rate := symbol_rate(conditioned.bags.ravel(), conditioned.bandwidth / conditioned.rate, label):
            self._rates = [*self._rates[1 - _CLOCKED_SEGMENTS :], rate * conditioned.rate]

    def readings(self) -> dict[str, Any]:
        """The fields of a Result that are known, in its units."""
        rate = self._symbol_rate()
        return {"symbol_rate": rate * self._sample_rate} if rate else {}

    def _symbol_rate(self) -> float | None:
        middle = sorted(self._rates)[len(self._rates) // 2] if self._rates else 0.0
        agreeing = [rate for rate in self._rates if abs(rate - middle) < _SAME_RATE * middle]
        return sum(agreeing) / len(agreeing) if 2 * len(agreeing) > len(self._rates) else None
