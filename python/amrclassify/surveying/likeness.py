"""When two groups of signals are alike. The same rules gather emitters and compare surveys.

Each function takes rows of `Traits`, one or many on either side.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from amrclassify.labels import facts_of
from amrclassify.result import CARRIER, UNKNOWN
from amrclassify.surveying.observations import Kind, Scale

CONFIDENT = 0.8
NEAR = 0.35  # of the wider signal's width; neighbours on a channel grid are a whole width apart
_SAME_WIDTH = 1.6  # a ratio
_LOOSE_WIDTH = 3.0  # for a width that follows the speech or the SNR, or where the symbol rates agree
_SAME_SYMBOL_RATE = 1.06
_DRIFT = 1e-6  # of an RF frequency, between two transmissions
_FINEST = {Scale.RF: 10.0, Scale.OFFSET: 10.0, Scale.PER_SAMPLE: 1e-5}
_UNSTEADY = ("none", "amplitude-keying", "pulse", "am", "ssb", "fm")

_NAMES = ("scale", "label", "family", "system")  # each as a number; 0 is not known, except for the scale
_FLAGS = ("is_unsteady", "is_carrier", "is_voice")
# Arrays or single values, by those names and count, frequency, width, symbol_rate, power_dbfs, confidence, duration.
Traits = dict[str, Any]


def traits(kinds: Sequence[Kind], kind: np.ndarray, **columns: np.ndarray) -> Traits:
    """`kind` points into `kinds`. The columns are `scale` and the numbers, in which `width` is from `widths_of`."""
    numbers: dict[str | None, int] = {None: 0, UNKNOWN: 0}
    rows = []
    for label, family, system in kinds:
        facts = facts_of(label)
        names = [numbers.setdefault(name, len(numbers)) for name in (label, family or facts.family, system)]
        is_unsteady = label != UNKNOWN and facts.measurements in _UNSTEADY
        rows.append((*names, is_unsteady, label == CARRIER, facts.measurements in ("am", "fm")))
    named = dict(zip((*_NAMES[1:], *_FLAGS), np.array(rows, int).reshape(-1, 6)[kind].T, strict=True))
    return columns | named | {flag: named[flag].astype(bool) for flag in _FLAGS}


def rows_of(table: Traits, index: Any) -> Traits:
    return {name: column[index] for name, column in table.items()}


def widths_of(bandwidth: np.ndarray, frequency: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """No less than a transmitter drifts, so that a bare carrier is found again."""
    finest = np.array([_FINEST[each] for each in Scale])[scale]
    return np.maximum(bandwidth, np.maximum(finest, _DRIFT * np.abs(frequency) * (scale == Scale.RF)))


def ratio(a: Any, b: Any) -> Any:
    """The greater over the lesser; NaN if either is."""
    return np.maximum(a / b, b / a)


def is_same_place(a: Traits, b: Traits) -> Any:
    apart = np.abs(a["frequency"] - b["frequency"])
    return (a["scale"] == b["scale"]) & (apart <= NEAR * np.maximum(a["width"], b["width"]))


def is_same_width(a: Traits, b: Traits, is_loose: Any = False) -> Any:
    is_loose = is_loose | (a["is_unsteady"] & b["is_unsteady"])
    is_loose = is_loose | (ratio(a["symbol_rate"], b["symbol_rate"]) <= _SAME_SYMBOL_RATE)
    return ratio(a["width"], b["width"]) <= np.where(is_loose, _LOOSE_WIDTH, _SAME_WIDTH)


def has_other_symbol_rate(a: Traits, b: Traits) -> Any:
    return ratio(a["symbol_rate"], b["symbol_rate"]) > _SAME_SYMBOL_RATE


def is_same_shape(a: Traits, b: Traits) -> Any:
    return is_same_width(a, b) & ~has_other_symbol_rate(a, b)


def has_other(name: str, a: Traits, b: Traits) -> Any:
    """Whether the labels, families or systems are both known, and differ."""
    return (a[name] != b[name]) & (a[name] != 0) & (b[name] != 0)


def is_surely_other(name: str, a: Traits, b: Traits) -> Any:
    return has_other(name, a, b) & (np.minimum(a["confidence"], b["confidence"]) >= CONFIDENT)


def is_within_db(decibels: float, a: Traits, b: Traits) -> Any:
    return ~(np.abs(a["power_dbfs"] - b["power_dbfs"]) > decibels)
