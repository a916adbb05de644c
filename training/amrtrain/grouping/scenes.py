"""A few neighbouring transmitters with the truth: grids, shared time slots, hops, and chance company."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from amrclassify.dsp import power_of
from amrtrain.corpora.field_digital import log_uniform
from amrtrain.corpora.field_scene import TRANSMITTERS
from amrtrain.signals import channel, data, modulators, pulses, receiver

# What falls into several lobes is drawn most often. The last three are not labels.
_KINDS = {
    **{"FSK2": 5, "FSK4": 3, "OOK": 3, "AM-DSB": 2, "AM-SSB": 5, "FM": 4, "CHIRP": 1.5, "OFDM": 1.5, "carrier": 2.5},
    **{"BPSK": 3, "QPSK": 1.5, "PI4-DQPSK": 0.5, "OQPSK": 0.3, "QAM16": 0.3},
    **{"tones": 2.5, "looped": 4, "morse": 3},
}
_KEYED = ("OOK", "FSK2", "tones", "looped", "morse")


@dataclass(frozen=True)
class _Sender:
    kind: str
    width: float
    snr_db: float
    on: np.ndarray


def scene(rng: np.random.Generator, length: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The samples, in noise of unit power, and each transmitter's own."""
    if rng.random() < 0.04:
        return _spurs(rng, length)
    first = _sender(rng, length, log_uniform(rng, 12, 0.15 * length if rng.random() < 0.8 else 100) / length)
    if rng.random() < 0.06:  # a wide comb, whose faint outer lines lie far from the rest
        first = replace(first, kind="looped", width=log_uniform(rng, 0.03, 0.2), snr_db=rng.uniform(15, 45))
    company = rng.choice(["alone", "grid", "slot", "chance"], p=[0.15, 0.3, 0.15, 0.4])
    senders = [first]
    for _ in range(0 if company == "alone" else rng.integers(1, 5)):
        other = _sender(rng, length, float(np.clip(first.width * log_uniform(rng, 0.08, 12), 12 / length, 0.12)))
        if company != "chance":
            level = first.snr_db + rng.normal(0, rng.choice([0.5, 6]))
            other = replace(first, snr_db=level, on=first.on if company == "slot" or rng.random() < 0.5 else other.on)
        senders.append(other)

    if rng.random() < 0.12:  # a receiver's spur, or a beacon
        senders.insert(
            rng.integers(2),
            _Sender("carrier", first.width * log_uniform(rng, 0.02, 1), rng.uniform(-20, 15), np.ones(length, bool)),
        )

    signals: list[np.ndarray] = []
    edge, pitch = rng.uniform(-0.42, -0.1), _spacing(rng)
    for sender in senders:
        signal, width = _transmitted(rng, sender, length)
        slot = max(width, first.width * (company != "chance")) * (pitch if company == "grid" else _spacing(rng))
        if edge + slot > 0.47 and signals:
            break
        slot = min(slot, 0.47 - edge)
        if rng.random() < 0.4:  # a transmitter's own filter
            signal = receiver.passband(
                signal, 0, max(slot * rng.uniform(0.75, 1), 1.1 * width), log_uniform(rng, 6, 40)
            )
        amplitude = (10 ** (sender.snr_db / 10) * width) ** 0.5
        signals.append(np.float32(amplitude) * channel.shifted(signal, edge + slot * rng.normal(0.5, 0.015)))
        edge += slot
    if len(signals) == 1 and rng.random() < 0.3:  # an overdriven receiver
        signals = [receiver.clipped(signals[0], np.abs(signals[0]).max() * rng.uniform(0.3, 0.8))]
    return (sum(signals) + channel.white_noise(rng, length)).astype(np.complex64), signals


def _spurs(rng: np.random.Generator, length: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Steady carriers that have nothing to do with each other."""
    frequencies = rng.uniform(-0.45, 0.45, rng.integers(2, 10)) * log_uniform(rng, 0.02, 1)
    lines = [channel.shifted(TRANSMITTERS["carrier"](rng, length, 0), frequency) for frequency in frequencies]
    signals = [(line * (log_uniform(rng, 50, 1e5) / length) ** 0.5).astype(np.complex64) for line in lines]
    return sum(signals) + channel.white_noise(rng, length), signals


def _spacing(rng: np.random.Generator) -> float:
    """A slot's width over its signal's."""
    return log_uniform(rng, 1.15, 2.5) if rng.random() < 0.55 else log_uniform(rng, 2.5, 40)


def _sender(rng: np.random.Generator, length: int, width: float) -> _Sender:
    shares = np.array(list(_KINDS.values()))
    kind = str(rng.choice(list(_KINDS), p=shares / shares.sum()))
    if kind in ("AM-DSB", "AM-SSB", "FM", "OFDM", "CHIRP", "looped", "tones"):
        width = max(width, log_uniform(rng, 100, 0.15 * length) / length)
    on, timing, times = np.ones(length, bool), rng.random(), np.arange(length)
    if timing < 0.45:
        shortest = min(max(30 / width, length / 30), length / 2)
        duration = log_uniform(rng, shortest, length)
        start = rng.uniform(-duration / 2, length - duration / 2)
        on = (times >= start) & (times < start + duration)
    elif timing < 0.55 and width * length > 300:
        period = log_uniform(rng, 150, min(width * length, 1500)) / width
        on = (times + rng.uniform(0, period)) % period < period * rng.uniform(0.3, 0.9)
    snr_db = rng.uniform(8, 42) if rng.random() < 0.8 else rng.uniform(42, 68)
    return _Sender(kind, width, snr_db, on)


def _transmitted(rng: np.random.Generator, sender: _Sender, length: int) -> tuple[np.ndarray, float]:
    """At 0 Hz and unit power while on, with the width that it really has."""
    # It is made at a low rate, which is quicker, and longer than the scene, so that it starts anywhere.
    own = min(scipy.fft.next_fast_len(int(max(length * sender.width / rng.uniform(0.04, 0.12), 256))), length)
    if sender.kind in _KEYED and sender.snr_db > 30 and rng.random() < 0.5:  # its clicks reach across the band
        own = length
    width, make = sender.width * length / own, {"tones": _tones, "looped": _looped, "morse": _morse} | TRANSMITTERS
    longer = int(own * rng.uniform(1, 2))
    signal = channel.normalised(make[sender.kind](rng, longer, width)[:longer])
    if rng.random() < 0.3:
        signal = channel.echoes(rng, signal, log_uniform(rng, 1, 12) / width, rng.uniform(0.2, 1))
    if rng.random() < 0.3:
        signal = channel.fading(rng, signal, log_uniform(rng, 100, 3000) / width, log_uniform(rng, 0.1, 1))
    signal = channel.phase_noise(rng, signal, width * log_uniform(rng, 1e-8, 1e-3))
    if rng.random() < 0.15:
        signal = channel.compressed(signal, rng.uniform(0.5, 1.5))
    cumulative = np.cumsum(scipy.fft.fftshift(power_of(scipy.fft.fft(signal))))
    low, high = np.searchsorted(cumulative, cumulative[-1] * np.array([0.01, 0.99])) / longer - 0.5
    first = (longer - own) * (rng.random() < 0.6)
    signal = channel.resampled(channel.normalised(signal)[first : first + own], length)
    ramp = uniform_filter1d(sender.on.astype(np.float32), 1 + int(log_uniform(rng, 0.1, 6) / sender.width))
    return signal * ramp, max(2 * max(-low, high) * own / length, sender.width)


def _tones(rng: np.random.Generator, length: int, width: float) -> np.ndarray:
    """FSK of any order, whose tones lie far apart."""
    order = int(rng.choice([2, 2, 2, 2, 4, 8, 16, 32]))
    count = int(np.clip(length * width / (order - 1) / log_uniform(rng, 1, 120), max(order, 6), length))
    keys = data.payload(rng, count, order)[np.arange(length) * count // length]
    return modulators.fm(keys / (order - 1) - 0.5, width)


def _looped(rng: np.random.Generator, length: int, width: float) -> np.ndarray:
    """A preamble, an idle pattern or a test generator's loop, whose spectrum is a comb."""
    pattern = (
        np.array([0, 1]) if rng.random() < 0.3 else np.r_[0, 1, rng.integers(2, size=int(log_uniform(rng, 1, 300)))]
    )
    kind, index = rng.random(), log_uniform(rng, 0.2, 10)
    rate = width / (index + 1 if kind < 0.6 else 2)
    keys = np.resize(pattern, int(length * rate) + 2)[(np.arange(length) * rate).astype(int)] * 2.0 - 1
    if rng.random() < 0.5:
        keys = np.convolve(keys, pulses.gaussian(max(round(1 / rate), 2), rng.uniform(0.3, 1)), "same")[:length]
    if kind < 0.6:
        return modulators.fm(keys, index * rate / 2)
    return (keys + (kind < 0.8)).astype(np.complex64)


def _morse(rng: np.random.Generator, length: int, width: float) -> np.ndarray:
    rate = max(width / 3, 3 / length)
    keys = data.morse(rng, int(length * rate) + 2)[(np.arange(length) * rate).astype(int)].astype(np.float32)
    return uniform_filter1d(keys, 1 + int(log_uniform(rng, 0.02, 0.3) / rate)).astype(np.complex64)
