"""Which bands of a spectrogram hold something other than the receiver's noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify.frontend.spectrum import plateau, runs, standing_out

# How far above a floor something must stand. A nested floor may really be the rippled top of a wide signal.
_EDGE_MARGIN = 1.35
_PEAK_MARGIN = 1.5
_NESTED_PEAK_MARGIN = 3.0
_NARROWEST_PLATEAU = 24  # bins
_SHORTEST_PLATEAU = 24  # frames
_STOPBAND = 10.0  # a receiver's passband stands at least this far above what lies outside it
_NOISE_VARIANCE = 1.8  # of a sum of bins over the sum of their squared means, with a Hann window
_WEAK_LINES = 0.25  # of a plateau's power


@dataclass(frozen=True)
class Region:
    low: int
    high: int
    floor: float  # noise power per bin
    flat: bool = False  # steady and flat: a wide signal, or noise in the receiver's passband. The model tells which.
    line: bool = False  # a steady tone

    @property
    def bins(self) -> slice:
        return slice(self.low, self.high)

    @property
    def width(self) -> int:
        return self.high - self.low

    def holds(self, other: "Region") -> bool:
        return other is not self and self.low <= other.low and other.high <= self.high


@dataclass(frozen=True)
class Levels:
    """Power per bin in a stretch of frames."""

    first_bin: int  # those below it are a mirror image
    power: np.ndarray  # (frames, bins)
    mean: np.ndarray
    groups: np.ndarray  # the means of short groups of frames, which show bursts
    group_frames: int
    quietest: np.ndarray  # smoothed, in the quietest group
    background: np.ndarray  # the same with a memory of earlier stretches, so that a long signal does not become it


def find_regions(levels: Levels) -> list[Region]:
    background = levels.background[levels.first_bin :]
    floor = plateau(background, spread=2) or float(np.quantile(background, 0.1))
    whole = Region(levels.first_bin, len(levels.mean), min(float(background.min()), floor / 4))
    return _split(levels, whole, floor, _above(levels, whole, floor, _PEAK_MARGIN), wide=True)


def _split(levels: Levels, parent: Region, floor: float, children: list[Region], wide: bool) -> list[Region]:
    """The `children` that stand on the plateau `floor` inside `parent`, or the plateau itself if it may be a signal."""
    if _is_white(levels, parent) and (children or not _is_steadier_than_noise(levels, parent)):
        return [found for child in children for found in _inside(levels, child)]
    flat = replace(parent, flat=True)
    plateau_power = floor * parent.width
    child_power = sum(levels.mean[child.bins].sum() - floor * child.width for child in children)
    if not children or (child_power < plateau_power and _is_steadier_than_noise(levels, parent)):
        return [flat]
    if not all(child.line for child in children):
        return [found for child in children if wide or not child.line for found in _inside(levels, child)]
    if not wide:  # its lines are its own: a carrier, or pilots
        return [flat]
    return [*children, flat] if child_power < _WEAK_LINES * plateau_power else children


def _inside(levels: Levels, region: Region) -> list[Region]:
    """Noise in a receiver's passband stands out from the stopband just as a signal does, so search that too."""
    if region.width < _NARROWEST_PLATEAU or len(levels.power) < _SHORTEST_PLATEAU:
        return [region]
    wide = region.width > len(levels.mean) / 2
    # When most of the band has risen, the gain has changed, and the remembered background is out of date.
    for quiet in (levels.background, levels.quietest)[: 1 + wide]:
        floor = plateau(quiet[region.bins], spread=3)
        if floor is not None and floor > 1.5 * region.floor:
            break
    else:
        return [region]
    children = _above(levels, region, floor, _NESTED_PEAK_MARGIN)
    if children and _is_own_shape(region, floor, children, wide):
        return [region]
    return _split(levels, region, floor, children, wide and floor > _STOPBAND * region.floor)


def _is_white(levels: Levels, region: Region) -> bool:
    """A floor that runs from edge to edge is noise, unless its envelope is constant: other signals leave a guard."""
    if region.width < 0.95 * (len(levels.mean) - levels.first_bin):
        return False
    smoothed = uniform_filter1d(levels.mean[region.bins], 32)
    return bool(2 * np.count_nonzero(smoothed < 2 * smoothed.min()) > len(smoothed))


def _is_own_shape(region: Region, floor: float, children: list[Region], wide: bool) -> bool:
    """Whether the peaks on a plateau are ripple, tones or a preamble's lines, rather than signals in a passband."""
    if floor < _STOPBAND * region.floor and (len(children) > 1 or children[0].width < _NARROWEST_PLATEAU / 2):
        return True
    covered = sum(child.width for child in children) if wide else children[-1].high - children[0].low
    return len(children) > 1 and covered > region.width / 2


def _is_steadier_than_noise(levels: Levels, region: Region) -> bool:
    """A carrier that is keyed in phase or frequency has nearly the same power in each frame. Noise does not."""
    frames = len(levels.power)
    if frames < 6:
        return False
    mean = levels.mean[region.bins]
    # A tone's bins are steady whatever lies under them.
    noise_variance = _NOISE_VARIANCE * np.square(np.minimum(mean, 2 * np.sort(mean)[int(0.8 * len(mean))])).sum()
    variance = np.square(np.diff(levels.power[:, region.bins].sum(1).astype(np.float64))).mean() / 2
    return bool(variance < noise_variance * min(0.7, np.exp(-5 / frames**0.5)))


def _above(levels: Levels, parent: Region, floor: float, margin: float) -> list[Region]:
    mean, groups = levels.mean[parent.bins] / floor, (levels.groups[:, parent.bins] / floor).astype(np.float32)

    def beyond(sigmas: float, margin: float) -> np.ndarray:
        lasting = standing_out(mean, len(levels.power), sigmas, margin, (1, 5, 17))
        return lasting | standing_out(groups, levels.group_frames, sigmas + 0.7, margin, (3, 17)).any(0)

    peaks = beyond(4.5, margin)
    if not peaks.any():
        return []
    return [
        Region(parent.low + low, parent.low + high, floor, line=_is_steady_line(groups[:, low:high]))
        for low, high in runs(beyond(2.8, _EDGE_MARGIN), gap=3)
        if peaks[low:high].any()
    ]


def _is_steady_line(groups: np.ndarray) -> bool:
    excess = groups.mean(0) - 1
    peak = int(excess.argmax())
    narrow = excess[max(peak - 2, 0) : peak + 3].sum() > 0.8 * excess.sum()
    return bool(narrow and groups[:, peak].min() > 0.2 * groups[:, peak].mean())
