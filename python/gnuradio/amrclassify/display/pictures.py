"""A close look at one signal: its constellation, frequency, envelope or spectrum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.fft
import scipy.signal
from scipy.ndimage import uniform_filter1d

from amrclassify import Result
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.spectrogram import at_unit_power, even_fast_length, power_of
from amrclassify.frontend.synchronisation import synchronise
from amrclassify.labels import LABEL_TABLE, Measurements, facts_of
from gnuradio.amrclassify.display.samples import Samples

# Lengths are in reciprocal bandwidths, which are about symbols for PSK and QAM.
_CUT = 2000
_TRACE = 120
_TRACE_SYMBOLS = 40
_MOST_SAMPLES = 2**22  # of the stream, which bounds the work for a narrow signal in a wide band
_FEWEST_SAMPLES = 64
_FILTER = 1.4  # bandwidths
_OVERSAMPLING = 4  # samples per reciprocal bandwidth
_CHANNEL_BINS = 96
_PHASE_JITTER = 0.015  # radians that following the carrier may add


class Picture(NamedTuple):
    """`constellation` has I and Q. `frequency` has seconds and hertz from the signal's centre, `envelope` seconds
    and the share of the peak, and `spectrum` hertz from the centre and decibels. `none` has only its caption."""

    kind: str
    caption: str
    x: np.ndarray = np.empty(0)
    y: np.ndarray = np.empty(0)


class _Channel(NamedTuple):
    samples: np.ndarray  # centred and filtered, at unit power
    rate: float  # in the Result's units
    occupancy: float  # the share of the band that the signal fills
    symbol_rate: float | None


def stretch_of(box: Box) -> int:
    """How many of the stream's samples a picture of this signal takes."""
    return round(_CUT / max(box.width, _CUT / _MOST_SAMPLES))


def picture_of(result: Result, box: Box, samples: Samples) -> Picture:
    """From the signal's latest samples."""
    end = min(box.end, samples.end)
    start = max(box.start, samples.start, end - stretch_of(box))
    if end <= start:
        return Picture("none", "Its samples are not in memory")
    with np.errstate(all="ignore"):
        channel = _channel(result, box._replace(start=start, end=end), samples)
        if channel is None:
            return Picture("none", "Too few samples for a picture")
        return _PICTURES.get(_measurements(result), _spectrum)(channel)


def _measurements(result: Result) -> Measurements:
    """An `unknown` or fine-tuned label is drawn as the likeliest of its family."""
    if result.label in LABEL_TABLE:
        return facts_of(result.label).measurements
    kin = [label for label, facts in LABEL_TABLE.items() if facts.family == result.family]
    return facts_of(max(kin, key=lambda label: result.probabilities.get(label, 0), default=result.label)).measurements


def _channel(result: Result, box: Box, samples: Samples) -> _Channel | None:
    if box.duration * box.width * _OVERSAMPLING < _FEWEST_SAMPLES:
        return None
    stream = samples.read(box.start, box.end)
    stream[~np.isfinite(stream)] = 0
    half = min(_FILTER * box.width, 1) / 2
    if not stream.any() or abs(box.centre) > 0.5:
        return None
    channelizer = Channelizer(even_fast_length(min(_CHANNEL_BINS / (2 * half), box.duration)), box.duration)
    channelizer.extend(stream, last=True)
    cut = channelizer.cut(Box(0, box.duration, max(box.centre - half, -0.5), min(box.centre + half, 0.5)))
    factor = max(round(_OVERSAMPLING * box.width / cut.rate), 1)
    dense, rate = scipy.signal.resample_poly(cut.samples, factor, 1, window=("kaiser", 9)), cut.rate * factor
    dense = at_unit_power(dense * _tone((cut.centre - box.centre) / rate, len(dense))).astype(np.complex64)
    if not np.isfinite(dense).all():
        return None
    return _Channel(dense, rate * result.sample_rate, box.width / rate, result.symbol_rate)


def _constellation(channel: _Channel) -> Picture:
    recovered = synchronise(_longest_burst(channel), channel.occupancy)
    if recovered is None:
        return _envelope(channel)._replace(caption="Envelope: no symbols")
    symbols, carrier = recovered
    symbols = (_phase_tracked(symbols, carrier.symmetry) if carrier else symbols)[4:-4]  # the filters ring at the ends
    return Picture("constellation", "Constellation" + ("" if carrier else ": no carrier"), symbols.real, symbols.imag)


def _phase_tracked(symbols: np.ndarray, symmetry: int) -> np.ndarray:
    """A real carrier wanders. This is the Viterbi and Viterbi estimator, over as few symbols as its noise allows."""

    def phase_variance(line: np.ndarray) -> float:
        near = uniform_filter1d(line, 64)
        return float(np.square((line * near.conj()).imag).mean() / np.square(power_of(near)).mean()) / symmetry**2

    # Square QAM's corners say the most, and a high power of the magnitude picks them out.
    turned = np.exp(1j * symmetry * np.angle(symbols))
    line = min((np.abs(symbols) ** exponent * turned for exponent in (2, 4, 8)), key=phase_variance)
    span = int(np.clip(np.nan_to_num(phase_variance(line)) / _PHASE_JITTER**2, 16, len(symbols)))
    wander = np.unwrap(np.angle(uniform_filter1d(line, span) * line.mean().conj()))
    return symbols * np.exp(-1j * wander / symmetry)


def _staggered_constellation(channel: _Channel) -> Picture:
    """The square has a line one symbol rate to each side of twice the carrier. They tell I from Q, to undo its lag."""
    samples = _longest_burst(channel)
    size = scipy.fft.next_fast_len(16 * len(samples))
    spectrum, bins = scipy.fft.fft(samples**2, size), np.arange(round(0.3 * channel.occupancy * size), size // 2)
    below, above = (side[np.abs(spectrum[side]).argmax()] for side in (-bins, bins))
    phase = np.angle(spectrum[below] * spectrum[above]) / 4
    samples = samples * _tone(-(below + above) / (4 * size), len(samples)) * np.exp(-1j * phase)
    times, half_symbol = np.arange(len(samples)), size / (above - below)
    aligned = samples.real + 1j * np.interp(times + half_symbol, times, samples.imag)
    return _constellation(channel._replace(samples=aligned.astype(np.complex64)))


def _frequency(channel: _Channel) -> Picture:
    samples = _loudest_stretch(channel)
    # Where a symbol is long, averaging over a part of it takes out most of the noise.
    span = max(round(channel.rate / channel.symbol_rate / 3), 1) if channel.symbol_rate else 1
    turns = samples[1:] * samples[:-1].conj()
    hertz = np.angle(uniform_filter1d(turns, min(span, len(turns)))) / (2 * np.pi) * channel.rate
    hertz[power_of(samples[1:]) < 0.05 * power_of(samples).mean()] = np.nan  # in a gap it is the noise's
    return Picture("frequency", "Frequency", np.arange(len(hertz)) / channel.rate, hertz)


def _envelope(channel: _Channel) -> Picture:
    envelope = np.abs(_loudest_stretch(channel))
    return Picture("envelope", "Envelope", np.arange(len(envelope)) / channel.rate, envelope / envelope.max())


def _spectrum(channel: _Channel) -> Picture:
    size = min(len(channel.samples), 1024)
    hertz, power = scipy.signal.welch(channel.samples, channel.rate, nperseg=size, detrend=False, return_onesided=False)
    hertz, power = scipy.fft.fftshift(hertz), scipy.fft.fftshift(power)
    kept = np.abs(hertz) <= _FILTER / 2 * channel.occupancy * channel.rate
    return Picture("spectrum", "Spectrum (dB)", hertz[kept], 10 * np.log10(np.maximum(power[kept] / power.max(), 1e-8)))


def _longest_burst(channel: _Channel) -> np.ndarray:
    """Neither the clock nor the carrier's phase need carry on over a gap."""
    blur = round(32 / channel.occupancy)
    power = uniform_filter1d(power_of(channel.samples), blur)
    edges = np.flatnonzero(np.diff(power >= np.percentile(power, 95) / 6, prepend=False, append=False))
    start, end = max(edges.reshape(-1, 2), key=np.ptp)
    margin = min(blur // 2, (end - start) // 4)
    return channel.samples[start + margin : end - margin]


def _loudest_stretch(channel: _Channel) -> np.ndarray:
    length = _TRACE_SYMBOLS * channel.rate / channel.symbol_rate if channel.symbol_rate else _TRACE / channel.occupancy
    length = min(max(round(length), _FEWEST_SAMPLES), len(channel.samples))
    energy = np.cumsum(np.append(0, power_of(channel.samples)))
    return channel.samples[(energy[length:] - energy[:-length]).argmax() :][:length]


def _tone(frequency: float, length: int) -> np.ndarray:
    return np.exp(2j * np.pi * frequency * np.arange(length))


_PICTURES: dict[Measurements, Callable[[_Channel], Picture]] = {
    "linear": _constellation,
    "staggered": _staggered_constellation,
    "frequency-keying": _frequency,
    "fm": _frequency,
    "chirp": _frequency,
    "amplitude-keying": _envelope,
    "pulse": _envelope,
    "am": _envelope,
    "ssb": _envelope,
}
