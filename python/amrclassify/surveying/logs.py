"""Taking Result logs into a survey: the last line of each signal, and the dwells, stated or estimated."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from amrclassify.errors import InputError, naming
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline.dwells import Dwell
from amrclassify.recordings.metadata import is_calendar
from amrclassify.surveying.dwell_estimates import estimated_dwells
from amrclassify.surveying.log_reading import Line, LogReader, unrotated
from amrclassify.surveying.observations import Collector, Run, members_of

_LATEST_RESULT = 300.0  # seconds after a stream's last dwell was logged; a later Result is another program's
_LATENESS = 4.0  # seconds by which one signal's last Result may come later after its end than another's
_FIRST_MINUTE = 60.0


@dataclass
class _Clock:
    """Part of a stream whose times follow from one rule."""

    run: Run
    start: float  # of what the log covers
    last_dwell: Dwell | None = None
    stated_until: float = -math.inf


@dataclass
class _Stream:
    """Within it, offsets and signal ids run on."""

    logged_until: float = -math.inf
    clocks: dict[tuple[float, bool], _Clock] = field(default_factory=dict)
    unfinished: dict[int, tuple[Line, _Clock]] = field(default_factory=dict)
    furthest: Line | None = None  # the Result with the latest end


class LogCollector:
    """Call `collect` once. `errors` then has a line for each log that could not be read, and `notes` says the rest."""

    def __init__(self, collector: Collector) -> None:
        self.errors: list[str] = []
        self.notes: list[str] = []
        self._collector = collector
        # By the log, whose rotated parts share its streams, and by when each began.
        self._stated: dict[Path, dict[float, _Stream]] = defaultdict(dict)
        self._streams: list[_Stream] = []

    def collect(self, paths: Sequence[Path]) -> None:
        """The parts of a rotated log may be given in any order."""
        first_signal, begun = len(self._collector), {}
        readers = list(map(LogReader, paths))
        for reader in readers:
            try:
                self._read_dwells(reader)
                with closing(LogReader(reader.path).results()) as lines:
                    begun[reader] = next((_seconds(line.logged_at) for line in lines), math.inf)
            except (InputError, OSError) as error:
                self.errors.append(naming(reader.path, error))
        for reader in sorted(begun, key=begun.__getitem__):
            try:
                self._read_results(reader)
            except (InputError, OSError) as error:
                self.errors.append(naming(reader.path, error))
            if reader.damaged and begun[reader] == math.inf:
                self.errors.append(f"{reader.path} has no line that is a whole Result: give the log as it was written")
            elif reader.damaged:
                self.notes.append(f"{reader.path}: passed over {reader.damaged:,} damaged lines")
        for stream in self._streams:
            for line, clock in stream.unfinished.values():
                self._collector.add_signal(clock.run, line, _start(line))
        self._estimate_dwells(self._collector.signals_since(first_signal))

    def _read_dwells(self, reader: LogReader) -> None:
        stated = self._stated[unrotated(reader.path)]
        for line in reader.dwells():
            began, logged_at, dwell = _seconds(line.stream), _seconds(line.logged_at), line.dwell
            stream = stated.get(began) or stated.setdefault(began, self._new_stream())
            stream.logged_until = max(stream.logged_until, logged_at)
            clock = self._clock(stream, dwell, logged_at)
            self._collector.add_dwell(clock.run, dwell, _start(dwell))
            if _end(dwell) > clock.stated_until:
                clock.last_dwell, clock.stated_until = dwell, _end(dwell)
            for signal in line.still_on:
                known = stream.unfinished.get(signal.signal_id)
                if known is None or known[0].end_offset < signal.end_offset:
                    stream.unfinished[signal.signal_id] = signal, self._clock(stream, signal, logged_at)

    def _read_results(self, reader: LogReader) -> None:
        for line, stream, logged_at in self._in_streams(reader):
            clock = self._clock(stream, line, logged_at)
            if line.final:
                stream.unfinished.pop(line.signal_id, None)
                self._collector.add_signal(clock.run, line, _start(line))
            else:
                stream.unfinished[line.signal_id] = line, clock

    def _in_streams(self, reader: LogReader) -> Iterator[tuple[Line, _Stream, float]]:
        """Without a file of dwells, a new stream shows only by its offsets, which begin again."""
        streams, unstated = self._stated[unrotated(reader.path)], None
        beginnings = sorted(streams)
        stated = [streams[began] for began in beginnings]
        for line in reader.results():
            logged_at = _seconds(line.logged_at)
            index = bisect_right(beginnings, logged_at) - 1
            if index >= 0 and logged_at < stated[index].logged_until + _LATEST_RESULT:
                yield line, stated[index], logged_at
                continue
            if unstated is None or _has_restarted(line, unstated):
                unstated = self._new_stream()
            if unstated.furthest is None or line.end_offset >= unstated.furthest.end_offset:
                unstated.furthest = line
            yield line, unstated, logged_at

    def _new_stream(self) -> _Stream:
        self._streams.append(_Stream())
        return self._streams[-1]

    def _clock(self, stream: _Stream, entry: Any, logged_at: float) -> _Clock:
        """`entry` is a line or a dwell. Unless the radio knows the date, the first one's logging gives that."""
        key = entry.sample_rate, entry.rx_time is None
        if (clock := stream.clocks.get(key)) is None:
            clock = stream.clocks[key] = _Clock(self._collector.new_run(entry.sample_rate), _covered_from(entry))
            if is_calendar(entry.rx_time):
                clock.run.origin = 0.0
            elif is_calendar(logged_at) and entry.sample_rate != 1:
                clock.run.origin, clock.run.logged = logged_at - _end(entry), (logged_at, logged_at)
        if (logged := clock.run.logged) and not logged[0] <= logged_at <= logged[1]:
            clock.run.logged = min(logged[0], logged_at), max(logged[1], logged_at)
        return clock

    def _estimate_dwells(self, signals: np.ndarray) -> None:
        """For a log that states none, and for the end of one that was killed or is still running."""
        clocks = {clock.run.number: clock for stream in self._streams for clock in stream.clocks.values()}
        is_estimated = False
        for own in members_of(signals["run"]):
            clock = clocks[signals["run"][own[0]]]
            last, rate = clock.last_dwell, clock.run.sample_rate
            own = own[signals["end"][own] > clock.stated_until + 1 / rate]
            is_estimated |= last is None
            since = clock.stated_until if last else signals["end"][own].min(initial=clock.start)
            for start, dwell in estimated_dwells(signals[own], rate, since):
                if last and abs((dwell.center_frequency or 0) - (last.center_frequency or 0)) < rate / 100:
                    dwell = replace(dwell, center_frequency=last.center_frequency, bands=last.bands)
                self._collector.add_dwell(clock.run, dwell, start)
        if is_estimated:
            self.notes.append("a log has no .watched file beside it, so its signals had to tell what was watched")


def _has_restarted(line: Line, stream: _Stream) -> bool:
    """A live Result may end a little before one that was logged a little earlier, but not by more."""
    furthest = stream.furthest
    if furthest is None or line.end_offset > furthest.end_offset or line.signal_id > furthest.signal_id:
        return False
    if not line.final and line.signal_id in stream.unfinished:  # it is in a pause
        return False
    behind = (furthest.end_offset - line.end_offset) / TimeScale.at(line.sample_rate).second
    return behind + _seconds(line.logged_at) - _seconds(furthest.logged_at) > _LATENESS


def _covered_from(entry: Any) -> float:
    """A log whose first line comes late in its stream is a later part, and tells nothing of the time before it."""
    minute = _FIRST_MINUTE * TimeScale.at(entry.sample_rate).second
    is_early = entry.end_offset < minute or (getattr(entry, "signal_id", None) == 0 and entry.final)
    first = 0 if is_early else max(entry.start_offset, entry.end_offset - minute)
    return _start(entry) + (first - entry.start_offset) / entry.sample_rate


def _start(entry: Any) -> float:
    return entry.start_offset / entry.sample_rate if entry.rx_time is None else entry.rx_time


def _end(entry: Any) -> float:
    return _start(entry) + (entry.end_offset - entry.start_offset) / entry.sample_rate


def _seconds(moment: datetime | None) -> float:
    if moment is None:
        return 0.0
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()
