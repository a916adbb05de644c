"""Centring, filtering and resampling any number of signals, from one STFT of the stream.

Each output sample is a function of its time alone: the filter has no delay, and nothing is carried from one step to
the next. So a signal comes out without a gap or a jump in its phase, wherever the steps end.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from amrclassify.dsp import even_fast_length
from amrclassify.errors import InputError
from amrclassify.extraction.interpolation import interpolated, mix
from amrclassify.extraction.signals import Neighbourhood, Signal
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.channelizer import Channelizer, Spectra
from amrclassify.frontend.steps import made_finite
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline.intake import finite

Read = Callable[[int, int], np.ndarray]  # from a position and a count, to new samples, with zeros outside the stream

CLIPPED = "a signal is wider than the output rate, so only its middle is kept: raise that rate"

_HOPS_PER_STEP = 8
_RATIOS = (2.0**-17, 64.0)  # of the output's rate to the input's; beyond them a step outgrows the memory
_FEWEST_BINS = 32  # in the output's band
_TRANSITION = 0.1  # of the passband's width, or of the output's band, on each side
_SHARPEST = 3  # bins, under which the STFT's own window would show
_AUDIO_PROBE = 61  # samples


class Clock(NamedTuple):
    """Output sample `n` is taken at the position `origin + n / ratio`."""

    origin: int
    ratio: float

    def index_at(self, position: float) -> int:
        """The first output sample that is not before a position."""
        return math.ceil((position - self.origin) * self.ratio - 1e-6)

    def position_of(self, index: int) -> float:
        return self.origin + index / self.ratio


class Cut(NamedTuple):
    signal: Signal
    clock: Clock
    centre: float  # the frequency that comes out at 0 Hz, in cycles per input sample


class Downconverter:
    """Works through a stream in steps. Call `enter` with each, and then `cut` for each signal that is wanted.

    Args:
        read: gives the stream, from `reach` samples before a step to `reach` after it.
        sample_rate: the stream's, or 1.
        output_rate: the lowest that will be asked for, if it is known.
    """

    def __init__(self, read: Read, sample_rate: float, output_rate: float | None = None) -> None:
        self._read = read
        self._hop = TimeScale.at(sample_rate).hop
        if output_rate:
            ratio = _checked_ratio(output_rate, sample_rate)
            self._hop = max(self._hop, even_fast_length(_FEWEST_BINS / 2 / ratio))
        self.step_length, self.reach = _HOPS_PER_STEP * self._hop, 3 * self._hop
        self._stream: Channelizer | None = None
        self._origin = 0  # the position of the channelizer's first sample
        self._is_audio = False
        self.enter(0, 0, [])

    def enter(self, start: int, end: int, signals: Sequence[Signal]) -> None:
        """`signals` are all that are on, since each is kept out of the others' filters. This costs nothing yet."""
        self._start, self._end, self._signals = start, end, signals
        self._neighbours: Neighbourhood | None = None

    def cut(self, cut: Cut, indices: range) -> np.ndarray:
        """Those of a signal's output samples, which have to lie in this step."""
        if not indices:
            return np.empty(0, np.complex64)
        stream, size = self._transformed(), 2 * self._hop
        low, flat_low, flat_high, high = self._filter(cut)
        first, last = (cut.clock.position_of(index) - self._origin for index in (indices[0], indices[-1]))
        box = Box(math.floor(first) - self._hop, math.ceil(last) + self._hop, low, high)
        own = Spectra(size)
        own.copy_from(stream.spectra, box)
        values, frequencies = own.tiles[0].values, np.array(own.bins_of(box)) / size - 0.5
        slope = np.interp(frequencies, (low, flat_low, flat_high, high), (0, 1, 1, 0))
        values *= (np.sin(np.pi / 2 * slope) ** 2).astype(np.float32)
        # At twice the rate that the filter needs, a short kernel interpolates well.
        channel = own.cut(box._replace(low=low - box.width / 2, high=high + box.width / 2))
        step = 1 / cut.clock.ratio
        samples = interpolated(
            channel.samples, (first - channel.start) * channel.rate, step * channel.rate, len(indices)
        )
        phase = channel.centre * first - cut.centre * indices[0] * step
        mix(samples, (channel.centre - cut.centre) * step, phase % 1)
        return samples

    def _filter(self, cut: Cut) -> tuple[float, float, float, float]:
        """Where its gain leaves 0, reaches 1, leaves 1 and reaches 0."""
        self._neighbours = self._neighbours or Neighbourhood(self._signals)
        signal, bin_width = cut.signal, 0.5 / self._hop
        (low, high), (room_low, room_high) = signal.passband, self._neighbours.room_of(signal)
        if self._is_audio and signal.band[0] > 0:  # below 0 Hz lies its mirror image
            room_low = max(room_low, 0)
        sharpest, nyquist = _SHARPEST * bin_width, cut.clock.ratio / 2
        transition = max(_TRANSITION * min(high - low, nyquist), sharpest)

        def side(wanted: float, occupied: float, border: float) -> tuple[float, float]:
            """All are distances from the centre, outwards. The transition straddles a border with a neighbour."""
            flat = min(max(wanted, occupied + sharpest), max(border - transition / 2, occupied))
            stop = min(flat + transition, max(border + transition / 2, flat + sharpest), nyquist)
            return min(flat, max(stop - transition, occupied), stop - sharpest), stop

        centre = cut.centre
        flat_below, below = side(centre - low, centre - signal.band[0], centre - room_low)
        flat_above, above = side(high - centre, signal.band[1] - centre, room_high - centre)
        # A signal that has drifted out of the output's band leaves a sliver at the edge.
        flat_below, flat_above = max(flat_below, bin_width - flat_above), max(flat_above, bin_width - flat_below)
        below, above = max(below, flat_below + sharpest), max(above, flat_above + sharpest)
        return centre - below, centre - flat_below, centre + flat_above, centre + above

    def _transformed(self) -> Channelizer:
        """The STFT is made only of the steps in which a signal is wanted."""
        hop, stream = self._hop, self._stream
        if stream is None or self._origin + stream.received < self._start:
            stream = self._stream = Channelizer(2 * hop, 2 * self.step_length + 2 * self.reach)
            self._origin = self._start - 2 * hop
        if (missing := self._end + hop - self._origin - stream.end) > 0:
            count = -(-(missing + hop * (not stream.received)) // hop) * hop
            samples = made_finite(self._read(self._origin + stream.received, count))
            if (probed := samples[::_AUDIO_PROBE]).any():
                self._is_audio = not probed.imag.any()
            stream.extend(samples, False)
        return stream


def is_clipped(cut: Cut) -> bool:
    return cut.signal.band[1] - cut.signal.band[0] > cut.clock.ratio


def checked_output_rate(output_rate: float | None) -> float | None:
    """None and 0 leave the rate open."""
    if output_rate and finite(output_rate, "output rate") < 0:
        raise InputError(f"the output rate is {output_rate:g}: give a positive number, or leave it out")
    return float(output_rate) if output_rate else None


def _checked_ratio(output_rate: float, sample_rate: float) -> float:
    if not _RATIOS[0] <= output_rate / sample_rate <= _RATIOS[1]:
        least, most = (ratio * sample_rate for ratio in _RATIOS)
        raise InputError(f"the output rate is {output_rate:g}: at this sample rate, give {least:.3g} to {most:.3g}")
    return output_rate / sample_rate
