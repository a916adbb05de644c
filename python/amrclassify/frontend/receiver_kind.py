"""Whether a stream is I/Q or a receiver's audio."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify.dsp import power_of
from amrclassify.frontend.stft import short_time_density

_BINS = 256
_PROBED = 4096  # samples
_SOUND_CARD_LEVELS = 32768
_FEWEST_LEVELS = 17


def real_axis(samples: np.ndarray) -> complex | None:
    """The direction of the line that the samples lie on, if they are real but for a turn of phase."""
    exact = samples[:: len(samples) // _PROBED + 1].astype(np.complex128)
    square = complex(np.square(exact).sum())
    return np.exp(0.5j * np.angle(square)) if abs(square) >= (1 - 1e-10) * power_of(exact).sum() else None


def is_simulated_baseband(samples: np.ndarray) -> bool:
    """Complex samples that are all real may be audio, or a simulation's BPSK or AM with no noise and no offset.

    The latter peaks at 0 Hz, leaves part of the band empty, and has not been rounded to 16 bits.
    """
    levels = samples[:_PROBED].real * _SOUND_CARD_LEVELS
    if len(samples) < _BINS or (np.array_equal(levels, levels.round()) and len(np.unique(levels)) >= _FEWEST_LEVELS):
        return False
    centred = samples[: 64 * _PROBED] - samples[: 64 * _PROBED].mean()
    positive = short_time_density(centred, _BINS, _BINS).mean(0)[_BINS // 2 :]
    return bool(
        positive[0] > uniform_filter1d(positive, 3).max() / 2 and np.quantile(positive, 0.1) < 1e-3 * positive.max()
    )
