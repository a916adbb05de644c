"""The whole front end, from blocks of samples to segments of conditioned windows."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from amrclassify.frontend.blocks import BlockCutter
from amrclassify.frontend.clicks import blank_clicks
from amrclassify.frontend.conditioning import Conditioned, condition, long_spectrum
from amrclassify.frontend.detection import Detector
from amrclassify.frontend.gain import GainFollower
from amrclassify.frontend.prefix import has_cyclic_prefix
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.spectrogram import Spectrogram, dc_restored, density_per_bin_power, power_of
from amrclassify.frontend.tracking import Piece, Tracker

WHOLE_BAND = (-0.5, 0.5)


@dataclass(frozen=True)
class Segment:
    """A stretch of one track."""

    track: int
    start: int  # input samples; the end is exclusive
    end: int
    energy: float  # above the noise
    flat: bool  # so flat and steady that it may be the noise itself
    conditioned: Conditioned
    piece: Piece


@dataclass(frozen=True)
class TrackEnd:
    track: int


def watched_edges(band: tuple[float, float] | None, sample_rate: float) -> tuple[float, float]:
    """From an offset and a width in the rate's units to (lowest, highest) in cycles per sample."""
    if band is None:
        return WHOLE_BAND
    offset, width = band[0] / sample_rate, band[1] / sample_rate
    return max(offset - width / 2, -0.5), min(offset + width / 2, 0.5)


def block_cutter(settings: FrontEndSettings) -> BlockCutter:
    size = settings.block_frames * settings.fft_size // 2
    return BlockCutter(size, first=size // 4)


class FrontEnd:
    """Takes the blocks of `block_cutter`."""

    def __init__(self, settings: FrontEndSettings) -> None:
        self._settings = settings
        # A piece may be a search overdue, and is read with a margin.
        kept_frames = settings.longest_segment_frames + 2 * settings.block_frames
        self._spectrogram = Spectrogram(settings.fft_size, kept_frames)
        self._gain = GainFollower()
        self._detector = Detector(settings.power_share)
        self._tracker = Tracker(settings)
        self._offsets: deque[tuple[int, int]] = deque(maxlen=kept_frames // settings.block_frames + 4)
        self._real = True

    def process(
        self, offset: int, block: np.ndarray, last: bool = False, watched: tuple[float, float] = WHOLE_BAND
    ) -> list[Segment | TrackEnd]:
        """Only the `last` block may be short; it ends every track. Tracks run on across blocks that are left out.

        `watched` limits the search, as (lowest, highest) in cycles per sample.
        """
        spectrogram = self._spectrogram
        self._offsets.append((spectrogram.samples, offset))
        if not spectrogram.samples + len(block):
            return []
        self._real = self._real and _is_real(block)
        first_new = spectrogram.frames
        blank_clicks(block)
        new = spectrogram.extend(block, last)
        # Frames that reach past either end of the stream show a click and too little noise.
        end = spectrogram.samples // spectrogram.hop
        self._gain.level(new, slice(int(first_new == 0), end - first_new))

        # A short block is searched together with the frames before it.
        first = min(first_new, max(spectrogram.frames - self._settings.block_frames, 0))
        whole = slice(int(first == 0), end - first)
        if whole.stop - whole.start < 2:
            whole = slice(None)
        searched = new if first == first_new else spectrogram.read(first, spectrogram.frames)
        with dc_restored(searched):
            detections = self._detector.search(searched, whole, self._real, watched)
        pieces = list(self._tracker.update(detections, first_new, spectrogram.frames))
        if last:
            pieces += self._tracker.finish()

        events: list[Segment | TrackEnd] = []
        for piece in pieces:
            if len(piece.frames) and (segment := self._segment(piece)):
                events.append(segment)
            if piece.last:
                events.append(TrackEnd(piece.track))
        return events

    def doze(self, track: int) -> None:
        """The track is the receiver's own noise, and need not be conditioned in every block."""
        self._tracker.doze(track)

    def has_cyclic_prefix(self, segment: Segment) -> bool:
        """Only for a segment of the latest block, whose frames are still held."""
        return has_cyclic_prefix(long_spectrum(segment.piece, self._spectrogram))

    def _segment(self, piece: Piece) -> Segment | None:
        spectrogram = self._spectrogram
        start, end = spectrogram.start_of(piece.frames[0]), spectrogram.start_of(piece.frames[-1] + 1)
        conditioned = condition(piece, spectrogram, self._detector.dc, self._settings)
        if conditioned is None:
            return None
        energy = float(piece.power.sum()) * density_per_bin_power(spectrogram.size) / 2 * self._gain.gain
        start, end = self._in_stream(min(start, end - 1)), self._in_stream(end - 1) + 1
        return Segment(piece.track, start, end, energy, piece.detection.region.flat, conditioned, piece)

    def _in_stream(self, sample: int) -> int:
        """From a count of the samples that came here, to the stream's own."""
        return next(offset + sample - seen for seen, offset in reversed(self._offsets) if seen <= sample)


def _is_real(samples: np.ndarray) -> bool:
    """Also after a turn of phase, which leaves them on one line."""
    exact = samples.astype(np.complex128)
    return bool(abs(np.square(exact).sum()) >= (1 - 1e-10) * power_of(exact).sum())


def segments_of(samples: np.ndarray, settings: FrontEndSettings) -> list[Segment]:
    """Every segment of a whole recording."""
    return list(segments_in([samples], settings))


def segments_in(
    chunks: Iterable[np.ndarray], settings: FrontEndSettings, watched: tuple[float, float] = WHOLE_BAND
) -> Iterator[Segment]:
    """The same for a stream, as they come."""
    cutter, front_end = block_cutter(settings), FrontEnd(settings)
    for block in (block for chunk in chunks for block in cutter.push(chunk)):
        yield from (event for event in front_end.process(*block, watched=watched) if isinstance(event, Segment))
    yield from (event for event in front_end.process(*cutter.restart(), True, watched) if isinstance(event, Segment))
