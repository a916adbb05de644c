"""The symbol rate of PSK, QAM and their kin."""

from amrclassify.measurement.clock import is_multiple, lines_of
from amrclassify.measurement.look import Look, Readings

FASTEST_MSK = 1.55  # its rate over its bandwidth. OQPSK's two rails together go faster.

_FEWEST_SYMBOLS = 48
_RATES = (0.1, 1.6)  # times the bandwidth; square pulses are far wider than their rate
_USUAL_RATES = (0.55, 1.25)  # for shaped pulses
_RIVAL = 0.55  # of the strongest line's amplitude
_FAINT_RIVAL = 0.14


def measure_linear(look: Look) -> Readings:
    """The envelope dips between symbols."""
    slowest = max(_RATES[0] * look.bandwidth, _FEWEST_SYMBOLS / len(look.samples))
    if not (lines := lines_of(look.power, slowest, _RATES[1] * look.bandwidth)):
        return {}
    # Repeated data leaves lines too. They make the answer doubtful, unless all are multiples of the lowest.
    strong = [line.frequency for line in lines if line.strength > _RIVAL * lines[0].strength]
    rate = next(each for each in strong if each < 1.02 * min(strong))
    # Square pulses can give a second harmonic that is far stronger than the first.
    faint = (line.frequency for line in lines if line.strength > _FAINT_RIVAL * lines[0].strength)
    has_lower = any(abs(rate / each - order) < 0.01 for each in faint for order in (2, 3))
    is_sure = all(is_multiple(each, rate) for each in strong) and not has_lower
    return {"symbol_rate": rate * look.rate} if is_sure else {}


def rate_of_both_rails(look: Look) -> float | None:
    """OQPSK's and MSK's. I and Q cancel each other's clock in the envelope, but the square has a line to each side."""
    lines = lines_of(look.samples**2, -look.bandwidth * 1.2, look.bandwidth * 1.2, most=32)
    below = next((line for line in lines if line.frequency < -0.25 * look.bandwidth), None)
    above = next((line for line in lines if line.frequency > 0.25 * look.bandwidth), None)
    if not (below and above) or min(below.strength, above.strength) < 0.4 * lines[0].strength:
        return None
    apart = above.frequency - below.frequency
    return apart if abs(above.frequency + below.frequency) < 0.1 * apart else None
