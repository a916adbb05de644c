"""Estimating what a radio watched from its signals alone, each of which tells the tuning."""

from collections.abc import Iterator

import numpy as np

from amrclassify.pipeline.dwells import Dwell
from amrclassify.surveying.observations import Scale, members_of

_RETUNE = 0.02  # of the sample rate; a smaller step changes little of what is watched
_FILLED = 0.6  # of the time from one visit to the next


def estimated_dwells(signals: np.ndarray, sample_rate: float, since: float) -> Iterator[tuple[float, Dwell]]:
    """Each with its start, for rows of one run. A visit on which nothing was received cannot be known."""
    is_placed = signals["scale"] == Scale.RF
    signals = signals[is_placed] if is_placed.any() != is_placed.all() else signals
    if not len(signals):
        return
    order = np.argsort(signals["start"], kind="stable")
    tunings = (signals["frequency"] - signals["relative_frequency"])[order]
    firsts = np.flatnonzero(np.abs(np.diff(tunings, prepend=-np.inf)) > _RETUNE * sample_rate)
    starts, ends = signals["start"][order][firsts], np.maximum.reduceat(signals["end"][order], firsts)
    tunings = np.round(tunings[firsts] / sample_rate, 4) * sample_rate
    # A retune ends every signal, so visits that overlap are those of several radios.
    if len(firsts) == 1 or np.mean(starts[1:] < ends[:-1] - 0.01 * (ends - starts)[:-1]) > 0.25:
        tunings = np.unique(tunings)
        starts, ends = np.full(len(tunings), since), np.full(len(tunings), ends.max())
    else:
        starts, ends = _widened(starts, ends, tunings, since)
    band = ((-sample_rate / 2, sample_rate / 2),)
    for start, end, tuning in zip(starts.clip(since).tolist(), ends.tolist(), tunings.tolist(), strict=True):
        if end > start:
            yield (
                start,
                Dwell(0, round((end - start) * sample_rate), sample_rate, band, tuning if is_placed.any() else None),
            )


def _widened(starts: np.ndarray, ends: np.ndarray, tunings: np.ndarray, since: float) -> tuple[np.ndarray, np.ndarray]:
    """Into the silence on either side, to the length of a scanner's dwell. A signal that never stops shows that."""
    spans, spacing = ends - starts, np.median(np.diff(starts))
    longest = max(np.median(spans[own]) for own in members_of(tunings))
    wanted = ((longest if longest > _FILLED * spacing else spacing) - spans).clip(0)
    claims = np.r_[0, wanted, 0]
    gaps = np.r_[starts[0] - since, starts[1:] - ends[:-1], wanted[-1] / 2].clip(0)
    shares = gaps / (claims[:-1] + claims[1:]).clip(1e-12)
    before, after = wanted * shares[:-1], wanted * shares[1:]
    fits = np.minimum(wanted / (before + after).clip(1e-12), 1)
    return starts - before * fits, ends + after * fits
