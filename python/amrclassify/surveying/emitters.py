"""Emitters: the signals of one transmitter, summed up."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from amrclassify.result import UNKNOWN, Result
from amrclassify.surveying.channels import channels_of
from amrclassify.surveying.hoppers import Hopper, hoppers_among
from amrclassify.surveying.intervals import Intervals
from amrclassify.surveying.observations import MEASUREMENTS, Kind, Observations, Scale, members_of
from amrclassify.surveying.rhythm import repeat_interval

_NAMED = 0.25  # of an emitter's airtime: if less has a label, it is `unknown`


@dataclass(frozen=True, kw_only=True)
class Emitter:
    """The signals of one transmitter, summed up.

    What is not known is None, and is left out of JSON. Without a sample rate, times are in samples.

    Example:
        `busiest = max(survey("archive/").emitters, key=lambda emitter: emitter.duty)`
    """

    label: str
    family: str | None = None
    system: str | None = None
    confidence: float = 1.0  # the mean over the transmissions that have this label
    center_frequency: float | None = None  # in hertz, if the tuning is known; for a hopper, the middle of its range
    relative_frequency: float  # from the radio's centre
    bandwidth: float  # for a hopper, of one hop
    symbol_rate: float | None = None
    hop_channels: int | None = None
    hop_span: float | None = None  # from the lowest hop's centre to the highest
    transmissions: int
    airtime: float  # seconds
    watched: float = 0.0  # the seconds for which its frequency was
    duty: float  # the airtime's share of those
    duration: float | None = None  # of a typical transmission
    repeat_interval: float | None = None  # from one start to the next, if that is regular
    first_time: float | None = None  # seconds since 1970, or from the start of recordings that have no date
    last_time: float | None = None
    power_dbfs: float | None = None
    snr_db: float | None = None
    sample_rate: float | None = None  # 1.0 when unknown
    measurements: dict[str, Any] = field(default_factory=dict)  # a Result's other fields, from its best transmission
    change: str | None = None  # `new`, `gone` or `changed`, since a baseline
    reason: str | None = None  # for that

    @property
    def scale(self) -> Scale:
        return Scale.of(self.sample_rate or 0, self.center_frequency)

    @property
    def frequency(self) -> float:
        """At RF if the tuning is known."""
        return self.relative_frequency if self.center_frequency is None else self.center_frequency

    def as_result(self) -> Result:
        """Its label and measurements, for what takes a Result. It has no extent."""
        known = {name: value for name, value in self.measurements.items() if name in MEASUREMENTS}
        known |= {name: getattr(self, name) for name in ("label", "family", "system", "confidence", "power_dbfs")}
        empty: dict[str, Any] = dict.fromkeys(("start_offset", "end_offset", "energy", "signal_id"), 0)
        return Result(**known, **empty, probabilities={}, sample_rate=self.sample_rate or 0, final=True, model="")

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, {})}


def emitters_in(observed: Observations) -> Iterator[tuple[Emitter, np.ndarray]]:
    """Each with the places of its signals."""
    if not len(observed.signals):
        return
    channel = channels_of(observed)
    is_fixed = np.ones(len(channel), bool)
    for hopper in hoppers_among(observed, channel):
        is_fixed[hopper.signals] = False
        yield _summed_up(observed, hopper.signals, hopper), hopper.signals
    fixed = np.flatnonzero(is_fixed)
    for own in members_of(channel[fixed]):
        yield _summed_up(observed, fixed[own]), fixed[own]


def _summed_up(observed: Observations, index: np.ndarray, hopper: Hopper | None = None) -> Emitter:
    signals = observed.signals.view(np.ndarray)[index]
    kind, is_named = _kind_of(signals, observed.kinds)
    named, scale = signals[is_named], signals["scale"][0]
    bandwidth = _median(named["bandwidth"]) or 0.0
    low = high = _median(signals["frequency"]) or 0.0
    relative, hopping = _median(signals["relative_frequency"]) or 0.0, {}
    if hopper:
        frequencies = np.sort(signals["frequency"])
        low, high = frequencies[[0, -1]].tolist()
        relative = (low + high) / 2 - (_median(signals["frequency"] - signals["relative_frequency"]) or 0.0)
        hopping = {"hop_channels": _channel_count(frequencies, bandwidth), "hop_span": high - low}
    starts, ends = _hops(signals, hopper.period) if hopper else _transmissions(signals)
    watched = observed.watched.at(scale, low, high)
    on_air = watched.covered_within(starts, ends)
    if not on_air.any():  # it lies at the very edge of what was watched
        near = observed.watched.at(scale, low - bandwidth, high + bandwidth)
        watched = Intervals(np.r_[near.starts, starts], np.r_[near.ends, ends])
        on_air = ends - starts
    best = named[
        np.argmax(np.nan_to_num(named["power_dbfs"]) + 10 * np.log10((named["end"] - named["start"]).clip(1e-9)))
    ]
    has_rate = np.isfinite(named["symbol_rate"]).mean() > _NAMED
    return Emitter(
        **kind._asdict(),
        confidence=float(named["confidence"].mean()),
        center_frequency=(low + high) / 2 if scale == Scale.RF else None,
        relative_frequency=relative,
        bandwidth=bandwidth,
        symbol_rate=_median(named["symbol_rate"]) if has_rate else None,
        **hopping,
        transmissions=len(starts),
        airtime=float(on_air.sum()),
        watched=watched.total,
        duty=min(float(on_air.sum()) / watched.total, 1.0) if watched.total else 1.0,
        duration=_median(ends - starts),
        repeat_interval=hopper.period if hopper else _repeat_interval(starts, watched),
        first_time=float(starts.min()),
        last_time=float(ends.max()),
        power_dbfs=_median(signals["power_dbfs"]),
        snr_db=_median(signals["snr_db"]),
        sample_rate=observed.runs[best["run"]].sample_rate,
        measurements=observed.measurements(best),
    )


def _kind_of(signals: np.ndarray, kinds: list[Kind]) -> tuple[Kind, np.ndarray]:
    """By a vote of airtime, and which signals have the label that won."""
    numbers, kind = np.unique(signals["kind"], return_inverse=True)
    weights = (signals["end"] - signals["start"]).clip(1e-9)
    votes = list(zip([kinds[each] for each in numbers], np.bincount(kind, weights).tolist(), strict=True))

    def winner(name: str, least: float, among: list[tuple[Kind, float]]) -> Any:
        totals: dict[str, float] = {}
        for each, vote in among:
            if (value := getattr(each, name)) not in (None, UNKNOWN):
                totals[value] = totals.get(value, 0) + vote
        return max(totals, key=totals.__getitem__) if sum(totals.values()) > least * weights.sum() else None

    label = winner("label", _NAMED, votes) or UNKNOWN
    own = [(each, vote) for each, vote in votes if each.label == label]
    family = winner("family", _NAMED if label == UNKNOWN else 0, own)
    return Kind(label, family, winner("system", 0, votes)), np.array([each.label == label for each, _ in votes])[kind]


def _transmissions(signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Signals that overlap or touch are one."""
    on_air = Intervals(signals["start"], signals["end"])
    return on_air.starts, on_air.ends


def _hops(signals: np.ndarray, period: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The detector joins hops that come back to a channel within its hang time. Their energy tells how many."""
    starts, lengths = signals["start"], signals["end"] - signals["start"]
    if period is None:
        return starts, signals["end"]
    length = np.median(lengths[lengths < np.quantile(lengths, 0.3) + period / 2])
    slots = np.round((lengths - length) / period).clip(0) + 1
    energy = 10 ** (signals["mean_dbfs"] / 10) * lengths
    counts = np.nan_to_num(np.round(energy / (_median(energy[slots == 1]) or np.nan)), nan=2)
    counts = counts.clip(np.minimum(slots, 2), slots).astype(int)
    nth = np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)
    starts = starts.repeat(counts) + nth * ((lengths - length) / (counts - 1).clip(1)).repeat(counts)
    return starts, starts + np.where(counts > 1, length, lengths).repeat(counts)


def _channel_count(frequencies: np.ndarray, bandwidth: float) -> int:
    count = place = 0
    while place < len(frequencies):
        count, place = count + 1, int(np.searchsorted(frequencies, frequencies[place] + bandwidth / 2, "right"))
    return count


def _repeat_interval(starts: np.ndarray, watched: Intervals) -> float | None:
    """Starts that a dwell has cut, and gaps in which the radio was elsewhere, tell only of a scanner's rhythm."""
    dwell = watched.index_of(starts + 1e-6).clip(0)
    starts = starts[starts - watched.starts[dwell] > np.minimum(0.01, 0.02 * (watched.ends - watched.starts)[dwell])]
    gaps = np.diff(starts)
    return repeat_interval(gaps[watched.covered_within(starts[:-1], starts[1:]) > 0.8 * gaps])


def _median(values: np.ndarray) -> float | None:
    """Of those that are known. It is one of them, so two symbol rates give no third."""
    values = values[np.isfinite(values)]
    return float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else None
