"""Brief rises of the whole noise floor, as interference or an AGC gives, which the steady floor cannot follow."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from amrclassify.frontend.boxes import Box
from amrclassify.frontend.cfar import noise_quantile
from amrclassify.frontend.channelizer import Baseband, Channelizer
from amrclassify.frontend.gain import SETTLING, Bands
from amrclassify.frontend.gaussianity import looks_like_noise
from amrclassify.frontend.noise_floor import FREQUENCIES, NoiseFloor
from amrclassify.frontend.order_statistics import running_median, sorted_columns
from amrclassify.frontend.spectrum import runs
from amrclassify.frontend.stft import short_time_density

_RISEN = 1.4
_CROWDED = 1.15  # times the floor: if a quarter of the cells lie lower, it is signals that have raised the bands
# Samples.
_SHORTEST = 4096
_TESTED = 2**16


class Swell:
    """A rise of three quarters of the band is floor if it looks like noise. Otherwise it is a wide signal."""

    def __init__(self) -> None:
        self._rises: list[tuple[np.ndarray, np.ndarray]] = []  # times, and the floor's mean density then
        self._level = 0.0

    def update(self, coarse: np.ndarray, heard: np.ndarray, start: int, floor: NoiseFloor, stream: Channelizer) -> None:
        """`coarse` is the density of the step from `start` on, so far, and `heard` was the floor's when it began."""
        self._level = float(floor.density[floor.heard].mean()) if floor.heard.any() else 0.0
        self._rises = [rise for rise in self._rises if stream.start <= rise[0][-1] and rise[0][1] < start]
        if not self._level or floor.is_filled or (bands := Bands.measured(coarse, heard)) is None:
            return
        ratios = sorted_columns((bands.power / bands.of(floor.density)).T)
        lower = running_median(ratios[len(ratios) // 4], SETTLING) / noise_quantile(bands.cells, 1.0, -0.67)
        low, high = FREQUENCIES[floor.heard][[0, -1]]
        for first, end in runs(lower > _RISEN, SETTLING):
            begin = start + (first + 1) * bands.group
            box = Box(begin, min(start + (end - 1) * bands.group, begin + _TESTED, stream.end), low, high)
            cells = np.sort((bands.spectra[first:end].mean(0) / floor.density)[floor.heard])
            if box.duration < _SHORTEST or cells[len(cells) // 4] < _CROWDED:
                continue
            baseband = stream.cut(box)
            level = float(np.median(lower[first:end][: _TESTED // bands.group + 1])) * self._level
            share = min(1.2 * _between_signals(baseband) / level, 1)
            has_risen = share * level > _RISEN * self._level and share > 0.5
            if has_risen and looks_like_noise(baseband, box, level, guarded=True, may_vary=True):
                levels = maximum_filter1d(np.pad(lower[first:end], 1, "edge"), 3) * share * self._level
                self._rises.append((start + (np.arange(first - 1, end + 1) + 0.5) * bands.group, levels))

    def at(self, start: float, hop: float, count: int) -> np.ndarray | None:
        """How many times higher the floor was than it is, at evenly spaced times; None if it never was."""
        rises = [rise for rise in self._rises if rise[0][0] < start + hop * (count - 1) and start < rise[0][-1]]
        if not rises or not self._level:
            return None
        times = start + hop * np.arange(count)
        return (
            np.maximum.reduce([np.interp(times, *rise, left=0, right=0) for rise in rises]).clip(self._level)
            / self._level
        )


def _between_signals(baseband: Baseband) -> float:
    """The density in the lower third of a fine spectrum, which a crowd of narrow signals does not raise."""
    size = 1 << max(len(baseband.samples).bit_length() - 5, 1)
    return float(np.quantile(short_time_density(baseband.samples, size, size // 2).mean(0), 0.35)) / baseband.rate
