"""A signal's figures as the table and the details give them."""

import math

from amrclassify.measurement.wording import measurements_in_words
from amrclassify.quantities import prefixed
from gnuradio.amrclassify.display.scale import Scale
from gnuradio.amrclassify.display.signals import Signal


def frequency_of(signal: Signal, scale: Scale) -> float | None:
    """On the air if the tuning is known, and otherwise from the middle of the band."""
    result = signal.result
    if result.center_frequency is not None or result.relative_frequency is None:
        return result.center_frequency
    return scale.center_frequency + result.relative_frequency


def figures_of(signal: Signal, scale: Scale) -> dict[str, str]:
    """Those that most signals have. One that is not known is left out."""
    result, figures = signal.result, {}

    def figure(value: float, unit: str, digits: int) -> str:
        return f"{value:.{digits}g}" if result.sample_rate == 1 else prefixed(value, unit, digits)

    if (frequency := frequency_of(signal, scale)) is not None:
        # To about a hundredth of the bandwidth, since further digits only flicker.
        first, last = (
            math.floor(math.log10(max(abs(each), 1e-9))) for each in (frequency, (result.bandwidth or 0) / 20)
        )
        figures["Frequency"] = figure(frequency, "Hz", min(max(first - last + 1, 1), 10))
    if result.bandwidth is not None:
        figures["Bandwidth"] = figure(result.bandwidth, "Hz", 3)
    if result.snr_db is not None:
        figures["SNR"] = f"{result.snr_db:.0f} dB"
    if result.symbol_rate is not None:
        figures["Symbol rate"] = figure(result.symbol_rate, "Bd", 4)
    return figures


def details_of(signal: Signal, scale: Scale) -> dict[str, str]:
    result, details = signal.result, figures_of(signal, scale)
    if signal.box:
        details["Duration"] = time_in_words(signal.box.duration, result.sample_rate)
    return details | {name[0].upper() + name[1:]: text for name, text in measurements_in_words(result).items()}


def time_in_words(samples: float, sample_rate: float) -> str:
    return f"{samples:,.0f} samples" if sample_rate == 1 else prefixed(samples / sample_rate, "s", 3)
