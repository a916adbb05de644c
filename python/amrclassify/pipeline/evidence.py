"""What is known of one signal so far."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from amrclassify.features.expert import HAS_PREFIX
from amrclassify.frontend.findings import Segment
from amrclassify.measurement.meter import Meter
from amrclassify.pipeline.intake import Tuning
from amrclassify.systems.identifier import Identifier

_MEMORY = 1024  # windows; older evidence fades


class Pool(NamedTuple):
    """Running means over a signal's segments."""

    windows: int = 0
    statistics: np.ndarray | float = 0.0  # the model's
    measures: np.ndarray = np.zeros(3)  # frequency, bandwidth and SNR in dB

    def with_segment(self, segment: Segment, statistics: np.ndarray | float) -> "Pool":
        seen = segment.conditioned
        share = seen.windows / (min(self.windows, _MEMORY) + seen.windows) if self.windows else 1.0
        frequency, bandwidth, snr = segment.audio_measures or (seen.frequency, seen.bandwidth, seen.snr)
        measures = np.array([frequency, bandwidth, 10 * np.log10(snr)])
        return Pool(
            self.windows + seen.windows,
            self.statistics + share * (statistics - self.statistics),
            self.measures + share * (measures - self.measures),
        )


@dataclass
class Evidence:
    tuning: Tuning
    identifier: Identifier
    revision: int
    took_over_at: int = 0  # from an earlier signal on its track
    start: int = 0
    is_passband: bool = False
    has_prefix: bool = False  # OFDM's
    outputs: np.ndarray = field(default_factory=lambda: np.empty(0))  # the model's, for the pool
    settled: Pool = field(default_factory=Pool)  # over its full segments
    pool: Pool = field(default_factory=Pool)  # with the latest, which the next may replace
    end: int = 0
    energy: float = 0.0
    earlier_energy: float = 0.0  # of the signals that came before it on its track
    number: int | None = None  # once it has been reported
    label: str | None = None  # the one that was last reported
    frequency_offset: float | None = None
    phase_offset: float | None = None
    _offset_windows: int = 0  # how many the frequency offset was measured on

    def __post_init__(self) -> None:
        self.meter = Meter(self.tuning.sample_rate)

    def add(self, segment: Segment, pool: Pool, outputs: np.ndarray) -> None:
        self.pool, self.outputs, self.is_passband = pool, outputs, segment.is_passband
        self.start = self.start if self.end else segment.start
        self.has_prefix |= segment.expert is not None and bool(segment.expert[HAS_PREFIX])
        if segment.is_full:
            self.settled = pool
        self._note_carrier(segment)

    def _note_carrier(self, segment: Segment) -> None:
        """The frequency comes from the latest long segment. Only the first is near enough to the start for a phase."""
        carrier, windows = segment.conditioned.carrier, segment.conditioned.windows
        if carrier and segment.start == self.start:
            self.phase_offset = carrier.phase
        if carrier and 2 * windows >= self._offset_windows:
            self.frequency_offset, self._offset_windows = carrier.frequency, max(windows, self._offset_windows)
