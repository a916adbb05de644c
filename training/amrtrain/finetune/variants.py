"""A segment as other paths and receivers would deliver it, and as the front end would then condition it."""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from amrclassify.dsp import band_of
from amrclassify.frontend.findings import Segment
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.stream import segments_of
from amrtrain.corpora.field_digital import log_uniform
from amrtrain.finetune.segments import EmbeddedSegment
from amrtrain.signals import channel, receiver

_EXTENT = 2500  # samples, times the bandwidth: enough for a bag, and to slide it
_LONGEST = 2**19  # samples read
_MARGIN = 2048
_WIDTH = 0.1  # a narrower signal is decimated to about this share of the band, which is quicker
_LOWEST_SNR_DB = 4


@dataclass(frozen=True)
class Excerpt:
    """Samples around a segment, which is at 0 Hz and of unit power."""

    samples: np.ndarray
    bandwidth: float
    snr: float


def excerpt_of(rng: np.random.Generator, segment: EmbeddedSegment) -> Excerpt:
    if seen := segment.remodulated:
        return Excerpt(channel.normalised(seen.samples), seen.bandwidth / seen.samples_rate, segment.snr)
    source, length = segment.source, min(int(_EXTENT / segment.bandwidth), _LONGEST)
    start = segment.start + int(rng.integers(max(segment.end - segment.start - length, 0) + 1))
    end = min(start + length, segment.end)
    samples = source.read(max(start - _MARGIN, source.start), min(end + _MARGIN, source.end))
    samples = np.nan_to_num(samples / np.float32(max(segment.power, 1e-30) ** 0.5), posinf=0, neginf=0)

    total = scipy.fft.next_fast_len(len(samples))
    spectrum = scipy.fft.fftshift(scipy.fft.fft(samples, total, norm="forward"))
    size = scipy.fft.next_fast_len(int(max(total * segment.bandwidth / _WIDTH, 4 * _MARGIN)))
    middle = total // 2 + round(segment.frequency * total)
    if not samples.imag.any():  # receiver audio, whose negative frequencies are a mirror
        spectrum[: total // 2] = 0
    size = min(size, total)
    band = band_of(np.roll(spectrum, total // 2 - middle), total // 2 - size // 2, size, (0, total))
    samples = scipy.fft.ifft(scipy.fft.ifftshift(band), norm="forward")
    return Excerpt(samples, segment.bandwidth * total / size, segment.snr)


def variant(rng: np.random.Generator, excerpt: Excerpt, settings: FrontEndSettings) -> Segment | None:
    """Its strongest segment, unless the front end has lost it. It is never mirrored: a label may hang on that."""
    samples, bandwidth = excerpt.samples, excerpt.bandwidth
    if rng.random() < 0.25:  # a short burst
        length = scipy.fft.next_fast_len(int(log_uniform(rng, 250, _EXTENT) / bandwidth))
        samples = samples[rng.integers(max(len(samples) - length, 0) + 1) :][:length]
    if rng.random() < 0.3:
        samples = channel.echoes(rng, samples, 2.5 / bandwidth, log_uniform(rng, 0.05, 0.4))
    if rng.random() < 0.2:
        samples = channel.fading(rng, samples, log_uniform(rng, 200, 3000) / bandwidth, log_uniform(rng, 0.05, 0.5))
    samples = channel.phase_noise(rng, samples, bandwidth * log_uniform(rng, 1e-8, 3e-4))
    frequency = rng.uniform(-1, 1) * max(0.4 - bandwidth, 0.01)
    samples = channel.shifted(samples, frequency, bandwidth * rng.uniform(-0.05, 0.05) * (rng.random() < 0.2))

    own_db = 10 * np.log10(excerpt.snr)
    snr_db = rng.uniform(min(_LOWEST_SNR_DB, own_db - 2), own_db + 2 if rng.random() < 0.6 else min(own_db, 20))
    added = max(10 ** (-snr_db / 10) - 1 / excerpt.snr, 0.02 / excerpt.snr)
    samples = samples + np.float32((added / bandwidth) ** 0.5) * channel.white_noise(rng, len(samples))
    if rng.random() < 0.15:
        samples = receiver.coloured(rng, samples, rng.uniform(0.5, 2))

    found = [
        segment
        for segment in segments_of(samples, settings)
        if abs(segment.conditioned.frequency - frequency) < (bandwidth + segment.conditioned.bandwidth) / 2
        and 0.25 < segment.conditioned.bandwidth / bandwidth < 5
    ]
    return max(found, key=lambda segment: segment.energy, default=None)
