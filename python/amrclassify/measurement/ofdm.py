"""OFDM's subcarrier spacing and cyclic prefix.

The prefix repeats the end of its symbol. So the signal is like itself at a lag of one over the spacing, for the length
of the prefix, once in each symbol.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify import fourier
from amrclassify.dsp import phasors, power_of
from amrclassify.frontend.spectrum import local_floor
from amrclassify.measurement.look import Look, Readings, smoothed, vertex

_FEWEST_CARRIERS = 10
_FEWEST_SYMBOLS = 8
_PEAKY = 0.4  # the relative variance of the power, which is 1 until it is clipped. FSK's tones repeat themselves too.
_CLEAR_LAG = 12.0  # times the mean square correlation
_MOST_LAGS = 8  # that are tried: pilots, preambles and echoes correlate too
_PREFIXES = (0.012, 0.55)  # of the lag
_HARMONICS = 4
_ALIKE = 0.45  # the correlation within the prefix; noise and echoes lower it from 1
_FOLDED = 150  # independent samples of prefix in which that is measured


def measure_ofdm(look: Look) -> Readings:
    """Long symbols need the longer look."""
    power = look.power[look.envelope > 0.3 * look.loud]
    if power.var() < _PEAKY * power.mean() ** 2:
        return {}
    return _numerology(look) or ((longer := look.longer()) and _numerology(longer)) or {}


def _numerology(look: Look) -> Readings:
    length = len(look.samples)
    # At a constant envelope, so that neither a click nor one strong burst outweighs the rest.
    limited = look.samples / (np.abs(look.samples) + np.float32(0.3 * look.loud**0.5))
    spectrum = fourier.fft(limited, fourier.next_fast_len(length + length // _FEWEST_SYMBOLS))
    found = []
    for lag in _lags(power_of(spectrum), _FEWEST_CARRIERS / look.bandwidth, length / _FEWEST_SYMBOLS):
        later = fourier.ifft(spectrum * phasors(np.fft.fftfreq(len(spectrum)) * lag))[: length - int(lag)]
        step = max(int(lag / 256), 1)
        products, powers = (
            each[: len(each) // step * step].reshape(-1, step).sum(1)
            for each in (later * limited[: len(later)].conj(), (power_of(later) + power_of(limited[: len(later)])) / 2)
        )
        period = _period(products, lag / step)
        likeness = _likeness(products, powers, period, period - lag / step, step * look.bandwidth)
        found.append((likeness, lag, period * step - lag))
        if likeness > 0.7:
            break
    likeness, lag, prefix = max(found, default=(0, 0, 0))
    return {"subcarrier_spacing": look.rate / lag, "cyclic_prefix": prefix / look.rate} if likeness > _ALIKE else {}


def _lags(power: np.ndarray, shortest: float, longest: float) -> list[float]:
    """The peaks of the autocorrelation, highest first."""
    if longest < shortest + 2:
        return []
    # Whitening and limiting take out the passband's shape and any spurs, which correlate at every lag.
    level = smoothed(power, len(power) // 32)
    ripple = np.minimum(power / (level + 0.1 * power.mean()), 6) - level / (level + 0.1 * power.mean())
    squares = power_of(fourier.rfft(fourier.fftshift(ripple), 2 * len(power)))  # at each half sample
    lags = np.arange(int(2 * shortest), int(2 * longest))
    at = squares[lags]
    is_peak = (at > _CLEAR_LAG * local_floor(squares, lags, 256)) & (at >= squares[lags - 1]) & (at > squares[lags + 1])
    peaks = lags[is_peak][np.argsort(-at[is_peak])[: 8 * _MOST_LAGS]]
    # Pilots correlate at many long lags, which must not crowd out a short prefix's faint peak.
    octaves = np.log2(peaks).astype(int)
    peaks = peaks[np.tril(octaves[:, None] == octaves).sum(1) <= 2][:_MOST_LAGS]
    return ((peaks + vertex(*(np.sqrt(squares[peaks + side]) for side in (-1, 0, 1)))) / 2).tolist()


def _period(products: np.ndarray, lag: float) -> float:
    """Of the symbols with their prefixes. A short prefix leaves as much in the harmonics as in the fundamental."""
    size = fourier.next_fast_len(4 * len(products))
    aligned = (products * np.exp(-1j * np.angle(products.sum())).astype(np.complex64)).real
    power = power_of(fourier.rfft(aligned - aligned.mean(), size))
    rates = np.arange(size / (lag * (1 + _PREFIXES[1])), size / (lag * (1 + _PREFIXES[0])), 0.1)
    orders = np.arange(1, 4 * _HARMONICS + 1)[:, None]
    share = 1 - rates * lag / size  # of the time that the prefix takes
    weights = np.square(np.sinc(orders * share)) * (orders * share < 1)
    lines = np.interp(orders * rates, np.arange(len(power)), power, right=0)
    floor = np.median(power[: int(4 * size / lag)]) / np.log(2)
    return size / float(rates[(((lines - floor) * weights).sum(0) / np.sqrt(np.square(weights).sum(0))).argmax()])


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
