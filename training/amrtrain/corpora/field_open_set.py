"""Transmitters that fit no label, from which a model learns its open-set score. Called like those in `field_digital`.

The families of `benchmarks/open_set.py` stay out: they measure how well this carries over.
"""

from functools import partial

import numpy as np

from amrclassify.dsp import phasors
from amrtrain.corpora import field_analog, field_digital, field_wideband
from amrtrain.corpora.field_digital import log_uniform
from amrtrain.signals import channel, constellations, modulators, receiver


def unknown_signal(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    kinds = (_collision, _odd_constellation, _doubly_modulated, _subcarrier, _comb, _in_quadrature, _wandering, _noise)
    return kinds[rng.choice(len(kinds), p=[0.2, 0.17, 0.18, 0.08, 0.07, 0.07, 0.08, 0.15])](rng, length, bandwidth)


def _ordinary(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    label = rng.choice(["BPSK", "QPSK", "8PSK", "FSK", "FSK", "FM", "CHIRP"])
    if label == "FSK":
        signal = field_digital.fsk(int(rng.choice([2, 4])), rng, length, bandwidth)
    elif label in ("FM", "CHIRP"):
        signal = (field_analog.fm if label == "FM" else field_wideband.chirp)(rng, length, bandwidth)
    else:
        signal = field_digital.linear(label, rng, length, bandwidth)
    return channel.normalised(signal[:length])


def _collision(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    one, other = (
        channel.shifted(
            _ordinary(rng, length, bandwidth * rng.uniform(0.3, 0.7)), side * bandwidth * rng.uniform(0, 0.3)
        )
        for side in (-1, 1)
    )
    return one + rng.uniform(0.7, 1) * other


def _odd_constellation(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    ring = constellations.psk(int(rng.choice([3, 5, 6])))
    scattered = channel.white_noise(rng, int(rng.integers(3, 8)))
    points = (constellations.psk(3), np.append(ring, 0), scattered)[rng.choice(3, p=[0.2, 0.3, 0.5])]
    return field_digital.shaped(rng, rng.choice(points, field_digital.symbol_count(length, bandwidth)), bandwidth)


def _doubly_modulated(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """One message in the frequency, and another in the amplitude or the phase."""
    swing = (field_analog.fm, field_wideband.chirp, partial(field_digital.fsk, 2))[rng.integers(3)]
    symbols = field_digital.linear(
        rng.choice(["BPSK", "PAM4", "QAM16"]), rng, length, rng.uniform(0.2, 0.6) * bandwidth
    )
    return swing(rng, length, 0.7 * bandwidth)[:length] * symbols[:length]


def _subcarrier(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Data on a subcarrier that moves the phase of a carrier, as spacecraft send."""
    data = field_digital.linear("BPSK", rng, length, bandwidth * rng.uniform(0.04, 0.2))[:length]
    tone = phasors(bandwidth * rng.uniform(0.3, 0.4) * np.arange(length)).real
    return phasors(rng.uniform(0.8, 1.4) / (2 * np.pi) * np.clip(data.real, -1, 1) * tone)


def _comb(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Unrelated steady tones, such as a digital circuit radiates."""
    tones = rng.uniform(-0.5, 0.5, rng.integers(5, 12)) * bandwidth
    time = np.arange(length)
    return np.sum([log_uniform(rng, 0.4, 1) * phasors(rng.random() + each * time) for each in tones], 0)


def _in_quadrature(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Unrelated streams at different rates on I and on Q."""
    fast, slow = (
        field_digital.linear(label, rng, length, width)[:length].real
        for label, width in ((rng.choice(["BPSK", "PAM4"]), bandwidth), ("BPSK", bandwidth * rng.uniform(0.1, 0.7)))
    )
    return fast + 1j * rng.uniform(0.6, 1.2) * slow


def _wandering(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """A tone whose frequency and magnitude both move at random, as a machine's interference does."""
    frequency, swell = (channel.wander(rng, length, log_uniform(rng, 2, 40) / bandwidth) for _ in range(2))
    return modulators.fm(frequency, bandwidth / 4) * np.exp(rng.uniform(0.5, 1) * swell)


def _noise(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """A jammer's, or a spark's: steady, looped, or made of ringing impulses."""
    noise, kind = channel.white_noise(rng, length), rng.random()
    if kind < 0.25:
        noise = np.resize(noise[: int(log_uniform(rng, 30, 300) / bandwidth)], length)
    elif kind < 0.45:
        noise *= rng.random(length) < bandwidth * log_uniform(rng, 0.02, 0.5)
    return receiver.passband(noise, 0, bandwidth, log_uniform(rng, 1.5, 30))
