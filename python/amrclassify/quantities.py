"""Rates and frequencies in text."""

import re

_EXPONENTS = {"k": "e3", "m": "e6", "g": "e9"}


def parse_quantity(text: str) -> float:
    """A rate or frequency as people type it: 2400000, 2.4e6, 2.4M, 2.4 MHz or 2.4MS/s."""
    match = re.fullmatch(r"(.*?)\s*([kmg]?)(?:hz|sps|s/s)?", text.strip().lower(), re.DOTALL)
    assert match
    return float(match[1] + _EXPONENTS.get(match[2], ""))
