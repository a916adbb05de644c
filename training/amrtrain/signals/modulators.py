"""Symbols or audio to complex baseband. Time is the last axis, and leading axes are a batch."""

import numpy as np
import scipy.fft
import scipy.signal

from amrclassify.dsp import phasors


def linear(symbols: np.ndarray, pulse: np.ndarray, sps: int) -> np.ndarray:
    """`sps` samples per symbol, each pulse centred on its symbol's first sample. A steady symbol keeps its level."""
    delay = (len(pulse) - 1) // 2
    padded = np.pad(pulse * sps, (0, sps))
    return scipy.signal.upfirdn(padded, symbols, sps)[..., delay : delay + symbols.shape[-1] * sps]


def staggered(symbols: np.ndarray, pulse: np.ndarray, sps: int) -> np.ndarray:
    """Offset QPSK: Q lags I by half a symbol."""
    aligned = linear(symbols, pulse, sps)
    return aligned.real + 1j * np.roll(aligned.imag, sps // 2, -1)


def differential(steps: np.ndarray) -> np.ndarray:
    """Symbols whose phase advances by that of each step."""
    return np.cumprod(steps, -1)


def fm(message: np.ndarray, deviation: float) -> np.ndarray:
    """A message of 1 moves the carrier by `deviation`."""
    return phasors(deviation * np.cumsum(message, -1, dtype=np.float64))


def fsk(levels: np.ndarray, pulse: np.ndarray, sps: int, index: float) -> np.ndarray:
    """Continuous-phase FSK of levels on the odd integers; neighbouring tones are `index` symbol rates apart."""
    return fm(linear(levels, pulse, sps), index / (2 * sps))


def am(audio: np.ndarray, carrier: float = 1.0) -> np.ndarray:
    """Double sideband; a `carrier` of 0 suppresses it."""
    return (carrier + audio).astype(np.complex64)


def ssb(audio: np.ndarray) -> np.ndarray:
    """The upper sideband, with its suppressed carrier at 0."""
    return scipy.signal.hilbert(audio)


def ofdm(grid: np.ndarray, prefix: int) -> np.ndarray:
    """`(..., symbols, subcarriers)` in FFT order to samples, each symbol behind its cyclic prefix."""
    bodies = scipy.fft.ifft(grid, norm="ortho")
    return np.concatenate([bodies[..., bodies.shape[-1] - prefix :], bodies], -1).reshape(*grid.shape[:-2], -1)


def chirps(shifts: np.ndarray, period: float, bandwidth: float, slopes: np.ndarray | float = 1.0) -> np.ndarray:
    """One linear sweep per entry of `shifts`, which starts that share of the way up and wraps round, as in LoRa."""
    position = np.arange(int(shifts.shape[-1] * period)) / period
    sweep = position.astype(int)
    frequency = (position + shifts[..., sweep]) % 1 - 0.5
    return fm(frequency * np.broadcast_to(slopes, shifts.shape)[..., sweep], bandwidth)
