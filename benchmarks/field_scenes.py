"""Scenes for `field.py` and the tests. They are written apart from the training corpus."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.signal

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))

CLOCKED = ("BPSK", "QPSK", "OQPSK", "PI4-DQPSK", "8PSK", "PAM4", "APSK16", "APSK32", "QAM16", "QAM64", "FSK2", "FSK4")
RELATIVES = {
    "8FSK": {"MFSK", "FSK4"},
    "hopped tones": {"carrier", "FSK2", "FSK4", "MFSK"},
    "polyphase pulses": {"CHIRP", "OOK", "PULSE"},
}


class Sent(NamedTuple):
    name: str
    label: str
    frequency: float
    bandwidth: float
    symbol_rate: float | None
    start: int
    end: int


def white(rng: np.random.Generator, length: int) -> np.ndarray:
    return (rng.standard_normal(2 * length, np.float32) * np.float32(0.5**0.5)).view(np.complex64)


def turned(frequency: np.ndarray | float, length: int) -> np.ndarray:
    return np.exp(2j * np.pi * np.cumsum(np.broadcast_to(frequency, length)))


def symbol_rate_of(label: str, sps: int) -> float | None:
    return 1 / sps if label in CLOCKED else 1 / (4 * sps) if label == "OOK" else None


def crowd(rng: np.random.Generator, length: int = 262_144) -> tuple[np.ndarray, list[Sent]]:
    """Five of GNU Radio's modulators, 0.7% to 12% of the band wide, whose powers lie within 25 dB.

    The weakest in band has 12 dB or more. A third are bursts. Neighbours' centres are at least 1.6 half widths apart.
    """
    from transmitters import TRANSMITTERS, run_chain

    while True:
        names = rng.choice([name for name, (label, _) in TRANSMITTERS.items() if label != "carrier"], 5)
        rates = rng.permutation(np.geomspace(12, 90, 5) * rng.uniform(0.85, 1.15, 5)).astype(int).tolist()
        chains = [TRANSMITTERS[name][1](rng, length + 4096, sps) for name, sps in zip(names, rates, strict=True)]
        widths = np.array([width for _, width in chains])
        if (spare := 0.9 - 1.6 * widths.sum()) > 0:
            break
    centres = -0.45 + np.cumsum(1.6 * widths) - 0.8 * widths + np.sort(rng.uniform(0, spare, 5))
    powers = 10 ** rng.uniform(0, 2.5, 5)
    powers *= 10 ** rng.uniform(1.2, 2) / (powers / widths).min()
    samples, sent = white(rng, length), []
    for name, sps, (chain, width), centre, power in zip(names, rates, chains, centres, powers, strict=True):
        signal = run_chain(chain, length)
        signal *= (power / np.mean(np.abs(signal) ** 2)) ** 0.5
        start, end = 0, length
        if rng.random() < 1 / 3:
            start = int(rng.uniform(0, 0.5) * length)
            end = start + int(rng.uniform(0.3, 0.5) * length)
        label = TRANSMITTERS[name][0]
        # A single sideband lies above its carrier.
        samples[start:end] += (signal * turned(centre - (label == "AM-SSB") * 0.61 * width, length))[start:end]
        sent.append(Sent(name, label, centre, width, symbol_rate_of(label, sps), start, end))
    return samples, sent


def idle_receiver(rng: np.random.Generator, length: int, chunk: int = 2**20) -> Iterator[np.ndarray]:
    """Noise with a wandering DC spike, a tilted passband and I/Q imbalance; for some, clicks, gain steps or 8 bits."""
    taps = np.convolve(
        scipy.signal.firwin(rng.choice([15, 31, 63]), rng.uniform(0.7, 0.98)), [1, 0.2 * white(rng, 1)[0]]
    )
    dc, image = 10 ** rng.uniform(-1, 1) * white(rng, 1)[0], 0.03 * white(rng, 1)[0]
    clicks, steps, step = rng.random() < 0.5, rng.random() < 0.5, (rng.random() < 0.5) * rng.uniform(0.1, 1.5)
    wander_period, gain = rng.uniform(1e6, 1e7), 1.0
    for first in range(0, length, chunk):
        count = min(chunk, length - first)
        samples = white(rng, count + len(taps) - 1)
        if clicks:
            where = rng.integers(count, size=rng.poisson(count * 2e-5))
            samples[where] += white(rng, len(where)) * 10 ** rng.uniform(1, 2.3, len(where))
        samples = scipy.signal.oaconvolve(samples, taps.astype(np.complex64), "valid")
        samples *= gain
        if steps:
            change = 10 ** rng.uniform(-0.4, 0.4) / gain
            samples[rng.integers(count) :] *= change
            gain *= change
        samples += image * samples.conj() + dc * (1 + 0.05 * np.sin((first + np.arange(count)) / wander_period))
        if step:
            samples = ((np.floor(samples.view(np.float32) / step) + 0.5) * step).view(np.complex64)
        yield samples


def unknown_signal(rng: np.random.Generator, family: str, length: int = 131_072) -> np.ndarray:
    """One of `RELATIVES`' families, at 12 to 30 dB in band."""
    if family == "8FSK":
        sps, index = int(rng.integers(16, 200)), rng.choice([0.5, 1, rng.uniform(0.5, 2)])
        width = min(8 * index / sps, 0.6)
        levels = (rng.integers(8, size=length // sps + 1) - 3.5).repeat(sps)[:length]
        signal = turned(levels * width / 8, length)
    elif family == "hopped tones":
        dwell, width, channels = int(10 ** rng.uniform(2.3, 4)), rng.uniform(0.1, 0.6), int(rng.integers(8, 50))
        hops = rng.integers(channels, size=length // dwell + 1) / channels - 0.5
        signal = turned(hops.repeat(dwell)[:length] * width, length)
    else:
        order, sps, kind = int(rng.integers(4, 13)), int(rng.integers(4, 17)), rng.integers(3)
        chip = np.arange(order**2)
        frank, p3 = 2 * (chip // order) * (chip % order) / order, chip**2 / order**2
        pulse = np.exp(1j * np.pi * (frank, p3, p3 - chip)[kind]).repeat(sps)
        width = 1 / sps
        signal = np.resize(np.pad(pulse, (0, int(len(pulse) * rng.uniform(1, 8)))), length)
    amplitude = (10 ** rng.uniform(1.2, 3) * width) ** 0.5
    return (amplitude * signal * turned(rng.uniform(-0.15, 0.15), length) + white(rng, length)).astype(np.complex64)
