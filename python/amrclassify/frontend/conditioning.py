"""From a piece of a track to windows: centred, filtered, and resampled to the same share of the band."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.spectrogram import (
    Spectrogram,
    band_of,
    density_per_bin_power,
    overlap_add,
    power_of,
    short_time_spectra,
    without_dc,
)
from amrclassify.frontend.spectrum import occupied_band
from amrclassify.frontend.synchronisation import Carrier, synchronise
from amrclassify.frontend.tracking import Piece, windows_per_frame

_NARROWEST_CHANNEL = 32  # bins
_FINE_SIZE = 8192


@dataclass(frozen=True)
class Conditioned:
    bags: np.ndarray  # complex64 (bags, windows, 128)
    frequency: float  # cycles per input sample
    bandwidth: float
    snr: float  # in that bandwidth, as a ratio
    rate: float | None  # of the windows' samples, per input sample; None if they are symbols
    carrier: Carrier | None = None  # per input sample, with its phase at the segment's start

    @property
    def windows(self) -> int:
        return self.bags.shape[0] * self.bags.shape[1]


class _Resampled(NamedTuple):
    samples: np.ndarray
    noise_width: float  # of the filter
    mixed_by: float
    step: float  # of the channel's samples, per new sample


def condition(piece: Piece, spectrogram: Spectrogram, dc: complex, settings: FrontEndSettings) -> Conditioned | None:
    """A rough cut from the spectrogram, a closer look at its spectrum, then the exact cut.

    None if the settings ask for symbols, and the piece has none.
    """
    size, detection = spectrogram.size, piece.detection
    frames = _strongest_stretch(piece, settings)
    first = max(frames[0] - 2, 0)
    spectra = spectrogram.read(first, frames[-1] + 3)
    without_dc(spectra, dc)
    for hole in detection.holes:
        spectra[:, hole] = 0

    region = detection.region
    mean = power_of(spectra[frames - first, region.bins]).mean(0)
    band = occupied_band(mean, region.floor, len(frames), settings.power_share)
    low, high = detection.band if band is None else (region.low + band[0], region.low + band[1])
    bins = 2 * scipy.fft.next_fast_len(int(np.clip(1.25 * (high - low), _NARROWEST_CHANNEL / 2, size)))
    centre = 2 * round((low + high) / 4)
    channel = overlap_add(band_of(spectra, centre - bins // 2, bins, detection.room))
    channel = channel[: max((spectrogram.samples - first * spectrogram.hop) * bins // size, _NARROWEST_CHANNEL // 2)]

    # From here on, frequencies are in cycles per sample of the channel.
    rate = bins / size
    noise_density = region.floor * density_per_bin_power(size) * rate
    own = (region.low - 2 - centre) / bins, (region.high + 2 - centre) / bins
    low, high = _fine_band(channel, noise_density, own, settings) or ((low - centre) / bins, (high - centre) / bins)
    width = max(high - low, settings.fewest_windows * WINDOW * settings.occupancy / len(channel))
    samples, noise_width, mixed_by, step = _resample(channel, (low + high) / 2, width, settings)

    noise = noise_density * noise_width
    windows = _loud_windows(samples, noise, settings)
    snr = (float(power_of(windows).mean()) - noise) / (noise_density * (high - low))
    frequency = centre / size - 0.5 + (low + high) / 2 * rate
    carrier = None
    if settings.synchronise:
        if (recovered := synchronise(samples, settings.occupancy)) is None:
            return None
        symbols, carrier = recovered
        windows = _loud_windows(symbols, 0.0, settings)
    if carrier:
        # Both mixers start from a phase of zero at the first frame that was read.
        in_stream = centre / size - 0.5 + (mixed_by + carrier.frequency / step) * rate
        carrier = carrier._replace(frequency=in_stream).after(
            spectrogram.start_of(piece.frames[0]) - first * spectrogram.hop
        )
    bags, new_rate = _bags(windows, piece.bags, settings), None if settings.synchronise else rate / step
    return Conditioned(bags, frequency, (high - low) * rate, max(snr, 0.01), new_rate, carrier)


def long_spectrum(piece: Piece, spectrogram: Spectrogram) -> np.ndarray:
    """The Fourier transform of the whole piece at a constant envelope, between the edges of its band."""
    low, high = piece.detection.band
    bins, centre = 2 * scipy.fft.next_fast_len(int(high - low) // 2 + 4), 2 * round((low + high) / 4)
    spectra = spectrogram.read(max(piece.frames[0] - 1, 0), piece.frames[-1] + 2)
    without_dc(spectra, spectra[:, spectrogram.size // 2].mean())
    channel = overlap_add(band_of(spectra, centre - bins // 2, bins, (0, spectrogram.size)))
    channel /= np.abs(channel) + np.float32(1e-30)  # or any two clicks would correlate
    spectrum = scipy.fft.fftshift(scipy.fft.fft(channel, scipy.fft.next_fast_len(max(len(channel), 1))))
    first, end = (round(((edge - centre) / bins + 0.5) * len(spectrum)) for edge in (low, high))
    return spectrum[first:end]


def _strongest_stretch(piece: Piece, settings: FrontEndSettings) -> np.ndarray:
    """As many frames as the segment's windows need, with some to spare, so that a wide signal costs no more."""
    wanted = 1.5 * piece.bags * settings.bag_windows / windows_per_frame(piece.detection.width, settings)
    count = min(int(wanted) + 4, len(piece.frames))
    total = np.cumsum(np.append(0, piece.power))
    start = int((total[count:] - total[:-count]).argmax())
    return piece.frames[start : start + count]


def _fine_band(
    channel: np.ndarray, noise_density: float, own: tuple[float, float], settings: FrontEndSettings
) -> tuple[float, float] | None:
    size = int(np.clip(2 ** int(np.log2(len(channel) / 3)), 16, _FINE_SIZE))
    spectra = short_time_spectra(np.pad(channel, (size // 4, size // 2)), size)
    first, end = (int(np.clip((edge + 0.5) * size, 0, size)) for edge in own)
    mean = power_of(spectra[:, first : end + 1]).mean(0)
    band = occupied_band(mean, noise_density / density_per_bin_power(size), len(spectra), settings.power_share)
    return band and ((first + band[0]) / size - 0.5, (first + band[1]) / size - 0.5)


def _resample(channel: np.ndarray, centre: float, width: float, settings: FrontEndSettings) -> _Resampled:
    """The samples in which `width` fills the set share of the band."""
    length = scipy.fft.next_fast_len(len(channel))
    size = scipy.fft.next_fast_len(int(np.ceil(length * width / settings.occupancy)))
    spectrum = scipy.fft.fftshift(scipy.fft.fft(channel, length, norm="forward"))
    shift = round(centre * length)
    band = band_of(spectrum, length // 2 + shift - size // 2, size, (0, length))
    distance = np.abs(np.arange(size) - size // 2) * (2 / (length * width))
    slope = np.clip((distance - settings.flat_width) / (settings.stop_width - settings.flat_width), 0, 1)
    gain = np.cos(np.pi / 2 * slope.astype(np.float32)) ** 2
    samples = scipy.fft.ifft(scipy.fft.ifftshift(band * gain), norm="forward", overwrite_x=True)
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
