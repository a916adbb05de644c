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

from amrclassify.frontend import lobes
from amrclassify.frontend.boxes import BandIndex, Box, Detection
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.stft import short_time_density

_DEEPEST = 4  # looks within looks
_RESOLVED = 8  # bins
_MOST_BINS = 128  # that a narrow signal in the box may call for
_ZOOM_MARGIN = 12  # bins
_SHORTER = 0.6  # a burst that takes less of the box than this may have another spectrum than the box has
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

    def bin_at(self, frequency: float) -> float:
        return (frequency - self.lowest) / self.bin_width

    def time(self, edge: int) -> int:
        """The outermost frames stand for the box's ends too."""
        if 0 < edge < len(self.ratio):
            return self.box.start + round((edge + 0.5) * self.hop)
        return self.box.start if edge <= 0 else self.box.end


class Segmenter:
    """For one search. `floor` is the noise's density across the band. No gap over `longest_gap` samples is bridged.

    `known` has the bands of the signals that are being followed, each with whether it stands clear of the noise.
    """

    def __init__(
        self,
        stream: Channelizer,
        floor: np.ndarray,
        swell_at: Callable[[float, float, int], np.ndarray | None],
        sigmas: float,
        known: BandIndex,
        watched: Edges,
        longest_gap: float = math.inf,
    ) -> None:
        self._stream = stream
        self._floor = floor
        self._swell_at = swell_at
        self._sigmas = sigmas
        self._known = known
        self._watched = watched
        self._longest_gap = longest_gap

    def lobes(self, box: Box, depth: int = 0) -> list[Detection]:
        followed = self._known.within(box.low, box.high)
        if (view := self._view(box, min((high - low for low, high, _ in followed), default=1))) is None:
            return []
        frames, bins = view.ratio.shape
        middles = [view.bin_at((low + high) / 2) for low, high, _ in followed]
        known = [(view.bin_at(low), view.bin_at(high)) for low, high, is_clear in followed if is_clear]
        spectrum, cuts = lobes.spectrum_and_valleys(view.ratio, self._sigmas)
        cuts = _between_known(cuts, known, spectrum) if known else cuts
        cuts = lobes.between_senders(view.ratio, np.array(cuts, np.int64)) if cuts else cuts
        found: list[Detection] = []
        covered = [0]
        for first, end in pairwise([0, *cuts, bins]):
            if view.frequency(end) < self._watched[0] or view.frequency(first) > self._watched[1]:
                covered += [first, end]
                continue
            is_followed = any(first < middle < end for middle in middles)
            sigmas = min(self._sigmas, _KNOWN_SIGMAS) if is_followed else self._sigmas
            low, high = lobes.skirts(spectrum[first:end], float(frames), sigmas)
            if low < high:
                covered += [first + low, first + high]
                widths = [upper - lower for lower, upper in known if first < (lower + upper) / 2 < end]
                skirts = range(first + low, first + high)
                found += self._bursts(view, spectrum, range(first, end), skirts, widths, sigmas, depth)
        # A brief burst may not show in the mean spectrum at all.
        for first, end in zip(covered[::2], [*covered[1::2], bins], strict=True):
            if depth < _DEEPEST and end - first >= max(_RESOLVED, bins // 8):
                for start, stop in lobes.faint_bursts(
                    view.ratio, first, end, self._sigmas, self._longest_gap / view.hop
                ):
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
        known_widths: list[float],
        sigmas: float,
        depth: int,
    ) -> Iterator[Detection]:
        frames, first, end = len(view.ratio), skirts.start, skirts.stop
        low, high, on = lobes.bursts(view.ratio, spectrum, first, end, sigmas, self._longest_gap / view.hop)
        is_known = len(known_widths) == 1 and high - low > _RESOLVED / 3 and 0.5 < known_widths[0] / (high - low) < 2
        margin = len(skirts) // 2 + 2
        wide = view.frequency(max(first - margin, room.start)), view.frequency(min(end + margin, room.stop))
        near = view.frequency(max(low - _ZOOM_MARGIN, room.start)), view.frequency(min(high + _ZOOM_MARGIN, room.stop))
        for start, stop in on:
            during, closer = (view.time(start - 1), view.time(stop + 1)), []
            if depth < _DEEPEST and not is_known:
                if stop - start + 2 < _SHORTER * frames:
                    closer = self.lobes(Box(*during, *wide), depth + 1)
                elif high - low < _RESOLVED and _bin_width(Box(*during, *near)) < view.bin_width / 2:
                    whole = view.frequency(first), view.frequency(end)
                    closer = [_with_skirts(each, near, whole) for each in self.lobes(Box(*during, *near), depth + 1)]
            yield from closer or [_measured(view, start, stop, skirts)]
        # What is far weaker than the bursts, and on between them, is another signal.
        edges = [-2, *(edge for run in on for edge in run), frames + 2] if on and depth < _DEEPEST else []
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            if stop - start > 6 and lobes.holds_more_than_noise(
                view.ratio, start + 2, stop - 2, first, end, self._sigmas
            ):
                yield from self.lobes(Box(view.time(start + 2), view.time(stop - 2), *wide), depth + 1)

    def _view(self, box: Box, narrowest: float) -> _View | None:
        if box.duration * box.width < 4:
            return None
        samples, _, rate, centre = self._stream.cut(box)
        wanted = min(_bin_width(box), max(narrowest / 2, 16 / box.duration, box.width / _MOST_BINS))
        size = 2 ** min(round(math.log2(rate / wanted)), int(math.log2(max(len(samples) // 2, 1))))
        if size < 4:
            return None
        bin_width = rate / size
        first, end = (round((edge - centre) / bin_width + (size + 1) / 2) for edge in (box.low, box.high))
        first = max(first, 0, math.ceil((-0.5 - centre) / bin_width + (size + 1) / 2))
        end = min(end, size, math.floor((0.5 - centre) / bin_width + (size + 1) / 2))
        if end <= first:
            return None
        lowest = centre + (first - (size + 1) / 2) * bin_width
        density = short_time_density(samples, size, size // 2)
        ratio, noise = lobes.over_floor(density, first, end, self._floor, lowest, bin_width, rate)
        hop = size / 2 / rate
        if (swell := self._swell_at(box.start + hop, hop, len(ratio))) is not None:
            ratio /= swell[:, None].astype(np.float32)
        return _View(box, ratio, noise, swell, lowest, bin_width, hop)


def _measured(view: _View, start: int, stop: int, skirts: range) -> Detection:
    low, high, excess, peak, noise = lobes.measure(view.ratio, view.noise, start, stop, skirts.start, skirts.stop)
    box = Box(view.time(start), view.time(stop), view.frequency(low), view.frequency(high))
    swell = 1.0 if view.swell is None else float(view.swell[start:stop].mean())
    energy = excess * noise * swell * view.bin_width * box.duration
    noise *= swell if peak < _SPLATTERING else 1
    return Detection(box, (view.frequency(skirts.start), view.frequency(skirts.stop)), energy, noise)


def _between_known(cuts: list[int], known: list[Edges], spectrum: np.ndarray) -> list[int]:
    """No cut goes through a signal that is being followed, and one goes between each two."""
    kept = [cut for cut in cuts if not any(low < cut < high - 1 for low, high in known)]
    for (low, high), (next_low, next_high) in pairwise(known):
        first, end = max(int(high), 1), min(int(next_low) + 1, len(spectrum))
        if first < end and not any((low + high) / 2 < cut < (next_low + next_high) / 2 for cut in kept):
            kept.append(first + int(spectrum[first:end].argmin()))
    return sorted(set(kept))


def _bin_width(box: Box) -> float:
    """That which gives about as many bins as frames."""
    return math.sqrt(box.width / box.duration / 2)


def _with_skirts(lobe: Detection, looked_at: Edges, whole: Edges) -> Detection:
    """A close look leaves out the far skirts, which belong to the lobes at its edges."""
    slack = (looked_at[1] - looked_at[0]) / 16
    low = whole[0] if lobe.skirts[0] < looked_at[0] + slack else 1
    high = whole[1] if lobe.skirts[1] > looked_at[1] - slack else -1
    return replace(lobe, skirts=(min(low, lobe.skirts[0]), max(high, lobe.skirts[1])))
