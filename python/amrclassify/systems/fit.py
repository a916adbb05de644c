"""Which systems a signal's measurements allow."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

from amrclassify.labels import facts_of
from amrclassify.systems.catalogue import Catalogue
from amrclassify.systems.entry import Mode, Values

# How far a measurement may lie from the catalogue's figure, as the logarithm of their ratio. The telling ones lead.
_TOLERANCES = {
    "symbol_rate": 0.02,
    "subcarrier_spacing": 0.003,
    "chirp_rate": 0.01,
    "tones": 0.05,
    "cyclic_prefix": 0.12,
    "pilot": 0.001,
    "alternations": 0.01,
    "deviation": 0.2,
    "pulse_width": 0.1,
    "pulse_ratio": 0.1,
    "bandwidth": 0.35,
    "burst": 0.2,
}
MODEM = "modem"  # among the measurements, if FM or AM carries steady tones and not speech
_WIDEST_PART = 10  # times the sample rate: a wider system cannot be what a discriminator heard
_MISTUNING = 2e-5, 3e3  # a share of the RF frequency, and the hertz of an SSB receiver's audio


class Description(NamedTuple):
    """What is known of a signal, in the units of its Result."""

    label: str
    family: str | None
    confidence: float
    sample_rate: float
    bandwidth: float
    readings: dict[str, Any]  # the meter's
    center_frequency: float | None = None
    duration: float | None = None  # once it has ended


class Fit(NamedTuple):
    """Better fits sort first."""

    is_elsewhere: bool  # the RF frequency is known, and is none of its usual ones
    is_of_other_label: bool
    error: float  # less for each measurement that agrees, the more so the closer it is
    system: str
    is_unique: bool


def measurements_of(signal: Description, is_demodulated: bool) -> dict[str, float]:
    """Those that are known, by the catalogue's names for them."""
    widths: tuple[float, ...] = signal.readings.get("pulse_widths", ())
    known: dict[str, Any] = signal.readings | {
        "bandwidth": None if is_demodulated else signal.bandwidth,
        "chirp_rate": abs(signal.readings.get("chirp_rate", 0)),
        "burst": signal.duration,
        "pulse_width": widths[0] if widths else None,
        "pulse_ratio": widths[1] / widths[0] if len(widths) > 1 else None,
    }
    return {name: known[name] for name in _TOLERANCES if known.get(name)}


def fits(catalogue: Catalogue, label: str, measured: dict[str, float], signal: Description) -> list[Fit]:
    """Those modes of the label's family with which no measurement disagrees, best first."""
    family, found = facts_of(label).family, []
    for system, mode, is_own_family in _modes_for(catalogue, family, signal.sample_rate):
        if is_own_family and (error := _error(mode, measured)) is not None:
            is_unique = bool(mode.unique) and all(name in measured for name in mode.unique)
        elif mode.subcarrier and family == mode.carried_by and MODEM in measured:
            error, is_unique = 0.0, False
        else:
            continue
        is_of_other_label = mode.label is not None and label not in mode.label.each
        found.append(Fit(is_elsewhere(mode, signal), is_of_other_label, error, system, is_unique))
    return sorted(found)


@lru_cache(maxsize=64)
def _modes_for(catalogue: Catalogue, family: str, sample_rate: float) -> list[tuple[str, Mode, bool]]:
    """Those of this family, which are marked, and those that it can carry on a subcarrier."""
    return [
        (system, mode, family in families_of(mode))
        for system, mode in catalogue.modes
        if not (mode.bandwidth and mode.bandwidth.lowest > _WIDEST_PART * sample_rate)
        and (family in families_of(mode) or (mode.subcarrier and family == mode.carried_by))
    ]


@lru_cache(maxsize=4096)
def families_of(mode: Mode) -> frozenset[str]:
    return frozenset(facts_of(label).family for label in (mode.label.each if mode.label else ()))


def is_elsewhere(mode: Mode, signal: Description) -> bool:
    if not (frequency := signal.center_frequency):
        return False
    slack = math.log1p(_MISTUNING[0] + (_MISTUNING[1] + signal.bandwidth) / abs(frequency))
    return mode.frequencies is None or mode.frequencies.distance(frequency) > slack


def _error(mode: Mode, measured: dict[str, float]) -> float | None:
    error = 0.0
    for name, value in measured.items():
        usual: Values | None = getattr(mode, name, None)
        if usual is not None:
            tolerance = _TOLERANCES[name]
            if name == "subcarrier_spacing":  # it comes from a lag, which is known to a fraction of one over the width
                tolerance += 0.25 * value / measured.get("bandwidth", 10 * value)
            if (share := usual.distance(value) / tolerance) > 1:
                return None
            error -= 1 - share / 2
    return error
