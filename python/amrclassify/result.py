"""What the classifier says about one signal, and about a whole recording."""

from dataclasses import dataclass, replace
from typing import Any

NOISE = "noise"
CARRIER = "carrier"
UNKNOWN = "unknown"  # a verdict, and no label of any model

# Each field's unit, as a power of the sample rate's: 1 is hertz, and -1 is seconds.
_RATE_POWERS = {
    **dict.fromkeys(("relative_frequency", "bandwidth", "frequency_offset", "symbol_rate"), 1),
    **dict.fromkeys(("deviation", "subcarrier_spacing", "subtone"), 1),
    **dict.fromkeys(("cyclic_prefix", "pulse_widths", "pulse_interval"), -1),
    "chirp_rate": 2,
}


@dataclass(frozen=True, kw_only=True)
class Result:
    """A field that the model does not estimate is None here, and is left out of messages and JSON."""

    label: str
    confidence: float  # the label's probability; for `unknown`, that of the likeliest candidate
    probabilities: dict[str, float]
    family: str | None = None  # given when it is sure, even if the label is `unknown`
    novelty: float | None = None  # the open-set score: the chance that the signal is like none of the model's labels
    system: str | None = None  # only when it is confirmed
    candidates: tuple[str, ...] | None = None  # the systems that the measurements allow, best first
    start_offset: int  # input samples; the end is exclusive
    end_offset: int
    sample_rate: float  # 1.0 when unknown
    relative_frequency: float | None = None  # of the signal's centre, in the rate's units
    bandwidth: float | None = None
    snr_db: float | None = None  # within that bandwidth
    symbol_rate: float | None = None  # in the rate's units, for a digital signal whose clock shows clearly
    power_dbfs: float | None = None  # mean power while on; a full-scale complex tone is 0
    deviation: float | None = None  # from the centre to FSK's outermost tone, or FM's peak, in the rate's units
    tones: int | None = None
    modulation_index: float | None = None  # FSK's tone spacing over its symbol rate; 0.5 is MSK
    gaussian: bool | None = None  # whether FSK's frequency is smoothed, as in GFSK and GMSK, or switched
    modulation_depth: float | None = None  # AM's peak, from 0 to 1
    suppressed_carrier: bool | None = None  # whether double-sideband AM lacks its carrier
    pulse_widths: tuple[float, ...] | None = None  # OOK's or a pulse train's, shortest first, in seconds or samples
    pulse_interval: float | None = None  # from the start of a train's pulse to that of the next, likewise
    subcarrier_spacing: float | None = None  # OFDM's, in the rate's units
    cyclic_prefix: float | None = None  # OFDM's, in seconds, or in samples without a rate
    chirp_rate: float | None = None  # hertz per second; negative for a falling sweep
    sideband: str | None = None  # `upper` or `lower`
    subtone: float | None = None  # the CTCSS tone, in hertz
    center_frequency: float | None = None  # the signal's own, in hertz: the radio's plus `relative_frequency`
    rx_time: float | None = None  # seconds on the radio's clock, or since 1970 for a file, at `start_offset`
    frequency_offset: float | None = None  # of the carrier, which is more exact than the centre
    phase_offset: float | None = None  # radians at `start_offset`, modulo the constellation's symmetry
    energy: float  # the sum of the signal's squared magnitudes
    signal_id: int
    final: bool
    model: str

    def __post_init__(self) -> None:
        for name in ("candidates", "pulse_widths"):  # JSON gives lists
            if isinstance(value := getattr(self, name), list):
                object.__setattr__(self, name, tuple(value))

    @property
    def power(self) -> float:
        return self.energy / (self.end_offset - self.start_offset)

    def to_dict(self) -> dict[str, Any]:
        """The known fields, as JSON holds them. `Result(**fields)` reads them back."""
        known = ((name, value) for name, value in vars(self).items() if value is not None)
        return {name: list(value) if isinstance(value, tuple) else value for name, value in known}

    def at_rate(self, sample_rate: float) -> "Result":
        """The same samples' Result if they were taken at another rate. Its `center_frequency` stays."""
        changes: dict[str, Any] = {"sample_rate": sample_rate}
        for name, power in _RATE_POWERS.items():
            value, factor = getattr(self, name), (sample_rate / self.sample_rate) ** power
            changes[name] = (
                tuple(each * factor for each in value) if isinstance(value, tuple) else value and value * factor
            )
        return replace(self, **changes)


@dataclass(frozen=True)
class Report:
    label: str  # of the signal with the most energy, or `noise`
    confidence: float
    signals: list[Result]  # the last Result of each signal, in order of start

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "signals": [signal.to_dict() for signal in self.signals]}
