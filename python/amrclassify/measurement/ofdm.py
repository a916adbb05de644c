"""OFDM's subcarrier spacing and cyclic prefix.

The prefix repeats the end of its symbol. So the signal is like itself at a lag of one over the spacing, for the length
of the prefix, once in each symbol.
"""

from collections import Counter

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify import fourier
from amrclassify.dsp import power_of
from amrclassify.frontend.spectrum import peaks_of, power_spectrum
from amrclassify.loops import loop, mixed, parts_of, phasor, smoothed, squared_magnitudes
from amrclassify.measurement.waveform import Readings, Waveform, quantiles

_FEWEST_CARRIERS = 10
_FEWEST_SYMBOLS, _MOST_SYMBOLS = 8, 384
_PEAKY = 0.4  # the relative variance of the power, which is 1 until it is clipped. FSK's tones repeat themselves too.
_CLEAR_LAG = 12.0  # times the mean square correlation
_MOST_LAGS = 8  # that are tried: pilots, preambles and echoes correlate too
_PREFIXES = (0.012, 0.55)  # of the lag
_HARMONICS = 4
_ALIKE = 0.45  # the correlation within the prefix; noise and echoes lower it from 1
_FOLDED = 150  # independent samples of prefix in which that is measured


def measure_ofdm(wave: Waveform) -> Readings:
    """Long symbols need the longer waveform."""
    power = wave.power[wave.envelope > 0.3 * wave.loud]
    if power.var() < _PEAKY * power.mean() ** 2:
        return {}
    return _numerology(wave) or ((longer := wave.longer()) and _numerology(longer)) or {}


def _numerology(wave: Waveform) -> Readings:
    length = len(wave.samples)
    # At a constant envelope, so that neither a click nor one strong burst outweighs the rest.
    limited = wave.samples * (1 / (np.abs(wave.samples) + np.float32(0.3 * wave.loud**0.5)))
    spectrum = fourier.fft(limited, fourier.next_fast_len(length + length // _FEWEST_SYMBOLS))
    found, own = [], squared_magnitudes(parts_of(limited))
    for lag in _lags(
        squared_magnitudes(parts_of(spectrum)), _FEWEST_CARRIERS / wave.bandwidth, length / _FEWEST_SYMBOLS
    ):
        # The spectrum is rotated so that its frequencies rise in one line, from the lowest.
        turned = mixed(fourier.fftshift(spectrum), lag / len(spectrum), -lag * (len(spectrum) // 2) / len(spectrum))
        later = fourier.ifft(fourier.ifftshift(turned), overwrite_x=True)[
            : min(length - int(lag), int(_MOST_SYMBOLS * lag))
        ]
        step = max(int(lag / 256), 1)
        products, powers = (
            each if step == 1 else each[: len(each) // step * step].reshape(-1, step).sum(1)
            for each in (later * limited[: len(later)].conj(), (power_of(later) + own[: len(later)]) / 2)
        )
        period = _period(products, lag / step)
        likeness = _likeness(products, powers, period, period - lag / step, step * wave.bandwidth)
        found.append((likeness, lag, period * step - lag))
        if likeness > 0.7:
            break
    likeness, lag, prefix = max(found, default=(0, 0, 0))
    return {"subcarrier_spacing": wave.rate / lag, "cyclic_prefix": prefix / wave.rate} if likeness > _ALIKE else {}


def _lags(power: np.ndarray, shortest: float, longest: float) -> list[float]:
    """The peaks of the autocorrelation, highest first."""
    if longest < shortest + 2:
        return []
    # Whitening and limiting take out the passband's shape and any spurs, which correlate at every lag.
    level = smoothed(power, len(power) // 32)
    inverse = 1 / (level + np.float32(0.1 * power.sum() / len(power)))
    ripple = np.minimum(power * inverse, 6) - level * inverse
    squares = power_spectrum(fourier.fftshift(ripple), size := 2 * len(power))  # at each half sample
    # Pilots correlate at many long lags, which must not crowd out a short prefix's faint peak.
    lags: list[float] = []
    octaves: Counter[int] = Counter()
    for peak in peaks_of(squares, size, range(int(2 * shortest), int(2 * longest)), 256, _CLEAR_LAG, 8 * _MOST_LAGS):
        octaves[octave := round(peak.place).bit_length()] += 1
        lags += [peak.place / 2] * (octaves[octave] <= 2)
    return lags[:_MOST_LAGS]


def _period(products: np.ndarray, lag: float) -> float:
    """Of the symbols with their prefixes. A short prefix leaves as much in the harmonics as in the fundamental."""
    size = fourier.next_fast_len(4 * len(products))
    aligned = (products * np.exp(-1j * np.angle(products.sum())).astype(np.complex64)).real
    power = power_spectrum(aligned - aligned.sum() / len(aligned), size)
    (median,) = quantiles(power[: int(4 * size / lag)], 0.5)
    return size / _best_comb(power, size / lag, median / np.log(2))


@loop
def _best_comb(power: np.ndarray, lag_rate: float, floor: float) -> float:
    """The rate, in bins, whose harmonics hold the most. `lag_rate` is what it would be without a prefix."""
    best, best_score, slowest = lag_rate, -np.inf, lag_rate / (1 + _PREFIXES[1])
    for tenths in range(int(np.ceil(10 * (lag_rate / (1 + _PREFIXES[0]) - slowest)))):
        rate = slowest + tenths / 10
        share, score, norm = 1 - rate / lag_rate, 0.0, 0.0  # of the time that the prefix takes
        for order in range(1, min(4 * _HARMONICS, int(1 / share)) + 1):
            weight, place = (phasor(order * share / 2)[1] / (np.pi * order * share)) ** 2, order * rate
            at = int(place)
            line = power[at] + (power[at + 1] - power[at]) * (place - at) if at + 1 < len(power) else 0.0
            score, norm = score + (line - floor) * weight, norm + weight * weight
        if score / np.sqrt(norm) > best_score:
            best, best_score = rate, score / np.sqrt(norm)
    return best


def _likeness(products: np.ndarray, powers: np.ndarray, period: float, prefix: float, independent: float) -> float:
    """How much more alike the signal is in the prefix than in the rest of the symbol.

    It is folded a few symbols at a time, since each packet has its own timing.
    """
    symbols, width = int(len(products) / period), max(round(prefix), 1)
    folded = min(max(round(_FOLDED / (prefix * independent)), _FEWEST_SYMBOLS - 2), symbols)
    if folded * prefix * independent < _FOLDED / 4:
        return 0.0
    firsts = np.rint(np.arange(symbols // folded * folded) * period).astype(np.intp)
    places = np.minimum(firsts[:, None] + np.arange(int(period)), len(products) - 1).reshape(-1, folded, int(period))
    products, powers = products[places].sum(1), powers[places].sum(1)
    within = np.abs(uniform_filter1d(products, width, mode="wrap"))
    return float((within.max(1) - np.median(within, 1)).sum() / powers.mean(1).sum())
