"""The symbol rate of PSK, QAM and their kin."""

from amrclassify.measurement.clock import lines_of
from amrclassify.measurement.waveform import Readings, Waveform

_FEWEST_SYMBOLS = 48
_RATES = (0.1, 1.6)  # times the bandwidth; square pulses are far wider than their rate
_RIVAL = 0.55  # of the strongest line's amplitude
_STEADY = 0.035  # the relative variance of the power; that of shaped PSK is about 0.2
# The least and the most of the power that lies within a band so many symbol rates wide.
_SHARES = {1.0: (0.68, 1.0), 0.5: (0.3, 0.7), 0.25: (0.1, 0.45)}


def measure_linear(wave: Waveform) -> Readings:
    """The envelope dips between symbols."""
    slowest = max(_RATES[0] * wave.bandwidth, _FEWEST_SYMBOLS / len(wave.samples))
    lines = lines_of(wave.power, slowest, _RATES[1] * wave.bandwidth)
    # The clock's harmonics and repeated data leave lines too, but few of those suit the spectrum.
    if not (lines := [line for line in lines if suits_spectrum(wave, line.frequency)]):
        return {}
    rate, strength, _ = lines[0]
    if rate > 0.5 * wave.bandwidth and wave.noise < 0.1 and has_constant_envelope(wave):
        return {}  # FSK, whose clock's harmonics show through the filter
    is_sure = all(abs(line.frequency / rate - 1) < 0.02 for line in lines if line.strength > _RIVAL * strength)
    return {"symbol_rate": rate * wave.rate} if is_sure else {}


def suits_spectrum(wave: Waveform, rate: float) -> bool:
    """Whether the spectrum is one hump about as wide as `rate`, as a linear modulation's is with any usual pulse."""
    return not wave.is_tonal and all(
        least <= wave.share_within(width * rate) <= most for width, (least, most) in _SHARES.items()
    )


def has_constant_envelope(wave: Waveform) -> bool:
    """Beyond what the noise and the conditioning filter do to it."""
    if not len(power := wave.power[wave.is_on]):
        return False
    signal = max(1 - wave.noise / float(power.mean()), 0.1)  # its share of the power
    return float(power.var() / power.mean() ** 2) - (1 - signal**2) < _STEADY * signal**2


def rate_of_both_rails(wave: Waveform) -> float | None:
    """OQPSK's and MSK's. I and Q cancel each other's clock in the envelope, but the square has a line to each side."""
    lines = lines_of(wave.samples**2, -wave.bandwidth * 1.2, wave.bandwidth * 1.2, most=32)
    below = next((line for line in lines if line.frequency < -0.25 * wave.bandwidth), None)
    above = next((line for line in lines if line.frequency > 0.25 * wave.bandwidth), None)
    if not (below and above):
        return None
    apart, weaker = above.frequency - below.frequency, min(below.strength, above.strength)
    others = (
        line for line in lines if min(abs(line.frequency - own.frequency) for own in (below, above)) > 0.03 * apart
    )
    if any(line.strength > 0.8 * weaker for line in others):
        return None
    # FSK with a greater index leaves such lines too, but has a hump for each tone.
    has_one_hump = not wave.is_tonal and wave.share_within(apart / 4) > 0.25 and wave.share_within(apart) > 0.85
    return apart if abs(above.frequency + below.frequency) < 0.1 * apart and has_one_hump else None
