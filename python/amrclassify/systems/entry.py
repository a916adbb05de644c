"""What the catalogue says of one system. docs/systems.md explains each field."""

import math
import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from amrclassify.quantities import parse_quantity

Domain = Literal["frequency", "phase", "phase steps", "envelope", "tones", "subcarriers"]
LineCode = Literal["manchester", "nrzi", "changes", "staggered"]
Measurement = Literal[
    "symbol_rate",
    "deviation",
    "tones",
    "bandwidth",
    "subcarrier_spacing",
    "cyclic_prefix",
    "chirp_rate",
    "burst",
    "pulse_width",
    "pulse_ratio",
    "pilot",
    "alternations",
]
_MOST_VALUES = 32


class Texts:
    """One piece of text, or a list of them."""

    def __init__(self, given: object) -> None:
        self.each: tuple[str, ...] = tuple(given) if isinstance(given, list) else (given,)  # type: ignore[assignment]
        if not 0 < len(self.each) <= _MOST_VALUES or not all(isinstance(text, str) for text in self.each):
            raise ValueError(f"give one value, or a list of up to {_MOST_VALUES}")


class Values:
    """A number, a range such as `136M..174M`, or a list of those."""

    def __init__(self, given: object) -> None:
        self.ranges = tuple(_range(text) for text in Texts(given).each)
        self.exact = tuple(low for low, high in self.ranges if low == high)
        self.lowest, self.highest = min(self.ranges)[0], max(high for _, high in self.ranges)

    def distance(self, value: float) -> float:
        """To the nearest, as the logarithm of a ratio, which is the relative error when it is small."""
        if value <= 0:
            return math.inf
        nearest = math.inf
        for low, high in self.ranges:
            ratio = low / value if value < low else value / high if value > high else 1.0
            nearest = ratio if ratio < nearest else nearest
        return math.log(nearest)


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = (parse_quantity(each) for each in (text.split("..", 1) * 2)[:2])
    except ValueError:
        low = high = math.nan
    if re.search(r"m($|\.\.)", text):
        raise ValueError(f"{text[:40]!r} could mean milli or mega: write 5e-3 or 5M")
    if not 1e-12 < low <= high < 1e15:
        raise ValueError(f"{text[:40]!r} is no positive number or rising range: write 4800, 4.8k or 136M..174M")
    return low, high


class _Fields(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    pass


class Sync(_Fields, frozen=True, kw_only=True):
    """Sync words, and how they are sent."""

    words: Texts
    domain: Domain = msgspec.field(default="frequency", name="in")
    preamble: str = ""
    levels: Annotated[tuple[Annotated[float, Meta(ge=-1e6, le=1e6)], ...], Meta(min_length=2, max_length=8)] = (0, 1)
    code: LineCode | None = None
    rate: Values | None = None  # if it is not the symbol rate
    period: Annotated[float, Meta(ge=4, le=1e9)] | None = None  # symbols from one word to the next
    compared_with: Annotated[tuple[Annotated[int, Meta(ge=1, le=256)], ...], Meta(max_length=8)] = ()
    tone_sets: Annotated[tuple[tuple[Annotated[int, Meta(ge=0)], ...], ...], Meta(max_length=8)] = ()
    tone_spacing: Values | None = None  # as multiples of the rate


class Mode(_Fields, frozen=True, kw_only=True):
    """One form in which a system is sent."""

    label: Texts | None = None
    symbol_rate: Values | None = None
    deviation: Values | None = None
    tones: Values | None = None
    bandwidth: Values | None = None
    subcarrier_spacing: Values | None = None
    cyclic_prefix: Values | None = None
    chirp_rate: Values | None = None
    burst: Values | None = None
    pulse_width: Values | None = None
    pulse_ratio: Values | None = None
    pilot: Values | None = None
    alternations: Values | None = None
    frequencies: Values | None = None
    subcarrier: Values | None = None  # the rest then describes what is on this audio tone
    carried_by: Literal["FM", "AM"] = "FM"
    sync: Annotated[tuple[Sync, ...], Meta(max_length=4)] = ()
    unique: tuple[Measurement, ...] = ()  # together, these could fit little else


class System(Mode, frozen=True, kw_only=True):
    """Its own fields of a `Mode` hold for each of its `modes` that does not set them."""

    name: str
    description: str = ""
    decoder: str = ""
    source: str = ""
    tried: Literal["recording", "transmitter"] | None = None
    modes: Annotated[tuple[Mode, ...], Meta(max_length=16)] = ()
