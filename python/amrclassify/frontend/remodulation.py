"""From a stretch of a discriminator's audio back to the signal that was sent."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify import fourier
from amrclassify.dsp import power_of
from amrclassify.features.equaliser import kurtosis
from amrclassify.features.spectral_lines import clearest_lines
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.conditioning import Channel
from amrclassify.frontend.detector_settings import WHOLE_BAND, Edges

_OVERSAMPLING = 10  # times the message's highest frequency
_DEVIATION = 0.6  # RMS, likewise; the true one is lost with the audio's gain, and this is near that of most systems
_PASSED = (1.6, 3.0)  # the message's filter is flat, and then ends, at these multiples of it
_LOW_DENSITY = 0.8  # at least, for a message that reaches down to 0 Hz
_LINE_BINS = 7
_FAINT_TONE, _ONE_TONE = 0.12, 0.7  # of the power
_DATA_KURTOSIS = 2.5  # four filtered levels have about 2.1, noise 3, and speech more
_STEADY_ENVELOPE = 1.6  # the kurtosis of a modem's tones is under this
_FEWEST_SYMBOLS = 100
_CLEAR_CLOCK = 14.0


class Message(NamedTuple):
    """A stretch of audio, and what its spectrum says."""

    audio: np.ndarray  # without its mean, and zero while the squelch is closed
    spectrum: np.ndarray  # its real FFT, padded
    band: Edges  # which holds 90% of the power above the noise
    noise: float  # density, at positive frequencies, while the squelch is open
    power: float  # likewise
    low_density: float  # near 0 Hz, over that in the middle of the band
    line_share: float  # of the power, in the strongest spectral line


def message_in(audio: np.ndarray, is_open: np.ndarray) -> Message:
    """`is_open` has a truth value for each sample, and some are true."""
    audio = ((audio - audio[is_open].mean()) * is_open).astype(np.float32)
    spectrum = fourier.rfft(audio, size := 2 * fourier.next_fast_len(len(audio) // 2 + 8, real=True))
    density = power_of(spectrum).astype(np.float64) * (2 / np.count_nonzero(is_open)) + 1e-60
    smooth = uniform_filter1d(density, len(density) // 100 + 1)
    noise = float(np.quantile(smooth[smooth > 1e-5 * smooth.max()], 0.3))
    cumulative = np.cumsum(np.where(smooth > 2 * noise, density - noise, 1e-6 * density).clip(1e-60))
    low, high = np.searchsorted(cumulative / cumulative[-1], [0.02, 0.92])
    high = max(high, low + 1, 8)
    # Medians, so that neither hum nor a preamble's line counts.
    lowest, middle = (
        np.median(density[int(first * high) + 1 : int(end * high) + 3]) for first, end in ((0.03, 0.12), (0.2, 0.7))
    )
    low_density = lowest / max(middle, density[:high].mean() / 4)  # under a modem's tones, both may be only noise
    line_share = uniform_filter1d(density, _LINE_BINS).max() * _LINE_BINS / density.sum()
    band, power = (low / size, high / size), float(density.sum() / size)
    return Message(audio, spectrum, band, noise, power, float(low_density), float(line_share))


def is_baseband_data(message: Message, is_open: np.ndarray) -> bool:
    """An SSB receiver passes no 0 Hz, so clocked levels that reach down to it can only come from a discriminator."""
    top = message.band[1]
    if message.low_density < _LOW_DENSITY or message.line_share > _FAINT_TONE:  # a tone would pass for a clock
        return False
    if 2 * top * np.count_nonzero(is_open) < _FEWEST_SYMBOLS:
        return False
    levels, rate = _filtered(message)
    if kurtosis(levels[_resampled(is_open, len(levels), rate)]) > _DATA_KURTOSIS:
        return False
    edges = np.square(np.diff(levels / np.abs(levels).max()))
    (clock,) = clearest_lines((edges - edges.mean())[None], np.array([(0.4, 3.0)]) / _OVERSAMPLING)
    return clock.clarity > _CLEAR_CLOCK


def is_subcarrier(message: Message, is_open: np.ndarray) -> bool:
    """A modem's tones name the signal better than the FM that carried them does."""
    if message.low_density > _LOW_DENSITY / 2 or message.line_share > _ONE_TONE:
        return False
    low, high = (round(edge * 2 * (len(message.spectrum) - 1)) for edge in message.band)
    within = np.where(np.abs(np.arange(len(message.spectrum)) - (low + high) / 2) < high - low, message.spectrum, 0)
    return kurtosis(_analytic(within)[: len(is_open)][is_open].astype(np.complex128)) < _STEADY_ENVELOPE


def subcarrier_of(message: Message, start: int) -> Channel:
    low, high = message.band
    baseband = Baseband(_analytic(message.spectrum)[: len(message.audio)], start, 1.0, 0.0)
    skirts = max(low - (high - low) / 2, 0.0), min(high + (high - low) / 2, 0.5)
    return Channel(baseband, message.band, skirts, (0.0, 0.5), message.noise / 2)


def remodulated(message: Message, is_open: np.ndarray, start: int) -> Channel:
    """A carrier with the audio's power, whose frequency follows the audio."""
    levels, rate = _filtered(message)
    is_on = _resampled(is_open, len(levels), rate)
    deviation = _DEVIATION / _OVERSAMPLING / (float(levels[is_on].astype(np.float64).std()) + 1e-60)
    turns = np.cumsum(levels * deviation, dtype=np.float64)
    samples = (message.power**0.5 * np.exp(2j * np.pi * turns) * is_on).astype(np.complex64)
    top, whole = message.band[1], (WHOLE_BAND[0] * rate, WHOLE_BAND[1] * rate)
    return Channel(
        Baseband(samples, start, rate, 0.0), (-1.3 * top, 1.3 * top), whole, whole, 1e-5 * message.power / top
    )


def _filtered(message: Message) -> tuple[np.ndarray, float]:
    """The audio without the noise above it, at a rate that suits its band; and that rate, per input sample."""
    size, top = 2 * (len(message.spectrum) - 1), message.band[1]
    slope = np.interp(np.arange(len(message.spectrum)) / (size * top), _PASSED, (1, 0)).astype(np.float32)
    length = fourier.next_fast_len(int(size * top * _OVERSAMPLING), real=True)
    levels = fourier.irfft(message.spectrum * slope, length)
    return levels[: length * len(message.audio) // size], length / size


def _resampled(is_open: np.ndarray, length: int, rate: float) -> np.ndarray:
    return is_open[(np.arange(length) / rate).astype(int).clip(0, len(is_open) - 1)]


def _analytic(spectrum: np.ndarray) -> np.ndarray:
    return fourier.ifft(spectrum, 2 * (len(spectrum) - 1)).astype(np.complex64)
