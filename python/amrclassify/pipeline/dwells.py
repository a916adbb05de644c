"""Dwells: which frequencies were watched, and when. A survey needs them to tell silence from absence."""

from dataclasses import dataclass, replace

from amrclassify.frontend.detector_settings import Edges, Watch
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline.intake import Tuning

# A dwell that goes on is given in parts, so that a running or killed log lacks at most a tenth of it.
_SHORTEST_PART, _LONGEST_PART, _UNREPORTED = 1.0, 60.0, 0.1  # seconds, seconds, and a share


@dataclass(frozen=True)
class Dwell:
    """Samples that were all classified, at one tuning."""

    start_offset: int
    end_offset: int
    sample_rate: float
    bands: tuple[Edges, ...]  # where a signal's centre had to lie: offsets from the radio's, in the rate's units
    center_frequency: float | None = None  # the radio's
    rx_time: float | None = None  # at `start_offset`

    @classmethod
    def of(cls, start: int, end: int, tuning: Tuning, watch: Watch) -> "Dwell | None":
        """Less the samples that may be from before a retune; None if that leaves nothing."""
        start = max(start, tuning.stale_until)
        bands = [(max(watch.band[0], -0.5), min(watch.band[1], 0.5))]
        for hole in watch.ignored:
            bands = [part for low, high in bands for part in ((low, min(high, hole[0])), (max(low, hole[1]), high))]
            bands = [(low, high) for low, high in bands if low < high]
        rate = tuning.sample_rate
        scaled = tuple((low * rate, high * rate) for low, high in bands if low < high)
        return cls(start, end, rate, scaled, tuning.center_frequency, tuning.time_at(start)) if start < end else None


class DwellJoiner:
    """Joins the dwells of a stream's steps, so that a log gets few of them."""

    def __init__(self) -> None:
        self._held: Dwell | None = None
        self._began = 0  # the offset since which the tuning has held

    def add(self, step: Dwell | None, is_last: bool) -> list[Dwell]:
        """Give the dwells that are now due. `is_last` says that a retune, a gap or a stop follows this step."""
        due, held = [], self._held
        if held and step and (held.end_offset, held.bands) == (step.start_offset, step.bands):
            held = replace(held, end_offset=step.end_offset)
        elif step:
            due, held = [held] if held else [], step
        if held:
            second = TimeScale.at(held.sample_rate).second
            part = min(
                max(_UNREPORTED * (held.start_offset - self._began), _SHORTEST_PART * second), _LONGEST_PART * second
            )
            self._began = held.end_offset if is_last else self._began
            if is_last or held.end_offset - held.start_offset >= part:
                due, held = [*due, held], None
        self._held = held
        return due
