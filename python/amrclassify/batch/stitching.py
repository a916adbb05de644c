"""Joining what overlapping parts held into the signals that one pass over the recording finds.

The earlier part knows each signal's past, so whatever it followed to the end stands as it is. What it had to cut off is
continued by the later part's signal at the same time and frequency.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from amrclassify.batch.parts import PartResults
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.recordings.playback import Validity
from amrclassify.result import NOISE, Report, Result

_EVIDENCE = 8.0  # seconds of a signal after which its beginning no longer decides its label


def stitched(parts: Sequence[PartResults]) -> Report:
    """The parts are in order. Signal ids are given anew, in order of start."""
    earlier, signals = parts[0], []
    for later in parts[1:]:
        finished, earlier = _across_seam(earlier, later)
        signals += finished
    signals = sorted(signals + earlier.ended + earlier.cut_off, key=lambda signal: signal.start_offset)
    signals = [replace(signal, signal_id=number) for number, signal in enumerate(signals)]
    validity = Validity(sum(each.validity.seen for each in parts), sum(each.validity.finite for each in parts))
    return validity.checked(report_of(signals, NOISE, fmean(each.confidence for each in parts)))


def report_of(signals: list[Result], label: str, confidence: float) -> Report:
    """With the verdict of the signal that has the most energy, or with the one given if there is none."""
    if strongest := max(signals, key=lambda signal: signal.energy, default=None):
        label, confidence = strongest.label, strongest.confidence
    return Report(label, confidence, signals)


def _across_seam(earlier: PartResults, later: PartResults) -> tuple[list[Result], PartResults]:
    """The earlier part's signals that are finished, and the later part with the rest joined to its own."""
    start, seam, _ = later.part
    ended, cut_off = _Boxes([each for each in earlier.ended if each.end_offset > start]), _Boxes(earlier.cut_off)
    continued: set[int] = set()

    def resolved(signal: Result) -> Result | None:
        if signal.start_offset >= earlier.end:
            return signal
        if (index := cut_off.best_match(signal)) is not None:
            is_taken = index in continued
            continued.add(index)
            return None if is_taken else _joined(earlier.cut_off[index], signal)
        if (index := ended.best_match(signal)) is not None:
            # If it goes on, another transmitter has taken the channel over, which only the earlier part could tell.
            return _after(signal, ended.results[index].end_offset) if signal.end_offset > earlier.end else None
        return signal if signal.end_offset > seam else None

    def all_resolved(signals: list[Result]) -> list[Result]:
        """Those that last longest have the first claim."""
        return list(filter(None, map(resolved, sorted(signals, key=lambda signal: -signal.end_offset))))

    later_cut_off = all_resolved(later.cut_off)
    later = replace(later, cut_off=later_cut_off, ended=all_resolved(later.ended))
    alone = [each for index, each in enumerate(earlier.cut_off) if index not in continued and each.start_offset < seam]
    return earlier.ended + alone, later


class _Boxes:
    def __init__(self, results: list[Result]) -> None:
        self.results = results
        self._boxes = np.array(list(map(_box, results))).reshape(-1, 4).T

    def best_match(self, signal: Result) -> int | None:
        """The one that was on at the same time and shares the most of its band, if either holds the other's centre."""
        (start, end, low, high), (starts, ends, lows, highs) = _box(signal), self._boxes
        shared = np.minimum(high, highs) - np.maximum(low, lows)
        is_same = (starts < end) & (start < ends) & (2 * shared >= np.minimum(high - low, highs - lows))
        likeness = shared / (np.maximum(high, highs) - np.minimum(low, lows))
        return int(np.argmax(np.where(is_same, likeness, -1))) if is_same.any() else None


def _box(signal: Result) -> tuple[float, float, float, float]:
    """A bare carrier's width is only that of its measurement, so each band gets a little more."""
    centre, second = signal.relative_frequency or 0, TimeScale.at(signal.sample_rate).second
    reach = (signal.bandwidth or 0) / 2 + 4 * signal.sample_rate / second
    return signal.start_offset, signal.end_offset, centre - reach, centre + reach


def _joined(head: Result, tail: Result) -> Result:
    """Evidence fades, so one pass would end with the verdict on the tail, if that is long enough to have one."""
    head_length, tail_length = head.end_offset - head.start_offset, tail.end_offset - tail.start_offset
    enough = min(head_length, _EVIDENCE * TimeScale.at(head.sample_rate).second)
    judged, other = (tail, head) if tail_length >= enough else (head, tail)
    if judged.system is None and other.system is not None and other.family == judged.family:
        judged = replace(judged, system=other.system, candidates=other.candidates)
    end = max(head.end_offset, tail.end_offset)
    return replace(
        judged,
        start_offset=head.start_offset,
        end_offset=end,
        rx_time=head.rx_time,
        phase_offset=head.phase_offset,
        energy=head.energy + tail.energy * (end - head.end_offset) / tail_length,
    )


def _after(signal: Result, offset: int) -> Result:
    dropped = offset - signal.start_offset
    return replace(
        signal,
        start_offset=offset,
        rx_time=None if signal.rx_time is None else signal.rx_time + dropped / signal.sample_rate,
        phase_offset=None,
        energy=signal.energy - signal.power * dropped,
    )
