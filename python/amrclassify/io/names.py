"""What radio programs say in a file's name."""

import re
from dataclasses import dataclass
from datetime import datetime, timezone

_PREFIXES = {"": "e0", "k": "e3", "m": "e6", "g": "e9"}
# gqrx_20240131_120000_433920000_1800000_fc.raw
_GQRX = re.compile(r"gqrx_(\d{8}_\d{6})_(\d+)_(\d+)_fc(?![a-z0-9])")
# HackRF-20240131_120000-433_92MHz-2MSps-2MHz.complex16s, whose last figure is the bandwidth
_URH = re.compile(r"-(\d+(?:[._,]\d+)?)([kmg]?)hz-(\d+(?:[._,]\d+)?)([kmg]?)sps")
# SDRSharp_20240131_120000Z_433920000Hz_IQ.wav, and likewise from HDSDR, SDRuno and hackrf_transfer
_SDR_SHARP = re.compile(r"(\d{8}_\d{6})z_(\d+)(k?)hz")
# baseband_433920000Hz_12-00-00_31-01-2024.wav, in local time
_SDR_PLUS_PLUS = re.compile(r"baseband_(\d+)hz")
# g001_433.92M_250k.cu8, by rtl_433's rules
_FIGURE = re.compile(r"(?<![a-z0-9.,])(\d+(?:\.\d+)?)([kmg]?)(hz|sps|)(?![a-z0-9])")


@dataclass(frozen=True)
class Hints:
    sample_rate: float | None = None
    center_frequency: float | None = None
    time: float | None = None  # only where the program writes UTC
    format: str | None = None


def hints_in(name: str, is_raw: bool) -> Hints:
    """Stray figures count only in the name of a raw file, which has no other place for them."""
    name = name.lower()
    if match := _GQRX.search(name):
        return Hints(float(match[3]) or None, float(match[2]), _utc(match[1]), "cf32")
    if match := _URH.search(name):
        return Hints(_value(match[3], match[4]) or None, _value(match[1], match[2]))
    if match := _SDR_SHARP.search(name):
        is_local_time = "hackrf_" in name  # in spite of its Z
        frequency = None if name.endswith("_af.wav") else _value(match[2], match[3])  # audio, already demodulated
        return Hints(None, frequency, None if is_local_time else _utc(match[1]))
    if match := _SDR_PLUS_PLUS.search(name):
        return Hints(center_frequency=float(match[1]))
    return _figures(name) if is_raw else Hints()


def _figures(name: str) -> Hints:
    """Two figures that could each be the rate, or the frequency, give neither."""
    by_unit: dict[str, list[float]] = {}
    for digits, prefix, unit in _FIGURE.findall(name):
        by_unit.setdefault(unit or prefix, []).append(_value(digits, prefix))
    rates = by_unit.get("sps") or by_unit.get("k", [])
    # Alone, 2.4M is as likely a rate, and 2m is a band.
    frequencies = by_unit.get("hz") or (by_unit.get("m", []) if rates else [])
    rate, frequency = (values[0] or None if len(values) == 1 else None for values in (rates, frequencies))
    return Hints(rate, frequency)


def _value(digits: str, prefix: str) -> float:
    return float(re.sub("[_,]", ".", digits) + _PREFIXES[prefix])


def parse_quantity(text: str) -> float:
    """A rate or frequency as people type it: 2400000, 2.4e6, 2.4M, 2.4 MHz or 2.4MS/s."""
    match = re.fullmatch(r"(.*?)\s*([kmg]?)(?:hz|sps|s/s)?", text.strip().lower(), re.DOTALL)
    assert match
    return float(match[1] + _PREFIXES[match[2]] if match[2] else match[1])


def _utc(stamp: str) -> float | None:
    try:
        return datetime.strptime(stamp, "%Y%m%d_%H%M%S").replace(tzinfo=timezone.utc).timestamp()
    except ValueError:
        return None
