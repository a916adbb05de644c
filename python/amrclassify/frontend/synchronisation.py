"""Blind recovery of symbols: timing from the envelope's line, and the carrier from the line of a power.

Moments can be pooled only after this, since QPSK that turns slowly has those of 8PSK.
"""

from typing import NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import at_unit_power, band_of, power_of
from amrclassify.frontend.settings import WINDOW
from amrclassify.frontend.spectrum import peaks_of, power_spectrum
from amrclassify.loops import mixed

_SYMBOL_RATES = (0.3, 1.45)  # times the signal's bandwidth
_LARGEST_OFFSET = 0.035  # of the symbol rate; the front end has already centred the signal
_ROLLOFF = 0.35
_PADDING = 4
_CLEAR_LINE = 25.0  # times the mean power of the bins around it; noise reaches about 10
_FAINT_LINE = 14.0

# For each symmetry, the sign of that power's mean when the phase offset is zero, and the magnitude's exponent.
# QPSK and QAM then have points on the diagonals, and the others lie as in DVB-S2.
_SYMMETRIES = {2: (1, 2), 4: (-1, 4), 8: (1, 2), 12: (-1, 3), 16: (1, 4)}


class Carrier(NamedTuple):
    frequency: float  # cycles per sample
    phase: float  # radians, at the first sample
    symmetry: int  # the phase is known to a whole turn divided by this

    def after(self, samples: float) -> "Carrier":
        """The same carrier, with its phase that many samples later and within half a step of zero."""
        step = 2 * np.pi / self.symmetry
        return self._replace(phase=(self.phase + 2 * np.pi * self.frequency * samples + step / 2) % step - step / 2)


class _Line(NamedTuple):
    clarity: float
    frequency: float
    phase: float


def synchronise(samples: np.ndarray, occupancy: float) -> tuple[np.ndarray, Carrier | None] | None:
    """One sample per symbol, with the carrier removed if it was found. None for noise, or under 128 symbols."""
    if len(samples) * occupancy < WINDOW:
        return None
    samples = at_unit_power(samples)
    envelope = power_of(samples)
    clock = _line(envelope - 1, _SYMBOL_RATES[0] * occupancy, _SYMBOL_RATES[1] * occupancy)
    if clock.clarity < _FAINT_LINE:
        # Frequency keying may show no clock, but its envelope is steadier than that of noise, which gives 2 here.
        if np.square(envelope).mean() > 1.6:
            return None
        clock = _Line(0, occupancy, 0)
    times = np.arange(-clock.phase / (2 * np.pi) % 1 / clock.frequency, len(samples) - 1, 1 / clock.frequency)
    if len(times) < WINDOW:
        return None
    symbols = _matched_at(samples, clock.frequency, times)

    line, symmetry = _carrier_line(symbols)
    if line.clarity < _FAINT_LINE:
        return symbols, None
    frequency, phase = line.frequency / symmetry, line.phase / symmetry
    symbols *= np.exp(-1j * (phase + 2 * np.pi * frequency * np.arange(len(symbols))))
    return symbols, Carrier(frequency * clock.frequency, phase, symmetry).after(-times[0])


def _matched_at(samples: np.ndarray, symbol_rate: float, times: np.ndarray) -> np.ndarray:
    """A root raised cosine's output at fractional `times`."""
    length = fourier.next_fast_len(len(samples))
    spectrum = fourier.fftshift(fourier.fft(samples, length))
    distance = np.abs(np.arange(length) - length // 2) / (length * symbol_rate)
    spectrum *= np.cos(np.pi / 2 * np.clip((distance - (1 - _ROLLOFF) / 2) / _ROLLOFF, 0, 1))
    size = _PADDING * length
    dense = fourier.ifft(fourier.ifftshift(band_of(spectrum, length // 2 - size // 2, size, (0, length))))
    symbols = np.interp(times * _PADDING, np.arange(size), dense).astype(np.complex64)
    return at_unit_power(symbols)


def _carrier_line(symbols: np.ndarray) -> tuple[_Line, int]:
    """The lowest power with a clear line, or else the clearest. Its multiples have lines too, but say less."""
    magnitude, angle = np.abs(symbols), np.angle(symbols)
    lines = []
    for symmetry, (sign, exponent) in _SYMMETRIES.items():
        reach = min(symmetry * _LARGEST_OFFSET, 0.5)
        lines.append((_line(sign * magnitude**exponent * np.exp(1j * symmetry * angle), -reach, reach), symmetry))
        if lines[-1][0].clarity > _CLEAR_LINE:
            break
    return max(lines)


def _line(values: np.ndarray, low: float, high: float) -> _Line:
    """The tone between two frequencies that stands highest above its surroundings, if any is even faint."""
    size = fourier.next_fast_len(_PADDING * len(values))
    bins = range(round(low * size), round(high * size))
    if not (peaks := peaks_of(power_spectrum(values, size), size, bins, 64 * _PADDING, _FAINT_LINE, len(bins))):
        return _Line(0, 0, 0)
    place, _, clarity = max(peaks, key=lambda peak: peak.clarity)
    return _Line(clarity, place / size, float(np.angle(mixed(values.astype(np.complex64), -place / size).sum())))
