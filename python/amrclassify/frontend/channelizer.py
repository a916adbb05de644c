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

    def last_heard(self, frames: range, bands: np.ndarray) -> np.ndarray:
        """For each row of (low, high, power), the centre of the last of `frames` that holds more, or else -1."""
        bins = np.minimum(np.maximum((bands[:, :2] + 0.5) * self.size + 0.5, 0), self.size - 1).astype(np.int64)
        heard, least = np.full(len(bands), -1), bands[:, 2] * self.size / density_per_bin_power(self.size)
        for frame, _, tile in self.tiles[::-1]:
            first, end = max(frames.start - frame, 0), min(frames.stop - frame, len(tile))
            _listen(tile.view(np.float32), first, end, frame, bins, least, heard)
        return np.where(heard < 0, -1, heard * self.hop)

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
        samples = _overlap_add(fourier.ifft(band, norm="forward", overwrite_x=True).view(np.float32)).view(np.complex64)
        whole = Baseband(samples, frames.start * self.hop, size / self.size, middle / self.size - 0.5)
        return whole.between(box.start, box.end)


class Channelizer:
    """Keeps the STFT, in `size` bins, of the last `kept` samples, and the last `recent` samples themselves."""

    def __init__(self, size: int, kept: int, recent: int = 0) -> None:
        self.spectra = Spectra(size)
        self.received = 0
        self.end = 0  # boxes can be cut up to here, which is a hop behind until the stream ends
        self._recent = recent
        self._ring = np.empty((-(-kept // self.spectra.hop) + 1, size), np.complex64)
        self._frames = 0
        self._power = np.zeros(size, np.float32)
        self._samples: list[tuple[int, np.ndarray]] = []  # each begins with the last hop of the one before

    @property
    def start(self) -> int:
        return self.spectra.tiles[0].first_frame * self.spectra.hop

    def extend(self, samples: np.ndarray, last: bool) -> None:
        """Take in a whole number of hops, or any number of `last` samples."""
        hop, held = self.spectra.hop, self._samples
        length = hop + len(samples) + (-len(samples) % hop + hop if last else 0)
        overlap = held[-1][1][-hop:] if held else 0
        # Fresh memory takes longer to map than the transform does, so the oldest is used again.
        is_spare = len(held) > 1 and held[1][0] <= self.received + len(samples) - self._recent
        joined = held.pop(0)[1] if is_spare else np.empty(0, np.complex64)
        joined = joined if len(joined) == length else np.empty(length, np.complex64)
        joined[:hop], joined[hop : hop + len(samples)], joined[hop + len(samples) :] = overlap, samples, 0
        held.append((self.received, joined))
        self._transform(joined)
        self.received += len(samples)
        self.end = self.received if last else self.received - hop

    def take_density(self, frames: float) -> np.ndarray:
        """The total density of the frames that have come since the last call, over `frames`."""
        density = self._power * np.float32(density_per_bin_power(self.spectra.size) / frames)
        self._power[:] = 0
        return density

    def _transform(self, samples: np.ndarray) -> None:
        spectra, count = self.spectra, len(samples) // self.spectra.hop - 1
        if count > len(self._ring):
            self._ring = np.empty((count, spectra.size), np.complex64)
        ring, first = self._ring, self._frames % len(self._ring)
        before_the_seam = min(count, len(ring) - first)
        short_time_spectra(samples, ring[first : first + before_the_seam], self._power)
        short_time_spectra(samples[before_the_seam * spectra.hop :], ring[: count - before_the_seam], self._power)
        self._frames += count
        laps, newest = divmod(self._frames, len(ring))
        older = _Tile((laps - 1) * len(ring) + newest, 0, ring[newest:])
        spectra.tiles = [older] * (laps > 0) + [_Tile(laps * len(ring), 0, ring[:newest])]

    def cut(self, box: Box) -> Baseband:
        """From the STFT or from the samples, whichever is less work."""
        margin = math.ceil(_RINGING / box.width)
        from_spectra = len(self.spectra.frames_of(box)) * len(self.spectra.bins_of(box))
        if from_spectra < box.duration + 2 * margin or max(box.start - margin, 0) < self._samples[0][0]:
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
        for first, joined in self._samples:
            if (left := max(start, first)) < (right := min(end, first + len(joined) - self.spectra.hop)):
                samples[left - start : right - start] = joined[self.spectra.hop :][left - first : right - first]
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


@njit(fastmath={"reassoc", "contract"})
def _listen(
    parts: np.ndarray, first: int, end: int, offset: int, bins: np.ndarray, least: np.ndarray, heard: np.ndarray
) -> None:
    for band in range(len(bins)):
        row = end - 1
        while heard[band] < 0 and row >= first:
            total, values = np.float32(0), parts[row, 2 * bins[band, 0] : 2 * bins[band, 1] + 2]
            for index in range(len(values)):
                total += values[index] * values[index]
            if total > least[band]:
                heard[band] = offset + row
            row -= 1


@njit()
def _overlap_add(frames: np.ndarray) -> np.ndarray:
    """The second half of each frame, plus the first half of the next."""
    half = frames.shape[1] // 2
    sums = np.empty((len(frames) - 1) * half, frames.dtype)
    for row in range(len(frames) - 1):
        earlier, later, target = frames[row, half:], frames[row + 1], sums[row * half : (row + 1) * half]
        for index in range(half):
            target[index] = earlier[index] + later[index]
    return sums


@njit()
def _fade(samples: np.ndarray, length: int) -> None:
    """In and out, over `length` samples."""
    for index in range(length):
        gain = _FADE[index * (len(_FADE) - 1) // length]
        samples[index] *= gain
        samples[-1 - index] *= gain
