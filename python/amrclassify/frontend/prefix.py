"""Telling OFDM with long symbols from noise. They differ only by a cyclic prefix, which a bag is too short to show."""

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import power_of
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.spectrum import local_floor, power_spectrum
from amrclassify.loops import parts_of, smoothed, squared_magnitudes, total, unit_gain

_SHORTEST_SYMBOL = 32  # reciprocal bandwidths
SHORTEST_STRETCH = 32 * _SHORTEST_SYMBOL
_SIGNIFICANCE = 23.0  # times the mean square correlation; noise passes that once in ten thousand million lags
_PACKET = 12  # symbols
_PREFIX_SHARES = (0.015, 0.6)  # of the power; a recording played in a loop repeats all of it


def limited_spectrum(baseband: Baseband, low: float, high: float) -> np.ndarray:
    """The Fourier transform of the samples at a constant envelope, between two frequencies of the stream."""
    # Without this, any two clicks would correlate.
    limited = baseband.samples * (1 / (np.abs(baseband.samples) + np.float32(1e-30)))
    spectrum = fourier.fftshift(fourier.fft(limited, fourier.next_fast_len(len(limited))))
    first, end = (round(((edge - baseband.centre) / baseband.rate + 0.5) * len(spectrum)) for edge in (low, high))
    return spectrum[max(first, 0) : end]


def has_cyclic_prefix(band: np.ndarray) -> bool:
    """`band` is the Fourier transform of a long stretch, between the signal's edges."""
    if len(band) < SHORTEST_STRETCH or not band.any():
        return False
    parts = parts_of(band)
    power = squared_magnitudes(parts * np.float32(unit_gain(parts, len(band))))
    # Whitening and limiting take out the passband's shape and any spurs, which correlate at every lag.
    ripple = np.minimum(power / (smoothed(power, len(band) // 16) + np.float32(1e-12)), 6)
    size = 2 * fourier.next_fast_len(len(band))
    squares = power_spectrum(ripple - total(ripple) / len(ripple), size) / total(ripple) ** 2
    # Narrow signals in the band correlate over a broad range of lags, and a prefix at one.
    first, end = 2 * _SHORTEST_SYMBOL, size // 5
    floor = local_floor(squares, size, first, end, 2 * _SHORTEST_SYMBOL)
    clarity = squares[first:end] / np.maximum(floor, total(squares[first:end]) / len(floor))
    lag = first + int(clarity.argmax())
    peak, again = squares[lag], squares[2 * lag - 2 : 2 * lag + 3].max()
    # What is periodic, such as a switching supply's comb, correlates as much at twice the lag.
    is_single = again < peak / 2
    is_clear = clarity[lag - first] > _SIGNIFICANCE and _PREFIX_SHARES[0] < peak**0.5 < _PREFIX_SHARES[1]
    return bool(is_clear and is_single and _recurs(fourier.ifft(band, size), lag))


def _recurs(samples: np.ndarray, lag: int) -> bool:
    """An echo correlates all the time, and a prefix once in each symbol. Packets keep time only for a few symbols."""
    products = samples[lag:] * samples[:-lag].conj()
    for length in {len(products), min(_PACKET * lag, len(products))}:
        stretches = products[: len(products) // length * length].reshape(-1, length)
        lines = power_of(fourier.fft(stretches, size := fourier.next_fast_len(2 * length))).mean(0)
        floor = np.median(lines[: 2 * size // lag]) if len(stretches) > 1 else 0
        symbol_rates = slice(int(size / (1.5 * lag)), int(size / lag) + 1)
        least = 0.03 if floor else 0.2  # of the line at zero, which a preamble adds to
        if lines[symbol_rates].max() - floor > max(least * (lines[0] - floor), 5 * floor / len(stretches) ** 0.5):
            return True
    return False
