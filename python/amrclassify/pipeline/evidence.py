"""What is known of one signal so far."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from amrclassify.frontend.findings import Progress, Segment
from amrclassify.frontend.schedule import Schedule
from amrclassify.measurement.meter import Meter
from amrclassify.pipeline.intake import Tuning
from amrclassify.pipeline.verdicts import Verdict
from amrclassify.systems.identifier import Identifier

_MEMORY = 1024  # windows; older evidence fades


class RunningMean(NamedTuple):
    """Over a signal's segments."""

    windows: int = 0
    statistics: np.ndarray | float = 0.0  # the model's
    frequency: float = 0.0
    bandwidth: float = 0.0
    snr_db: float = 0.0

    def with_segment(self, segment: Segment, statistics: np.ndarray | float) -> "RunningMean":
        seen = segment.conditioned
        frequency, bandwidth, snr = segment.audio_measures or (seen.frequency, seen.bandwidth, seen.snr)
        new = statistics, float(frequency), float(bandwidth), 10 * math.log10(snr)
        if not self.windows:
            return RunningMean(seen.windows, *new)
        share = seen.windows / (min(self.windows, _MEMORY) + seen.windows)
        means: Any = (old + share * (value - old) for old, value in zip(self[1:], new, strict=True))
        return RunningMean(self.windows + seen.windows, *means)


@dataclass(eq=False)
class Evidence:
    tuning: Tuning
    identifier: Identifier
    revision: int
    schedule: Schedule  # its track's
    took_over_at: int = 0  # from an earlier signal on its track
    start: int = 0
    is_passband: bool = False
    outputs: np.ndarray = field(default_factory=lambda: np.empty(0))  # the model's, for `mean`
    full_mean: RunningMean = field(default_factory=RunningMean)  # over its full segments
    mean: RunningMean = field(default_factory=RunningMean)  # with the latest, which the next may replace
    end: int = 0
    energy: float = 0.0
    earlier_energy: float = 0.0  # of the signals that came before it on its track
    number: int | None = None  # once it has been reported
    label: str | None = None  # the one that was last reported
    verdict: Verdict | None = None  # which gave that label
    fields: dict[str, Any] = field(default_factory=dict)  # of its last Result, less those that change in every step
    classified_to: float = 0.0  # in its last full segment
    tick: int = 0  # the latest at which its track was heard of
    judged_with: object = None  # the user's choices when it was last looked at; None once it has news
    frequency_offset: float | None = None
    phase_offset: float | None = None
    _offset_windows: int = 0  # how many the frequency offset was measured on

    def __post_init__(self) -> None:
        self.meter = Meter(self.tuning.sample_rate)

    def add(self, segment: Segment, mean: RunningMean, outputs: np.ndarray) -> None:
        """`mean` includes the segment, and `outputs` are the model's for that."""
        self.mean, self.outputs, self.is_passband, self.judged_with = mean, outputs, segment.is_passband, None
        self.start = self.start if self.end else segment.start
        if segment.is_full:
            self.full_mean, self.classified_to = mean, segment.classified[1]
        self._note_carrier(segment)

    def follow(self, progress: Progress) -> None:
        """Take its times and energy from its track's."""
        self.start, self.end = max(progress.start, self.took_over_at), progress.end
        self.energy = max(progress.energy - self.earlier_energy, 0)

    def _note_carrier(self, segment: Segment) -> None:
        """The frequency comes from the latest long segment. Only the first is near enough to the start for a phase."""
        carrier, windows = segment.conditioned.carrier, segment.conditioned.windows
        if carrier and segment.start == self.start:
            self.phase_offset = carrier.phase
        if carrier and 2 * windows >= self._offset_windows:
            self.frequency_offset, self._offset_windows = carrier.frequency, max(windows, self._offset_windows)
