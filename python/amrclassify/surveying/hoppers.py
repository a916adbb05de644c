"""Telling the channels of one hopping transmitter from several transmitters that are alike.

Bursts of one width, length and level on three channels or more are one transmitter's if they keep to one clock, or if
they take turns so strictly that chance cannot explain it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from amrclassify.frontend.time_scale import ASSUMED_RATE
from amrclassify.surveying import likeness
from amrclassify.surveying.channels import traits_of
from amrclassify.surveying.intervals import Intervals
from amrclassify.surveying.likeness import Traits, ratio, rows_of
from amrclassify.surveying.observations import Observations, Scale, members_of
from amrclassify.surveying.rhythm import repeat_interval

_FEWEST_CHANNELS, _FEWEST_HOPS = 3, 7
_MANY_CHANNELS = 8
_LONGEST_HOP = 2.0  # seconds
_SAME_LENGTH = 1.35  # a ratio
_FADING = 6.0  # dB between one hopper's channels
_SLOTS = (1, 2, 3)  # from one hop to the next that is received
_PERIODS_TRIED = _ROUNDS_OF_MISSED_HOPS = 4
_TWO_HOPPERS = 0.3  # of the bursts; if fewer collide, it is with other transmitters
_SAMPLED = 20_000  # bursts that are enough to find a period


class Hopper(NamedTuple):
    signals: np.ndarray  # their places among all
    period: float | None  # from one hop to the next, if that is regular


@dataclass
class _Bursts:
    """Some signals, in order of start."""

    index: np.ndarray
    start: np.ndarray
    end: np.ndarray
    frequency: np.ndarray
    channel: np.ndarray
    view: np.ndarray  # the same for those of one run and tuning; a scanner makes any stations seem to take turns
    width: float

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, chosen: np.ndarray | slice) -> "_Bursts":
        return replace(self, **{name: column[chosen] for name, column in vars(self).items() if name != "width"})

    @property
    def length(self) -> float:
        """Of one hop. The detector joins hops that come back to a channel at once, so the longer ones do not count."""
        return float(np.quantile(self.end - self.start, 0.3))

    @property
    def is_enough(self) -> bool:
        channels = min(len(np.unique(self.channel)), len(np.unique(np.round(self.frequency / self.width))))
        return len(self) >= _FEWEST_HOPS and channels >= _FEWEST_CHANNELS

    def tolerance(self, period: float) -> float:
        """A narrow burst's edges are less sharp."""
        return 0.04 * period + min(0.1 * period, 3 / self.width)

    def is_hop(self, here: np.ndarray | slice, there: np.ndarray | slice) -> np.ndarray:
        apart = np.abs(self.frequency[here] - self.frequency[there])
        return (self.view[here] == self.view[there]) & (apart > likeness.NEAR * self.width)

    def collide(self) -> np.ndarray:
        """Whether each is on at once with the one before or after it, on another channel."""
        with_next = (self.start[1:] < self.start[:-1] + 0.8 * self.length) & self.is_hop(np.s_[:-1], np.s_[1:])
        return np.r_[with_next, False] | np.r_[False, with_next]

    def by_channel(self, flags: np.ndarray) -> np.ndarray:
        """For each burst, the share of its channel's that are flagged."""
        return (np.bincount(self.channel, flags) / np.bincount(self.channel).clip(1))[self.channel]


def hoppers_among(observed: Observations, channel: np.ndarray) -> list[Hopper]:
    """`channel` has a number for each signal."""
    signals, table, members = observed.signals, traits_of(observed, channel), members_of(channel)
    table["duration"] = np.array(
        [np.partition(signals.end[own] - signals.start[own], len(own) // 3)[len(own) // 3] for own in members]
    ).clip(1e-9)
    rates = np.array([run.sample_rate for run in observed.runs])[signals.run]
    view = signals.run + 1j * np.round((signals.frequency - signals.relative_frequency) / rates * 20)
    is_free = np.ones(len(signals), bool)

    def bursts_at(index: np.ndarray, width: float) -> _Bursts:
        index = index[np.argsort(signals.start[index], kind="stable")]
        start, end, frequency = signals.start[index], signals.end[index], signals.frequency[index]
        return _Bursts(index, start, end, frequency, channel[index], view[index], width)

    def bursts_on(channels: np.ndarray, width: float) -> _Bursts:
        index = np.concatenate([members[each] for each in np.flatnonzero(channels)])
        return bursts_at(index[is_free[index]], width)

    def with_missed_hops(hops: _Bursts, period: float) -> np.ndarray:
        """Each that is taken in may show the slot of another."""
        is_similar = _is_similar(rows_of(table, np.bincount(hops.channel).argmax()), table)
        for _ in range(_ROUNDS_OF_MISSED_HOPS):
            if not len(missed := _missed_hops(hops, bursts_on(is_similar, hops.width), period)):
                break
            is_free[missed] = False
            hops = bursts_at(np.r_[hops.index, missed], hops.width)
        return hops.index

    found = []
    is_untried = table["duration"] < _LONGEST_HOP * np.where(table["scale"] == Scale.PER_SAMPLE, ASSUMED_RATE, 1)
    for leader in np.argsort(-table["count"], kind="stable").tolist():
        if not is_untried[leader]:
            continue
        leader = rows_of(table, leader)
        is_alike = _is_similar(leader, table) & (ratio(leader["duration"], table["duration"]) < _SAME_LENGTH)
        is_alike &= likeness.is_within_db(_FADING, leader, table) & ~likeness.is_surely_other("family", leader, table)
        is_untried &= ~is_alike
        if np.count_nonzero(is_alike) < _FEWEST_CHANNELS:
            continue
        bursts = bursts_on(is_alike, leader["width"])
        while bursts.is_enough and (hops := _on_one_clock(bursts) or _taking_turns(bursts)):
            is_free[hops[0].index] = False
            for own in _apart(hops[0]):
                found.append(Hopper(with_missed_hops(own, hops[1]) if hops[1] else own.index, hops[1]))
            bursts = bursts[is_free[bursts.index]]
    return found


def _is_similar(leader: Traits, table: Traits) -> np.ndarray:
    """A short hop's label and symbol rate are often wrong, but its width and level are not."""
    is_near = (leader["scale"] == table["scale"]) & likeness.is_within_db(2 * _FADING, leader, table)
    return is_near & likeness.is_same_width(leader, table) & ~likeness.has_other("system", leader, table)


def _on_one_clock(bursts: _Bursts) -> tuple[_Bursts, float] | None:
    """The bursts of those channels that keep to a common period, and that period."""
    for period in _likely_periods(bursts[:_SAMPLED]):
        is_linked = _has_hop_at(bursts, [period], period) | _has_hop_at(bursts, [-period], period)
        hops = bursts[bursts.by_channel(is_linked) >= 0.5]
        # A channel that repeats by itself is a hopper's only if the hops come round in that time. Of many channels,
        # some may lie outside the band.
        channels = len(np.unique(hops.channel))
        rounds = _own_intervals(hops) / (period * max(channels, 1))
        hops = hops[~((rounds < 0.9) | (rounds > (2 if channels >= _MANY_CHANNELS else 1.1)))]
        if hops.is_enough and (collides := hops.collide()).mean() < _TWO_HOPPERS:
            hops = hops[hops.by_channel(collides) < 0.5]
        if not hops.is_enough:
            continue
        # Halfway between the slots, only chance puts a hop.
        on_slots, between = (
            np.count_nonzero(_has_hop_at(hops, lags, period) & _has_hop_at(hops, -lags, period))
            for lags in (period * np.array(_SLOTS), period * (np.array(_SLOTS) + 0.5))
        )
        if on_slots - between >= max(0.5 * len(hops), _FEWEST_HOPS - 2):
            return hops, period
    return None


def _likely_periods(bursts: _Bursts) -> list[float]:
    """The commonest times from a burst to one of the next few on another channel, shortest first."""
    lags = np.concatenate(
        [(bursts.start[step:] - bursts.start[:-step])[bursts.is_hop(np.s_[:-step], np.s_[step:])] for step in _SLOTS]
    )
    lags = np.sort(lags[lags > 0.7 * bursts.length])
    periods: list[float] = []
    while len(lags) >= _FEWEST_HOPS - 1 and len(periods) < _PERIODS_TRIED:
        firsts, lasts = np.searchsorted(lags, lags / 1.05), np.searchsorted(lags, lags * 1.05)
        best = np.argmax(lasts - firsts)
        periods.append(float(np.median(lags[firsts[best] : lasts[best]])))
        lags = lags[ratio(lags, periods[-1]) > 1.15]
    return sorted(periods)


def _has_hop_at(bursts: _Bursts, lags: "np.ndarray | list[float]", period: float) -> np.ndarray:
    """Whether, so long after each burst, one starts on another channel and none on its own."""
    found, everyone = np.zeros(len(bursts), bool), np.arange(len(bursts))
    for lag in lags:
        firsts, lasts = _within(bursts.start, bursts.start + lag, bursts.tolerance(period))
        is_hop = bursts.is_hop(everyone, firsts.clip(0, len(bursts) - 1)) & bursts.is_hop(everyone, lasts - 1)
        found |= is_hop & (lasts > firsts) & (lasts - firsts <= 2)
    return found


def _within(times: np.ndarray, wanted: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    return np.searchsorted(times, wanted - tolerance), np.searchsorted(times, wanted + tolerance)


def _own_intervals(bursts: _Bursts) -> np.ndarray:
    """For each burst, the interval at which its channel repeats, or NaN."""
    intervals = np.full(len(bursts), np.nan)
    for own in members_of(bursts.channel):
        intervals[own] = repeat_interval(np.diff(bursts.start[own])) or np.nan
    return intervals


def _taking_turns(bursts: _Bursts) -> tuple[_Bursts, None] | None:
    """Transmitters that know nothing of each other start as often during another's burst as just after it."""
    bursts = bursts[np.isnan(_own_intervals(bursts))]
    for most in (0.5, 0.25):  # another transmitter on one channel makes some of the hopper's bursts collide too
        if not bursts.is_enough:
            return None
        bursts = bursts[bursts.by_channel(bursts.collide()) < most]
    if not bursts.is_enough:
        return None
    during = after = 0
    for step in range(1, 6):
        lags = (bursts.start[step:] - bursts.start[:-step])[bursts.is_hop(np.s_[:-step], np.s_[step:])] / bursts.length
        during, after = during + np.sum(lags < 0.8), after + np.sum((lags >= 0.8) & (lags < 4))
    by_chance = after / 4
    return (bursts, None) if by_chance >= 10 and during <= 0.1 * by_chance else None


def _apart(hops: _Bursts) -> list[_Bursts]:
    """One hopper is on one channel at a time. So two that are alike are told apart, unless they share channels."""
    if hops.collide().mean() < _TWO_HOPPERS:
        return [hops]
    ends = hops.start + 0.8 * hops.length
    groups: list[np.ndarray] = []
    for own in sorted(members_of(hops.channel), key=lambda own: hops.frequency[own[0]]):
        for index, group in enumerate(groups):
            if np.mean(Intervals(hops.start[group], ends[group]).covered_within(hops.start[own], ends[own]) > 0) < 0.02:
                groups[index] = np.r_[group, own]
                break
        else:
            groups.append(own)
    parts = [hops[np.sort(group)] for group in groups]
    return parts if all(part.is_enough for part in parts) else [hops]


def _missed_hops(hops: _Bursts, others: _Bursts, period: float) -> np.ndarray:
    """The signals that fill the hopper's empty slots: hops that were joined, misjudged, or on another's channel."""
    tolerance, ends = hops.tolerance(period), np.sort(hops.end)

    def has(times: np.ndarray, wanted: np.ndarray, slots: list[int]) -> np.ndarray:
        return np.any([np.subtract(*_within(times, wanted + slot * period, tolerance)) < 0 for slot in slots], 0)

    slots, lengths = [*_SLOTS, *(-slot for slot in _SLOTS)], others.end - others.start
    fits = has(hops.start, others.start, slots) & ~has(hops.start, others.start, [0])
    fits &= has(ends, others.end, slots) & ~has(ends, others.end, [0])
    follows, precedes = has(hops.start, others.start, [-1]), has(ends, others.end, [1])
    # Before the first hop and after the last, every slot is empty, so little shows that a signal belongs there.
    is_outside = (others.start < hops.start[0]) | (others.end > ends[-1])
    fits &= ~is_outside | ((follows | precedes) & (lengths < 4 * period))
    is_cut_short = is_outside & (follows | precedes) & (lengths < 0.9 * hops.length)
    is_between = follows & precedes & (ratio(lengths, hops.length) < _SAME_LENGTH) & np.isnan(_own_intervals(others))
    return others.index[(others.by_channel(fits | is_cut_short) > 0.5) | (fits & is_between)]
