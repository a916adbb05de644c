"""What is known of one signal so far."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from amrclassify.frontend.findings import Segment
from amrclassify.frontend.symbol_rate import symbol_rate
from amrclassify.pipeline.intake import Tuning
from amrclassify.pipeline.second_looks import SecondLooks

_MEMORY = 1024  # windows; older evidence fades
_CLOCKED_SEGMENTS = 3  # the symbol rate is measured on this many...
_CLOCK_RETRY = 16  # ...and then on one in this many, until they agree
_SAME_RATE = 0.01


class Pool(NamedTuple):
    """Running means over a signal's segments."""

    windows: int = 0
    statistics: np.ndarray | float = 0.0  # the model's
    measures: np.ndarray = np.zeros(3)  # frequency, bandwidth and SNR in dB

    def with_segment(self, segment: Segment, statistics: np.ndarray | float) -> "Pool":
        seen = segment.conditioned
        share = seen.windows / (min(self.windows, _MEMORY) + seen.windows) if self.windows else 1.0
        measures = np.array([seen.frequency, seen.bandwidth, 10 * np.log10(seen.snr)])
        return Pool(
            self.windows + seen.windows,
            self.statistics + share * (statistics - self.statistics),
            self.measures + share * (measures - self.measures),
        )


@dataclass
class Evidence:
    tuning: Tuning
    looks: SecondLooks
    revision: int
    took_over_at: int = 0  # from an earlier signal on its track
    start: int = 0
    is_passband: bool = False
    probabilities: np.ndarray = field(default_factory=lambda: np.empty(0))
    settled: Pool = field(default_factory=Pool)  # over its full segments
    pool: Pool = field(default_factory=Pool)  # with the latest, which the next may replace
    end: int = 0
    energy: float = 0.0
    earlier_energy: float = 0.0  # of the signals that came before it on its track
    segments: int = 0
    number: int | None = None  # once it has been reported
    label: str | None = None  # the one that was last reported
    frequency_offset: float | None = None
    phase_offset: float | None = None
    _offset_windows: int = 0  # how many the frequency offset was measured on
    _rates: list[float] = field(default_factory=list)
    _rates_label: str = ""

    def add(self, segment: Segment, pool: Pool, probabilities: np.ndarray, label: str) -> None:
        self.pool, self.probabilities, self.is_passband = pool, probabilities, segment.is_passband
        self.start = self.start if self.end else segment.start
        if segment.is_full:
            self.settled = pool
            self.segments += 1
        self._note_carrier(segment)
        self._note_clock(segment, label)

    def symbol_rate(self) -> float | None:
        """The one that most measurements agree on, in cycles per sample."""
        middle = sorted(self._rates)[len(self._rates) // 2] if self._rates else 0.0
        agreeing = [rate for rate in self._rates if abs(rate - middle) < _SAME_RATE * middle]
        return sum(agreeing) / len(agreeing) if 2 * len(agreeing) > len(self._rates) else None

    def _note_carrier(self, segment: Segment) -> None:
        """The frequency comes from the latest long segment. Only the first is near enough to the start for a phase."""
        carrier, windows = segment.conditioned.carrier, segment.conditioned.windows
        if carrier and segment.start == self.start:
            self.phase_offset = carrier.phase
        if carrier and 2 * windows >= self._offset_windows:
            self.frequency_offset, self._offset_windows = carrier.frequency, max(windows, self._offset_windows)

    def _note_clock(self, segment: Segment, label: str) -> None:
        conditioned, relabelled = segment.conditioned, label != self._rates_label
        if relabelled:
            self._rates, self._rates_label = [], label
        retry = not self.segments % _CLOCK_RETRY and not self.symbol_rate()
        if not conditioned.rate or not (relabelled or retry or self.segments <= _CLOCKED_SEGMENTS):
            return
        if rate := symbol_rate(conditioned.bags.ravel(), conditioned.bandwidth / conditioned.rate, label):
            self._rates = [*self._rates[1 - _CLOCKED_SEGMENTS :], rate * conditioned.rate]
