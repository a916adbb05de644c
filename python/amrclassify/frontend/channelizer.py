"""Cutting any box out of the recent stream, as samples at a rate that follows the box's width."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import even_fast_length
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.stft import density_per_bin_power, short_time_spectra
from amrclassify.jit import njit

# The filter's transition, in bins. A sharp edge would smear a strong neighbour across the channel.
_TAPER = (np.sin(np.pi / 2 * np.arange(1, 5) / 5) ** 2).astype(np.float32)
_RINGING = 24  # samples of a channel that are cut with it on each side, and dropped
_FADE = (np.sin(np.pi / 2 * np.linspace(0, 1, 257)) ** 2).astype(np.float32)


class Baseband(NamedTuple):
    """The stream times `exp(-2 pi j centre t)`, filtered and decimated, where `t` counts input samples."""

    samples: np.ndarray
    start: float  # the time of the first
    rate: float  # per input sample
    centre: float

    def between(self, start: float, end: float) -> "Baseband":
        first = min(max(round((start - self.start) * self.rate), 0), len(self.samples) - 1)
        last = max(round((end - self.start) * self.rate), first + 1)
        return Baseband(self.samples[first:last], self.start + first / self.rate, self.rate, self.centre)


class _Tile(NamedTuple):
    first_frame: int
    first_bin: int
    values: np.ndarray  # (frames, bins)


class Spectra:
    """Parts of the stream's STFT. Frame `t` is centred on sample `t * hop`, and what is not held reads as zero."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.hop = size // 2
        self.tiles: list[_Tile] = []

    def frames_of(self, box: Box) -> range:
        return range(box.start // self.hop, -(-box.end // self.hop) + 1)

    def bins_of(self, box: Box) -> range:
        """With the filter's transition on each side."""
        first, last = math.floor((box.low + 0.5) * self.size), math.ceil((box.high + 0.5) * self.size)
        return range(first - 1 - len(_TAPER), last + 2 + len(_TAPER))

    def read(self, frames: range, bins: range) -> np.ndarray:
        values = np.zeros((len(frames), len(bins)), np.complex64)
        for frame, first_bin, tile in self.tiles:
            top, bottom = max(frames.start, frame), min(frames.stop, frame + len(tile))
            left, right = max(bins.start, first_bin), min(bins.stop, first_bin + tile.shape[1])
            if top < bottom and left < right:
                held = tile[top - frame : bottom - frame, left - first_bin : right - first_bin]
                values[top - frames.start : bottom - frames.start, left - bins.start : right - bins.start] = held
        return values

    def copy_from(self, source: "Spectra", box: Box) -> None:
        frames, bins = self.frames_of(box), self.bins_of(box)
        self.tiles.append(_Tile(frames.start, bins.start, source.read(frames, bins)))

    def cut(self, box: Box) -> Baseband:
        """By inverting its bins, at a cost that follows its width."""
        frames, bins = self.frames_of(box), self.bins_of(box)
        # Around an even bin, the phase runs on from one frame to the next.
        middle = self.hop + 2 * round(((bins.start + bins.stop) / 2 - self.hop) / 2)
        size = even_fast_length(len(bins) + 4)
        band = np.zeros((len(frames), size), np.complex64)
        for frame, first_bin, tile in self.tiles:
            if frame < frames.stop and frames.start < frame + len(tile):
                _place(tile, frame, first_bin, band, frames.start, bins.start, middle, bins.stop)
        windowed = fourier.ifft(band, norm="forward", overwrite_x=True)
        samples = (windowed[:-1, size // 2 :] + windowed[1:, : size // 2]).ravel()
        whole = Baseband(samples, frames.start * self.hop, size / self.size, middle / self.size - 0.5)
        return whole.between(box.start, box.end)


class Channelizer:
    """Keeps the STFT, in `size` bins, of the last `kept` samples, and the samples of the last two steps."""

    def __init__(self, size: int, kept: int) -> None:
        self.spectra = Spectra(size)
        self.received = 0
        self.end = 0  # boxes can be cut up to here, which is a hop behind until the stream ends
        self._kept = kept
        self._blocks: list[tuple[int, np.ndarray]] = []  # each begins with the last hop of the one before
        self._overlap = np.zeros(size // 2, np.complex64)

    @property
    def start(self) -> int:
        return self.spectra.tiles[0].first_frame * self.spectra.hop

    def extend(self, samples: np.ndarray, last: bool) -> np.ndarray:
        """Take in a whole number of hops, or any number of `last` samples, and give their frames' total density."""
        spectra, hop = self.spectra, self.spectra.hop
        length = hop + len(samples) + (-len(samples) % hop + hop if last else 0)
        # Fresh memory takes longer to map than the transform does, so the oldest is used again.
        joined = frames = np.empty(0, np.complex64)
        if len(self._blocks) > 1:
            joined = self._blocks.pop(0)[1]
        while (
            len(spectra.tiles) > 1 and spectra.tiles[1].first_frame * hop <= self.received + len(samples) - self._kept
        ):
            frames = spectra.tiles.pop(0).values
        joined = joined if len(joined) == length else np.empty(length, np.complex64)
        frames = (
            frames if len(frames) == length // hop - 1 else np.empty((length // hop - 1, spectra.size), np.complex64)
        )
        joined[:hop], joined[hop : hop + len(samples)], joined[hop + len(samples) :] = self._overlap, samples, 0
        total = short_time_spectra(joined, frames)
        self._overlap = joined[-hop:].copy()
        self._blocks.append((self.received, joined))
        spectra.tiles.append(_Tile(self.received // hop, 0, frames))
        self.received += len(samples)
        self.end = self.received if last else self.received - hop
        return total * np.float32(density_per_bin_power(spectra.size))

    def cut(self, box: Box) -> Baseband:
        """From the STFT or from the samples, whichever is less work."""
        margin = math.ceil(_RINGING / box.width)
        from_spectra = len(self.spectra.frames_of(box)) * len(self.spectra.bins_of(box))
        if from_spectra < box.duration + 2 * margin or max(box.start - margin, 0) < self._blocks[0][0]:
            return self.spectra.cut(box)
        first, length = box.start - margin, even_fast_length(box.duration + 2 * margin)
        samples = self._read(first, first + length)
        _fade(samples, margin // 2)
        spectrum = fourier.fft(samples, norm="forward", overwrite_x=True)[None]
        edge = max(int(0.05 * box.width * length), 1)
        lowest = max(math.floor(box.low * length) - edge, -length // 2)
        end = min(math.ceil(box.high * length) + edge, length // 2)
        middle, size = (lowest + end) // 2, even_fast_length(end - lowest + 2)
        band = np.zeros((1, size), np.complex64)
        for period in (-length, 0):
            _place(spectrum, 0, period, band, 0, lowest, middle, end)
        band *= np.complex64(cmath.exp(-2j * math.pi * (middle * first % length) / length))
        samples = fourier.ifft(band[0], norm="forward", overwrite_x=True)
        whole = Baseband(samples, first, size / length, middle / length)
        return whole.between(box.start, box.end)

    def _read(self, start: int, end: int) -> np.ndarray:
        samples = np.zeros(end - start, np.complex64)
        for first, joined in self._blocks:
            block = joined[self.spectra.hop :]
            if (left := max(start, first)) < (right := min(end, first + len(block))):
                samples[left - start : right - start] = block[left - first : right - first]
        return samples


@njit()
def _place(
    tile: np.ndarray, tile_frame: int, tile_bin: int, band: np.ndarray, frame: int, first: int, middle: int, end: int
) -> None:
    """Copy what a tile holds of the bins from `first` to `end` into `band`, whose first row is `frame`.

    The edges are tapered, and the order is that of an FFT whose zero is bin `middle`.
    """
    size = band.shape[1]
    left, right = max(first, tile_bin), min(end, tile_bin + tile.shape[1])
    for row in range(max(frame, tile_frame), min(frame + len(band), tile_frame + len(tile))):
        source, target = tile[row - tile_frame], band[row - frame]
        for low, high, shift in ((left, min(right, middle), size - middle), (max(left, middle), right, -middle)):
            if low < high:
                taken, put = source[low - tile_bin : high - tile_bin], target[low + shift : high + shift]
                for index in range(len(taken)):
                    put[index] = taken[index]
        for index in range(len(_TAPER)):
            for edge in (first + index, end - 1 - index):
                if left <= edge < right:
                    target[edge - middle] *= _TAPER[index]


@njit()
def _fade(samples: np.ndarray, length: int) -> None:
    """In and out, over `length` samples."""
    for index in range(length):
        gain = _FADE[index * (len(_FADE) - 1) // length]
        samples[index] *= gain
        samples[-1 - index] *= gain
