"""The cumulant paper's ten modulations. It names them without defining them; the first of each list is our choice."""

import numpy as np

from amrtrain.signals import channel, constellations, modulators, pulses

SPS = 8
SYMBOLS = 4096
ROLLOFF = 0.35
LABELS = ("GMSK", "FSK2", "BPSK", "QPSK", "8PSK", "QAM8", "QAM16", "QAM64", "APSK16", "APSK32")

_CORNERS = constellations.qam(4)
ALPHABETS = {
    "BPSK": [constellations.pam(2)],
    "QPSK": [_CORNERS],
    "8PSK": [constellations.psk(8)],
    "QAM8": [
        (constellations.pam(4)[:, None] + 1j * constellations.pam(2)).ravel(),
        np.r_[_CORNERS, (1 + 3**0.5) * constellations.psk(4)],
        np.r_[_CORNERS, 3 * constellations.psk(4)],
        np.r_[_CORNERS, constellations.psk(4)],
    ],
    "QAM16": [constellations.qam(16)],
    "QAM64": [constellations.qam(64)],
    "APSK16": [
        *(constellations.apsk((4, 12), (1, ratio)) for ratio in (2.85, 2.57, 3.15)),
        constellations.apsk((8, 8), (1, 2.19)),
    ],
    "APSK32": [constellations.apsk((4, 12, 16), (1, *radii)) for radii in ((2.84, 5.27), (2.64, 4.64), (2.53, 4.3))],
}


def symbols_of(rng: np.random.Generator, alphabet: np.ndarray, count: int) -> np.ndarray:
    return rng.choice(channel.normalised(alphabet), count)


def waveform(rng: np.random.Generator, label: str, count: int, varied: bool = False) -> np.ndarray:
    """`count` symbols at `SPS` samples each and unit power. `varied` draws the pulse, index and alphabet at random."""
    if label in ALPHABETS:
        choices = ALPHABETS[label]
        alphabet = choices[rng.integers(len(choices)) if varied and rng.random() < 0.7 else 0]
        pulse = pulses.root_raised_cosine(SPS, rng.uniform(0.2, 0.5) if varied else ROLLOFF).astype(np.float32)
        return channel.normalised(modulators.linear(symbols_of(rng, alphabet, count), pulse, SPS))
    levels = rng.choice(constellations.pam(2), count)
    if label == "GMSK":
        return modulators.fsk(levels, pulses.gaussian(SPS, rng.uniform(0.25, 0.5) if varied else 0.3), SPS, 0.5)
    index = rng.uniform(0.7, 2.2) if varied and rng.random() < 0.6 else 1.0
    return modulators.fsk(levels, pulses.rectangle(SPS), SPS, index)
