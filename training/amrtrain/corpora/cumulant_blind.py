"""The `cumulant` corpus: the paper's ten modulations with nothing known, as the front end recovers their symbols."""

from functools import partial

import numpy as np

from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.stream import segments_of
from amrtrain.corpora.conditioned import Example
from amrtrain.corpora.cumulant_signals import SPS, SYMBOLS, waveform
from amrtrain.corpora.field import holds_signal
from amrtrain.corpora.field_digital import fsk, log_uniform
from amrtrain.corpora.field_scene import signal_scene
from amrtrain.signals import channel

# Longer segments than the field models', because the lines of APSK are faint.
FRONT_END = FrontEndSettings(segment_bags=4, synchronise=True)
_FIELD_SHARE = 0.6


def received(rng: np.random.Generator, clean: np.ndarray, snr_db: float, frequency: float, phase: float) -> np.ndarray:
    """With random symbol timing. The SNR is per sample."""
    delayed = channel.filtered(clean, np.exp(-2j * np.pi * np.fft.fftfreq(len(clean), 1) * rng.uniform(0, SPS)))
    turned = channel.shifted(delayed, frequency) * np.complex64(np.exp(1j * phase))
    return turned + channel.white_noise(rng, len(clean)) * np.float32(10 ** (-snr_db / 20))


def example(rng: np.random.Generator, label: str) -> Example:
    """The windows of one signal's symbols: as the paper sends it, or from a scene of the `field` corpus."""
    return (_in_the_field if rng.random() < _FIELD_SHARE else _as_in_the_paper)(rng, label)


def _in_the_field(rng: np.random.Generator, label: str) -> Example:
    """Its SNR is in band."""
    field_label = "FSK2" if label == "GMSK" else label
    while True:
        index = 0.5 if label == "GMSK" else log_uniform(rng, 0.65, 4 if rng.random() < 0.7 else 20)
        scene = signal_scene(rng, field_label, partial(fsk, 2, index=index) if field_label == "FSK2" else None)
        if found := [each for each in segments_of(scene.samples, FRONT_END) if holds_signal(each, scene, label)]:
            return Example(max(found, key=lambda each: each.energy).conditioned.bags.reshape(-1, WINDOW), scene.snr_db)


def _as_in_the_paper(rng: np.random.Generator, label: str) -> Example:
    """Its SNR is per sample."""
    while True:
        snr_db = rng.uniform(-3, 10) if rng.random() < 0.7 else rng.uniform(10, 30)
        clean = waveform(rng, label, SYMBOLS if rng.random() < 0.8 else SYMBOLS // 4, varied=True)
        samples = received(rng, clean, snr_db, rng.uniform(-0.1, 0.1), rng.uniform(0, 2 * np.pi))
        if found := segments_of(samples, FRONT_END):
            track = max(found, key=lambda segment: segment.energy).track
            return Example(
                np.concatenate([s.conditioned.bags.reshape(-1, WINDOW) for s in found if s.track == track]), snr_db
            )
