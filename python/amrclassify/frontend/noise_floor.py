"""The receiver's noise floor across the band, which follows its passband and passes under every signal."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d, minimum_filter1d, uniform_filter1d
from scipy.special import ndtri

from amrclassify.frontend.boxes import Box, agreement
from amrclassify.frontend.cfar import noise_quantile
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.gaussianity import looks_like_noise
from amrclassify.frontend.order_statistics import group_means, running_median, sorted_columns
from amrclassify.frontend.spectrum import runs
from amrclassify.frontend.time_scale import TimeScale

CELLS = 256  # across the band
FREQUENCIES = np.arange(CELLS) / CELLS - 0.5

_FEWEST_FRAMES = 64  # that the quietest level is drawn from, once the stream has them
_SAME_LEVEL = 1.6
_RISE = 1.04  # per step
_DRIFT, _STEPS_HELD = 1.08, 7  # while the noise moves by less, the floor is measured again only after so many steps
_NEARLY_EMPTY = 0.9
_DYNAMIC_RANGE = 1e-7  # stands in for the floor of a noiseless signal
_GAPS = 0.2  # the share of a crowded cell's bins that are taken to lie between its signals
_RIPPLE = 2.0  # a broad hump that is no higher than this is the floor's own...
_HUMP = 8.0  # ...and up to this, if it looks like noise
_STEEP = 2.5  # over four cells
_STOPBAND = 10.0  # a passband stands at least this far above what lies outside it
_SWAMPED = 10.0
_NARROWEST_AUDIO = 1000.0  # hertz: half of a receiver's passband
_TESTED_SAMPLES = 2**18
_RETEST_STEPS = 32


class Passband(NamedTuple):
    """A steady plateau that looks like noise. It is the floor for what stands on it, but may be a signal itself."""

    edges: Edges
    level: float
    stopband: float


class NoiseFloor:
    """Levels are densities: the power that the noise would have if it filled the band."""

    def __init__(self, scale: TimeScale) -> None:
        self.density = np.zeros(CELLS)
        self.passband: Passband | None = None
        self.heard = np.ones(CELLS, bool)  # the cells that the receiver passes
        self.is_filled = False  # by a steady signal
        self._scale = scale
        self._recent = np.empty((0, CELLS), np.float32)
        self._background: np.ndarray | None = None
        self._is_audio = False
        self._mean = np.zeros(CELLS)
        self._steps = self._steady_since = self._updated_at = 0
        # By a plateau's width, or minus a hump's place: whether it is noise, and the time at which that was seen.
        self._verdicts: dict[int, tuple[Edges, bool, int]] = {}

    def update(self, coarse: np.ndarray, fine: np.ndarray, frames: float, stream: Channelizer, audio: bool) -> None:
        """`coarse` is the step's `(frames, CELLS)` density, and `fine` its spectrum, as the mean of `frames`."""
        self._steps, self._is_audio = self._steps + 1, audio
        if self._still_holds(coarse):
            return
        is_live = _is_live(coarse, float(np.median(fine[:: len(fine) // 64])))
        if not is_live.any() and self.density.any():
            return
        if is_live.any() and not is_live.all():
            coarse, fine = coarse[is_live], fine / np.float32(is_live.mean())
        kept = self._recent[max(len(self._recent) + len(coarse) - _FEWEST_FRAMES, 0) :]
        recent = np.concatenate([kept, coarse]) if len(kept) else coarse
        self._recent = recent[-_FEWEST_FRAMES:].copy()
        mean = group_means(recent, len(recent))[0].astype(np.float64)
        least = _DYNAMIC_RANGE * mean.max() + 1e-34
        quietest = np.maximum(np.minimum(_quietest_moment(recent), _between_signals(fine, frames)), least)
        background = self._background = self._remembered(quietest, len(coarse), stream)

        half = slice(CELLS // 2 if audio else 0, CELLS)
        floor = self._under_signals(background[half], mean[half], FREQUENCIES[half], stream, audio)
        floor = np.concatenate([floor[::-1], floor]) if audio else floor
        # Minima lie low, so the cells that hold nothing set the level.
        ratio = uniform_filter1d(mean / floor, 3)
        empty = ratio < _SAME_LEVEL * noise_quantile(float(len(recent)), 3.0, 2.0)
        correction = (uniform_filter1d(ratio * empty, 33) + 0.05) / (uniform_filter1d(1.0 * empty, 33) + 0.05)
        self.density = np.maximum(maximum_filter1d(floor * np.maximum(correction, 1), 3), least)
        self.heard = background > floor.max() / (3 if audio else _STOPBAND)
        self._mean, self._updated_at = mean, self._steps

    def _still_holds(self, coarse: np.ndarray) -> bool:
        """Whether the cells that held only noise at the last update are as they were, and that was not long ago."""
        longest = min(self._updated_at // 2, _STEPS_HELD)
        if self._steps - self._updated_at > longest or len(coarse) < 4 * _FEWEST_FRAMES:
            return False
        was_empty = self._mean < _SAME_LEVEL * self.density
        ratios = np.sort(group_means(coarse, len(coarse))[0][was_empty] / np.maximum(self._mean[was_empty], 1e-60))
        if len(ratios) < _NEARLY_EMPTY * np.count_nonzero(self.heard) or not len(ratios):
            return False  # under a crowd, the estimate gains from every step
        # Signals come and go in some of the cells.
        lower, middle, upper = ratios[[len(ratios) // 16, len(ratios) // 2, len(ratios) * 3 // 4]]
        return bool(lower > 1 / _SAME_LEVEL and 1 / _DRIFT < middle < _DRIFT and upper < _SAME_LEVEL)

    def _remembered(self, quietest: np.ndarray, frames: int, stream: Channelizer) -> np.ndarray:
        """The background follows a great rise only slowly, so that a signal does not become it."""
        known, heard = self._background, self.heard
        # Early estimates rest on few frames, and their errors would last.
        if known is None or stream.received <= max(self._scale.step, _FEWEST_FRAMES * CELLS // 2):
            return quietest
        ratio = quietest / known
        if np.quantile(ratio[heard], 0.3) > _HUMP:
            low, high = FREQUENCIES[heard][[0, -1]]
            box = Box(
                max(stream.end - frames * CELLS, stream.start), stream.end, max(low, 0) if self._is_audio else low, high
            )
            if looks_like_noise(stream.cut(box), box, float(np.median(quietest[heard])), high - low < 0.95):
                self._verdicts, self._steady_since = {}, box.start
                return quietest
        is_same = np.abs(np.log(ratio)) < np.log(_SAME_LEVEL)
        rise = _RISE ** min(self._steps - self._updated_at, _STEPS_HELD + 1)
        return known * np.where(ratio > _HUMP, rise, np.where(is_same, 0.7 + 0.3 * ratio, ratio))

    def _under_signals(
        self, background: np.ndarray, mean: np.ndarray, frequencies: np.ndarray, stream: Channelizer, audio: bool
    ) -> np.ndarray:
        """A morphological opening takes away whatever is narrower than half the band, or than half a passband."""
        width, known, self.passband = len(background) // 2, self.passband, None
        floor = np.full(len(background), np.sort(background)[len(background) // 32])
        narrowest = max(_NARROWEST_AUDIO / self._scale.second * CELLS if audio else 0, 4)
        is_widest, self.is_filled = True, False
        while is_widest or width >= narrowest:
            opened = _opened(background, width)
            # In I/Q a receiver's passband lies around 0 Hz.
            peak = int(opened.argmax()) if is_widest or audio else len(background) // 2
            top, below = opened[peak], floor[peak]
            if is_widest or top > _STOPBAND * below:
                first, end = next(run for run in runs(opened > top / 3) if run[0] <= peak < run[1])
                edges = _edges_of(frequencies[first:end])
                is_quiet = np.median(mean[first:end] / opened[first:end]) < 2.5
                # A strong signal's skirts look like noise too, so a passband must first be seen nearly empty.
                is_known = known is not None and agreement(known.edges, edges) > 0.6
                is_swamped = (mean[first:end].mean() > _SWAMPED * top or not is_quiet) and not is_known
                if not (is_widest or audio) and (is_swamped or abs(sum(edges)) > (edges[1] - edges[0]) / 3):
                    break
                if self._is_noise(width, edges, top, top > 2 * below, is_quiet, stream):
                    opened = self._with_humps(background, opened, width // (4 if is_widest else 3), frequencies, stream)
                    floor = opened if is_widest else _raised(floor, opened, peak)
                    self.passband = Passband(edges, top, below) if top > _STOPBAND * below else self.passband
                    # What lies in a stopband is the receiver's own: aliases, or a codec's noise.
                    floor = np.maximum(floor, top if audio else is_widest * top / _STOPBAND)
                else:
                    self.is_filled = is_widest and top > _STOPBAND * below
                    floor = np.minimum(floor, top / _STOPBAND) if top < 2 * below else floor
                    return np.minimum(floor, _opened(background, 3))
            width, is_widest = width * 2 // 3, False
        return floor

    def _with_humps(
        self, background: np.ndarray, opened: np.ndarray, width: int, frequencies: np.ndarray, stream: Channelizer
    ) -> np.ndarray:
        """A receiver's noise may be some decibels higher over a good part of the band, and far higher at its edges."""
        closer, floor = _opened(background, width), opened.copy()
        if not self._is_audio:
            closer = np.maximum(closer, grey_opening(background, width | 1, mode="reflect"))
        for first, end in runs(closer > 1.1 * opened):
            height, top = closer[first:end].max() / opened[first:end].max(), closer[first:end].max()
            edges, key = _edges_of(frequencies[first:end]), -1 - (first + end) // 32
            is_at_an_edge = not self._is_audio and (first == 0 or end == CELLS) and top <= closer[[0, -1]].max()
            around = np.log(closer[max(first - 4, 0) : end + 4])
            # A transmitter's filter is steep, and so is the receiver's, near the band's edges. Flicker noise is too.
            is_inner = not self._is_audio and first > CELLS // 8 and end < CELLS * 7 // 8
            is_inner = is_inner and abs(int(np.argmax(uniform_filter1d(background, 3))) - CELLS // 2) > 2
            is_gradual = not is_inner or np.abs(around[4:] - around[:-4]).max(initial=0) < np.log(_STEEP)
            if height < _RIPPLE or (
                ((height < _HUMP and is_gradual) or is_at_an_edge)
                and self._is_noise(key, edges, top, True, True, stream)
            ):
                floor[first:end] = closer[first:end]
        return floor

    def _is_noise(self, key: int, edges: Edges, top: float, guarded: bool, is_quiet: bool, stream: Channelizer) -> bool:
        """Whether a plateau is Gaussian, and has no cyclic prefix. A verdict stands while a burst hides the plateau."""
        known, verdict, tested = self._verdicts.get(key, (edges, True, 0))
        if agreement(known, edges) < 0.6:
            verdict, tested = True, 0
        # A faint prefix may yet show in a longer stretch. The test is costly, and the first steps are over in a moment.
        is_early = tested * (edges[1] - edges[0]) < 0.8 * _TESTED_SAMPLES
        is_starting = _TESTED_SAMPLES / 4 < stream.end < stream.received < self._scale.step
        growth = 8 if is_starting else 2 if not verdict else 1.2 if is_early else np.inf
        if is_quiet and (not tested or stream.end >= min(growth * tested, tested + _RETEST_STEPS * self._scale.step)):
            length = int((_TESTED_SAMPLES if guarded else _TESTED_SAMPLES / 32) / (edges[1] - edges[0]))
            box = Box(
                max(stream.end - length, stream.start, self._steady_since), stream.end, max(edges[0], -0.5), edges[1]
            )
            baseband, tested = stream.cut(box), stream.end
            verdict = looks_like_noise(baseband, box, top, guarded, may_vary=key < 0)
        self._verdicts[key] = edges, verdict, tested
        return verdict


def _edges_of(cells: np.ndarray) -> Edges:
    return cells[0] - 0.5 / CELLS, cells[-1] + 0.5 / CELLS


def _opened(background: np.ndarray, width: int) -> np.ndarray:
    """As if there were nothing outside the band."""
    return maximum_filter1d(minimum_filter1d(background, width | 1, mode="constant"), width | 1, mode="constant")


def _raised(floor: np.ndarray, opened: np.ndarray, peak: int) -> np.ndarray:
    first, end = next(run for run in runs(opened > floor) if run[0] <= peak < run[1])
    return np.concatenate([floor[:first], opened[first:end], floor[end:]])


def _quietest_moment(density: np.ndarray) -> np.ndarray:
    """The least of each cell's power over some groups of frames, which passes under bursts."""
    frames = max(len(density) // 32, min(len(density), 8))
    cells = int(np.clip(200 // frames, 1, 13)) | 1
    groups = group_means(density[len(density) % frames :], frames).astype(np.float64)
    least_of_noise = noise_quantile(float(frames), float(cells), float(ndtri(0.625 / (len(groups) + 0.25))))
    # A mean would spread each strong signal, and a passband's edge, over the cells beside it.
    smoothed = np.minimum(uniform_filter1d(groups, cells), 2 * running_median(groups.T, cells).T)
    quietest = smoothed.min(0) / least_of_noise
    in_gaps, around = uniform_filter1d(np.stack([_in_gaps(density), quietest]), 25)
    return quietest * np.minimum(2.5 * np.abs(in_gaps) / (np.abs(around) + 1e-60), 1)


def _in_gaps(density: np.ndarray) -> np.ndarray:
    """The spectrum of the quietest frames, which passes under packets that follow each other closely."""
    frames = density[:: len(density) // 512 + 1]
    levels = sorted_columns(frames[:, ::4].T)[CELLS // 8]
    quietest = np.argsort(levels, kind="stable")[: max(len(frames) // 40, 4)]
    return frames[quietest].mean(0, np.float64)


def _is_live(density: np.ndarray, just_before: float) -> np.ndarray:
    """Whether each frame holds more than the digital silence of a dropout or a squelch."""
    levels = sorted_columns(density[:, 20::32].T)[2]
    return minimum_filter1d(levels, 3) >= _DYNAMIC_RANGE * max(levels.max(), just_before)


def _between_signals(spectrum: np.ndarray, frames: float) -> np.ndarray:
    """A low quantile of each cell's bins, which passes under a grid of narrow channels."""
    bins = len(spectrum) // CELLS
    if bins < 16 or frames < 2:
        return np.full(CELLS, np.inf)
    firsts = np.maximum(((np.arange(CELLS) - 0.5) * len(spectrum) / CELLS).astype(int), 0)
    cells = spectrum[np.arange(0, bins, max(bins // 128, 1))[:, None] + firsts]
    low = sorted_columns(cells)[int(_GAPS * len(cells))] / noise_quantile(frames, 1.0, float(ndtri(_GAPS)))
    return 1.2 * running_median(low, 3)  # the margin leaves an empty cell to the steadier estimate
