"""From a signal's baseband to windows: centred, filtered, and resampled to the same share of the band."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import float32

from amrclassify import fourier
from amrclassify.dsp import at_unit_power, power_of
from amrclassify.features.expert import carrier_swings
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.spectrum import occupied_band
from amrclassify.frontend.stft import short_time_density
from amrclassify.frontend.synchronisation import Carrier, synchronise
from amrclassify.loops import energy, largest, loop, moving_average, parts_of, phasor, ranked, squared_magnitudes, total

_FINE_SIZE = 8192
_BARE, _LONE = 0.98, 0.95  # of all the power, and of that above the noise, in a carrier
_LOPSIDED = 3.0
_AM_SWING, _FAINTEST_AM = 2.0, 2e-4  # the magnitude's swing over the phase's, and at the least
_FEWEST_CYCLES = 30


@dataclass(frozen=True)
class Conditioned:
    bags: np.ndarray  # complex64 (bags, windows, 128)
    frequency: float  # cycles per input sample
    bandwidth: float
    snr: float  # in that bandwidth, as a ratio
    rate: float | None  # of the windows' samples, per input sample; None if they are symbols
    samples: np.ndarray  # the unbroken baseband that the bags were cut from, with its gaps
    samples_rate: float  # per input sample
    noise: float  # the power of the noise in `samples`
    carrier: Carrier | None = None  # per input sample, with its phase at the segment's start
    samples_start: float = 0.0  # the time of the first of `samples`, in input samples after the segment's start

    @property
    def windows(self) -> int:
        return self.bags.shape[0] * self.bags.shape[1]


class Channel(NamedTuple):
    """A stretch of one signal, and what the detector knows of it."""

    baseband: Baseband
    band: Edges  # its occupied band, roughly
    skirts: Edges
    room: Edges  # up to its neighbours
    noise: float  # density


class _Resampled(NamedTuple):
    samples: np.ndarray
    noise_width: float  # of the filter
    mixed_by: float
    step: float  # of the channel's samples, per new sample


def condition(channel: Channel, start: int, most_bags: int, settings: FrontEndSettings) -> Conditioned:
    """A close look at the spectrum, then the exact cut. A carrier's phase is given at the input sample `start`.

    There are no bags if it is silent, or if the settings ask for symbols and it has none.
    """
    given, first, rate, centre = channel.baseband
    # From here on, frequencies are in cycles per sample of the channel.
    band, skirts, room = (((low - centre) / rate, (high - centre) / rate) for low, high in channel[1:4])
    noise_density = channel.noise * rate
    low, high = measured_band(given, noise_density, skirts, settings) or band
    width = max(high - low, settings.fewest_windows * WINDOW * settings.occupancy / len(given))
    samples, noise_width, mixed_by, step = _resample(given, (low + high) / 2, width, room, settings)

    noise = noise_density * noise_width
    windows = _loud_windows(samples, noise, settings)
    power = _mean_power(windows)
    snr = (power - noise) / (noise_density * (high - low))
    measures = centre + (low + high) / 2 * rate, (high - low) * rate, max(snr, 0.01)
    carrier, is_empty = None, not power
    if settings.synchronise and not is_empty:
        if recovered := synchronise(samples, settings.occupancy):
            windows, carrier = _loud_windows(recovered[0], 0.0, settings), recovered[1]
        is_empty = not recovered
    if is_empty:
        bags = np.empty((0, 0, WINDOW), np.complex64)
        return Conditioned(bags, *measures, None, samples, rate / step, noise, None, first - start)
    if carrier:
        frequency, phase = (
            centre + (mixed_by + carrier.frequency / step) * rate,
            carrier.phase + 2 * np.pi * centre * first,
        )
        carrier = Carrier(frequency, phase, carrier.symmetry).after(start - first)
    bags, new_rate = _bags(windows, most_bags, settings), None if settings.synchronise else rate / step
    return Conditioned(bags, *measures, new_rate, samples, rate / step, noise, carrier, first - start)


def measured_band(samples: np.ndarray, noise_density: float, within: Edges, settings: FrontEndSettings) -> Edges | None:
    """The occupied band, apart from a carrier, in cycles per sample of `samples`."""
    size = min(max(2 ** int(math.log2(len(samples) / 3)), 16), _FINE_SIZE)
    padded = np.zeros(max(len(samples) + size * 3 // 4, size), np.complex64)
    padded[size // 4 :][: len(samples)] = samples
    density = short_time_density(padded, size, size // 2)
    first, end = (int(min(max((edge + 0.5) * size, 0), size - 1)) for edge in within)
    spectrum = density[:, first : end + 2].sum(0) / len(density)
    if not len(spectrum):
        return None
    peak = int(spectrum.argmax())
    line = total(spectrum[max(peak - 2, 0) : peak + 3])
    if line > _BARE * total(spectrum) and (reach := _shallow_am_reach(samples)):
        return (first + peak) / size - 0.5 - reach, (first + peak) / size - 0.5 + reach
    band = occupied_band(spectrum, noise_density, len(density), settings.power_share)
    inside = spectrum[int(band[0] + 0.5) : int(band[1] + 1.5)] if band else spectrum
    if band and line > _LONE * (total(inside) - noise_density * len(inside)):
        reach = max(min(peak - band[0], band[1] - peak), 1)  # sidebands lie on both sides, and a neighbour on one
        band = (peak - reach, peak + reach) if band[1] - band[0] > _LOPSIDED * 2 * reach else band
    return band and ((first + band[0]) / size - 0.5, (first + band[1]) / size - 0.5)


def _shallow_am_reach(samples: np.ndarray) -> float | None:
    """How far a carrier's sidebands reach, if they are AM's. They may be fainter than its own skirts."""
    steady = at_unit_power(samples[len(samples) // 8 : -(len(samples) // 8) - 1])
    if (
        len(steady) < 4 * WINDOW
        or (swings := carrier_swings(steady)).radial < _AM_SWING * swings.angular + _FAINTEST_AM
    ):
        return None
    changes = np.diff(np.abs(steady))  # which fading hardly moves
    lines = power_of(fourier.rfft(changes, fourier.next_fast_len(len(changes), real=True)))
    frequencies = np.linspace(0, 0.5, len(lines))
    cumulative = np.cumsum(lines / (np.square(np.sin(np.pi * frequencies)) + (30 / len(steady)) ** 2))
    reach = float(np.interp(0.86 * cumulative[-1], cumulative, frequencies))
    return reach if reach * len(steady) > _FEWEST_CYCLES else None


def _resample(channel: np.ndarray, centre: float, width: float, room: Edges, settings: FrontEndSettings) -> _Resampled:
    """The samples in which `width` fills the set share of the band."""
    length = fourier.next_fast_len(len(channel))
    size = fourier.next_fast_len(int(np.ceil(length * width / settings.occupancy)))
    spectrum, shift = parts_of(fourier.fft(channel, length, norm="forward")), round(centre * length)
    lowest, highest = (min(max(round(edge * length), -(length // 2)), (length - 1) // 2) - shift for edge in room)
    flat, stop = (float(share * length * width / 2) for share in (settings.flat_width, settings.stop_width))
    band, passed = _filtered(spectrum, shift, lowest, highest, size, flat, stop)
    samples = fourier.ifft(band.view(np.complex64), norm="forward", overwrite_x=True)
    kept = max(size * len(channel) // length, WINDOW)
    return _Resampled(samples[:kept], passed / length, shift / length, length / size)


@loop
def _filtered(
    parts: np.ndarray, shift: int, lowest: int, highest: int, size: int, flat: float, stop: float
) -> tuple[np.ndarray, float]:
    """A spectrum of `size` whose zero is bin `shift` of the given one, and the filter's noise bandwidth in bins.

    The other arguments count bins from there. The filter falls as a raised cosine from `flat` to `stop`.
    """
    band, passed, length = np.zeros(2 * size, float32), 0.0, len(parts) // 2
    lowest, highest = max(lowest, -(size // 2), -int(stop)), min(highest, (size - 1) // 2, int(stop))
    gains, slope = np.empty(max(highest + 1 - lowest, 0), float32), 0.5 / (stop - flat)
    for index in range(len(gains)):
        cosine, _ = phasor(min(max((abs(lowest + index) - flat) * slope, 0.0), 0.5))
        gains[index] = float32(0.5) + float32(0.5) * cosine
    for index in range(len(gains)):
        place = lowest + index
        source, target = place + shift + length * (place + shift < 0), place + size * (place < 0)
        i, q = parts[np.uintp(2 * source)], parts[np.uintp(2 * source + 1)]
        band[np.uintp(2 * target)], band[np.uintp(2 * target + 1)] = i * gains[index], q * gains[index]
        passed += gains[index] * gains[index] * (i != 0 or q != 0)
    return band, passed


def _loud_windows(samples: np.ndarray, noise: float, settings: FrontEndSettings) -> np.ndarray:
    """Windows from the signal's first sample on, less those that fall wholly in a gap."""
    return _without_gaps(parts_of(samples), float(noise), float(settings.quiet_window_power)).view(np.complex64)


@loop
def _without_gaps(parts: np.ndarray, noise: float, quiet: float) -> np.ndarray:
    envelope = moving_average(squared_magnitudes(parts), np.intp(WINDOW // 4), np.intp(1))
    coarse = envelope[::8].copy()
    loud = ranked(coarse, len(coarse) - 1 - len(envelope) // 160)
    threshold, first, last = min(2 * noise + quiet * loud, loud / 3), 0, len(envelope) - 1
    while first < last and envelope[first] < threshold:
        first += 1
    while last > first and envelope[last] < threshold:
        last -= 1
    count = min(max(1, (last + 1 - first) // WINDOW), len(envelope) // WINDOW)
    start, windows, kept = min(first, len(envelope) - count * WINDOW), np.empty((count, 2 * WINDOW), float32), 0
    for window in range(start, start + count * WINDOW, WINDOW):
        if not largest(envelope[window : window + WINDOW]) < threshold:
            source, target, kept = parts[2 * window :], windows[kept], kept + 1
            for index in range(2 * WINDOW):
                target[index] = source[index]
    return windows[:kept]


def _mean_power(windows: np.ndarray) -> float:
    return energy(parts_of(windows).ravel()) / max(windows.size, 1)


def _bags(windows: np.ndarray, most: int, settings: FrontEndSettings) -> np.ndarray:
    """Equal bags from the middle, since the start of a burst is its least typical part."""
    count = min(max(round(len(windows) / settings.bag_windows), 1), most)
    length = min(len(windows) // count, settings.bag_windows)
    start = (len(windows) - count * length) // 2
    kept = windows[start : start + count * length]
    # A simulation may have no noise at all, which leaves the models' phase features nothing but rounding error.
    level = (settings.dither_power * _mean_power(kept)) ** 0.5
    dither = _fixed_noise(settings.segment_bags * settings.bag_windows)[: len(kept)]
    return (kept + dither * np.float32(level)).reshape(count, length, WINDOW)


@cache
def _fixed_noise(windows: int) -> np.ndarray:
    parts = np.random.default_rng(0).standard_normal((windows, 2 * WINDOW), np.float32)
    return (parts / np.float32(2**0.5)).view(np.complex64)
