"""Rates and frequencies in text."""

import math
import re

_EXPONENTS = {"k": "e3", "m": "e6", "g": "e9"}
_PREFIXES = {-3: "n", -2: "µ", -1: "m", 0: "", 1: "k", 2: "M", 3: "G", 4: "T"}  # by power of 1000


def parse_quantity(text: str) -> float:
    """A rate or frequency as people type it: 2400000, 2.4e6, 2.4M, 2.4 MHz or 2.4MS/s."""
    match = re.fullmatch(r"(.*?)\s*([kmg]?)(?:hz|sps|s/s)?", text.strip().lower(), re.DOTALL)
    assert match
    return float(match[1] + _EXPONENTS.get(match[2], ""))


def prefixed(value: float, unit: str, digits: int = 4) -> str:
    """`value` to `digits` significant figures, with the prefix that suits it: `prefixed(12500, "Hz")` is "12.5 kHz".

    Only seconds take a prefix below one, since nobody speaks of millihertz on the air.
    """
    rounded = float(f"{value:.{digits}g}")  # first, or 999.96 would be "1000 Hz"
    thousands = math.floor(math.log10(abs(rounded)) / 3) if rounded and math.isfinite(rounded) else 0
    lowest, highest = (min(_PREFIXES), 0) if unit == "s" else (0, max(_PREFIXES))
    thousands = min(max(thousands, lowest), highest)
    return f"{rounded / 1000.0**thousands + 0:.{max(digits, 6)}g} {_PREFIXES[thousands]}{unit}"
