"""The power spectral density of one view of the stream, at the resolution that suits that view."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from amrclassify.frontend.boxes import Box
from gnuradio.amrclassify.display.samples import Samples

ROWS, COLUMNS = 400, 1024  # about as many as a view has pixels
_FFT_SIZES = 4, 18  # powers of two
_TRANSFORMED_PER_SECOND = 5e6  # samples; in a faster stream, frames overlap less and then leave gaps
_TRANSFORMED_PER_ROW = 2**19
_TRANSFORMED_AT_ONCE = 2**22  # which keeps the window responsive while a new view fills in
_NO_ROW = np.iinfo(np.int64).min


class Image(NamedTuple):
    """Decibels over a full-scale tone that is spread over the whole band, newest row first. NaN is not known."""

    decibels: np.ndarray
    box: Box

    def under(self, other: "Image", rows: np.ndarray) -> np.ndarray:
        """This image's values at the middles of the cells in some of another's rows."""
        height, width = other.decibels.shape
        ages = self.box.end - other.box.end + (rows + 0.5) * other.box.duration / height
        frequencies = other.box.low + (np.arange(width) + 0.5) * other.box.width / width
        own_rows = (ages / self.box.duration * len(self.decibels)).astype(int)
        own_columns = ((frequencies - self.box.low) / self.box.width * self.decibels.shape[1]).astype(int)
        return self.decibels.take(own_rows, 0, mode="clip").take(own_columns, 1, mode="clip")


class Resolution(NamedTuple):
    size: int  # of the FFT
    hop: int
    frames: int  # averaged into a row
    bins: range  # its step is the number of bins that are averaged into a column

    @classmethod
    def for_view(cls, view: Box, second: float) -> "Resolution":
        """An FFT's length blurs time, and its reciprocal blurs frequency. This blurs both by as many pixels."""
        row, one_bin_a_column = view.duration / ROWS, COLUMNS / view.width
        ideal = min(math.sqrt(row * one_bin_a_column), 2 * one_bin_a_column, view.duration / 8)
        size = 2 ** min(max(round(math.log2(ideal)), _FFT_SIZES[0]), _FFT_SIZES[1])
        most_frames = row / size * min(2, _TRANSFORMED_PER_SECOND / second)
        frames = max(min(math.ceil(most_frames), _TRANSFORMED_PER_ROW // size), 1)
        first, end = max(math.floor((view.low + 0.5) * size), 0), min(math.ceil((view.high + 0.5) * size) + 1, size)
        step = max((end - first) // COLUMNS, 1)
        return cls(size, math.ceil(max(row / frames, size / 8)), frames, range(first, end - (end - first) % step, step))

    @property
    def row(self) -> int:
        return self.hop * self.frames


class Spectrogram:
    """Row `n` begins at the offset `n * resolution.row`. Each is computed once, and kept while it is in view."""

    def __init__(self, resolution: Resolution) -> None:
        self.resolution = resolution
        self._decibels = np.empty((ROWS + 2, len(resolution.bins)), np.float32)  # a ring
        self._held = np.full(len(self._decibels), _NO_ROW)

    def update(self, samples: Samples, view: Box) -> None:
        """Compute the view's missing rows, newest first, as far as one call's share of work reaches."""
        size, _, frames, _ = self.resolution
        rows = self._rows(view, samples.end)
        is_missing = self._held[rows % len(self._held)] != rows
        rows = rows[is_missing & ((rows + 1) * self.resolution.row > samples.start)]
        rows = rows[: _TRANSFORMED_AT_ONCE // (size * frames)][::-1]
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else ():
            self._decibels[run % len(self._held)] = self._computed(samples, int(run[0]), len(run))
            self._held[run % len(self._held)] = run

    def image(self, view: Box, now: int, backdrop: Callable[[], Image] | None = None) -> Image:
        """Rows that have not been computed are taken from the image that `backdrop` gives."""
        rows, (size, _, _, bins), row = self._rows(view, now), self.resolution, self.resolution.row
        low, high = ((edge - 0.5) / size - 0.5 for edge in (bins.start, bins.stop))
        box = Box(int(rows[-1]) * row, int(rows[0] + 1) * row, low, high)
        image = Image(self._decibels[rows % len(self._held)], box)
        if len(missing := np.flatnonzero(self._held[rows % len(self._held)] != rows)):
            image.decibels[missing] = backdrop().under(image, missing) if backdrop else np.nan
        return image

    def _rows(self, view: Box, now: int) -> np.ndarray:
        """Newest first, from the last whose frames have all arrived."""
        size, hop, row = self.resolution.size, self.resolution.hop, self.resolution.row
        end = min(-(-view.end // row), (now - max(size - hop + 1, 0) // 2) // row)
        return np.arange(end - 1, min(view.start // row, end - 1) - 1, -1)[: len(self._held)]

    def _computed(self, samples: Samples, first_row: int, count: int) -> np.ndarray:
        from amrclassify.frontend.stft import short_time_density  # Numba is slow to import

        size, hop, frames, bins = self.resolution
        first = first_row * self.resolution.row + (hop - size) // 2
        starts = range(first, first + count * frames * hop, hop)
        if hop <= size:
            stretch = samples.read(first, starts[-1] + size)
        else:
            stretch = np.concatenate([samples.read(start, start + size) for start in starts])
        density = short_time_density(stretch, size, min(hop, size))[:, bins.start : bins.stop]
        with np.errstate(all="ignore"):
            # A frame that is silent, or that holds a sample which is not finite, is left out of its row.
            totals = density.sum(1)
            is_sound = (totals > 0) & (totals < np.inf)
            density[~is_sound] = 0
            rows = density.reshape(count, frames, -1).sum(1)
            columns = sum(rows[:, index :: bins.step] for index in range(bins.step))
            mean = columns / (bins.step * is_sound.reshape(count, frames).sum(1, dtype=np.float32)[:, None])
            return 10 * np.log10(np.maximum(mean, np.finfo(np.float32).tiny))
