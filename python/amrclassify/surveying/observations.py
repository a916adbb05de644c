"""Everything that a survey has received and watched, in arrays, on one clock."""

import dataclasses
import math
import struct
from array import array
from dataclasses import dataclass
from enum import IntEnum
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from amrclassify.frontend.detector_settings import Edges
from amrclassify.pipeline.dwells import Dwell
from amrclassify.pipeline.intake import UNKNOWN_RATE
from amrclassify.result import NOISE, Result
from amrclassify.surveying.intervals import Intervals

_BETWEEN_FILES = 1e-3  # seconds, so that no transmission runs on from one undated file into the next

_COLUMNS = {
    **dict.fromkeys(("start", "end", "frequency", "relative_frequency"), "d"),
    **dict.fromkeys(("bandwidth", "symbol_rate", "power_dbfs", "mean_dbfs", "snr_db", "confidence"), "f"),
    **dict.fromkeys(("run", "kind"), "i"),
    "scale": "b",
    "measured_at": "q",
    "measured_size": "i",
}
_ROW = struct.Struct("<" + "".join(_COLUMNS.values()))
_SUMMED_UP = {*_COLUMNS, "family", "system", "center_frequency", "rx_time", "frequency_offset", "phase_offset"}
# A Result's other optional fields, so that a new measurement reaches the survey by itself.
MEASUREMENTS = tuple(
    field.name for field in dataclasses.fields(Result) if field.default is None and field.name not in _SUMMED_UP
)
_measurements_of = attrgetter(*MEASUREMENTS)


class Scale(IntEnum):
    """What a frequency is counted in. Those of different scales cannot be compared."""

    RF = 0
    OFFSET = 1  # hertz from the middle of a band whose tuning is unknown
    PER_SAMPLE = 2

    @classmethod
    def of(cls, sample_rate: float, center_frequency: float | None) -> "Scale":
        return cls.PER_SAMPLE if sample_rate == UNKNOWN_RATE else cls.OFFSET if center_frequency is None else cls.RF


class Kind(NamedTuple):
    label: str
    family: str | None
    system: str | None


class View(NamedTuple):
    """The frequencies that a dwell watched."""

    scale: Scale
    bands: tuple[Edges, ...]


@dataclass
class Run:
    """A recording, or one stream in a log: its times are on one clock."""

    number: int
    sample_rate: float
    origin: float | None = None  # when that clock began, in seconds since 1970
    logged: tuple[float, float] | None = None  # from when to when, if the origin rests on nothing better


class Collector:
    """Takes about 100 bytes for each signal."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._kinds: dict[tuple, int] = {}
        self._views: dict[View, int] = {}
        self._rows, self._measured = bytearray(), bytearray()
        self._dwells = array("d")
        self._encode = msgspec.msgpack.Encoder(enc_hook=lambda number: number.item()).encode_into

    def new_run(self, sample_rate: float) -> Run:
        self.runs.append(Run(len(self.runs), sample_rate))
        return self.runs[-1]

    def add_signal(self, run: Run, signal: Any, start: float) -> None:
        """`signal` is a Result or a log's line. A *-rml model measures nothing, so its signal fills the band."""
        samples, rate, nan = signal.end_offset - signal.start_offset, signal.sample_rate, math.nan
        if signal.label == NOISE or samples <= 0:
            return
        relative, power, frequency = signal.relative_frequency or 0.0, signal.power_dbfs, signal.center_frequency
        mean = 10 * math.log10(signal.energy / samples) if signal.energy > 0 else nan  # with its pauses
        measured_at = len(self._measured)
        self._encode(_measurements_of(signal), self._measured, -1)
        self._rows += _ROW.pack(
            start,
            start + samples / rate,
            relative if frequency is None or rate == UNKNOWN_RATE else frequency,
            relative,
            signal.bandwidth or rate,
            signal.symbol_rate or nan,
            mean if power is None else power,
            mean,
            nan if signal.snr_db is None else signal.snr_db,
            signal.confidence,
            run.number,
            self._kinds.setdefault((signal.label, signal.family, signal.system), len(self._kinds)),
            2 if rate == UNKNOWN_RATE else frequency is None,  # as `Scale.of`, which would take a fifth of the time
            measured_at,
            len(self._measured) - measured_at,
        )

    def add_dwell(self, run: Run, dwell: Dwell, start: float) -> None:
        scale = Scale.of(dwell.sample_rate, dwell.center_frequency)
        centre = dwell.center_frequency or 0 if scale == Scale.RF else 0
        view = View(scale, tuple((centre + low, centre + high) for low, high in dwell.bands))
        end = start + (dwell.end_offset - dwell.start_offset) / dwell.sample_rate
        self._dwells.extend((start, end, run.number, self._views.setdefault(view, len(self._views))))

    def signals_since(self, count: int) -> np.ndarray:
        """Those after the first `count`, timed by their runs' clocks. While this view lives, none can be added."""
        return np.frombuffer(self._rows, [(name, "<" + code) for name, code in _COLUMNS.items()])[count:]

    def __len__(self) -> int:
        return len(self._rows) // _ROW.size

    def finish(self) -> "Observations":
        signals, self._rows = self.signals_since(0).view(np.recarray), bytearray()
        start, end, run, view = np.array(self._dwells).reshape(-1, 4).T
        run = run.astype(int)
        is_untuned = np.array([each.scale != Scale.RF for each in self._views], bool)[view.astype(int)]
        is_tuned = np.bincount(run, is_untuned, len(self.runs)) == 0
        # Just after a retune, a signal has no RF frequency, because it may be from the old band.
        is_kept = (signals.scale != Scale.OFFSET) | ~is_tuned[signals.run]
        signals = signals if is_kept.all() else signals[is_kept]
        origins = self._origins(np.r_[run, signals.run], np.r_[start, signals.start], np.r_[end, signals.end])
        signals.start += origins[signals.run]
        signals.end += origins[signals.run]
        watched = Watched(list(self._views), view.astype(int), start + origins[run], end + origins[run])
        return Observations(signals, [Kind(*kind) for kind in self._kinds], self.runs, watched, self._measured)

    def _origins(self, runs: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Undated runs are laid end to end. So are files that were played into a log faster than they were recorded."""
        first, last = np.full(len(self.runs), np.inf), np.full(len(self.runs), -np.inf)
        np.minimum.at(first, runs, starts)
        np.maximum.at(last, runs, ends)
        origins, undated_end = np.zeros(len(self.runs)), 0.0
        logged_until = taken_until = -np.inf
        for run in sorted(self.runs, key=lambda run: run.logged or (0, 0)):
            if first[run.number] > last[run.number]:
                continue
            origin = run.origin
            if origin is None:
                origin, undated_end = undated_end, undated_end + last[run.number] + _BETWEEN_FILES
            elif run.logged:
                if run.logged[0] >= logged_until:
                    origin = max(origin, taken_until + _BETWEEN_FILES - first[run.number])
                logged_until, taken_until = (
                    max(logged_until, run.logged[1]),
                    max(taken_until, origin + last[run.number]),
                )
            origins[run.number] = origin
        return origins


class Watched:
    """When each frequency was watched."""

    def __init__(self, views: list[View], view_numbers: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
        self.times = {
            views[view_numbers[own[0]]]: Intervals(starts[own], ends[own]) for own in members_of(view_numbers)
        }
        self._times = list(self.times.values())
        bands = [(index, view.scale, *band) for index, view in enumerate(self.times) for band in view.bands]
        self._view, self._scale, self._low, self._high = np.array(bands).reshape(-1, 4).T
        self._known: dict[bytes, Intervals] = {}

    def at(self, scale: int, low: float, high: float | None = None) -> Intervals:
        """The times at which this frequency was watched, or any up to `high`."""
        is_in = (self._scale == scale) & (self._low <= (low if high is None else high)) & (low <= self._high)
        views = self._view[is_in].astype(int)
        if (key := views.tobytes()) not in self._known:
            times = [self._times[view] for view in views] or [Intervals([], [])]
            self._known[key] = Intervals(
                np.concatenate([each.starts for each in times]), np.concatenate([each.ends for each in times])
            )
        return self._known[key]


@dataclass
class Observations:
    signals: np.recarray  # its `frequency` is in the signal's `scale`; its times are in seconds, or else in samples
    kinds: list[Kind]
    runs: list[Run]
    watched: Watched
    _measured: bytearray

    def measurements(self, signal: Any) -> dict[str, Any]:
        """Those that are known, of one row of `signals`."""
        values = msgspec.msgpack.decode(
            self._measured[(first := int(signal["measured_at"])) : first + int(signal["measured_size"])]
        )
        return {name: value for name, value in zip(MEASUREMENTS, values, strict=True) if value is not None}


def members_of(groups: np.ndarray) -> list[np.ndarray]:
    """For each number that occurs, in order, the places where it does."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(groups) else []
