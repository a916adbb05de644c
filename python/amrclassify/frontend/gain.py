"""Undoing a receiver's changes of gain, which would otherwise look like a signal as wide as the band."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from amrclassify.frontend.cfar import noise_quantile
from amrclassify.frontend.noise_floor import CELLS, NoiseFloor
from amrclassify.frontend.order_statistics import column_medians, group_means, running_median
from amrclassify.jit import njit

SETTLING = 7  # groups of frames; anything shorter is a click or a burst

_BANDS = 16
_MEASURED = 64  # cells of time and frequency that each band's level is measured on
_MOST_GROUPS, _USUAL_GROUPS = 512, 64
_AWAY_FROM_DC = np.abs(np.arange(CELLS) - CELLS // 2) > 1  # a DC offset need not follow the gain
# Ratios of power.
_SMALLEST_STEP = 1.25
_LARGEST_STEP = 40.0
_ALIKE = 1.7
_JUMP = 4.0
_OCCUPIED = 3.0


class Bands:
    """A step's power in short groups of frames, and in a few bands of what the receiver passes."""

    def __init__(self, density: np.ndarray, bins: np.ndarray, frames: int) -> None:
        self.frames, self.group = frames, frames * CELLS  # the latter in samples
        self.cells = 0.55 * frames * len(bins) / _BANDS  # that are independent
        self.bins, self._density = bins, density
        self.spectra = group_means(density, frames)
        self.power = self.of(self.spectra)

    @classmethod
    def measured(cls, density: np.ndarray, heard: np.ndarray) -> "Bands | None":
        """From `(frames, CELLS)` in frames that do not overlap. None if there are too few."""
        bins = np.flatnonzero(heard & _AWAY_FROM_DC)
        frames = max(round(_MEASURED * _BANDS / max(len(bins), 1)), len(density) // _MOST_GROUPS)
        return cls(density, bins, frames) if len(bins) >= _BANDS and len(density) >= 2 * SETTLING * frames else None

    def of(self, spectra: np.ndarray) -> np.ndarray:
        sums = _band_sums(np.ascontiguousarray(spectra, np.float32).reshape(-1, CELLS), self.bins)
        return sums.reshape(*spectra.shape[:-1], _BANDS)

    def usual(self, groups: slice) -> np.ndarray:
        """The mean that each bin would have without its bursts."""
        return column_medians(self.spectra[groups]) / noise_quantile(float(self.frames), 1.0, 0.0)

    def quiet(self, groups: slice, bins: np.ndarray) -> np.ndarray:
        """The power in bands of these bins, in each group's quietest frame, which lies between any brief bursts."""
        first, end, _ = groups.indices(len(self.power))
        sums = _band_sums(self._density[first * self.frames : end * self.frames], bins)
        return sums.reshape(-1, self.frames, _BANDS).min(1)


class _Usual(NamedTuple):
    """How the band lately looked, at the first gain."""

    spectrum: np.ndarray  # with its steady signals
    empty_bins: np.ndarray
    quiet: np.ndarray  # in those

    @classmethod
    def of(cls, bands: Bands, groups: slice) -> "_Usual":
        spectrum = bands.usual(groups)
        empty = np.sort(bands.bins[np.argsort(spectrum[bands.bins])[: max(len(bands.bins) // 2, _BANDS)]])
        return cls(spectrum, empty, column_medians(bands.quiet(groups, empty)) + np.float32(1e-30))


class GainFollower:
    """A gain moves every part of the band alike, whereas even the widest signal leaves its guard band where it was."""

    def __init__(self) -> None:
        self.gain = 1.0  # of power, since the stream began
        self._usual: _Usual | None = None

    def level(self, samples: np.ndarray, density: np.ndarray, floor: NoiseFloor, ends_a_step: bool) -> None:
        """Bring samples and their density to the first gain, in place."""
        if self.gain != 1:
            samples *= np.float32(self.gain**-0.5)
            density /= np.float32(self.gain)
        if (bands := Bands.measured(density, floor.heard)) is None:
            return
        self._usual = self._usual or _Usual.of(bands, slice(SETTLING))
        usual = self._usual.spectrum
        noise = bands.of(np.minimum(floor.density, usual) if floor.density.any() else usual)
        if noise.min() > 1e-32 and (gains := _gains(bands, self._usual, noise)) is not None:
            gains, per_frame = gains.astype(np.float32), _per_frame(gains, bands, density, usual)
            density /= per_frame[: len(density), None]
            samples *= (per_frame**-0.5).repeat(CELLS)[: len(samples)]
            bands.spectra /= maximum_filter1d(gains, 3)[:, None]
            self.gain *= float(np.median(gains[-SETTLING:]))
        if ends_a_step:
            latest = slice(-min(max(len(bands.power) // 4, SETTLING), _USUAL_GROUPS), None)
            self._usual = _Usual.of(bands, latest)


@njit(fastmath={"reassoc"})
def _band_sums(spectra: np.ndarray, bins: np.ndarray) -> np.ndarray:
    sums, weights = np.empty((len(spectra), _BANDS), np.float32), np.zeros(CELLS, np.float32)
    for cell in bins:
        weights[cell] = 1
    for band in range(_BANDS):
        first, end = bins[band * len(bins) // _BANDS], bins[(band + 1) * len(bins) // _BANDS - 1] + 1
        for row in range(len(spectra)):
            total = np.float32(0)
            for cell in range(np.uint64(first), np.uint64(end)):
                total += weights[cell] * spectra[row, cell]
            sums[row, band] = total
    return sums


def _per_frame(gains: np.ndarray, bands: Bands, density: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Around a jump, each frame says which side it is on. Too much gain would be a burst, and too little a gap."""
    low, high = (
        np.pad(extreme(gains, 3).repeat(bands.frames), (0, bands.frames), "edge")
        for extreme in (minimum_filter1d, maximum_filter1d)
    )
    near = np.flatnonzero((high > _JUMP * low)[: len(density)])
    # Many changes come from bursts that overload the receiver, whose envelopes must stay as they are.
    near = near if np.count_nonzero(high > _ALIKE * low) <= 4 * bands.frames else near[:0]
    levels = high.copy()
    levels[near] = np.median(bands.of(density[near]) / bands.of(usual), 1).clip(low[near], high[near])
    return np.minimum(maximum_filter1d(levels, 3), high).astype(np.float32)


def _gains(bands: Bands, before: _Usual, noise: np.ndarray) -> np.ndarray | None:
    """Each group's gain; None if it never changed. `noise` is the floor's power in each band."""
    power, usual = bands.power, bands.of(before.spectrum)
    steady = running_median(column_medians((power / usual).T), SETTLING) + 1e-30
    change = np.abs(np.log(steady))
    if np.count_nonzero(change > np.log(_SMALLEST_STEP)) < SETTLING // 2:
        return None
    # A crowd of signals, or of wide bursts, can move most bands alike, but not the noise between them.
    quiet = bands.quiet(slice(None), before.empty_bins) / before.quiet
    in_gaps = np.log(running_median(column_medians(quiet.T), SETTLING) + 1e-30) * np.sign(steady - 1)
    has_moved = in_gaps > np.maximum(change / 2, np.log(_SMALLEST_STEP))
    if np.count_nonzero(has_moved) < SETTLING // 2:
        return None
    power = running_median(power, SETTLING)
    emptiest = (power / noise).min(1) / (usual / noise).min()
    ratios = np.sort(power / usual)
    # A burst that covers the band would bury the signals in it, so a step that they take part in may be far larger.
    of_signals = power.max(1) / usual.max() + 1e-30
    keeps_shape = (usual.max() > _OCCUPIED * np.median(usual)) & (np.abs(np.log(of_signals / steady)) < np.log(_ALIKE))
    is_gain = np.abs(np.log(emptiest / steady + 1e-30)) < np.log(_ALIKE)
    is_gain &= (ratios[:, 3 * _BANDS // 4] < steady * _ALIKE) & (keeps_shape | (change < np.log(_LARGEST_STEP)))
    is_gain &= has_moved | (change < np.log(_SMALLEST_STEP))
    if np.count_nonzero(is_gain & (change > np.log(_SMALLEST_STEP))) < SETTLING // 2:
        return None
    # While a wide signal hides the floor, the last known gain stands.
    latest = np.maximum.accumulate(np.where(is_gain, np.arange(len(is_gain)), -1))
    return np.append(steady, 1.0)[latest]
