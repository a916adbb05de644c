"""Telling a plateau of noise from a signal that is as flat, without a model."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from amrclassify import fourier
from amrclassify.dsp import at_unit_power, power_of
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.prefix import has_cyclic_prefix, limited_spectrum
from amrclassify.jit import njit

_NOTCH_BINS = 32
# Times a plateau's level.
_NOTCHED = 5.0
_GAP = 0.12
_SILENT = 0.01
_MOMENT = 64  # samples
_STEADIER = 0.7  # of the variance that noise would give the power of the whole
_LINE_SHARE = 0.1
_BURSTY = 1.3  # times the variance of the power of noise


def looks_like_noise(baseband: Baseband, box: Box, level: float, guarded: bool, may_vary: bool = False) -> bool:
    """Whether a plateau of this density is steady and Gaussian, and has no cyclic prefix.

    It is `guarded` if the spectrum falls away on each side of it. The level of a hump or a swell `may_vary`.
    """
    if box.duration * box.width < 4 * _MOMENT:
        return True
    # The narrower signals on the plateau are notched out.
    spectrum = fourier.fft(baseband.samples, fourier.next_fast_len(len(baseband.samples)))
    if not _notch(spectrum, _NOTCHED * level * len(baseband.samples) * baseband.rate):
        return True
    rest = fourier.ifft(spectrum, overwrite_x=True)[: len(baseband.samples)]
    moments, mean, variance, whole_variance, mean_of_peaks = _envelopes(baseband.samples, rest, level)
    if not guarded:  # a dropout in the receiver's own noise is no gap
        moments = moments[minimum_filter1d(moments, 3) > _SILENT]
        if not len(moments):
            return True
    has_gaps = np.quantile(moments, 0.03) < _GAP * min(box.width, np.median(moments))
    # A coarse converter flattens noise's envelope too, so a plateau from edge to edge must be far steadier.
    is_steady = variance < ((0.9 if guarded else 0.45) - 6 / len(rest) ** 0.5) * mean**2
    # The skirts of FSK look like noise by themselves, but they even out the envelope of its tones.
    is_skirts = whole_variance < _STEADIER * (variance + 2 * mean * mean_of_peaks)
    # Where the level may vary, gaps prove nothing, and only a steady stretch can show faint PAM.
    is_keyed = variance < _BURSTY * mean**2 and _is_one_dimensional(rest) if may_vary else has_gaps
    if is_keyed or is_steady or is_skirts:
        return False
    return not (guarded and has_cyclic_prefix(limited_spectrum(baseband._replace(samples=rest), box.low, box.high)))


@njit()
def _notch(spectrum: np.ndarray, most: float) -> bool:
    """Zero each run of bins whose mean power is over `most`, and say whether anything is left."""
    totals, zeroed_to = np.zeros(len(spectrum) + 1), 0
    for index in range(len(spectrum)):
        totals[index + 1] = (
            totals[index] + np.float64(spectrum[index].real) ** 2 + np.float64(spectrum[index].imag) ** 2
        )
    for end in range(_NOTCH_BINS, len(totals)):
        if totals[end] - totals[end - _NOTCH_BINS] > most * _NOTCH_BINS:
            for index in range(max(end - _NOTCH_BINS, zeroed_to), end):
                spectrum[index] = 0
            zeroed_to = end
    return bool(spectrum.any())


@njit(fastmath={"reassoc", "contract"})
def _envelopes(whole: np.ndarray, plateau: np.ndarray, level: float) -> tuple[np.ndarray, float, float, float, float]:
    """Power over `level`: the plateau's in each moment, its mean and variance, the whole's variance, the peaks'."""
    moments, count = np.zeros(len(whole) // _MOMENT + 1), len(whole)
    squares = wholes = whole_squares = peaks = 0.0
    for moment in range(len(moments)):
        ones, others, total = whole[moment * _MOMENT :][:_MOMENT], plateau[moment * _MOMENT :][:_MOMENT], 0.0
        for index in range(len(ones)):
            one, other = ones[index] + 0j, others[index] + 0j  # in double precision
            a, b, c, d = one.real, one.imag, other.real, other.imag
            total, squares = total + c * c + d * d, squares + (c * c + d * d) ** 2
            wholes, whole_squares = wholes + a * a + b * b, whole_squares + (a * a + b * b) ** 2
            peaks += (a - c) ** 2 + (b - d) ** 2
        moments[moment] = total / (level * _MOMENT)
    mean, whole_mean = moments.sum() * _MOMENT / count, wholes / count / level
    variance, whole_variance = squares / count / level**2 - mean**2, whole_squares / count / level**2 - whole_mean**2
    return moments[:-1], mean, variance, whole_variance, peaks / count / level


def _is_one_dimensional(samples: np.ndarray) -> bool:
    """PAM has the kurtosis of noise, but its square holds a line at twice its carrier."""
    squares = power_of(fourier.fft(at_unit_power(samples[-(2**12) :]) ** 2, 2**13))
    return bool(squares.max() > _LINE_SHARE * squares.sum() / 2)
