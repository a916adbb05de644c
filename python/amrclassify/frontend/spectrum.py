"""Measurements on averaged power spectra: the noise level, what stands above it, and how wide that is."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify.frontend.cfar import noise_quantile

_LINE_BINS = 5  # a spectral line's main lobe and first sidelobe
_LINE_ALLOWANCE = 0.1


def standing_out(ratio: np.ndarray, frames: float, sigmas: float, margin: float, widths: tuple[int, ...]) -> np.ndarray:
    """Which bins of a power-to-floor `ratio`, smoothed over any of `widths`, are more than `margin` times noise."""
    found = np.zeros(ratio.shape, bool)
    for width in widths:
        threshold = margin * noise_quantile(float(frames), float(width), sigmas)
        # Without the limit, smoothing would spread a strong signal over its neighbours.
        found |= uniform_filter1d(np.minimum(ratio, 2 * threshold), width) > threshold
    return found


def runs(mask: np.ndarray, gap: int = 0) -> list[tuple[int, int]]:
    """The start and end of each stretch of True, bridging up to `gap` False values."""
    where = np.flatnonzero(mask)
    if not len(where):
        return []
    breaks = np.flatnonzero(np.diff(where) > gap + 1)
    starts = [where[0], *where[breaks + 1]]
    return [(int(start), int(last) + 1) for start, last in zip(starts, [*where[breaks], where[-1]], strict=True)]


def occupied_band(spectrum: np.ndarray, floor: float, frames: float, share: float) -> tuple[float, float] | None:
    """The band that holds `share` of the power above the floor, in bins: bin `i` spans `i - 1/2` to `i + 1/2`.

    The strongest few bins are cut down first: a carrier would hide the width of its sidebands.
    """
    ratio = spectrum.astype(np.float64) / floor
    excess = np.maximum(ratio - 1, 0) * standing_out(ratio, frames, 4.0, 1.2, (1, 7, 31))
    if not excess.any():
        return None
    below_line = np.sort(excess)[-min(_LINE_BINS + 1, len(excess))]
    total, excess = excess.sum(), np.minimum(excess, max(below_line, 2e-3 * excess.max()))
    # What is left of a keyed carrier has long tails, made by its edges and not by its symbols.
    share -= _LINE_ALLOWANCE * min(1.0, 2 * (1 - excess.sum() / total))
    cumulative = np.cumsum(excess)
    tail = (1 - share) / 2
    low, high = np.interp([tail, 1 - tail], np.append(0, cumulative / cumulative[-1]), np.arange(len(excess) + 1))
    return float(low) - 0.5, float(high) - 0.5


def local_floor(spectrum: np.ndarray, wanted: np.ndarray, stretch: int) -> np.ndarray:
    """The mean power of a periodogram's continuous part at the consecutive bins `wanted`, which may wrap round."""
    around = np.arange(wanted[0] - stretch // 2, wanted[-1] + stretch * 3 // 2)
    around = around[: len(around) // stretch * stretch].reshape(-1, stretch)
    # The median of noise's power is ln 2 of its mean, and ignores a line.
    floor = np.interp(wanted, around.mean(1), np.median(spectrum[around % len(spectrum)], 1) / np.log(2))
    return np.maximum(floor, 1e-5 * spectrum[wanted % len(spectrum)].max() + 1e-20)
