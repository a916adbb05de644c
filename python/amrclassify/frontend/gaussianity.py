"""Telling a plateau of noise from a signal that is as flat, without a model."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from amrclassify import fourier
from amrclassify.dsp import at_unit_power, power_of
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.prefix import has_cyclic_prefix, limited_spectrum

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
    density = uniform_filter1d(power_of(spectrum).astype(np.float64), 32) / (len(baseband.samples) * baseband.rate)
    spectrum[maximum_filter1d(density, 32) > _NOTCHED * level] = 0
    if not spectrum.any():
        return True
    rest = fourier.ifft(spectrum)[: len(baseband.samples)]
    whole, plateau, peaks = (
        power_of(each).astype(np.float64) / level for each in (baseband.samples, rest, baseband.samples - rest)
    )
    moments = plateau[: len(plateau) // _MOMENT * _MOMENT].reshape(-1, _MOMENT).mean(1)
    if not guarded:  # a dropout in the receiver's own noise is no gap
        moments = moments[minimum_filter1d(moments, 3) > _SILENT]
        if not len(moments):
            return True
    has_gaps = np.quantile(moments, 0.03) < _GAP * min(box.width, np.median(moments))
    # A coarse converter flattens noise's envelope too, so a plateau from edge to edge must be far steadier.
    is_steady = plateau.var() < ((0.9 if guarded else 0.45) - 6 / len(plateau) ** 0.5) * plateau.mean() ** 2
    # The skirts of FSK look like noise by themselves, but they even out the envelope of its tones.
    is_skirts = whole.var() < _STEADIER * (plateau.var() + 2 * plateau.mean() * peaks.mean())
    # Where the level may vary, gaps prove nothing, and only a steady stretch can show faint PAM.
    is_keyed = plateau.var() < _BURSTY * plateau.mean() ** 2 and _is_one_dimensional(rest) if may_vary else has_gaps
    if is_keyed or is_steady or is_skirts:
        return False
    return not (guarded and has_cyclic_prefix(limited_spectrum(baseband._replace(samples=rest), box.low, box.high)))


def _is_one_dimensional(samples: np.ndarray) -> bool:
    """PAM has the kurtosis of noise, but its square holds a line at twice its carrier."""
    squares = power_of(fourier.fft(at_unit_power(samples[-(2**12) :]) ** 2, 2**13))
    return bool(squares.max() > _LINE_SHARE * squares.sum() / 2)
