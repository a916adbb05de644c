"""Dividing a box into lobes: at the valleys of its spectrum, then at the gaps in time, then again more closely.

Each look chooses its resolution from the box alone, so what it finds does not depend on the capture's rate. It errs
towards too many lobes, which `grouping.py` puts together again.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from amrclassify.frontend import cfar
from amrclassify.frontend.boxes import Box, Detection
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.stft import short_time_density

_OCCUPIED = 0.96  # of a lobe's power
_BRIDGED = 48  # reciprocal bandwidths: a shorter gap is keying
_TRAIN, _BRIDGED_IN_A_TRAIN = 4, 512  # so many bursts in one band are one sender's, unless they lie far apart
_DEEPEST = 4  # looks within looks
_RESOLVED = 8  # bins
_MOST_BINS = 128  # that a narrow signal in the box may call for
_ZOOM_MARGIN = 12  # bins
_SHORTER = 0.6  # a burst that takes less of the box than this may have another spectrum than the box has
_CLEAR = 2.0  # times the floor
_SPLATTERING = 1000.0  # times a risen floor: such a signal has raised it itself
_KNOWN_SIGMAS = 4.0  # a signal that is being followed needs less proof


class _View(NamedTuple):
    """A box's spectrogram, over the noise floor."""

    box: Box
    ratio: np.ndarray  # (frames, bins)
    noise: np.ndarray  # density, per bin
    swell: np.ndarray | None  # times that, per frame
    lowest: float  # the first bin's lower edge
    bin_width: float
    hop: float  # input samples

    def frequency(self, edge: float) -> float:
        return self.lowest + edge * self.bin_width

    def time(self, edge: int) -> int:
        """The outermost frames stand for the box's ends too."""
        if 0 < edge < len(self.ratio):
            return self.box.start + round((edge + 0.5) * self.hop)
        return self.box.start if edge <= 0 else self.box.end


class Segmenter:
    """For one step. `known` holds the bands of the signals that are being followed, as `Tracker.bands`
    gives them. No gap of more than `longest_gap` samples is bridged.
    """

    def __init__(
        self,
        stream: Channelizer,
        noise_at: Callable[[np.ndarray], np.ndarray],
        swell_at: Callable[[np.ndarray], np.ndarray | None],
        sigmas: float,
        known: np.ndarray,
        watched: Edges,
        longest_gap: float = math.inf,
    ) -> None:
        self._stream = stream
        self._noise_at = noise_at
        self._swell_at = swell_at
        self._sigmas = sigmas
        self._known = known
        self._watched = watched
        self._longest_gap = longest_gap

    def lobes(self, box: Box, depth: int = 0) -> list[Detection]:
        known = self._known[(self._known[:, 0] < box.high) & (self._known[:, 1] > box.low)]
        if (view := self._view(box, (known[:, 1] - known[:, 0]).min(initial=1))) is None:
            return []
        frames, bins = view.ratio.shape
        spectrum = _mean(view.ratio, 0)
        followed = (known[:, :2] - view.lowest) / view.bin_width
        known = followed[known[:, 2] > 0]
        # A few clicks or syllables give a ragged spectrum, however many frames lie between them.
        evenness = (
            2 * np.square(spectrum) / (np.einsum("fb,fb->b", view.ratio, view.ratio, dtype=np.float64) / frames + 1e-30)
        )
        cuts = cfar.valleys(spectrum, frames * np.minimum(evenness, 1), float(frames), self._sigmas)
        if len(known):
            cuts = _between_known(cuts, known, spectrum)
        found: list[Detection] = []
        covered = [0]
        for first, end in pairwise([0, *cuts.tolist(), bins]):
            if view.frequency(end) < self._watched[0] or view.frequency(first) > self._watched[1]:
                covered += [first, end]
                continue
            inside = known[(first < known.mean(1)) & (known.mean(1) < end)]
            is_followed = ((first < followed.mean(1)) & (followed.mean(1) < end)).any()
            sigmas = min(self._sigmas, _KNOWN_SIGMAS) if is_followed else self._sigmas
            peak, level = cfar.strongest_peak(spectrum[first:end], float(frames), sigmas)
            if level:
                low, high = cfar.extent(spectrum[first:end], peak, min(max(0.1 * level, cfar.FLOOR_ERROR), _CLEAR))
                if (
                    spectrum[first + peak] > spectrum[first + low : first + high].sum() / 4
                ):  # a carrier, whose sidebands may be faint
                    low, high = cfar.extent(spectrum[first:end], peak, cfar.FLOOR_ERROR)
                covered += [first + low, first + high]
                skirts = range(first + low, first + high)
                found += self._bursts(view, spectrum, range(first, end), skirts, inside, sigmas, depth)
        # A brief burst may not show in the mean spectrum at all.
        for first, end in zip(covered[::2], [*covered[1::2], bins], strict=True):
            if depth < _DEEPEST and end - first >= max(_RESOLVED, bins // 8):
                profile = _mean(view.ratio[:, first:end], 1)
                bridged = self._gap(view, end - first, _BRIDGED_IN_A_TRAIN)
                for start, stop in cfar.bursts(profile, float(end - first), self._sigmas, bridged):
                    if stop - start < frames / 8:
                        closer = Box(view.time(start - 1), view.time(stop + 1), *map(view.frequency, (first, end)))
                        found += self.lobes(closer, depth + 1)
        return found

    def _bursts(
        self,
        view: _View,
        spectrum: np.ndarray,
        room: range,
        skirts: range,
        known: np.ndarray,
        sigmas: float,
        depth: int,
    ) -> Iterator[Detection]:
        frames = len(view.ratio)
        low, high = (skirts.start + edge for edge in _occupied(spectrum[skirts.start : skirts.stop], frames))
        core = slice(int(low), math.ceil(high))
        profile = _mean(view.ratio[:, core], 1)
        width = float(core.stop - core.start)
        if len(on := cfar.bursts(profile, width, sigmas, self._gap(view, high - low, _BRIDGED))) >= _TRAIN:
            on = cfar.bursts(profile, width, sigmas, self._gap(view, high - low, _BRIDGED_IN_A_TRAIN))
        is_known = (
            len(known) == 1 and high - low > _RESOLVED / 3 and 0.5 < (known[0, 1] - known[0, 0]) / (high - low) < 2
        )
        margin = len(skirts) // 2 + 2
        wide = (
            view.frequency(max(skirts.start - margin, room.start)),
            view.frequency(min(skirts.stop + margin, room.stop)),
        )
        near = view.frequency(max(low - _ZOOM_MARGIN, room.start)), view.frequency(min(high + _ZOOM_MARGIN, room.stop))
        for start, stop in on:
            lobe = self._measured(view, slice(start, stop), skirts)
            during, closer = (view.time(start - 1), view.time(stop + 1)), []
            if depth < _DEEPEST and not is_known:
                if stop - start + 2 < _SHORTER * frames:
                    closer = self.lobes(Box(*during, *wide), depth + 1)
                elif high - low < _RESOLVED and _bin_width(Box(*during, *near)) < view.bin_width / 2:
                    closer = [_with_skirts(each, near, lobe) for each in self.lobes(Box(*during, *near), depth + 1)]
            yield from closer or [lobe]
        # What is far weaker than the bursts, and on between them, is another signal.
        edges = [-2, *(edge for run in on for edge in run), frames + 2] if on and depth < _DEEPEST else []
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            if stop - start > 6 and self._holds_more(view.ratio[start + 2 : stop - 2, skirts.start : skirts.stop]):
                yield from self.lobes(Box(view.time(start + 2), view.time(stop - 2), *wide), depth + 1)

    def _gap(self, view: _View, bins: float, symbols: float) -> float:
        """In frames, so many reciprocal bandwidths."""
        return min(symbols / (max(bins, 1) * view.bin_width), self._longest_gap) / view.hop

    def _holds_more(self, ratio: np.ndarray) -> bool:
        frames, bins = ratio.shape
        _, level = cfar.strongest_peak(_mean(ratio, 0), float(frames), self._sigmas)
        return level > _CLEAR or _mean(ratio, 1).max() > _CLEAR * cfar.noise_quantile(1.0, float(bins), self._sigmas)

    def _measured(self, view: _View, frames: slice, skirts: range) -> Detection:
        bins = slice(skirts.start, skirts.stop)
        spectrum = _mean(view.ratio[frames, bins], 0)
        low, high = (view.frequency(skirts.start + edge) for edge in _occupied(spectrum, frames.stop - frames.start))
        box = Box(view.time(frames.start), view.time(frames.stop), low, high)
        excess = np.maximum(spectrum - 1, 1e-3)
        noise = float(excess @ view.noise[bins] / excess.sum())
        swell = 1.0 if view.swell is None else float(view.swell[frames].mean())
        energy = float(excess.sum()) * noise * swell * view.bin_width * box.duration
        noise *= swell if excess.max() < _SPLATTERING else 1
        return Detection(box, (view.frequency(skirts.start), view.frequency(skirts.stop)), energy, noise)

    def _view(self, box: Box, narrowest: float) -> _View | None:
        if box.duration * box.width < 4:
            return None
        samples, _, rate, centre = self._stream.cut(box)
        size = min(
            2
            ** round(
                math.log2(rate / min(_bin_width(box), max(narrowest / 2, 16 / box.duration, box.width / _MOST_BINS)))
            ),
            2 ** int(math.log2(max(len(samples) // 2, 1))),
        )
        if size < 4:
            return None
        bin_width = rate / size
        first, end = (round((edge - centre) / bin_width + (size + 1) / 2) for edge in (box.low, box.high))
        first = max(first, 0, math.ceil((-0.5 - centre) / bin_width + (size + 1) / 2))
        end = min(end, size, math.floor((0.5 - centre) / bin_width + (size + 1) / 2))
        if end <= first:
            return None
        lowest = centre + (first - (size + 1) / 2) * bin_width
        noise = self._noise_at(lowest + (np.arange(end - first) + 0.5) * bin_width)
        ratio = short_time_density(samples, size, size // 2)[:, first:end] / (noise * rate).astype(np.float32)
        hop = size / 2 / rate
        if (swell := self._swell_at(box.start + hop * np.arange(1, len(ratio) + 1))) is not None:
            ratio /= swell[:, None].astype(np.float32)
        return _View(box, ratio, noise, swell, lowest, bin_width, hop)


def _between_known(cuts: np.ndarray, known: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
    """No cut goes through a signal that is being followed, and one goes between each two."""
    kept = cuts[~((known[:, :1] < cuts) & (cuts + 1 < known[:, 1:])).any(0)].tolist()
    for (low, high), (next_low, next_high) in pairwise(sorted(known.tolist())):
        first, end = max(int(high), 1), min(int(next_low) + 1, len(spectrum))
        if first < end and not any((low + high) / 2 < cut < (next_low + next_high) / 2 for cut in kept):
            kept.append(first + int(spectrum[first:end].argmin()))
    return np.unique(np.array(kept, int))


def _mean(ratio: np.ndarray, axis: int) -> np.ndarray:
    """NumPy's own spends more time on its arguments than on so few cells."""
    return np.add.reduce(ratio, axis).astype(np.float64) / ratio.shape[axis]


def _occupied(spectrum: np.ndarray, frames: int) -> tuple[float, float]:
    return cfar.occupied(spectrum, *cfar.strongest_peak(spectrum, float(frames), 1.0), _OCCUPIED)


def _bin_width(box: Box) -> float:
    """That which gives about as many bins as frames."""
    return math.sqrt(box.width / box.duration / 2)


def _with_skirts(lobe: Detection, looked_at: Edges, whole: Detection) -> Detection:
    """A close look leaves out the far skirts, which belong to the lobes at its edges."""
    slack = (looked_at[1] - looked_at[0]) / 16
    low = whole.skirts[0] if lobe.skirts[0] < looked_at[0] + slack else 1
    high = whole.skirts[1] if lobe.skirts[1] > looked_at[1] - slack else -1
    return replace(lobe, skirts=(min(low, lobe.skirts[0]), max(high, lobe.skirts[1])))
