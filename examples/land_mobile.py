"""Make a recording for `scanner.grc`: a strong control channel, FM calls that overlap, and a pager.

    python examples/land_mobile.py [land_mobile.cf32]

It holds eight seconds at 480 kS/s.
"""

import sys
from typing import NamedTuple

import numpy as np
import scipy.ndimage
import scipy.signal

CHANNEL_RATE = 48_000
PAGES = {1234567: "Call the office", 424242: "Pump 3 has stopped", 2000001: "Lunch is at noon"}

_POCSAG_SYNC, _POCSAG_IDLE, _BCH_GENERATOR = 0x7CD215D8, 0x7A89C197, 0b11101101001


class Transmission(NamedTuple):
    hertz: np.ndarray  # its deviation from moment to moment, at the channel rate
    start: float  # seconds
    frequency: float  # from the middle of the band
    snr_db: float  # in 12.5 kHz


def speech(rng: np.random.Generator, seconds: float) -> np.ndarray:
    """Syllables, each a buzz through the resonances of a vowel, with pauses between the words. The peak is one."""
    syllables, pitch = [], rng.uniform(100, 210)
    while sum(map(len, syllables)) < seconds * CHANNEL_RATE:
        length = int(rng.uniform(0.1, 0.25) * CHANNEL_RATE)
        cycles = np.cumsum(pitch * np.linspace(*rng.uniform(0.85, 1.2, 2), length)) / CHANNEL_RATE
        sound = np.diff(np.floor(cycles), prepend=0) + 0.02 * rng.standard_normal(length)
        formants = rng.uniform((350, 1000, 2200), (800, 2000, 2800))
        sound = sum(scipy.signal.lfilter(*scipy.signal.iirpeak(each, 6, CHANNEL_RATE), sound) for each in formants)
        syllables += [sound / sound.std() * np.hanning(length) ** 0.5, np.zeros(rng.choice([0, 0, 6000]))]
    voice_band = scipy.signal.butter(6, (300, 3000), "bandpass", fs=CHANNEL_RATE, output="sos")
    sound = scipy.signal.sosfilt(voice_band, np.tanh(np.concatenate(syllables) / 2))[: int(seconds * CHANNEL_RATE)]
    return sound / np.abs(sound).max()


def page(address: int, text: str, baud: int = 1200) -> np.ndarray:
    """One alphanumeric POCSAG message, with its preamble."""
    bits = "".join(f"{ord(character):07b}"[::-1] for character in text)
    message = [1 << 20 | int(bits[at : at + 20].ljust(20, "0"), 2) for at in range(0, len(bits), 20)]
    words = [_POCSAG_IDLE] * (address % 8 * 2) + [_codeword(each) for each in (address >> 3 << 2 | 3, *message)]
    words += [_POCSAG_IDLE] * (16 - len(words) % 16)
    batches = [word for at in range(0, len(words), 16) for word in (_POCSAG_SYNC, *words[at : at + 16])]
    sent = np.array(list("10" * 288 + "".join(f"{word:032b}" for word in batches)), int)
    return _keyed(4500 - 9000 * sent, baud)


def control_channel(rng: np.random.Generator, seconds: float) -> np.ndarray:
    """Four-level FSK at 4,800 symbols a second."""
    return _keyed(rng.choice([-1800, -600, 600, 1800], int(4800 * seconds)), 4800)


def scene(rng: np.random.Generator) -> dict[str, Transmission]:
    """The fourth call follows the first on its frequency. The second is in the channel next to the control channel."""
    calls = [(0.5, 3.5, -150e3, 25), (1.0, 6.0, 62.5e3, 28), (1.5, 5.0, -87.5e3, 22), (5.0, 2.5, -150e3, 26)]
    return {
        "control": Transmission(control_channel(rng, 8), 0, 50e3, 45),
        **{
            f"call {number}": Transmission(2500 * speech(rng, seconds), start, frequency, snr_db)
            for number, (start, seconds, frequency, snr_db) in enumerate(calls, 1)
        },
        **{
            f"page {number}": Transmission(page(*message), 0.4 + 2.6 * number, 175e3, 22)
            for number, message in enumerate(PAGES.items())
        },
    }


def on_its_frequency(sent: Transmission, sample_rate: int) -> np.ndarray:
    """At its SNR over noise of unit power. The sample rate has to be a multiple of the channel rate."""
    ramp = np.minimum(np.arange(len(sent.hertz)), np.arange(len(sent.hertz))[::-1]).clip(max=48) / 48
    channel = (ramp * np.exp(2j * np.pi * np.cumsum(sent.hertz) / CHANNEL_RATE)).astype(np.complex64)
    signal = scipy.signal.resample_poly(channel, sample_rate // CHANNEL_RATE, 1, window=("kaiser", 10))
    signal *= np.exp(2j * np.pi * sent.frequency / sample_rate * np.arange(len(signal)))
    return (signal * (10 ** (sent.snr_db / 10) * 12.5e3 / sample_rate) ** 0.5).astype(np.complex64)


def received(rng: np.random.Generator, sent: list[Transmission], sample_rate: int, seconds: float) -> np.ndarray:
    """The transmissions in noise of unit power."""
    band = rng.standard_normal(2 * int(seconds * sample_rate), np.float32).view(np.complex64) / 2**0.5
    for each in sent:
        signal, rest = on_its_frequency(each, sample_rate), band[int(each.start * sample_rate) :]
        rest[: len(signal)] += signal[: len(rest)]
    return band


def _codeword(data: int) -> int:
    """21 bits, 10 of a BCH code, and even parity."""
    remainder = data << 10
    for shift in range(20, -1, -1):
        remainder ^= (remainder >> (shift + 10) & 1) * _BCH_GENERATOR << shift
    word = data << 10 | remainder
    return word << 1 | word.bit_count() % 2


def _keyed(levels: np.ndarray, baud: int) -> np.ndarray:
    held = levels[np.arange(len(levels) * CHANNEL_RATE // baud) * baud // CHANNEL_RATE]
    return scipy.ndimage.gaussian_filter1d(held.astype(float), 2.5)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    air = received(generator, list(scene(generator).values()), 480_000, 8)
    (air / np.abs(air).max()).tofile(sys.argv[1] if len(sys.argv) > 1 else "land_mobile.cf32")
