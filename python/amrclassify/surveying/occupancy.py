"""Occupancy: for cells of frequency and time, the share of the watched time in which a signal was on."""

from typing import NamedTuple

import numpy as np

from amrclassify.surveying.intervals import Intervals
from amrclassify.surveying.observations import Observations, Scale

_ROWS, _COLUMNS = 500, 400
_AT_A_TIME = 2**18  # signals


class Occupancy(NamedTuple):
    """Frequencies and times that were never watched are cut out of its axes."""

    scale: Scale
    frequencies: Intervals
    times: Intervals
    busy: np.ndarray  # by frequency and time: the share of the cell's time that had a signal
    watched: np.ndarray  # and the share that was watched


def occupancy_of(observed: Observations, chosen: np.ndarray) -> list[Occupancy]:
    """One for each scale of frequency. `chosen` are the places of the signals that count."""
    found = []
    for scale in Scale:
        boxes = [
            np.stack(np.broadcast_arrays(*band, times.starts, times.ends))
            for view, times in observed.watched.times.items()
            for band in view.bands
            if view.scale == scale
        ]
        if not boxes:
            continue
        dwells = np.hstack(boxes)
        axes = Intervals(*dwells[:2]), Intervals(*dwells[2:])
        own, busy = chosen[observed.signals.scale[chosen] == scale], np.zeros((_ROWS, _COLUMNS))
        for first in range(0, len(own), _AT_A_TIME):
            part = observed.signals[own[first : first + _AT_A_TIME]]
            reach = part.bandwidth / 2
            busy += _coverage(*axes, part.frequency - reach, part.frequency + reach, part.start, part.end)
        watched = _coverage(*axes, *dwells).clip(0, 1)
        found.append(Occupancy(scale, *axes, busy.clip(0, watched), watched))
    return found


def _coverage(
    frequencies: Intervals, times: Intervals, low: np.ndarray, high: np.ndarray, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """Only a box's corners are marked, and running sums fill it in. Each takes at least one row."""
    bottom, top = (frequencies.covered_before(edge) * _ROWS / frequencies.total for edge in (low, high))
    first = np.minimum(np.round(bottom), np.floor((bottom + top) / 2)).clip(0, _ROWS - 1).astype(int)
    marks = np.zeros((_ROWS + 1) * (_COLUMNS + 2))
    for rows, side in ((first, 1), (np.maximum(np.round(top).astype(int), first + 1), -1)):
        for edge, sign in ((start, side), (end, -side)):
            fraction, column = np.modf(times.covered_before(edge) * _COLUMNS / times.total)
            cell = rows * (_COLUMNS + 2) + column.astype(int)
            marks += sign * (np.bincount(cell, 1 - fraction, len(marks)) + np.bincount(cell + 1, fraction, len(marks)))
    return marks.reshape(_ROWS + 1, -1).cumsum(0).cumsum(1)[:_ROWS, :_COLUMNS]
