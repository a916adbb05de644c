"""Transmitters in hertz and seconds, and a band to put them in. They are written apart from the training corpus."""

from typing import NamedTuple

import numpy as np
import scipy.fft
import scipy.signal

from scenes import fsk, psk


class Wave(NamedTuple):
    samples: np.ndarray  # of unit power while on
    rate: float
    width: float


def qpsk(seconds, baud, order=4, seed=0):
    return Wave(psk(round(8 * baud * seconds), order, 8, 0, seed), 8 * baud, baud)


def fsk2(seconds, baud, deviation, seed=0):
    sps = int(max(8, 8 * deviation / baud))
    return Wave(fsk(round(sps * baud * seconds), sps, 2 * deviation / baud, 0, seed), sps * baud, 2 * deviation + baud)


def land_mobile(seconds, seed=0, slotted=False):
    """Four levels at 4,800 Bd, smoothly shaped; in every other slot of 30 ms if `slotted`."""
    levels = np.random.default_rng(seed).choice([-3.0, -1, 1, 3], round(4800 * seconds))
    samples = np.exp(
        2j * np.pi * np.cumsum(648 / 48e3 * scipy.signal.resample_poly(levels, 10, 1, window=("kaiser", 9)))
    )
    return Wave(samples * (np.arange(len(samples)) % 2880 < (1320 if slotted else 2880)), 48e3, 5.5e3)


def looped(seconds, baud, deviation, bits, seed=0):
    levels = np.resize(np.random.default_rng(seed).permutation(np.resize([-1, 1], bits)), round(baud * seconds))
    sps = int(max(8, 8 * deviation / baud))
    return Wave(
        np.exp(2j * np.pi * deviation / baud / sps * levels.repeat(sps).cumsum()), sps * baud, 2 * deviation + baud / 2
    )


def speech(seconds, seed=0, pause=0.1):
    """At 8 kS/s: vowels of a falling pitch, with a `pause` after every third."""
    rng, parts = np.random.default_rng(seed), []
    while sum(map(len, parts)) < 8000 * seconds:
        length = int(rng.uniform(0.12, 0.3) * 8000)
        phase = np.cumsum(np.linspace(1.1, 0.9, length) * rng.uniform(110, 190)) / 8000
        harmonics = np.arange(2, 15)[:, None]
        formants = sum(np.exp(-np.square((harmonics - rng.uniform(*span)) / 2)) for span in ((3, 5), (7, 13))) + 0.1
        vowel = (formants * np.cos(2 * np.pi * harmonics * (phase + rng.random((13, 1))))).sum(0) * np.hanning(length)
        parts += [vowel / np.abs(vowel).max(), np.zeros(int(8000 * (pause if len(parts) % 6 == 4 else 0.03)))]
    return np.concatenate(parts)[: round(8000 * seconds)]


def sideband(seconds, seed=0, pause=0.1):
    samples = scipy.signal.hilbert(speech(seconds, seed, pause))
    return Wave(samples / samples.std() * np.exp(-2j * np.pi * 1300 / 8000 * np.arange(len(samples))), 8e3, 2.2e3)


def fm_voice(seconds, seed=0, pause=0.1):
    audio = scipy.signal.resample_poly(speech(seconds, seed, pause), 6, 1)
    return Wave(np.exp(2j * np.pi * 2800 / 48e3 * audio.cumsum()), 48e3, 7e3)


def morse(seconds, seed=0, dot=0.07):
    rng = np.random.default_rng(seed)
    lengths = np.c_[rng.choice([1, 3], 400), rng.choice([1, 1, 1, 3, 3, 7], 400)].ravel()
    keys = np.resize([1.0, 0], 800).repeat(lengths * round(1000 * dot))[: round(1000 * seconds)]
    return Wave(np.convolve(keys, np.hanning(15) / 7, "same"), 1e3, 30)


def band(rate, seconds, *stations, seed=0):
    """Each station is `(wave, frequency, snr_db)`, and perhaps its start. The noise has unit power."""
    size = round(rate * seconds)
    spectrum = np.random.default_rng(seed).standard_normal(2 * size, np.float32).view(np.complex64) * (2 * size) ** -0.5
    for wave, frequency, snr_db, start in ((*station, 0)[:4] for station in stations):
        own, first = np.zeros(round(wave.rate * seconds), np.complex64), round(start * wave.rate)
        own[first:][: len(wave.samples)] = wave.samples[: len(own) - first]
        bins = np.round(scipy.fft.fftfreq(len(own), 1 / len(own)) + frequency * seconds).astype(int)
        kept = np.abs(bins) < size // 2
        spectrum[bins[kept]] += (10 ** (snr_db / 10) * wave.width / rate) ** 0.5 * scipy.fft.fft(own, norm="forward")[
            kept
        ]
    return scipy.fft.ifft(spectrum, norm="forward")
