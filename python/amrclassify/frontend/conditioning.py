"""From a signal's baseband to windows: centred, filtered, and resampled to the same share of the band."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify import fourier
from amrclassify.dsp import at_unit_power, band_of, power_of
from amrclassify.features.expert import carrier_swings
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.spectrum import occupied_band
from amrclassify.frontend.stft import short_time_density
from amrclassify.frontend.synchronisation import Carrier, synchronise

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
    snr = (float(power_of(windows).mean()) - noise) / (noise_density * (high - low))
    measures = centre + (low + high) / 2 * rate, (high - low) * rate, max(snr, 0.01)
    carrier, is_empty = None, not windows.any()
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
    size = int(np.clip(2 ** int(np.log2(len(samples) / 3)), 16, _FINE_SIZE))
    padded = np.zeros(max(len(samples) + size * 3 // 4, size), np.complex64)
    padded[size // 4 :][: len(samples)] = samples
    density = short_time_density(padded, size, size // 2)
    first, end = (int(min(max((edge + 0.5) * size, 0), size - 1)) for edge in within)
    spectrum = density[:, first : end + 2].mean(0)
    if not len(spectrum):
        return None
    peak = int(spectrum.argmax())
    line = spectrum[max(peak - 2, 0) : peak + 3].sum()
    if line > _BARE * spectrum.sum() and (reach := _shallow_am_reach(samples)):
        return (first + peak) / size - 0.5 - reach, (first + peak) / size - 0.5 + reach
    band = occupied_band(spectrum, noise_density, len(density), settings.power_share)
    if band and line > _LONE * (spectrum[int(band[0] + 0.5) : int(band[1] + 1.5)] - noise_density).sum():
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
    spectrum = fourier.fftshift(fourier.fft(channel, length, norm="forward"))
    shift = round(centre * length)
    first, end = (min(max(round(edge * length) + length // 2, 0), length) for edge in room)
    band = band_of(spectrum, length // 2 + shift - size // 2, size, (first, end + (end < length)))
    distance = np.abs(np.arange(size) - size // 2) * (2 / (length * width))
    slope = np.clip((distance - settings.flat_width) / (settings.stop_width - settings.flat_width), 0, 1)
    gain = np.cos(np.pi / 2 * slope.astype(np.float32)) ** 2
    samples = fourier.ifft(fourier.ifftshift(band * gain), norm="forward", overwrite_x=True)
    kept = max(size * len(channel) // length, WINDOW)
    return _Resampled(samples[:kept], float(np.square(gain[band != 0]).sum()) / length, shift / length, length / size)


def _loud_windows(samples: np.ndarray, noise: float, settings: FrontEndSettings) -> np.ndarray:
    """Windows from the signal's first sample on, less those that fall wholly in a gap."""
    envelope = uniform_filter1d(power_of(samples), WINDOW // 4)
    loud = float(np.sort(envelope[::8])[-1 - len(envelope) // 160])
    threshold = min(2 * noise + settings.quiet_window_power * loud, loud / 3)
    on = np.flatnonzero(envelope >= threshold)
    count = max(1, (on[-1] + 1 - on[0]) // WINDOW)
    start = min(on[0], len(samples) - count * WINDOW)
    stretch = slice(start, start + count * WINDOW)
    return samples[stretch].reshape(count, WINDOW)[envelope[stretch].reshape(count, WINDOW).max(1) >= threshold]


def _bags(windows: np.ndarray, most: int, settings: FrontEndSettings) -> np.ndarray:
    """Equal bags from the middle, since the start of a burst is its least typical part."""
    count = min(max(round(len(windows) / settings.bag_windows), 1), most)
    length = min(len(windows) // count, settings.bag_windows)
    start = (len(windows) - count * length) // 2
    kept = windows[start : start + count * length]
    # A simulation may have no noise at all, which leaves the models' phase features nothing but rounding error.
    level = (settings.dither_power * float(power_of(kept).mean())) ** 0.5
    dither = _fixed_noise(settings.segment_bags * settings.bag_windows)[: len(kept)]
    return (kept + dither * np.float32(level)).reshape(count, length, WINDOW)


@cache
def _fixed_noise(windows: int) -> np.ndarray:
    parts = np.random.default_rng(0).standard_normal((windows, 2 * WINDOW), np.float32)
    return (parts / np.float32(2**0.5)).view(np.complex64)
