"""Digital transmitters with random parameters.

Each takes a generator, a length and a rough bandwidth in cycles per sample, and gives at least that many samples.
"""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from amrtrain.signals import channel, constellations, data, modulators, pulses


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _stretched(waveform: np.ndarray, ratio: float) -> np.ndarray:
    padded = np.pad(waveform, (0, scipy.fft.next_fast_len(len(waveform)) - len(waveform)))
    return channel.resampled(padded, scipy.fft.next_fast_len(int(len(padded) * ratio) + 1))


def _framed(rng: np.random.Generator, symbols: np.ndarray, choices: np.ndarray, most: float) -> np.ndarray:
    """Sometimes overwrite up to the share `most` of each frame with a preamble."""
    if rng.random() < 0.55:
        return symbols
    frame = min(len(symbols), int(log_uniform(rng, 100, 1500)))
    opening = data.preamble(rng, 1 + int(frame * rng.uniform(0.03, most)), choices)
    place = np.arange(len(symbols)) % frame
    return np.where(place < len(opening), opening[place % len(opening)], symbols)


def _alphabet(rng: np.random.Generator, label: str) -> np.ndarray:
    if label == "APSK16":
        return constellations.apsk((4, 12), (1, rng.uniform(2.57, 3.15)))
    if label == "APSK32":
        middle = rng.uniform(2.53, 2.84)
        return constellations.apsk((4, 12, 16), (1, middle, middle * rng.uniform(1.7, 1.86)))
    return {
        "PAM4": constellations.pam(4),
        "BPSK": constellations.pam(2),
        "8PSK": constellations.psk(8),
        "QAM16": constellations.qam(16),
        "QAM64": constellations.qam(64),
    }.get(label, constellations.qam(4) / 2**0.5)


def _symbol_rate(bandwidth: float) -> float:
    return min(bandwidth / 1.1, 0.8)


def symbol_count(length: int, bandwidth: float) -> int:
    return int(length * _symbol_rate(bandwidth)) + 2


def linear(label: str, rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    count = symbol_count(length, bandwidth)
    alphabet = _alphabet(rng, label)
    symbols = alphabet[data.payload(rng, count, len(alphabet))]
    if label == "BPSK" and rng.random() < 0.12:
        symbols = alphabet[data.manchester(data.payload(rng, count // 2 + 1, 2))]
    corner = alphabet[np.argmax(np.abs(alphabet))] * (1 if len(alphabet) <= 8 else rng.uniform(0.5, 1))
    corners = corner * (np.array([1, -1]) if np.isrealobj(alphabet) else np.array([1, 1j, -1j, -1]))
    symbols = _framed(rng, symbols, corners, 0.3)
    if label == "PI4-DQPSK" or (label == "8PSK" and rng.random() < 0.3):
        symbols = modulators.differential(symbols)
    elif label == "8PSK" and rng.random() < 0.1:  # as EDGE turns it
        symbols = symbols * modulators.oscillator(3 / 16 * np.arange(len(symbols)))
    return shaped(rng, symbols, bandwidth, label)


def shaped(rng: np.random.Generator, symbols: np.ndarray, bandwidth: float, label: str = "") -> np.ndarray:
    """Through a pulse shape and an amplifier that suit the label."""
    sps, kind, rolloff = 4, rng.random(), rng.uniform(0.15, 0.55) if rng.random() < 0.75 else rng.uniform(0.1, 1)
    simple = label in ("BPSK", "QPSK", "OQPSK", "PI4-DQPSK", "PAM4", "8PSK")
    if kind < (0.66 if simple else 0.85):
        pulse = pulses.root_raised_cosine(sps, rolloff, int(rng.integers(6, 13)))
    elif kind < (0.77 if simple else 0.96):
        pulse = pulses.raised_cosine(sps, rolloff)
    elif kind < 0.89 and label != "OQPSK":  # OQPSK of half sines is MSK
        sps = 8
        # Pulses no longer than a symbol make the envelope dip between symbols.
        pulse = (
            pulses.half_sine(sps) ** rng.uniform(0.4, 2) if kind < 0.86 else pulses.gaussian(sps, rng.uniform(0.4, 1))
        )
    else:
        sps = 8
        pulse = pulses.rectangle(sps)
    modulate = modulators.staggered if label == "OQPSK" else modulators.linear
    waveform = channel.normalised(modulate(symbols.astype(np.complex64), pulse.astype(np.float32), sps))
    if rng.random() < 0.25:
        waveform = channel.compressed(waveform, rng.uniform(0.9 if simple and label != "8PSK" else 1.6, 3))
    return _stretched(waveform, 1 / (_symbol_rate(bandwidth) * sps))


def _bits(rng: np.random.Generator, count: int, pulse_share: float) -> np.ndarray:
    bits, kind = data.payload(rng, count, 2), rng.random()
    if kind < pulse_share:
        bits = data.pulse_coded(rng, bits)
    elif kind < pulse_share + 0.15:
        bits = data.manchester(bits)
    return _framed(rng, bits[:count], np.array([0, 1]), 0.95 if rng.random() < 0.3 else 0.3)


def _held(values: np.ndarray, rate: float, length: int) -> np.ndarray:
    """Linear interpolation of `values` that come at `rate` per sample."""
    return np.interp(np.arange(length) * rate, np.arange(len(values)), values)


def _filtered_msk(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """MSK is BPSK that turns a quarter with each bit. Some senders shape it so, and let its envelope vary."""
    bits = _bits(rng, symbol_count(length, 1.3 * bandwidth), 0)
    turned = (2 * bits - 1) * modulators.oscillator(np.arange(len(bits)) / 4)
    pulse = pulses.root_raised_cosine(4, rng.uniform(0.3, 1))
    if rng.random() < 0.5:
        pulse = np.convolve(pulse, pulses.half_sine(5))
    return _stretched(modulators.linear(turned, pulse, 4), 1 / (4 * _symbol_rate(1.3 * bandwidth)))


def fsk(order: int, rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    if order == 2 and rng.random() < 0.04:
        return _filtered_msk(rng, length, bandwidth)
    if rng.random() < (0.08 if order == 2 else 0.2):  # slow keying of tones that lie far apart
        index = min(log_uniform(rng, 2.5, 150), max(length * bandwidth / (order - 1) / (3 * order), 2.5))
    elif order == 2:
        index = (0.5, 1.0, log_uniform(rng, 0.3, 1.5), log_uniform(rng, 1, 10))[rng.choice(4, p=[0.3, 0.08, 0.32, 0.3])]
    else:
        index = rng.uniform(0.22, 0.36) if rng.random() < 0.45 else log_uniform(rng, 0.25, 2.5)
    symbol_rate = min(bandwidth / ((order - 1) * index + 0.5), 0.5)
    count = int(length * symbol_rate) + 2
    if order == 2:
        levels = 2.0 * _bits(rng, count, 0.04) - 1
    else:
        levels = _framed(rng, constellations.pam(order)[data.payload(rng, count, order)], np.array([-3.0, 3.0]), 0.25)
    sps, kind = 16, rng.random()
    if index > 2.5 and rng.random() < 0.7:
        sps, pulse = 64, pulses.rectangle(64)
    elif kind < (0.08 if order == 2 else 0.5):
        shape = pulses.root_raised_cosine if rng.random() < 0.6 else pulses.raised_cosine
        pulse = shape(sps, rng.uniform(0.15, 0.6), 8)
    elif kind < (0.6 if order == 2 else 0.75):
        pulse = pulses.gaussian(sps, log_uniform(rng, 0.25, 1.2))
    else:
        pulse = pulses.rectangle(sps)
    frequency = _held(modulators.linear(levels, pulse, sps), symbol_rate * sps, length)
    deviation = index * symbol_rate / 2
    if kind > 0.85 and index > 2 and order == 2:  # two free-running oscillators, switched
        waveform = modulators.oscillator(np.round(frequency / 2 + 0.5) * 2 * deviation * np.arange(length))
        waveform = channel.shifted(waveform, -deviation)
    else:
        waveform = modulators.fm(frequency, deviation)
    # An uneven filter gives the tones different levels.
    return waveform * (1 + rng.uniform(-0.3, 0.3) * (rng.random() < 0.3) * frequency / (order - 1))


def ook(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    is_shaped = rng.random() < 0.12
    symbol_rate = max(bandwidth / (1.2 if is_shaped else 2.5), 14 / length)
    count = int(length * symbol_rate) + 2
    keys = data.morse(rng, count)[:count] if rng.random() < 0.2 else _bits(rng, count, 0.4)
    if is_shaped:
        pulse = pulses.root_raised_cosine(8, rng.uniform(0.25, 1))
        envelope = _held(modulators.linear(keys.astype(float), pulse, 8), symbol_rate * 8, length)
    else:
        envelope = keys[(np.arange(length) * symbol_rate).astype(int)].astype(np.float32)
        for _ in range(2):
            envelope = uniform_filter1d(envelope, 1 + int(log_uniform(rng, 0.005, 0.4) / symbol_rate))
    off = rng.uniform(0, 0.45) if rng.random() < 0.3 else 0.0
    waveform = (off + (1 - off) * envelope).astype(np.complex64)
    if rng.random() < 0.35:  # a cheap oscillator is pulled as it is keyed
        settling = envelope - uniform_filter1d(envelope, 1 + int(rng.uniform(0.2, 2) / symbol_rate))
        waveform *= modulators.fm(settling + rng.uniform(-1, 1) * envelope, symbol_rate * log_uniform(rng, 0.05, 3))
    return waveform


def ofdm(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    size = int(rng.choice([32, 64, 128, 256, 512, 1024, 2048], p=[0.06, 0.44, 0.16, 0.14, 0.1, 0.06, 0.04]))
    half = int(size * rng.uniform(0.3, 0.45))
    prefix = size // int(rng.choice([4, 8, 14], p=[0.65, 0.27, 0.08]))
    ratio = max(2 * half / size / bandwidth, 1.0)
    count = int(length / ratio / (size + prefix)) + 2
    alphabet = constellations.pam(2) if rng.random() < 0.25 else constellations.qam(int(rng.choice([4, 16, 64])))
    carriers = np.r_[-half:0, int(rng.random() < 0.75) : half + 1]
    grid = np.zeros((count, size), np.complex64)
    grid[:, carriers] = channel.normalised(rng.choice(alphabet, (count, len(carriers))))
    if rng.random() < 0.7:
        pilots = carriers[rng.integers(8) :: rng.integers(8, 16)]
        polarity = rng.choice([-1, 1], (count, 1)) if rng.random() < 0.7 else 1
        grid[:, pilots] = rng.uniform(1, 1.4) * polarity * rng.choice([-1, 1], len(pilots))
    if rng.random() < 0.5:  # training symbols on every second or fourth carrier open each frame
        frame, spacing = int(rng.integers(6, 60)), int(rng.choice([2, 4]))
        grid[::frame] = grid[1::frame] = grid[0] * (np.arange(size) % spacing == 0) * spacing**0.5
    return _stretched(modulators.ofdm(grid, prefix), ratio)


def _radar(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Swept pulses with silence between them. Some sweep faster at their ends, which lowers a radar's sidelobes."""
    position = np.linspace(-1, 1, int(min(log_uniform(rng, 12, 400) / bandwidth, length / 3)) + 2)
    bend = rng.uniform(0, 0.6) * (rng.random() < 0.4)
    pulse = modulators.fm((1 - bend) * position + bend * position**5, bandwidth / 2)
    return np.resize(np.pad(pulse, (0, int(len(pulse) * log_uniform(rng, 0.3, 10)))), length)


def chirp(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    if rng.random() < 0.2:
        return _radar(rng, length, bandwidth)
    product = 2.0 ** rng.integers(5, 13) if rng.random() < 0.7 else log_uniform(rng, 16, 3000)
    period = min(product / bandwidth, length / 1.5)
    count = int(length / period) + 2
    shifts, slopes, kind = np.zeros(count), np.ones(count), rng.random()
    if kind < 0.65:  # LoRa: plain sweeps, two that fall, then data
        place = (np.arange(count) + rng.integers(30)) % rng.integers(20, 60)
        shifts = rng.random(count) * (place >= 10)
        slopes[(place == 8) | (place == 9)] = -1
    elif kind < 0.8:
        slopes = np.resize([1.0, -1.0], count) if rng.random() < 0.6 else rng.choice([1.0, -1.0], count)
    return modulators.chirps(shifts, period, bandwidth, slopes)[int(rng.uniform(0, period) / 2) :]
