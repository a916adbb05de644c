"""One synthetic recording: a transmitter, the path, and a receiver with its faults."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from amrclassify.result import UNKNOWN
from amrtrain.corpora import field_analog, field_digital, field_open_set, field_wideband
from amrtrain.corpora.field_digital import log_uniform
from amrtrain.signals import channel, receiver

_DENSE = ("16PSK", "PAM8", "APSK16", "APSK32", "QAM16", "QAM32", "QAM64", "QAM128", "QAM256")  # used on better paths
_LINEAR = ("PAM4", "BPSK", "QPSK", "OQPSK", "PI4-DQPSK", "8PSK", "QAM8", *_DENSE)
Transmitter = Callable[[np.random.Generator, int, float], np.ndarray]  # takes a length and a bandwidth
TRANSMITTERS: dict[str, Transmitter] = {
    "carrier": field_analog.carrier,
    "OOK": field_digital.ook,
    **{label: partial(field_digital.linear, label) for label in _LINEAR},
    "FSK2": partial(field_digital.fsk, 2),
    "FSK4": partial(field_digital.fsk, 4),
    "MFSK": field_digital.many_tones,
    "AM-DSB": field_analog.am_dsb,
    "AM-SSB": field_analog.am_ssb,
    "FM": field_analog.fm,
    "OFDM": field_wideband.ofdm,
    "CHIRP": field_wideband.chirp,
    "PULSE": field_wideband.pulse,
    UNKNOWN: field_open_set.unknown_signal,
}
_RUGGED = ("OOK", "FSK2", "FSK4", "MFSK", "FM", "CHIRP", "PULSE", "carrier")  # still themselves when clipped
_ANALOG = ("AM-DSB", "AM-SSB", "FM", "carrier")
_LONGEST = 200_000


@dataclass(frozen=True)
class Scene:
    samples: np.ndarray
    on: np.ndarray  # bool per sample: the transmitter is sending
    frequency: float  # cycles per sample
    bandwidth: float
    snr_db: float  # in that bandwidth, while on


def signal_scene(rng: np.random.Generator, label: str, transmitter: Transmitter | None = None) -> Scene:
    # Conditioning makes narrow signals look like wide ones, so most are wide, which is quicker.
    bandwidth = log_uniform(rng, 0.07, 0.6) if rng.random() < 0.8 else log_uniform(rng, 0.008, 0.07)
    if label == "OOK" and rng.random() < 0.6:
        bandwidth = log_uniform(rng, 0.001, 0.07)
    elif label == "carrier":
        bandwidth = 0.004
    elif label in ("OFDM", "OOK", "PULSE") and rng.random() < 0.25:
        bandwidth = rng.uniform(0.6, 0.95)
    elif label not in ("AM-DSB", "AM-SSB", "OOK") and rng.random() < 0.05:  # it fills the band
        bandwidth = rng.uniform(0.6, 0.9) if label != "CHIRP" or rng.random() < 0.5 else 1.0
    extent = log_uniform(rng, 1500, 3400)  # the time-bandwidth product; a segment holds up to 2,700
    if rng.random() < (0.08 if label in (*_ANALOG, *_DENSE) else 0.22):
        extent = log_uniform(rng, 120, 1500)
    elif label == "OFDM" and rng.random() < 0.25:  # long enough for the prefix of long symbols to show
        extent = log_uniform(rng, 8000, 30000)
    length = scipy.fft.next_fast_len(int(np.clip(extent / bandwidth, 1024, _LONGEST * log_uniform(rng, 0.1, 1))))

    signal = channel.normalised((transmitter or TRANSMITTERS[label])(rng, length, bandwidth)[:length])
    on = _bursts(rng, length, bandwidth, label)
    if not on.all():
        ramp = uniform_filter1d(on.astype(np.float32), 1 + int(log_uniform(rng, 0.1, 6) / bandwidth))
        # Each burst has a phase of its own, and may come from a nearer or farther sender.
        burst = np.cumsum(np.diff(on, prepend=False) & on)
        gains = np.exp(2j * np.pi * rng.random(burst[-1] + 1) * (rng.random() < 0.6))
        gains *= 10 ** (rng.uniform(-0.5, 0, len(gains)) * (rng.random() < 0.2))
        signal = signal * ramp * gains.astype(np.complex64)[burst]
    if label != "carrier" or rng.random() < 0.6:  # a receiver's own spurs cross no path
        signal = _path(rng, signal, bandwidth, label)

    frequency = rng.uniform(-1, 1) * max(0.48 - 0.75 * bandwidth, 0.01)
    overdriven = rng.random() < (0.15 if label in _RUGGED else 0.03)
    if rng.random() < 0.3:
        frequency = rng.uniform(-0.3, 0.3) * min(bandwidth, 0.2) * (rng.random() < 0.6)
    elif overdriven and bandwidth < 0.1:  # near enough for the harmonics to fall beside it
        frequency = log_uniform(rng, 0.003, 0.05)
    drift = rng.uniform(-1, 1) * bandwidth * log_uniform(rng, 1e-3, 0.25) * (rng.random() < 0.3)
    snr_db = rng.uniform(3, 22) if rng.random() < 0.6 else rng.uniform(22, 42 - 10 * np.log10(bandwidth))
    snr_db += 5 * (label in _DENSE and rng.random() < 0.7) + 6 * (label == UNKNOWN)
    snr_db += 7 * (label == "AM-DSB")  # most of its power is the carrier's
    if overdriven:
        snr_db = rng.uniform(12, 45) - 10 * np.log10(bandwidth)
    elif label == "carrier" and rng.random() < 0.5:  # a spur
        snr_db, drift = rng.uniform(-6, 12), 0.0
    amplitude = (10 ** (snr_db / 10) * bandwidth) ** 0.5
    if label in ("BPSK", "FSK2") and bandwidth < 0.15 and rng.random() < 0.12:
        return _overdriven_audio(rng, signal, on, bandwidth)
    samples = amplitude * channel.shifted(signal, frequency, drift) + channel.white_noise(rng, length)

    if rng.random() < 0.1 and bandwidth < 0.25:
        samples += amplitude * log_uniform(rng, 0.2, 6) * _neighbour(rng, length, frequency, bandwidth, (0.6, 1.4))
    elif rng.random() < 0.05 and label != "carrier":  # a far weaker one on the same channel
        samples += amplitude * log_uniform(rng, 0.03, 0.2) * _neighbour(rng, length, frequency, bandwidth, (0, 0.5))
    if label == "carrier" and rng.random() < 0.3:  # spurs come in clusters
        for distance in rng.uniform(-1, 1, rng.integers(1, 4)) * log_uniform(rng, 3e-4, 1e-2):
            samples = receiver.spur(rng, samples, frequency + distance, amplitude * log_uniform(rng, 0.01, 0.6))
    if rng.random() < 0.3:
        width = min(bandwidth * log_uniform(rng, 1.0, 4 if label != "carrier" else 60), 0.98)
        centre = frequency + rng.uniform(-0.4, 0.4) * max(width - bandwidth, 0.1 * width)
        samples = _through_filter(rng, samples, centre, width)
    samples = _receiver_faults(rng, samples, max(amplitude, 0.3))
    if overdriven:
        headroom = rng.uniform(0.7, 1.6) if label.endswith("PSK") else 1.5
        samples = receiver.clipped(samples, amplitude * (log_uniform(rng, 0.15, 1.1) if label in _RUGGED else headroom))
    return Scene(samples.astype(np.complex64), on, frequency, bandwidth, snr_db)


def _overdriven_audio(rng: np.random.Generator, signal: np.ndarray, on: np.ndarray, bandwidth: float) -> Scene:
    """An SSB receiver into a sound card that clips. The pitch is so low that the harmonics fall on the signal."""
    pitch, snr_db = bandwidth * rng.uniform(0.7, 1.6), rng.uniform(10, 30)
    noise = channel.white_noise(rng, len(signal)) * (10 ** (-snr_db / 10) / bandwidth) ** 0.5
    audio = receiver.passband(channel.shifted(signal, pitch) + noise, pitch, 2 * pitch, 6).real
    clipped = receiver.clipped(audio, log_uniform(rng, 0.1, 1))
    return Scene(clipped + 0.003 * channel.white_noise(rng, len(signal)).real, on, pitch, bandwidth, snr_db)


def noise_scene(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A receiver with nothing on the air, and the frequencies of its spurs."""
    length = scipy.fft.next_fast_len(int(log_uniform(rng, 1500, 40000) if rng.random() < 0.85 else 100_000))
    samples = channel.white_noise(rng, length)
    if rng.random() < 0.2:
        return _receiver_audio(rng, samples), np.empty(0)
    if rng.random() < 0.25:
        samples = receiver.impulses(rng, samples, log_uniform(rng, 2, 200) / length, log_uniform(rng, 10, 400))
    if rng.random() < 0.4:
        samples = receiver.coloured(rng, samples, rng.uniform(0.5, 6))
    spurs = rng.uniform(-0.5, 0.5, rng.integers(1, 6) * (rng.random() < 0.4))
    for frequency in spurs:
        samples = receiver.spur(rng, samples, frequency, log_uniform(rng, 0.03, 0.35))
    if rng.random() < 0.15:  # flicker noise and the mixer's own drift
        hump = receiver.passband(
            channel.white_noise(rng, length), 0, log_uniform(rng, 0.001, 0.02), rng.uniform(0.7, 3)
        )
        samples = samples + hump * log_uniform(rng, 2, 15)
    if rng.random() < 0.15:  # too little gain: the noise is a bit or two deep
        samples = receiver.spur(rng, samples, 0.0, rng.uniform(0, 0.7))
        return receiver.quantised(samples, log_uniform(rng, 0.7, 6)), spurs
    if rng.random() < 0.7:
        width = log_uniform(rng, 0.03, 0.98) if rng.random() < 0.6 else rng.uniform(0.5, 0.98)
        samples = _through_filter(rng, samples, (rng.random() < 0.5) * width / 2 * (width < 0.5), width)
    if rng.random() < 0.3:
        samples = receiver.gain_step(rng, samples, rng.uniform(-20, 20) * rng.choice([0.4, 1]))
    elif rng.random() < 0.15:
        samples = channel.fading(rng, samples, length / rng.uniform(1, 5), rng.uniform(0.1, 0.4))
    if rng.random() < 0.25:  # a DC offset that the gain, or warmth, moves
        offset = 1 + log_uniform(rng, 0.003, 0.3) * channel.wander(rng, length, length / rng.uniform(0.3, 3))
        samples = samples + offset * log_uniform(rng, 0.1, 10) * channel.power(samples) ** 0.5
        spurs = np.append(spurs, 0.0)
    if rng.random() < 0.25:  # a converter of a few bits, which may have no more than two
        step = log_uniform(rng, 0.3, 5) * float(samples.std())
        samples = receiver.clipped(receiver.quantised(samples, step), step * rng.choice([1.5, 3.5, 128]))
    return samples.astype(np.complex64), spurs


def _receiver_audio(rng: np.random.Generator, noise: np.ndarray) -> np.ndarray:
    """The domed passband of an SSB receiver, or the hiss of an FM receiver whose squelch is open."""
    width = log_uniform(rng, 0.06, 0.45)
    if rng.random() < 0.5:
        centre = width * rng.uniform(0.4, 0.7)
        audio = receiver.coloured(
            rng, receiver.passband(noise, centre, width, log_uniform(rng, 1, 20)), rng.uniform(0, 3)
        )
    else:
        narrow = receiver.passband(noise, 0, log_uniform(rng, 0.15, 1), 8)
        audio = receiver.passband(np.angle(narrow * np.roll(narrow, 1).conj()), 0, 2 * width, log_uniform(rng, 0.8, 20))
    audio = channel.normalised(audio.real)
    if rng.random() < 0.3:
        audio = receiver.clipped(audio, rng.uniform(0.5, 2))
    if rng.random() < 0.3:  # the squelch, or the AGC
        audio = receiver.gain_step(rng, audio, rng.uniform(-30, 30))
    return audio + np.float32(log_uniform(rng, 1e-3, 0.05)) * channel.white_noise(rng, len(audio)).real


def _neighbour(
    rng: np.random.Generator, length: int, frequency: float, bandwidth: float, distances: tuple[float, float]
) -> np.ndarray:
    """Another signal, at one of these distances in the sum of both widths."""
    width = min(max(bandwidth, 0.01) * log_uniform(rng, 0.4, 2), 0.2)
    signal = channel.normalised(TRANSMITTERS[rng.choice(["QPSK", "FSK2", "FM"])](rng, length, width)[:length])
    return channel.shifted(signal, frequency - np.copysign((bandwidth + width) * rng.uniform(*distances), frequency))


def _bursts(rng: np.random.Generator, length: int, bandwidth: float, label: str) -> np.ndarray:
    on, kind = np.ones(length, bool), rng.random()
    if kind < 0.25:
        on[: int(rng.uniform(0, 0.3) * length)] = False
        on[length - int(rng.uniform(0, 0.3) * length) :] = False
    elif kind < 0.35 and label == "carrier":  # a beep
        return np.abs(np.arange(length) - length / 2) < log_uniform(rng, 300, length / 3)
    elif kind < 0.45 and label not in _ANALOG:
        burst = min(log_uniform(rng, 100, 800) / bandwidth, 0.8 * length)
        period = burst * (1 + log_uniform(rng, 0.05, 1.2))
        on = (np.arange(length) + rng.uniform(0, period)) % period < burst
    return on if on.mean() > 0.2 else np.ones(length, bool)


def _path(rng: np.random.Generator, signal: np.ndarray, bandwidth: float, label: str) -> np.ndarray:
    severity = 0.4 if label in _DENSE else 1.0
    if rng.random() < (0.25 if label == "OFDM" else 0.14):
        signal = channel.multipath(rng, signal, log_uniform(rng, 0.5, 20 if label == "OFDM" else 8) / bandwidth)
    elif rng.random() < 0.4:
        spread = 8 if label == "OFDM" else 2.5
        signal = channel.echoes(rng, signal, spread / bandwidth, severity * log_uniform(rng, 0.05, 0.6))
    if rng.random() < 0.3 * severity**0.5:
        coherence = log_uniform(rng, 100, 3000) / bandwidth
        signal = channel.fading(rng, signal, coherence, severity * log_uniform(rng, 0.05, 0.7))
    return channel.phase_noise(rng, signal, bandwidth * log_uniform(rng, 1e-8, 1e-4 if label in _DENSE else 1.5e-3))


def _through_filter(rng: np.random.Generator, samples: np.ndarray, centre: float, width: float) -> np.ndarray:
    """A receiver's channel filter, and the weaker noise of the stages after it."""
    passed = receiver.passband(samples, centre, width, log_uniform(rng, 3, 60))
    return passed + log_uniform(rng, 1e-3, 0.2) * channel.white_noise(rng, len(samples))


def _receiver_faults(rng: np.random.Generator, samples: np.ndarray, amplitude: float) -> np.ndarray:
    if rng.random() < 0.15:
        samples = receiver.coloured(rng, samples, rng.uniform(0.5, 3))
    if rng.random() < 0.3:
        samples = receiver.spur(rng, samples, 0.0, amplitude * log_uniform(rng, 0.01, 0.5))
    if rng.random() < 0.1:
        samples = receiver.spur(rng, samples, rng.uniform(-0.5, 0.5), amplitude * log_uniform(rng, 0.01, 0.2))
    if rng.random() < 0.08:
        samples = receiver.impulses(rng, samples, log_uniform(rng, 1e-4, 2e-3), amplitude * log_uniform(rng, 1, 10))
    if rng.random() < 0.25:
        samples = receiver.iq_imbalance(samples, log_uniform(rng, 0.003, 0.1) * np.exp(2j * np.pi * rng.random()))
    if rng.random() < 0.06:
        samples = receiver.gain_step(rng, samples, rng.uniform(-12, 12))
    elif rng.random() < 0.08:
        samples = receiver.levelled(samples, log_uniform(rng, 300, 20000), rng.uniform(0.4, 1))
    if rng.random() < 0.1:
        samples = receiver.quantised(samples, channel.power(samples) ** 0.5 * log_uniform(rng, 0.03, 0.6))
    return samples
