"""The `cumulant` corpus: the paper's ten modulations with nothing known, as the front end recovers their symbols."""

import numpy as np

from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.stream import segments_of
from amrtrain.corpora.conditioned import Example
from amrtrain.corpora.cumulant_signals import SPS, SYMBOLS, waveform
from amrtrain.signals import channel

# Longer segments than the field models', because the lines of APSK are faint.
FRONT_END = FrontEndSettings(segment_bags=4, synchronise=True)


def received(rng: np.random.Generator, clean: np.ndarray, snr_db: float, frequency: float, phase: float) -> np.ndarray:
    """With random symbol timing. The SNR is per sample."""
    delayed = channel.filtered(clean, np.exp(-2j * np.pi * np.fft.fftfreq(len(clean), 1) * rng.uniform(0, SPS)))
    turned = channel.shifted(delayed, frequency) * np.complex64(np.exp(1j * phase))
    return turned + channel.white_noise(rng, len(clean)) * np.float32(10 ** (-snr_db / 20))


def example(rng: np.random.Generator, label: str) -> Example:
    """The windows of one signal's symbols, and its SNR per sample."""
    while True:
        snr_db = rng.uniform(-3, 10) if rng.random() < 0.7 else rng.uniform(10, 30)
        clean = waveform(rng, label, SYMBOLS if rng.random() < 0.8 else SYMBOLS // 4, varied=True)
        samples = received(rng, clean, snr_db, rng.uniform(-0.1, 0.1), rng.uniform(0, 2 * np.pi))
        if found := segments_of(samples, FRONT_END):
            track = max(found, key=lambda segment: segment.energy).track
            return Example(
                np.concatenate([s.conditioned.bags.reshape(-1, WINDOW) for s in found if s.track == track]), snr_db
            )
