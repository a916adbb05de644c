"""Gathering signals into channels: what one transmitter sends on one frequency."""

from collections.abc import Callable
from typing import Any

import numpy as np

from amrclassify.surveying import likeness
from amrclassify.surveying.likeness import Traits, ratio, rows_of
from amrclassify.surveying.observations import Observations, members_of

_FEW = 0.25  # of a channel's signals: so few of another kind may be its own, misjudged
_WIDEST_MEMBER = 3.0  # times its leader's width


def channels_of(observed: Observations) -> np.ndarray:
    """A number for each signal.

    Signals that are all but equal are counted together first, so that the time follows their number and not its square.
    """
    signals = observed.signals
    width = likeness.widths_of(signals.bandwidth, signals.frequency, signals.scale)
    width_step, rate_step = np.round(np.log(width) * 8), np.nan_to_num(np.round(np.log(signals.symbol_rate) * 50))
    shape = ((signals.kind.astype(np.int64) * 4 + signals.scale) * 2**12 + width_step.astype(int)) * 2**14
    cell = _numbered(shape + rate_step.astype(int), np.round(signals.frequency / np.exp(width_step / 8) * 8))
    table = traits_of(observed, cell)
    channel = np.empty(len(table["count"]), int)
    # A leader with no system or symbol rate would take in two members that differ in it.
    vagueness = 2 * (table["system"] == 0) + np.isnan(table["symbol_rate"])
    for own in members_of(table["label"] * 4 + table["scale"]):
        channel[own] = own[_gathered(rows_of(table, own), _is_same_channel, vagueness[own])]
    channel = _numbered(channel)[cell]
    table = traits_of(observed, channel)
    return _numbered(_gathered(table, _is_misjudged, table["is_carrier"]))[channel]


def traits_of(observed: Observations, groups: np.ndarray) -> Traits:
    """A row for each group of signals. The groups are numbered from 0 without a gap."""
    signals, counts = observed.signals, np.bincount(groups)

    def mean(values: np.ndarray, least_share: float = 0) -> np.ndarray:
        is_known = np.isfinite(values)
        known = np.bincount(groups, is_known)
        return np.bincount(groups, np.where(is_known, values, 0)) / np.where(
            known > least_share * counts, known, np.nan
        )

    # The commonest kind, or else one whose system is confirmed: a burst is often too short to confirm it.
    pairs, votes = np.unique(groups * len(observed.kinds) + signals.kind, return_counts=True)
    group, kind = np.divmod(pairs, len(observed.kinds))
    has_system = np.array([each.system is not None for each in observed.kinds])[kind]
    winners = np.lexsort((votes, has_system, group))[np.cumsum(np.bincount(group)) - 1]
    scale = np.round(mean(signals.scale)).astype(int)
    return likeness.traits(
        observed.kinds,
        kind[winners],
        scale=scale,
        count=counts,
        frequency=(frequency := mean(signals.frequency)),
        width=likeness.widths_of(np.exp(mean(np.log(signals.bandwidth))), frequency, scale),
        symbol_rate=np.exp(mean(np.log(signals.symbol_rate), _FEW)),
        power_dbfs=mean(signals.power_dbfs),
        confidence=mean(signals.confidence),
        duration=np.exp(mean(np.log((signals.end - signals.start).clip(1e-9)))),
    )


def _is_same_channel(leader: Traits, member: Traits) -> Any:
    """For two of one label."""
    is_other = likeness.has_other("system", leader, member) | likeness.has_other("family", leader, member)
    return likeness.is_same_shape(leader, member) & ~is_other


def _is_misjudged(leader: Traits, member: Traits) -> Any:
    """Whether a channel is only another's signals with a doubtful label, or a wrong width or symbol rate."""
    is_few = member["count"] <= _FEW * leader["count"]
    is_as_strong = likeness.is_within_db(3, leader, member)
    is_same_burst = (
        is_as_strong
        & (ratio(leader["duration"], member["duration"]) < 1.15)
        & likeness.is_same_width(leader, member, True)
    )
    is_doubtful = ~likeness.is_surely_other("label", leader, member)
    is_similar = is_few & is_as_strong & ~likeness.has_other("family", leader, member)
    is_unnamed = (leader["label"] == 0) | (member["label"] == 0)
    # Nobody spoke during that transmission.
    is_silent = leader["is_voice"] & member["is_carrier"] & is_as_strong
    is_same = (likeness.is_same_shape(leader, member) & (is_doubtful | is_similar)) | (
        is_same_burst & (is_few | is_unnamed)
    )
    return (is_same | is_silent) & ~likeness.has_other("system", leader, member)


def _gathered(table: Traits, belongs: Callable[[Traits, Traits], Any], vagueness: np.ndarray) -> np.ndarray:
    """Leader clustering: each row's leader.

    The least vague and commonest choose first, and take those at their frequency that `belong`. A member takes no
    others in turn, so a row of close channels cannot run together.
    """
    order = np.argsort(table["frequency"], kind="stable")
    table = rows_of(table, order)
    frequency, reach = table["frequency"], likeness.NEAR * _WIDEST_MEMBER * table["width"]
    firsts, lasts = (
        np.searchsorted(frequency, frequency - reach),
        np.searchsorted(frequency, frequency + reach, "right"),
    )
    leaders = np.full(len(order), -1)
    for index in np.lexsort((-table["width"], -table["count"], vagueness[order])).tolist():
        if leaders[index] < 0:
            leaders[index] = index
            free = firsts[index] + np.flatnonzero(leaders[firsts[index] : lasts[index]] < 0)
            if len(free):
                leader, members = rows_of(table, index), rows_of(table, free)
                leaders[free[likeness.is_same_place(leader, members) & belongs(leader, members)]] = index
    return order[leaders][np.argsort(order)]


def _numbered(*keys: np.ndarray) -> np.ndarray:
    """From 0, with one number for the places at which all keys are equal."""
    order = np.lexsort(keys)
    numbers = np.empty(len(order), int)
    numbers[order] = np.r_[0, np.cumsum(np.any([np.diff(key[order]) != 0 for key in keys], 0))]
    return numbers
