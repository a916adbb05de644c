"""What the transmitter's hardware and the path do to a signal. Time is the last axis."""

import numpy as np
import scipy.fft

from amrclassify.dsp import phasors, power_of


def power(signal: np.ndarray) -> float:
    return float(power_of(signal).mean())


def normalised(signal: np.ndarray) -> np.ndarray:
    return (signal / max(power(signal), 1e-30) ** 0.5).astype(np.complex64)


def white_noise(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Circular Gaussian noise of unit power: half in I and half in Q."""
    return (rng.standard_normal((*shape, 2), np.float32) * np.float32(0.5**0.5)).view(np.complex64)[..., 0]


def wander(rng: np.random.Generator, length: int, period: float) -> np.ndarray:
    """A real random curve of about unit variance that takes a new value every `period` samples."""
    knots = rng.standard_normal(int(length / period) + 3)
    return np.interp(np.arange(length) / period + rng.random(), np.arange(len(knots)), knots)


def resampled(signal: np.ndarray, length: int) -> np.ndarray:
    """The same waveform in `length` samples, through an ideal low-pass filter."""
    spectrum = scipy.fft.fft(signal.astype(np.complex64), norm="forward")
    half = min(length, signal.shape[-1]) // 2
    kept = np.zeros((*signal.shape[:-1], length), np.complex64)
    kept[..., :half] = spectrum[..., :half]
    kept[..., length - half :] = spectrum[..., signal.shape[-1] - half :]
    return scipy.fft.ifft(kept, norm="forward")


def filtered(signal: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Circular filtering; `response` is given at `numpy.fft.fftfreq`'s frequencies."""
    return scipy.fft.ifft(scipy.fft.fft(signal) * response.astype(np.complex64))


def shifted(signal: np.ndarray, frequency: float, drift: float = 0.0) -> np.ndarray:
    """Move by `frequency`; Doppler `drift` is how far that changes from the first sample to the last."""
    t = np.arange(signal.shape[-1], dtype=np.float64)
    return signal * phasors(t * (frequency + drift / 2 * (t / len(t) - 1)))


def phase_noise(rng: np.random.Generator, signal: np.ndarray, linewidth: float) -> np.ndarray:
    """A random starting phase, then the random walk of an oscillator with this 3 dB `linewidth`."""
    steps = rng.standard_normal(signal.shape, np.float32) * np.float32((linewidth / (2 * np.pi)) ** 0.5)
    return signal * phasors(rng.random() + np.cumsum(steps, -1))


def echoes(rng: np.random.Generator, signal: np.ndarray, longest_delay: float, strength: float) -> np.ndarray:
    """Add two reflections of random phase, at up to `strength` times the direct path's amplitude."""
    frequencies = scipy.fft.fftfreq(signal.shape[-1])
    reflections = sum(
        strength * rng.random() * phasors(rng.random() - frequencies * rng.uniform(0, longest_delay)) for _ in range(2)
    )
    return filtered(signal, 1 + np.asarray(reflections))


def multipath(rng: np.random.Generator, signal: np.ndarray, longest_delay: float) -> np.ndarray:
    """Rayleigh paths with no direct one, whose power falls with their delay."""
    delays = np.append(0, rng.random(rng.integers(1, 8)))
    gains = white_noise(rng, len(delays)) * np.exp(-rng.uniform(0, 2) * delays)
    response = gains @ phasors(-longest_delay * delays[:, None] * scipy.fft.fftfreq(signal.shape[-1]))
    return normalised(filtered(signal, response)) * np.float32(power(signal) ** 0.5)


def fading(rng: np.random.Generator, signal: np.ndarray, coherence: float, depth: float) -> np.ndarray:
    """Flat Rician fading: a scattered part of amplitude `depth` that changes every `coherence` samples."""
    length = signal.shape[-1]
    scattered = wander(rng, length, coherence) + 1j * wander(rng, length, coherence)
    return signal * (1 + depth * 0.5**0.5 * scattered).astype(np.complex64)


def compressed(signal: np.ndarray, saturation: float) -> np.ndarray:
    """Rapp's power amplifier, whose output's magnitude approaches `saturation`."""
    return signal / (1 + (np.abs(signal) / saturation) ** 4) ** 0.25
