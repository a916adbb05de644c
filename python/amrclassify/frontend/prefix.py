"""Telling OFDM with long symbols from noise. They differ only by a cyclic prefix, which a bag is too short to show."""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from amrclassify.frontend.spectrogram import power_of

_SHORTEST_SYMBOL = 48  # reciprocal bandwidths
_SIGNIFICANCE = 23.0  # times the mean square correlation; noise passes that once in ten thousand million lags
_PREFIX_SHARES = (0.015, 0.3)  # of the power; a recording played in a loop repeats all of it


def has_cyclic_prefix(band: np.ndarray) -> bool:
    """`band` is the Fourier transform of a long stretch, between the signal's edges."""
    if len(band) < 32 * _SHORTEST_SYMBOL:
        return False
    power = power_of(band).astype(np.float64)
    # Whitening and limiting take out the passband's shape and any spurs, which correlate at every lag.
    ripple = np.minimum(power / (uniform_filter1d(power, len(band) // 24) + 1e-300), 6)
    size = 2 * scipy.fft.next_fast_len(len(band))
    squares = power_of(scipy.fft.rfft((ripple - ripple.mean()).astype(np.float32), size)) / ripple.sum() ** 2
    lags = squares[2 * _SHORTEST_SYMBOL : size // 5]
    lag = 2 * _SHORTEST_SYMBOL + int(lags.argmax())
    peak, again = squares[lag], squares[2 * lag - 2 : 2 * lag + 3].max()
    # What is periodic, such as a switching supply's comb, correlates as much at twice the lag.
    is_single = again < peak / 2
    return bool(peak > _SIGNIFICANCE * lags.mean() and is_single and _PREFIX_SHARES[0] < peak**0.5 < _PREFIX_SHARES[1])
