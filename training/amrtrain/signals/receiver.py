"""What a receiver adds to one stream of samples."""

import numpy as np
import scipy.fft
import scipy.signal

from amrclassify.dsp import phasors, power_of
from amrtrain.signals.channel import filtered, wander, white_noise


def passband(samples: np.ndarray, centre: float, width: float, steepness: float) -> np.ndarray:
    """A channel filter with a Butterworth magnitude of order `steepness`."""
    distance = np.abs(scipy.fft.fftfreq(len(samples)) - centre).astype(np.float32) / np.float32(width / 2)
    return filtered(samples, 1 / np.sqrt(1 + np.minimum(distance, 10 ** (4 / steepness)) ** (2 * steepness)))


def coloured(rng: np.random.Generator, samples: np.ndarray, ripple_db: float) -> np.ndarray:
    """A gain that varies smoothly across the band."""
    gain_db = ripple_db * wander(rng, len(samples), len(samples) / rng.uniform(1, 6))
    return filtered(samples, np.fft.ifftshift(np.exp(gain_db.astype(np.float32) * np.log(10) / 20)))


def spur(rng: np.random.Generator, samples: np.ndarray, frequency: float, amplitude: float) -> np.ndarray:
    """Add a steady tone of random phase. At frequency 0 it is a DC offset."""
    return samples + amplitude * phasors(rng.random() + frequency * np.arange(len(samples)))


def impulses(rng: np.random.Generator, samples: np.ndarray, rate: float, amplitude: float) -> np.ndarray:
    """Add clicks, `rate` of them per sample."""
    clicked = samples.copy()
    where = rng.integers(len(samples), size=rng.poisson(rate * len(samples)))
    clicked[where] += amplitude * white_noise(rng, len(where))
    return clicked


def gain_step(rng: np.random.Generator, samples: np.ndarray, step_db: float) -> np.ndarray:
    """An AGC changes its gain once, at a random sample."""
    stepped = samples.copy()
    stepped[rng.integers(len(samples)) :] *= 10 ** (step_db / 20)
    return stepped


def levelled(samples: np.ndarray, settling: float, strength: float) -> np.ndarray:
    """An AGC that follows the power in about `settling` samples, fully at a `strength` of 1."""
    power = power_of(samples)
    followed = scipy.signal.lfilter([1 / settling], [1, 1 / settling - 1], power, zi=[power.mean()])[0]
    return samples * ((followed / power.mean() + 1e-3) ** (-strength / 2)).astype(np.float32)


def iq_imbalance(samples: np.ndarray, image: complex) -> np.ndarray:
    """Unequal gain and phase in I and Q, which mirror the spectrum at relative amplitude `image`."""
    return samples + np.complex64(image) * samples.conj()


def clipped(samples: np.ndarray, full_scale: float) -> np.ndarray:
    limit = np.float32(full_scale)  # under NumPy 2, a float64 scalar would widen the array
    return np.clip(samples.astype(np.complex64).view(np.float32), -limit, limit).view(np.complex64)


def quantised(samples: np.ndarray, step: float) -> np.ndarray:
    """A converter with no level at zero, like an RTL-SDR's: noise below one step comes out one bit deep."""
    levels = np.floor(samples.astype(np.complex64).view(np.float32) / np.float32(step)) + 0.5
    return (levels * np.float32(step)).view(np.complex64)
