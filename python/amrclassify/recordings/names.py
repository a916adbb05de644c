"""What radio programs say in a file's name."""

import re
from dataclasses import dataclass
from datetime import datetime, timezone

from amrclassify.quantities import parse_quantity, prefixed

# gqrx_20240131_120000_433920000_1800000_fc.raw
_GQRX = re.compile(r"gqrx_(\d{8}_\d{6})_(\d+)_(\d+)_fc(?![a-z0-9])")
# HackRF-20240131_120000-433_92MHz-2MSps-2MHz.complex16s, whose last figure is the bandwidth
_URH = re.compile(r"-(\d+(?:[._,]\d+)?[kmg]?)hz-(\d+(?:[._,]\d+)?[kmg]?)sps")
# SDRSharp_20240131_120000Z_433920000Hz_IQ.wav, which many programs imitate
_SDR_SHARP = re.compile(r"(\d{8}_\d{6})z_(\d+k?)hz")
_WRITERS_OF_UTC = ("sdrsharp", "hdsdr", "sdruno")  # hackrf_transfer and airspy_rx put a Z after local time
# baseband_433920000Hz_12-00-00_31-01-2024.wav, in local time
_SDR_PLUS_PLUS = re.compile(r"baseband_(\d+)hz")
# 31-Jan-2024 120000.000 433.920MHz.wav, in local time
_SDR_CONSOLE = re.compile(r"-\d{4} \d{6}\.\d{3} (\d+\.\d+m)hz")
# 20240131T120000Z_14070000_station_iq.wav
_KIWISDR = re.compile(r"(\d{8}t\d{6})z_(\d+)_(?:.*_)?([a-z]+)\.[a-z]+$")
# 2024-01-31_12-00-00_250000SPS_433920000Hz.s16, perhaps with milliseconds
_SATDUMP = re.compile(r"(?:(\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)(?:-(\d{3}))?_)?(?<![\d.,])([1-9]\d{3,})sps_(\d{4,}|0)hz")
_SATDUMP_FORMATS = {"s8": "cs8", "u8": "cu8", "s16": "cs16", "f32": "cf32"}
# g001_433.92M_250k.cu8, by rtl_433's rules
_FIGURE = re.compile(r"(?<![a-z0-9.,])(\d+(?:\.\d+)?)([kmg]?)(hz|sps|)(?![a-z0-9])")
_NUMBER_BEFORE = re.compile(r"(?<![\d.])([1-9]\d{0,3}|0)[-_]$")
_COUNTER_OR_DATE_BEFORE = re.compile(r"(g\d{3}|\d\d([-:.])\d\d\2\d\d(\d\d)?)[-_]$")


@dataclass(frozen=True)
class Hints:
    sample_rate: float | None = None
    center_frequency: float | None = None
    time: float | None = None  # only where the program writes UTC
    format: str | None = None


def hints_in(name: str, is_raw: bool) -> Hints:
    """Stray figures count only in the name of a raw file, which has no other place for them."""
    name = name.lower()
    extension = name.rpartition(".")[2]
    if match := _GQRX.search(name):
        return Hints(float(match[3]) or None, float(match[2]), _utc(match[1]), "cf32" if extension == "raw" else None)
    if match := _URH.search(name):
        frequency, rate = (parse_quantity(re.sub("[_,]", ".", figure)) for figure in match.groups())
        return Hints(rate or None, frequency)
    if match := _SDR_SHARP.search(name):
        is_audio = name.endswith(f"_af.{extension}")  # already demodulated
        is_utc = any(writer in name for writer in _WRITERS_OF_UTC)
        return Hints(None, None if is_audio else parse_quantity(match[2]), _utc(match[1]) if is_utc else None)
    if match := _SDR_PLUS_PLUS.search(name) or _SDR_CONSOLE.search(name):
        return Hints(center_frequency=parse_quantity(match[1]))
    if match := _SATDUMP.search(name):
        time = _utc(match[1] or "")
        time = time and time + int(match[2] or 0) / 1000
        return Hints(float(match[3]), float(match[4]) or None, time, _SATDUMP_FORMATS.get(extension))
    if not is_raw and (match := _KIWISDR.search(name)):
        return Hints(None, float(match[2]) if match[3] == "iq" else None, _utc(match[1]))
    return _figures(name) if is_raw else Hints()


def _figures(name: str) -> Hints:
    """Two figures that could each be the rate, or the frequency, give neither."""
    by_unit: dict[str, list[float | None]] = {}
    for match in _FIGURE.finditer(name):
        digits, prefix, unit = match.groups()
        value = None if _may_be_decimals(match) else parse_quantity(digits + prefix)
        by_unit.setdefault(unit or prefix, []).append(value)
    rates = by_unit.get("sps") or by_unit.get("k", [])
    # Alone, 2.4M is as likely a rate, and 2m is a band.
    frequencies = by_unit.get("hz") or (by_unit.get("m", []) if rates else [])
    rate, frequency = (values[0] or None if len(values) == 1 else None for values in (rates, frequencies))
    return Hints(rate, frequency)


def _may_be_decimals(figure: re.Match[str]) -> bool:
    """Whether the figure may be the end of a longer one: 2_4Msps is either 2.4 MS/s, or take 2 at 4 MS/s."""
    digits, prefix, unit = figure.groups()
    before = figure.string[: figure.start()]
    if digits.startswith("0") and digits.isdecimal():
        return True
    number = _NUMBER_BEFORE.search(before)
    if not number or _COUNTER_OR_DATE_BEFORE.search(before) or "." in digits:
        return False
    if not unit and len(number[1]) <= 2 and len(digits) >= 3:  # rtl_433's own style, as in remote1_315M_250k
        return False
    return len(digits) <= (6 if prefix in ("m", "g") else 3)


def _utc(stamp: str) -> float | None:
    try:
        return datetime.strptime(re.sub(r"\D", "", stamp), "%Y%m%d%H%M%S").replace(tzinfo=timezone.utc).timestamp()
    except ValueError:
        return None


def from_name_line(file: str, from_name: dict[str, float]) -> str:
    """Says which figures rest on nothing but the file's name, and which options correct them."""
    units = {"sample_rate": ("--rate", "S/s"), "center_frequency": ("--frequency", "Hz")}
    figures = " and ".join(prefixed(value, units[key][1], digits=10) for key, value in from_name.items())
    return (
        f"took {figures} from the name {file} (to change that, give {' or '.join(units[key][0] for key in from_name)})"
    )
