"""Taking clicks out, so that ignition noise or a switch neither is a signal nor joins two."""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from amrclassify.frontend.spectrogram import power_of

_CELL = 16  # samples
_CLEAR_CELLS = 24  # on each side; pulses that come closer may be a signal's
_TOWERING = 8.0
_SUSPECT = 1.25  # times the level of the frames around it, across the whole band
_LONGEST_CLICK = 24  # samples
_CLICK_SHARE = 0.3  # of the frame's extra energy


def blank_clicks(samples: np.ndarray) -> None:
    """Flatten, in place, each impulse that towers over the samples on both sides of it."""
    cells = samples[: len(samples) // _CELL * _CELL].reshape(-1, _CELL)
    if len(cells) < 4 * _CLEAR_CELLS:
        return
    parts = cells.view(np.float32)
    energy = np.einsum("ci,ci->c", parts, parts)
    for cell in 2 + np.flatnonzero(energy[2:-2] > _TOWERING * np.maximum(energy[:-4], energy[4:])):
        around = np.r_[max(cell - _CLEAR_CELLS, 0) : cell - 1, cell + 2 : min(cell + _CLEAR_CELLS, len(cells))]
        if energy[cell] > _TOWERING * energy[around].max():
            cells[cell - 1 : cell + 2] = cells[around].mean()


def dim_clicks(spectra: np.ndarray, power: np.ndarray) -> None:
    """For clicks that hid under a signal: scale `power`, in place, by as much as each lifted its frame's floor."""
    frames, size = power.shape
    if frames < 6:
        return
    mean = np.maximum(power.mean(0), 1e-30)
    level = np.einsum("fb,b->f", power, 1 / mean)  # as a matrix product, it would set every core spinning
    # A click falls into two frames, so the comparison is with the next ones out.
    around = np.pad(level, 2, "reflect")
    for frame in np.flatnonzero(level > _SUSPECT * np.maximum(around[:-4], around[4:])):
        nearby = [frame + step for step in (-3, -2, 2, 3) if 0 <= frame + step < frames]
        # Whitening leaves a click as an impulse, even under a stronger signal.
        envelope = power_of(scipy.fft.ifft(spectra[frame] / np.sqrt(mean), norm="ortho"))
        peak = _LONGEST_CLICK * uniform_filter1d(envelope, _LONGEST_CLICK).max()
        if peak > _CLICK_SHARE * (level[frame] - level[nearby].min()) + 3 * _LONGEST_CLICK / size * level[nearby].min():
            usual = power[nearby].mean(0) + 1e-32
            bands = power[frame].reshape(-1, 16).sum(1, np.float64) / usual.reshape(-1, 16).sum(1)
            lift = max(float(np.quantile(bands, 0.6)), 1.0)
            # Signals that stood above the click stay as they were, or they would all seem to dip together.
            lifted = (bands > max(1.5, lift**0.5)).repeat(16)
            power[frame, lifted] = np.maximum(power[frame] / lift, np.minimum(power[frame], usual))[lifted]
