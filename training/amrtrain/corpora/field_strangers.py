"""Transmitters that fit no label, so that a model learns to be unsure. Called like those in `field_digital`.

FSK of more than four tones, frequency hopping and phase-coded pulses stay out: they measure how well this carries over.
"""

import numpy as np

from amrtrain.corpora import field_analog, field_digital
from amrtrain.corpora.field_digital import log_uniform
from amrtrain.signals import channel, constellations, modulators


def stranger(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    kinds = (_collision, _odd_constellation, _doubly_modulated, _subcarrier, _comb)
    return kinds[rng.choice(len(kinds), p=[0.3, 0.25, 0.2, 0.15, 0.1])](rng, length, bandwidth)


def _ordinary(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    label = rng.choice(["BPSK", "QPSK", "8PSK", "FSK", "FSK", "FM", "CHIRP"])
    if label == "FSK":
        signal = field_digital.fsk(int(rng.choice([2, 4])), rng, length, bandwidth)
    elif label in ("FM", "CHIRP"):
        signal = (field_analog.fm if label == "FM" else field_digital.chirp)(rng, length, bandwidth)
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
    swing = field_analog.fm(rng, length, 0.7 * bandwidth)[:length]
    return swing * field_digital.linear(rng.choice(["PAM4", "QAM16"]), rng, length, 0.4 * bandwidth)[:length]


def _subcarrier(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Data on a subcarrier that moves the phase of a carrier, as spacecraft send."""
    data = field_digital.linear("BPSK", rng, length, bandwidth * rng.uniform(0.04, 0.2))[:length]
    tone = modulators.oscillator(bandwidth * rng.uniform(0.3, 0.4) * np.arange(length)).real
    return modulators.oscillator(rng.uniform(0.8, 1.4) / (2 * np.pi) * np.clip(data.real, -1, 1) * tone)


def _comb(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Unrelated steady tones, such as a digital circuit radiates."""
    tones = rng.uniform(-0.5, 0.5, rng.integers(5, 12)) * bandwidth
    time = np.arange(length)
    return np.sum([log_uniform(rng, 0.4, 1) * modulators.oscillator(rng.random() + each * time) for each in tones], 0)
