"""Signals at the catalogue's own rates and deviations: of random data, or with a system's sync words in it."""

from typing import NamedTuple

import numpy as np
import scipy.signal

from amrclassify.labels import facts_of
from amrclassify.systems.entry import Mode, Values
from amrclassify.systems.patterns import Pattern
from amrtrain.signals import modulators, pulses
from field_scenes import turned, white

_PHASES = {"BPSK": 2, "QPSK": 4, "OQPSK": 4, "8PSK": 8}
_TONES = {"FSK2": 2, "FSK4": 4}


class Sent(NamedTuple):
    samples: np.ndarray  # without noise; real if they are audio
    rate: float
    bandwidth: float  # in which the SNR is set


def received(sent: Sent, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    """Between two stretches of noise. I/Q is moved off the centre, and may be mirrored."""
    samples = np.pad(sent.samples, min(len(sent.samples) // 6, int(sent.rate)))
    power = np.mean(np.abs(sent.samples[sent.samples != 0]) ** 2)
    noise = white(rng, len(samples)) * (power * 10 ** (-snr_db / 10) * sent.rate / sent.bandwidth) ** 0.5
    if not np.iscomplexobj(samples):
        return (samples + noise.real).astype(np.float32)
    offset = rng.uniform(0.2, 1) * max(0.4 - sent.bandwidth / sent.rate, 0.02)
    moved = samples * turned(offset, len(samples)) + noise
    return (moved.conj() if rng.random() < 0.5 else moved).astype(np.complex64)


def _one_of(values: Values, rng: np.random.Generator) -> float:
    low, high = values.ranges[rng.integers(len(values.ranges))]
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def has_random_form(mode: Mode) -> bool:
    return bool(mode.symbol_rate and mode.label) and facts_of(mode.label.each[0]).family in ("FSK", "PSK", "ASK")


def random_data(mode: Mode, rng: np.random.Generator) -> Sent:
    """Half are short bursts, and half of those begin with an alternating preamble, as most packets do."""
    rate, label = _one_of(mode.symbol_rate, rng), mode.label.each[0]
    count = int(min(rng.uniform(150, 600) if rng.random() < 0.5 else rng.uniform(1500, 4500), 30 * rate))
    size = int(_one_of(mode.tones, rng)) if mode.tones else _TONES.get(label) or _PHASES.get(label, 2)
    data = rng.integers(size, size=count)
    if count < 600 and size == 2 and rng.random() < 0.5:
        data[:32] = np.arange(32) % 2
    if facts_of(label).family == "FSK":
        return _frequency_keyed(2 * data / (size - 1) - 1, rate, _deviation(mode, rate, size, rng), mode, rng)
    if label == "OOK":
        return _keyed(data, rate, mode)
    if label == "PI4-DQPSK":
        return _linear(modulators.differential(np.exp(0.5j * np.pi * (rng.integers(4, size=count) + 0.5))), rate)
    return _linear(np.exp(2j * np.pi * (data + 0.5) / size), rate, is_staggered=label == "OQPSK")


def with_words(pattern: Pattern, rng: np.random.Generator) -> Sent:
    """Random data, with one of the pattern's words in each frame. Words in subcarriers are not made here."""
    mode, sync, word = pattern.mode, pattern.sync, pattern.words[rng.integers(len(pattern.words))]
    rate, size = _one_of(pattern.rates, rng) if pattern.rates.exact else pattern.rates.lowest, len(word.levels)
    frame = max(
        np.ceil((word.span + 1) / (sync.period or 1)) * (sync.period or 1), 0 if sync.period else word.span + 400
    )
    count = word.span if pattern.domain == "tones" else int(min(max(4000, 2.5 * frame), 45 * rate))
    usual = word.symbols if pattern.domain == "phase steps" and sync.domain == "phase" else np.arange(size)
    data = rng.choice(np.unique(usual) if pattern.domain != "tones" else np.flatnonzero(word.levels.any(1)), count)
    first = 0 if pattern.domain == "tones" else 60
    for start in np.arange(first, count - word.span + 1, frame).round().astype(int):
        data[start + word.offsets] = word.symbols
    if pattern.domain == "tones":
        tones = np.array([rng.choice(np.flatnonzero(word.levels[symbol])) for symbol in data])
        top = word.levels.shape[1] - 1
        return _frequency_keyed(2 * tones / top - 1, rate, top * rate / 2, mode, rng)
    if pattern.domain == "envelope":
        return _keyed(data, rate, mode)
    if pattern.domain == "phase steps":
        return _linear(modulators.differential(word.levels[data]), rate)
    levels = np.interp(word.levels, [word.levels.min(), word.levels.max()], [-1, 1])[data]
    for index in range(max(sync.compared_with, default=count), count):
        levels[index] *= np.prod(levels[[index - lag for lag in sync.compared_with]])
    return _frequency_keyed(levels, rate, _deviation(mode, rate, size, rng), mode, rng)


def _deviation(mode: Mode, rate: float, tones: int, rng: np.random.Generator) -> float:
    if mode.deviation:
        return _one_of(mode.deviation, rng)
    if mode.tones or not mode.bandwidth:
        return (tones - 1) * rate / (2 if mode.tones else 4)
    return (
        max((mode.bandwidth.lowest * mode.bandwidth.highest) ** 0.5 / 2 - rate / 2, rate / 4)
        if rate * 3 < mode.bandwidth.lowest
        else (tones - 1) * rate / 4
    )


def _frequency_keyed(levels: np.ndarray, rate: float, deviation: float, mode: Mode, rng: np.random.Generator) -> Sent:
    width = rate + 2 * deviation
    sps = int(np.ceil(max(5 * width, 16 * mode.subcarrier.lowest if mode.subcarrier else 0) / rate))
    pulse = pulses.gaussian(sps, rng.uniform(0.4, 0.7) if len(np.unique(levels)) == 2 else 1.5)
    return _carried(
        Sent(modulators.fm(modulators.linear(levels, pulse, sps), deviation / (sps * rate)), sps * rate, width), mode
    )


def _keyed(bits: np.ndarray, rate: float, mode: Mode) -> Sent:
    sps = 16 if mode.subcarrier else 40 if rate < 100 else 8
    smooth = modulators.linear(bits.astype(float), pulses.gaussian(sps, 0.8), sps)
    return _carried(Sent(smooth.astype(np.complex64), sps * rate, 2 * rate), mode)


def _linear(symbols: np.ndarray, rate: float, is_staggered: bool = False) -> Sent:
    shaped = (modulators.staggered if is_staggered else modulators.linear)(
        symbols, pulses.root_raised_cosine(6, 0.4), 6
    )
    return Sent(shaped, 6 * rate, 1.2 * rate)


def _carried(sent: Sent, mode: Mode) -> Sent:
    """On the mode's subcarrier, if it has one."""
    if not mode.subcarrier:
        return sent
    tone = mode.subcarrier.lowest
    audio = (sent.samples * turned(tone / sent.rate, len(sent.samples))).real
    if mode.carried_by == "AM":
        return Sent(modulators.am(0.7 * audio), sent.rate, 2 * tone + sent.bandwidth)
    return Sent(modulators.fm(audio, 1.5 * tone / sent.rate), sent.rate, 5 * tone + sent.bandwidth)


def base_station(reference: np.ndarray, rng: np.random.Generator) -> Sent:
    """21 ms of a 5 MHz carrier with 15 kHz subcarriers, with `reference` in the middle of one symbol in 70."""
    grid = np.zeros((300, 512), np.complex64)
    grid[:, 106:406] = np.exp(0.5j * np.pi * (rng.integers(4, size=(300, 300)) + 0.5))
    grid[20::70, 256 - len(reference) // 2 :][:, : len(reference)] = reference
    samples = modulators.ofdm(np.fft.ifftshift(grid, 1), 36)
    return Sent(scipy.signal.resample_poly(samples, 2, 1), 15.36e6, 4.5e6)
