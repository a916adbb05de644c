"""Telling an unmodulated carrier from AM."""

import numpy as np

from amrclassify.frontend.spectrogram import at_unit_power

_LAG = 8  # samples: long enough for audio to change, and too short for a carrier to drift
_WILDEST_SWING = 0.1  # the magnitude of noise has a variance of 0.21, however narrow it is
_FAINTEST_SWING = 0.004  # of the carrier's power, which is 9% modulation by a tone


def is_bare_carrier(samples: np.ndarray) -> bool:
    """Noise shakes a carrier's magnitude and phase alike. AM shakes the magnitude more."""
    samples = at_unit_power(samples)
    turns = samples[_LAG:] * samples[:-_LAG].conj()
    coherence, magnitude = complex(turns.mean()), np.abs(samples)
    if abs(coherence) < 0.7 or magnitude.var() > _WILDEST_SWING:
        return False
    radial = float(np.square(magnitude[_LAG:] - magnitude[:-_LAG]).mean())
    angular = float((np.square((turns * coherence.conjugate()).imag / abs(coherence)) / np.abs(turns).clip(0.3)).mean())
    # Each variance is measured on about half as many independent values as there are samples.
    return radial < angular * (1.03 + 7 / len(samples) ** 0.5) + 2 * _FAINTEST_SWING
