"""Undoing a receiver's changes of gain, which would otherwise look like a signal as wide as the band."""

import numpy as np
from scipy.ndimage import median_filter

from amrclassify.frontend.spectrogram import power_of, without_dc

_BANDS = 16
_SMALLEST_STEP = 1.3  # times the power
_LARGEST_STEP = 40.0
_SETTLING = 7  # frames; anything shorter is a click or a burst


class GainFollower:
    """A gain moves every part of the band alike. Even the widest signal leaves its guard band where it was."""

    def __init__(self) -> None:
        self.gain = 1.0  # of power, since the stream began
        self._reference: np.ndarray | None = None  # the power in each band, at the first gain

    def level(self, spectra: np.ndarray, whole: slice) -> None:
        """Bring new frames, in place, to the stream's first gain. Only `whole` ones lie within the stream."""
        if self.gain != 1:
            spectra *= np.float32(self.gain**-0.5)
        frames = spectra[whole]
        if len(frames) < 2 * _SETTLING:
            return
        # A DC offset need not follow the gain, so the bands leave out its bins.
        parts = frames.view(np.float32).reshape(len(frames), _BANDS, -1)[..., 4:-4]
        bands = np.einsum("fbi,fbi->fb", parts, parts).astype(np.float64)
        reference = bands[:_SETTLING].mean(0) if self._reference is None else self._reference
        gains = _gains(bands / reference) if reference.min() > 1e-32 else None
        if gains is not None:
            first = whole.indices(len(spectra))[0]
            padded = np.pad(gains, (first, len(spectra) - first - len(gains)), "edge")
            _rescale(spectra, padded)
            bands /= gains[:, None]
            self.gain *= float(np.median(gains[-_SETTLING:]))
        self._reference = bands[-4 * _SETTLING :].mean(0)


def _rescale(spectra: np.ndarray, gains: np.ndarray) -> None:
    """The DC offset may have jumped with the gain or not. It is held level, since a jump would look like keying."""
    middle = spectra[:, spectra.shape[1] // 2]
    offsets = median_filter(middle.real, 2 * _SETTLING + 1) + 1j * median_filter(middle.imag, 2 * _SETTLING + 1)
    without_dc(spectra, offsets[:, None])
    spectra *= (gains**-0.5).astype(np.float32)[:, None]
    # The jump itself splashes into the frames that hold it.
    for frame in 1 + np.flatnonzero(np.abs(np.log(gains[2:] / gains[:-2])) > np.log(_SMALLEST_STEP)):
        nearby = np.sort(power_of(spectra[max(frame - 5, 0) : frame + 6]), 0)
        spectra[frame] *= np.sqrt(np.minimum(1, 3 * nearby[len(nearby) // 2] / (power_of(spectra[frame]) + 1e-32)))
    without_dc(spectra, -offsets[-1] * gains[-1] ** -0.5)


def _gains(ratios: np.ndarray) -> np.ndarray | None:
    """From `(frames, bands)` of power over the reference, each frame's gain; None if it never changed."""
    typical = np.sort(ratios)[:, _BANDS // 2 - 1 : _BANDS // 2 + 1].mean(1)
    if 1 / 1.2 < typical.mean() < 1.2 and 1 / 1.2 < typical[-_SETTLING:].mean() < 1.2:
        return None
    ordered = np.sort(median_filter(ratios, (_SETTLING, 1)))
    steady = median_filter(typical, _SETTLING)
    alike = (ordered[:, 0] > steady / 1.7) & (ordered[:, 3 * _BANDS // 4] < steady * 1.7)
    alike &= (steady < _LARGEST_STEP) & (steady > 1 / _LARGEST_STEP)
    changed = alike & ((steady > _SMALLEST_STEP) | (steady < 1 / _SMALLEST_STEP))
    if changed.sum() < _SETTLING // 2:
        return None
    # While a wide signal hides the floor, the last known gain stands.
    latest = np.maximum.accumulate(np.where(alike, np.arange(len(alike)), -1))
    return np.append(steady, 1.0)[latest]
