"""Digital transmitters with random parameters.

Each takes a generator, a length and a rough bandwidth in cycles per sample, and gives at least that many samples.
"""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from amrclassify.dsp import phasors
from amrtrain.corpora.cumulant_signals import ALPHABETS
from amrtrain.signals import channel, constellations, data, modulators, pulses


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def stretched(waveform: np.ndarray, ratio: float) -> np.ndarray:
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


def _alphabets(rng: np.random.Generator, label: str) -> list[np.ndarray]:
    """Equally likely. The densest label of a family stands for all denser members."""
    pam, psk, qam, apsk = constellations.pam, constellations.psk, constellations.qam, constellations.apsk
    middle, wide = rng.uniform(2.53, 2.84), constellations.rectangular_qam(32)  # which some stretch to a square
    dvb32 = apsk((4, 12, 16), (1, middle, middle * rng.uniform(1.7, 1.86)))
    return {
        "PAM4": [pam(4)],
        "PAM8": [pam(8), pam(8), pam(16), pam(64)],
        "BPSK": [pam(2)],
        "8PSK": [psk(8)],
        "16PSK": [psk(16), psk(16), psk(32), psk(64)],
        "APSK16": [apsk((4, 12), (1, rng.uniform(2.57, 3.15)))],
        "APSK32": [dvb32],
        "QAM8": [*ALPHABETS["QAM8"], ALPHABETS["QAM8"][0]],
        "QAM16": [qam(16)],
        "QAM32": [constellations.cross_qam(32)] * 2 + [wide, wide.real + 7j / 3 * wide.imag],
        "QAM64": [qam(64)],
        "QAM128": [constellations.cross_qam(128)],
        "QAM256": [qam(256), qam(256), constellations.cross_qam(512), qam(1024)],
    }.get(label, [qam(4) / 2**0.5])


def _symbol_rate(bandwidth: float) -> float:
    return min(bandwidth / 1.1, 0.8)


def symbol_count(length: int, bandwidth: float) -> int:
    return int(length * _symbol_rate(bandwidth)) + 2


def linear(label: str, rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    count = symbol_count(length, bandwidth)
    alphabet = (alphabets := _alphabets(rng, label))[rng.integers(len(alphabets))]
    is_scrambled = rng.random() < (0.3 if len(alphabet) < 16 else 0.75)
    symbols = rng.choice(alphabet, count) if is_scrambled else alphabet[data.payload(rng, count, len(alphabet))]
    if label == "BPSK" and rng.random() < 0.12:
        symbols = alphabet[data.manchester(data.payload(rng, count // 2 + 1, 2))]
    corner = alphabet[np.argmax(np.abs(alphabet))] * (1 if len(alphabet) <= 8 else rng.uniform(0.5, 1))
    corners = corner * (np.array([1, -1]) if np.isrealobj(alphabet) else np.array([1, 1j, -1j, -1]))
    symbols = _framed(rng, symbols, corners, 0.3 if len(alphabet) < 16 else 0.1) if rng.random() < 0.7 else symbols
    if label == "PI4-DQPSK" or (label == "8PSK" and rng.random() < 0.3):
        symbols = modulators.differential(symbols)
    elif label == "8PSK" and rng.random() < 0.1:  # as EDGE turns it
        symbols = symbols * phasors(3 / 16 * np.arange(len(symbols)))
    return shaped(rng, symbols, bandwidth, label)


def shaped(rng: np.random.Generator, symbols: np.ndarray, bandwidth: float, label: str = "") -> np.ndarray:
    """Through a pulse shape and an amplifier that suit the label."""
    sps, kind, rolloff = 4, rng.random(), rng.uniform(0.15, 0.55) if rng.random() < 0.75 else rng.uniform(0.1, 1)
    simple = label in ("BPSK", "QPSK", "OQPSK", "PI4-DQPSK", "PAM4", "8PSK")
    if kind < (0.56 if simple else 0.7):
        pulse = pulses.root_raised_cosine(sps, rolloff, int(rng.integers(6, 13)))
    elif kind < (0.66 if simple else 0.78):
        pulse = pulses.raised_cosine(sps, rolloff)
    elif kind < 0.8 and label != "OQPSK":  # OQPSK of half sines is MSK
        sps = 8
        # Pulses no longer than a symbol make the envelope dip between symbols.
        pulse = (
            pulses.half_sine(sps) ** rng.uniform(0.4, 2) if kind < 0.76 else pulses.gaussian(sps, rng.uniform(0.4, 1))
        )
    else:
        sps = 8
        pulse = pulses.rectangle(sps)
    modulate = modulators.staggered if label == "OQPSK" else modulators.linear
    waveform = channel.normalised(modulate(symbols.astype(np.complex64), pulse.astype(np.float32), sps))
    if rng.random() < 0.25:
        waveform = channel.compressed(waveform, rng.uniform(0.9 if simple and label != "8PSK" else 1.6, 3.5))
    return stretched(waveform, 1 / (_symbol_rate(bandwidth) * sps))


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
    turned = (2 * bits - 1) * phasors(np.arange(len(bits)) / 4)
    pulse = pulses.root_raised_cosine(4, rng.uniform(0.3, 1))
    if rng.random() < 0.5:
        pulse = np.convolve(pulse, pulses.half_sine(5))
    return stretched(modulators.linear(turned, pulse, 4), 1 / (4 * _symbol_rate(1.3 * bandwidth)))


def many_tones(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """MFSK. Weak-signal modes crowd so closely that several often make one box."""
    order = int(rng.choice([6, 8, 9, 16, 32, 64], p=[0.04, 0.42, 0.06, 0.3, 0.1, 0.08]))
    if rng.random() < 0.88:
        return fsk(order, rng, length, bandwidth)
    count = int(rng.integers(2, 6))
    width = bandwidth / count * rng.uniform(0.6, 1.2)
    places = (np.arange(count) - (count - 1) / 2 + rng.uniform(-0.2, 0.2, count)) * bandwidth / count
    each = (channel.shifted(fsk(order, rng, length, width, 1.0)[:length], place) for place in places)
    return np.sum([signal * log_uniform(rng, 0.25, 1) for signal in each], 0)


def _index(rng: np.random.Generator, order: int, product: float) -> float:
    """The tones' spacing over the symbol rate, for a signal of this time-bandwidth product."""
    if rng.random() < (0.08 if order == 2 else 0.13):  # slow keying of tones that lie far apart
        return min(log_uniform(rng, 2.5, 150), max(product / (order - 1) / (3 * order), 2.5))
    if order == 2:
        indices = 0.5, 1.0, rng.uniform(0.1, 0.5), log_uniform(rng, 0.3, 1.5), log_uniform(rng, 1, 10)
        return indices[rng.choice(5, p=[0.28, 0.07, 0.17, 0.23, 0.25])]
    shares = [0.35, 0.1, 0.15, 0.4] if order == 4 else [0.08, 0.17, 0.35, 0.4]
    return (rng.uniform(0.22, 0.36), 0.5, 1.0, log_uniform(rng, 0.12, 2.5))[rng.choice(4, p=shares)]


def _through_audio(rng: np.random.Generator, frequency: np.ndarray, symbol_rate: float) -> np.ndarray:
    """A discriminator's output, behind a coupling capacitor and a roll-off, which the front end modulates again."""
    turns = 1j * scipy.fft.rfftfreq(len(frequency)) / symbol_rate
    coupled = turns / (turns + log_uniform(rng, 0.001, 0.05)) / (1 + turns / log_uniform(rng, 0.25, 3))
    hiss = (
        rng.standard_normal(len(frequency)) * frequency.std() * log_uniform(rng, 0.01, 0.25) / (2 * symbol_rate) ** 0.5
    )
    band = np.abs(turns) < rng.uniform(0.6, 2)
    return scipy.fft.irfft(scipy.fft.rfft(frequency + hiss) * coupled * band, len(frequency))


def fsk(order: int, rng: np.random.Generator, length: int, bandwidth: float, index: float | None = None) -> np.ndarray:
    if order == 2 and rng.random() < 0.04:
        return _filtered_msk(rng, length, bandwidth)
    index = index or _index(rng, order, length * bandwidth)
    symbol_rate = min(bandwidth / ((order - 1) * index + 0.5), 0.5)
    count = int(length * symbol_rate) + 2
    if order == 2:
        levels = 2.0 * _bits(rng, count, 0.04) - 1
    else:
        tones = constellations.pam(order)
        levels = _framed(rng, tones[data.payload(rng, count, order)], tones[[0, -1]] if order == 4 else tones, 0.25)
    sps, kind = 16, rng.random()
    if index > 2.5 and rng.random() < 0.7:
        sps, pulse = 64, pulses.rectangle(64)
    elif kind < {2: 0.08, 4: 0.36}.get(order, 0.05):
        shape = pulses.root_raised_cosine if rng.random() < 0.6 else pulses.raised_cosine
        pulse = shape(sps, rng.uniform(0.15, 0.6), 8)
    elif kind < (0.7 if order == 4 else 0.6):
        pulse = pulses.gaussian(sps, log_uniform(rng, 0.15, 1.2 if order < 5 else 2.5), 6)
    else:
        pulse = pulses.rectangle(sps)
    frequency = _held(modulators.linear(levels, pulse, sps), symbol_rate * sps, length)
    deviation = index * symbol_rate / 2
    if order < 5 and index < 2.5 and rng.random() < 0.14:
        return modulators.fm(_through_audio(rng, frequency, symbol_rate), deviation)
    if kind > 0.85 and index > 2 and order == 2:  # two free-running oscillators, switched
        waveform = phasors(np.round(frequency / 2 + 0.5) * 2 * deviation * np.arange(length))
        waveform = channel.shifted(waveform, -deviation)
    else:
        waveform = modulators.fm(frequency, deviation)
    # An uneven filter gives the tones different levels.
    return waveform * (1 + rng.uniform(-0.3, 0.3) * (rng.random() < 0.3) * frequency / (order - 1))


def _time_signal(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """A carrier that dips once a second. Some add a fast code of a few degrees to its phase."""
    seconds = np.arange(length) / (length / log_uniform(rng, 3, 30)) + rng.random()
    dips = rng.choice([0.1, 0.2] if rng.random() < 0.6 else [0.2, 0.5, 0.8], 32)[seconds.astype(int)]
    envelope = np.where(seconds % 1 < dips, rng.uniform(0, 0.3), 1).astype(np.float32)
    chips = rng.choice([-1, 1], length)[(np.arange(length) * bandwidth).astype(int)] * (seconds % 1 > 0.2)
    code = phasors(chips * rng.uniform(0.02, 0.05) * (rng.random() < 0.6))
    return uniform_filter1d(envelope, 1 + int(rng.uniform(0, 2) / bandwidth)) * code


def _squitters(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    """Short pulse-position frames from many senders, each with a level and a frequency of its own."""
    waveform, start, chip = np.zeros(length, np.complex64), 0, 1 / min(bandwidth, 1)
    gap = log_uniform(rng, 20, 3000) * chip
    while start < length:
        chips = np.r_[rng.random(16) < 0.3, data.manchester(rng.integers(2, size=rng.choice([56, 112])))]
        frame = _held(chips.repeat(4), 4 / chip, int(len(chips) * chip))[: length - start]
        turned = channel.shifted(frame, bandwidth * rng.uniform(-0.04, 0.04)) * phasors(rng.random(1))
        waveform[start : start + len(frame)] = turned * log_uniform(rng, 0.3, 1)
        start += len(frame) + int(rng.exponential(gap))
    return waveform


def ook(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    if bandwidth > 0.1 and rng.random() < 0.3:
        return _squitters(rng, length, bandwidth)
    if rng.random() < 0.1:
        return _time_signal(rng, length, bandwidth)
    is_shaped = rng.random() < 0.14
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
