"""A noise squelch: when an FM receiver's audio holds a transmission, and when only hiss or silence."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from amrclassify import fourier
from amrclassify.dsp import power_of
from amrclassify.frontend.spectrum import runs

HISS, SILENCE, SIGNAL = range(3)

_FRAME_SECONDS = 0.008  # under a third of a TDMA slot
_MESSAGE_BAND, _NOISE_BAND = (100, 3000), (5000, 8000)  # hertz
_TOP = 0.45  # cycles per sample; a slow stream's noise band moves down to end here
# Ratios of power.
_STEEPEST_HISS = 60.0  # from the message band's density to the noise band's, which de-emphasis makes about 25
_QUIETED = 3.0
_FULLY_QUIETED = 6.0
_SILENT = 300.0
_LEAST_KURTOSIS = 1.75  # of hiss, which has 3 until it is clipped; two levels have 1, and a tone 1.5
_SUSTAINED = 9  # frames


class Squelch:
    """A carrier captures an FM receiver, and its hiss falls. The noise band shows that, since no message reaches it."""

    def __init__(self, sample_rate: float) -> None:
        self.frame = max(round(_FRAME_SECONDS * sample_rate), 32)
        self.has_own_noise_band = _NOISE_BAND[1] < _TOP * sample_rate
        lowered = min(_TOP * sample_rate / _NOISE_BAND[1], 1)
        bands = np.array([_MESSAGE_BAND, _NOISE_BAND]) * [[lowered**0.5], [lowered]]
        self._bands = [slice(*np.ceil(band * self.frame / sample_rate).astype(int)) for band in bands]
        self._hiss = np.zeros(2)  # its densities in both bands, at the loudest that has been heard
        self._loudest = 0.0  # frame's variance

    def measure(self, audio: np.ndarray) -> np.ndarray:
        """A row for each whole frame: the densities in both bands, the variance and the kurtosis."""
        frames = audio[: len(audio) // self.frame * self.frame].reshape(-1, self.frame).astype(np.float64)
        centred = frames - frames.mean(1, keepdims=True)
        spectra, squares = power_of(fourier.rfft(centred * np.hanning(self.frame))), np.square(centred)
        variance = squares.mean(1) + 1e-100
        densities = [spectra[:, band].mean(1) + 1e-100 for band in self._bands]
        return np.stack([*densities, variance, np.square(squares).mean(1) / variance**2], 1)

    def states(self, measures: np.ndarray) -> np.ndarray:
        """`HISS`, `SILENCE` or `SIGNAL` for each of the recent frames."""
        message, noise, variance, kurtosis = median_filter(measures, (3, 1), mode="nearest").T
        is_hissy = (message < _STEEPEST_HISS * noise) & (kurtosis > _LEAST_KURTOSIS)
        for first, end in runs(is_hissy & (noise > self._hiss[1] * 1.5)):
            if end - first >= _SUSTAINED and (levels := np.median(measures[first:end, :2], 0))[1] > self._hiss[1]:
                self._hiss = levels
        tilt = (self._hiss[0] + 1e-100) / (self._hiss[1] + 1e-100)
        is_hiss = is_hissy & (noise * _QUIETED > (self._hiss[1] or np.inf)) & (message < _QUIETED * tilt * noise)
        self._loudest = max(0.98 * self._loudest, variance[~is_hiss].max(initial=0))
        is_loud = maximum_filter1d(variance * ~is_hiss, _SUSTAINED) > max(self._loudest / _SILENT, 1e-90)
        return np.where(is_hiss, HISS, np.where(is_loud, SIGNAL, SILENCE))

    def shows_quieting(self, measures: np.ndarray, states: np.ndarray) -> bool:
        """Whether the hiss has given way to a message. A change of gain would lower both bands alike."""
        message, noise = (measures[:, :2] / (self._hiss + 1e-100)).T
        is_quieted = (states == SIGNAL) & (noise * _FULLY_QUIETED < 1) & (message > _FULLY_QUIETED * noise)
        is_heard = is_quieted & (message > 0.03) & (measures[:, 0] > _QUIETED * measures[:, 1])
        return (
            self.has_own_noise_band and min(np.count_nonzero(is_heard), np.count_nonzero(states == HISS)) >= _SUSTAINED
        )
