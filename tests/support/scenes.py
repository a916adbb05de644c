"""Simple signals with known answers, written apart from the training corpus."""

import numpy as np
import scipy.signal


def noise(length, amplitude=0.1, seed=0):
    parts = np.random.default_rng(seed).standard_normal((length, 2), np.float32)
    return (parts * np.float32(amplitude / 2**0.5)).view(np.complex64)[:, 0]


def tone(length, frequency):
    return np.exp(2j * np.pi * frequency * np.arange(length)).astype(np.complex64)


def psk(length, order=4, sps=8, frequency=0.1, seed=0):
    """Unit power, about 1 / sps wide."""
    phases = np.random.default_rng([seed, order]).integers(order, size=length // sps + 1) / order
    shaped = scipy.signal.resample_poly(np.exp(2j * np.pi * phases), sps, 1, window=("kaiser", 12))[:length]
    return (shaped / shaped.std() * tone(length, frequency)).astype(np.complex64)


def fsk(length, sps=10, index=1.3, frequency=0.1, seed=0):
    levels = np.random.default_rng(seed).choice([-1, 1], length // sps + 1).repeat(sps)[:length]
    return np.exp(2j * np.pi * np.cumsum(frequency + levels * index / 2 / sps)).astype(np.complex64)


def ook(length, sps=50, frequency=0.1, seed=0):
    keys = np.random.default_rng(seed).integers(2, size=length // sps + 1).repeat(sps)[:length]
    return (keys * tone(length, frequency)).astype(np.complex64)


def square_bpsk(length, sps, frequency=0.1):
    return np.random.default_rng(1).choice([-1, 1], length // sps + 1).repeat(sps)[:length] * tone(length, frequency)


def ofdm(length, size, carriers, prefix):
    grid = np.random.default_rng(0).choice([1, -1, 1j, -1j], (length // size + 1, size))
    grid[:, carriers // 2 : -carriers // 2] = 0
    bodies = np.fft.ifft(grid, norm="ortho")
    return np.hstack([bodies[:, size - prefix :], bodies]).ravel()[:length]


def placed(signal, start, length):
    return np.pad(signal, (start, length - start - len(signal)))


def streamed(pipeline, chunks):
    """Every Result of a stream."""
    return [result for chunk in chunks for result in pipeline.push(chunk)] + pipeline.finish()
