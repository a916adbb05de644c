"""A Result's measurements in words, for tables and displays."""

from amrclassify.quantities import prefixed
from amrclassify.result import Result

_WITHOUT_A_RATE = {"Hz": "cycles/sample", "s": "samples", "Hz/s": "cycles/sample²"}


def measurements_in_words(result: Result) -> dict[str, str]:
    """From a short name to a figure with its unit, for what is known beside the frequency, width, rate and SNR.

    For DMR that may be `{"power": "-32 dBFS", "tones": "4", "deviation": "1.94 kHz", "index": "0.27"}`.
    """

    def figure(value: float, unit: str, digits: int = 3) -> str:
        if result.sample_rate == 1:
            return f"{float(f'{value:.{digits}g}'):g} {_WITHOUT_A_RATE[unit]}"
        return prefixed(value, unit, digits)

    words = {
        "power": result.power_dbfs is not None and f"{round(result.power_dbfs)} dBFS",
        "tones": result.tones and str(result.tones),
        "deviation": result.deviation and figure(result.deviation, "Hz"),
        "index": result.modulation_index and f"{result.modulation_index:.2f}",
        "shaping": result.gaussian and "Gaussian",
        "depth": result.modulation_depth and f"{result.modulation_depth:.0%}",
        "carrier": result.suppressed_carrier and "suppressed",
        "sideband": result.sideband,
        "CTCSS": result.subtone and f"{result.subtone:.1f} Hz",
        "pulses": result.pulse_widths and ", ".join(figure(width, "s") for width in result.pulse_widths),
        "interval": result.pulse_interval and figure(result.pulse_interval, "s", 4),
        "spacing": result.subcarrier_spacing and figure(result.subcarrier_spacing, "Hz", 4),
        "prefix": result.cyclic_prefix and figure(result.cyclic_prefix, "s"),
        "sweep": result.chirp_rate and figure(result.chirp_rate, "Hz/s"),
    }
    return {name: text for name, text in words.items() if text}
