"""Where, in time and frequency, a stretch of frames holds signals."""

import cmath
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import ndtri

from amrclassify.frontend.clicks import dim_clicks
from amrclassify.frontend.emitters import join_regions
from amrclassify.frontend.neighbours import separate
from amrclassify.frontend.regions import Levels, Region, find_regions
from amrclassify.frontend.spectrogram import power_of, without_dc
from amrclassify.frontend.spectrum import noise_quantile, occupied_band

GAP_POWER = 0.03  # of a signal's peak: less is a gap, or the leak of a transmitter that is off
_DYNAMIC_RANGE = 1e-7  # stands in for the floor of a noiseless signal
_CLEAN_CUT = 8.0  # a watched band's peak, over the level at its edges
_IMAGE = 0.1  # of its source's power, at most
_BACKGROUND_BINS = 9
_BACKGROUND_RISE = 1.04  # per search


@dataclass(frozen=True)
class Detection:
    region: Region
    room: tuple[int, int]  # the bins up to its neighbours
    holes: list[slice]  # the bins of tones within it, which are signals of their own
    band: tuple[float, float]  # the bins that hold its power
    power: np.ndarray  # above the floor, per frame; zero where it is off

    @property
    def width(self) -> float:
        return max(self.band[1] - self.band[0], 1.0)


class Detector:
    """Remembers the receiver's background and DC offset from one search to the next."""

    def __init__(self, power_share: float) -> None:
        self.dc = 0j  # the middle bin's value when no signal was on it
        self._power_share = power_share
        self._background: np.ndarray | None = None
        self._centres: list[float] = []  # of the last search's signals

    def search(self, spectra: np.ndarray, whole: slice, real: bool, edges: tuple[float, float]) -> list[Detection]:
        """Detections in `(frames, bins)` spectra, which lose their DC. Only `whole` frames lie within the stream."""
        size = spectra.shape[1]
        middle = spectra[:, size // 2].copy()
        # The mirror image of receiver audio is no second signal.
        first_bin = size // 2 + 2 if real and not _is_baseband(power_of(spectra[whole]).mean(0)) else 0
        without_dc(spectra, _likely_dc(spectra[whole]))
        power = power_of(spectra)
        # What is left of a bare DC offset is rounding error.
        if power[whole].max() <= 1e-10 * power_of(middle).max() + 1e-32:
            return []
        dim_clicks(spectra[whole], power[whole])
        levels = self._levels(power[whole], first_bin)
        # The floor is measured on the whole band, since the watched part may hold nothing but signal.
        lowest, highest = ((edge + 0.5) * size for edge in edges)
        found = [part for region in find_regions(levels) for part in separate(region, levels, self._centres)]
        first_bin, end_bin = max(first_bin, round(lowest)), min(size, round(highest) + 1)
        watched = [part for region in found if (part := _watched(region, first_bin, end_bin, levels.mean))]
        regions = join_regions(watched, power[whole], levels.mean, self._centres)
        regions = [region for region in regions if not _is_image(region, levels.mean, spectra[whole])]

        first, end, _ = whole.indices(len(power))
        detections = []
        for region in regions:
            low = max([min(first_bin, region.low), *(other.high for other in regions if other.high <= region.low)])
            high = min([max(end_bin, region.high), *(other.low for other in regions if other.low >= region.high)])
            band = self._band(levels, region)
            holes = [other.bins for other in regions if region.holds(other)]
            # The frames at the stream's ends are taken to be like their neighbours.
            activity = _activity(power[whole], band, region.floor)
            if len(activity) < len(power):
                activity = np.pad(activity, (first, len(power) - end), "edge")
            detections.append(Detection(region, (low, high), holes, band, activity))

        self._centres = [sum(detection.band) / 2 for detection in detections]
        idle = np.zeros(len(middle), bool)
        idle[whole] = True
        for detection in detections:
            if not detection.region.flat and detection.band[0] - 2 < size // 2 < detection.band[1] + 2:
                idle &= detection.power == 0
        if idle.any():
            dc = _median(middle[idle])
            if abs(dc) ** 2 < 0.05 * levels.background[size // 2] or not _is_carrier(dc, spectra[whole]):
                self.dc = dc
        return detections

    def _levels(self, power: np.ndarray, first_bin: int) -> Levels:
        frames, size = power.shape
        group_frames = min(max(frames // 8, 1), 8)
        groups = power[frames % group_frames :].reshape(-1, group_frames, size).mean(1).astype(np.float64)
        mean = power.mean(0).astype(np.float64)
        lowest_of_noise = noise_quantile(group_frames, _BACKGROUND_BINS, ndtri(0.625 / (len(groups) + 0.25)))
        quietest = uniform_filter1d(groups, _BACKGROUND_BINS).min(0) / lowest_of_noise
        remembered = quietest if self._background is None else self._background * _BACKGROUND_RISE
        least = _DYNAMIC_RANGE * mean.max()
        self._background = np.maximum(np.minimum(quietest, remembered), 1e-3 * least)
        quietest, background = np.maximum(quietest, least), np.maximum(self._background, least)
        return Levels(first_bin, power, mean, groups, group_frames, quietest, background)

    def _band(self, levels: Levels, region: Region) -> tuple[float, float]:
        band = occupied_band(
            levels.mean[region.bins], region.floor, len(levels.power), self._power_share, with_line=True
        )
        if band is None or (band[1] - band[0] < 0.25 * region.width and _is_faint(levels, region)):
            return region.low - 0.5, region.high - 0.5
        return region.low + band[0], region.low + band[1]


def _watched(region: Region, first: int, end: int, mean: np.ndarray) -> Region | None:
    """The part between two bins. If they cut through one signal, that is taken whole or not at all, by its centre."""
    part = replace(region, low=max(region.low, first), high=min(region.high, end))
    if part == region or part.width <= 0:
        return region if part.width > 0 else None
    cuts = [part.low] * (part.low > region.low) + [part.high - 1] * (part.high < region.high)
    if mean[part.bins].max() > _CLEAN_CUT * mean[cuts].max():
        return part
    own = mean[region.bins]
    return region if first <= region.low + np.arange(region.width) @ own / own.sum() < end else None


def _is_image(region: Region, mean: np.ndarray, spectra: np.ndarray) -> bool:
    """Unequal I and Q leave a weak conjugate of each signal on the other side of DC."""
    size, low = len(mean), max(region.low, 1)
    own, opposite = slice(low, region.high), slice(size - low, size - region.high, -1)
    own_power, opposite_power = mean[own].sum() - region.floor * region.width, mean[opposite].sum()
    if not 0 < own_power < _IMAGE * opposite_power:
        return False
    coherent = (spectra[:, own] * spectra[:, opposite]).sum(dtype=np.complex128) / len(spectra)
    return bool(abs(coherent) ** 2 > 0.4 * own_power * opposite_power)


def _is_faint(levels: Levels, region: Region) -> bool:
    """A short burst barely shows in the mean, which then says little about its width."""
    return bool(levels.mean[region.bins].mean() < 2 * region.floor)


def _is_baseband(mean: np.ndarray) -> bool:
    """Real samples from a simulation peak at DC and have no noise; audio from a receiver does neither."""
    middle = len(mean) // 2
    positive = mean[middle + 2 :]  # clear of a DC offset's own bins
    peaks_at_dc = min(mean[middle], positive[:2].max()) > positive.max() / 3 or mean[middle] > 2 * positive.sum()
    return bool(peaks_at_dc and np.quantile(positive, 0.1) < 1e-3 * positive.max())


def _likely_dc(spectra: np.ndarray) -> complex:
    middle = spectra.shape[1] // 2
    nearby = power_of(spectra[:, middle - 16 : middle + 17])
    # A signal beside DC can cancel the offset for a moment, but it cannot hide its own sidebands.
    calm = nearby.sum(1) - nearby[:, 15:18].sum(1)
    return _median(spectra[calm <= np.sort(calm)[len(calm) // 2], middle])


def _is_carrier(dc: complex, spectra: np.ndarray) -> bool:
    """Whether mirrored sidebands are in step with `dc`, as with AM or keying that is tuned exactly to zero."""
    middle = spectra.shape[1] // 2
    upper, lower = spectra[:, middle + 2 : middle + 66], spectra[:, middle - 2 : middle - 66 : -1]
    mirrored = (upper * lower).sum(dtype=np.complex128) * dc.conjugate() ** 2
    return bool(mirrored.real > 0.3 * abs(dc) ** 2 * power_of(upper).sum(dtype=np.float64))


def _median(values: np.ndarray) -> complex:
    """Along the mean's direction and across it, so that it turns with the receiver's phase."""
    direction = cmath.exp(1j * cmath.phase(values.sum()))
    values, middle = values / direction, [(len(values) - 1) // 2, len(values) // 2]
    return complex(*np.sort([values.real, values.imag])[:, middle].mean(1)) * direction


def _activity(power: np.ndarray, band: tuple[float, float], floor: float) -> np.ndarray:
    bins = slice(max(int(band[0] + 0.5), 0), int(band[1] + 0.5) + 1)
    width = power[:, bins].shape[1]
    excess = power[:, bins].sum(1, np.float64) / (floor * width) - 1
    # Smooth no more than it takes to lift the signal clear of the noise, so that strong bursts keep sharp ends.
    for frames in (1, 3, 9, 27):
        smoothed = uniform_filter1d(excess, frames)
        noise = 1.2 * noise_quantile(frames, width, 4.0) - 1
        if smoothed.max() > 4 * noise or (frames > 1 and noise < 0.6):
            break
    peak = smoothed.max()
    threshold = max(min(noise, peak / 2), GAP_POWER * peak, 0)
    return np.where(smoothed > threshold, smoothed * floor * width, 0.0)
