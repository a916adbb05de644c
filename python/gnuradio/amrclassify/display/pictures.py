"""A close look at one signal: its constellation, frequency, envelope or spectrum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.signal
from scipy.ndimage import uniform_filter1d

from amrclassify import Result, fourier
from amrclassify.dsp import at_unit_power, even_fast_length, power_of
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.synchronisation import Carrier, synchronise
from amrclassify.labels import LABEL_TABLE, Measurements, facts_of
from gnuradio.amrclassify.display.samples import Samples

# Lengths are in reciprocal bandwidths, which are about symbols for PSK and QAM.
_CUT = 2000, 30_000  # the usual length, and the most for a long trace
_SHORT_LOOK = 400
_TRACE = 120
_TRACE_SYMBOLS, _TRACE_SWEEPS, _TRACE_PULSES = 40, 3, 4
_TRACE_POINTS = 600
_MOST_SAMPLES = 2**22  # of the stream, which bounds the work for a narrow signal in a wide band
_FEWEST_SAMPLES = 64
_FILTER = 1.4  # bandwidths
_OVERSAMPLING = 4  # samples per reciprocal bandwidth
_CHANNEL_BINS = 96
_CLEAR_CARRIER = 20  # noise reaches about 10
_NEAR = 0.025  # of the bandwidth; `synchronise` takes a carrier that is further off for one of its aliases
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
    result: Result


def stretch_of(result: Result) -> int:
    """How many of the stream's samples a picture of this signal takes."""
    seconds = min(max(2 * _trace_seconds(result), _CUT[0] / _bandwidth(result)), _CUT[1] / _bandwidth(result))
    return round(min(seconds * result.sample_rate, _MOST_SAMPLES))


def picture_of(result: Result, box: Box, samples: Samples) -> Picture:
    """From the signal's latest samples."""
    end = min(box.end, samples.end)
    start = max(box.start, samples.start, end - stretch_of(result))
    if end <= start:
        return Picture("none", "Its samples are not in memory")
    with np.errstate(all="ignore"):
        channel = _channel(result, box._replace(start=start, end=end), samples)
        if channel is None:
            return Picture("none", "Too few samples for a picture")
        return _PICTURES.get(_measurements(result), _spectrum)(channel)


def _bandwidth(result: Result) -> float:
    return max(abs(result.bandwidth or 0), result.sample_rate / _MOST_SAMPLES)


def _trace_seconds(result: Result) -> float:
    """Long enough to show the signal's rhythm, and short enough to show its detail."""
    if result.chirp_rate:
        return _TRACE_SWEEPS * _bandwidth(result) / abs(result.chirp_rate)
    if result.symbol_rate:
        return _TRACE_SYMBOLS / abs(result.symbol_rate)
    if result.pulse_interval:
        return _TRACE_PULSES * abs(result.pulse_interval)
    return (_CUT[0] if _measurements(result) == "chirp" else _TRACE) / _bandwidth(result)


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
    return _Channel(dense, rate * result.sample_rate, box.width / rate, result)


def _constellation(channel: _Channel) -> Picture:
    """A drifting carrier has left the Result's frequency, and holds still for only a short while."""
    whole, recovered = _longest_burst(channel), []
    short = whole[-round(_SHORT_LOOK / channel.occupancy) :]
    for samples, drift in ((whole, 0), (whole, _centroid(whole)), (short, _centroid(short))):
        if found := synchronise(samples * _tone(-drift, len(samples)), channel.occupancy):
            recovered.append(found)
            if _clarity(*found) > 4 * _CLEAR_CARRIER and abs(_centroid(samples) - drift) < _NEAR * channel.occupancy:
                break
    if not recovered:
        return _envelope(channel)._replace(caption="Envelope: no symbols")
    symbols, carrier = max(recovered, key=lambda each: _clarity(*each))
    is_clear = _clarity(symbols, carrier) > _CLEAR_CARRIER
    symbols = (_phase_tracked(symbols, carrier.symmetry) if carrier else symbols)[4:-4]  # the filters ring at the ends
    return Picture("constellation", "Constellation" + ("" if is_clear else ": no lock"), symbols.real, symbols.imag)


def _centroid(samples: np.ndarray) -> float:
    """Of the spectrum, in cycles per sample."""
    return float(np.angle(np.vdot(samples[:-1], samples[1:]))) / (2 * np.pi)


def _clarity(symbols: np.ndarray, carrier: Carrier | None) -> float:
    """The power of the carrier's line, over what random phases would give."""
    line = power_of(symbols) * np.exp(1j * carrier.symmetry * np.angle(symbols)) if carrier else None
    return 0 if line is None else float(abs(line.sum()) ** 2 / power_of(line).sum())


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
    size = fourier.next_fast_len(16 * len(samples))
    spectrum, bins = fourier.fft(samples**2, size), np.arange(round(0.3 * channel.occupancy * size), size // 2)
    below, above = (side[np.abs(spectrum[side]).argmax()] for side in (-bins, bins))
    phase = np.angle(spectrum[below] * spectrum[above]) / 4
    samples = samples * _tone(-(below + above) / (4 * size), len(samples)) * np.exp(-1j * phase)
    times, half_symbol = np.arange(len(samples)), size / (above - below)
    aligned = samples.real + 1j * np.interp(times + half_symbol, times, samples.imag)
    return _constellation(channel._replace(samples=aligned.astype(np.complex64)))


def _frequency(channel: _Channel) -> Picture:
    samples, symbol_rate = _loudest_stretch(channel), channel.result.symbol_rate
    turns, step = samples[1:] * samples[:-1].conj(), 1 + len(samples) // _TRACE_POINTS
    # Where a symbol is long, averaging over a part of it takes out most of the noise.
    span = int(np.clip(channel.rate / symbol_rate / 3 if symbol_rate else 1, step, len(turns)))
    turns = uniform_filter1d(turns, span)[::step]
    hertz = np.angle(turns) / (2 * np.pi) * channel.rate
    hertz[np.abs(turns) < 0.05 * np.abs(turns).mean()] = np.nan  # in a gap it is the noise's
    return Picture("frequency", "Frequency", np.arange(len(hertz)) * step / channel.rate, hertz)


def _envelope(channel: _Channel) -> Picture:
    samples = _loudest_stretch(channel)
    starts = np.arange(0, len(samples), 1 + len(samples) // _TRACE_POINTS)
    envelope = np.maximum.reduceat(np.abs(samples), starts)
    return Picture("envelope", "Envelope", starts / channel.rate, envelope / envelope.max())


def _spectrum(channel: _Channel) -> Picture:
    size = min(len(channel.samples), 1024)
    hertz, power = scipy.signal.welch(channel.samples, channel.rate, nperseg=size, detrend=False, return_onesided=False)
    hertz, power = fourier.fftshift(hertz), fourier.fftshift(power)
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
    length = round(min(max(_trace_seconds(channel.result) * channel.rate, _FEWEST_SAMPLES), len(channel.samples)))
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
