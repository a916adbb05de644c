"""What the models are timed on: QPSK at 20 dB in band, in loops that are played over and over."""

import functools

import numpy as np

from amrclassify import load
from amrtrain.signals import channel, constellations, modulators, pulses

LOOP = 2**21
RATE = 2.4e6
BURST = 8192  # samples
BURST_PERIOD = LOOP // 28  # so that bursts end anywhere within the pipeline's steps
EMPTY, NARROW, CROWDED, WIDE = "Empty band", "One signal, 1% wide", "Ten such signals", "One, a third wide"
_SIGNALS = {EMPTY: (1, []), NARROW: (100, [0.125]), CROWDED: (100, np.arange(-9, 10, 2) / 24), WIDE: (4, [0.125])}


def _qpsk(length: int, sps: int, frequency: float, rng: np.random.Generator) -> np.ndarray:
    symbols = rng.choice(constellations.qam(4), length // sps + 1)
    signal = modulators.linear(symbols, pulses.root_raised_cosine(sps, 0.35), sps)[:length]
    return channel.shifted(channel.normalised(signal), frequency) * (100 / sps) ** 0.5


@functools.cache
def band(name: str) -> np.ndarray:
    rng, (sps, frequencies) = np.random.default_rng(0), _SIGNALS[name]
    samples = channel.white_noise(rng, LOOP)
    for frequency in frequencies:
        samples += _qpsk(LOOP, sps, frequency, rng)
    return samples.astype(np.complex64)


@functools.cache
def bursts() -> np.ndarray:
    """They take four frequencies in turn, so that each is a signal of its own."""
    rng, samples = np.random.default_rng(1), band(EMPTY).copy()
    for index in range(LOOP // BURST_PERIOD):
        start = index * BURST_PERIOD + BURST // 2
        samples[start : start + BURST] += _qpsk(BURST, 16, 0.2 * (index % 4) - 0.3, rng)
    return samples


def one_burst() -> np.ndarray:
    return bursts()[: 2 * BURST]


def bands_for(model: str) -> list[str]:
    """A model that takes the stream as it comes does the same work on any band."""
    return list(_SIGNALS) if load(model, "cpu").spec.front_end else [WIDE]
