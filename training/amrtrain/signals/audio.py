"""Messages for the analog modes: real, zero-mean, with peaks near one."""

import numpy as np
import scipy.fft
import scipy.signal

from amrclassify.dsp import phasors
from amrtrain.signals.channel import wander


def speech(rng: np.random.Generator, length: int, rate: float) -> np.ndarray:
    """Syllables of a buzz or a hiss through moving formants, with pauses."""
    pitch = rng.uniform(85, 250) * np.exp(0.12 * wander(rng, length, 0.15 * rate))
    buzz = 1 - 2 * (np.cumsum(pitch / rate) % 1)
    audio = np.zeros(length)
    start = -int(rng.uniform(0, 0.05) * rate)
    while start < length:
        duration = int(rng.uniform(0.08, 0.35) * rate)
        span = slice(max(start, 0), min(start + duration, length))
        voiced = rng.random() < 0.85
        source = np.diff(buzz[span], prepend=0) if voiced else rng.standard_normal(span.stop - span.start)
        for low, high in ((280, 850), (850, 2300), (2200, 3300)):
            pole = np.exp((-np.pi * rng.uniform(70, 250) + 2j * np.pi * rng.uniform(low, high)) / rate)
            source = scipy.signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], source)
        envelope = np.sin(np.pi * (np.arange(span.start, span.stop) - start) / duration) ** rng.uniform(0.3, 1.5)
        audio[span] = source / (source.std() + 1e-9) * envelope * rng.uniform(0.3, 1) * (1 if voiced else 0.4)
        start += duration + int(rng.exponential(0.15) * rate * (rng.random() < 0.3))
    return _peaks_near_one(audio)


def vowels(rng: np.random.Generator, length: int, rate: float) -> np.ndarray:
    """Clear speech or song: syllables whose harmonics glide together under a smooth random envelope, with silences."""
    audio, voice, longest = np.zeros(length), rng.uniform(85, 260), rng.uniform(0.2, 0.5)
    start, glide = -int(rng.uniform(0, 0.05) * rate), rng.uniform(0.01, 0.2)
    while start < length:
        duration = int(rng.uniform(0.08, longest) * rate)
        progress = np.arange(max(-start, 0), min(duration, length - start)) / duration
        pitch = voice * np.exp(rng.normal(0, 0.15) + glide * (rng.normal() * progress + rng.normal() * progress**2 / 2))
        orders = np.arange(1, int(min(3400, 0.45 * rate) / pitch.max(initial=voice)) + 1)
        levels = np.exp(rng.uniform(0.4, 1.5) * wander(rng, len(orders), rng.uniform(1.5, 5))) * orders ** rng.uniform(
            -1, 0
        )
        phases = rng.random((len(orders), 1)) * rng.choice([0.1, 1]) + orders[:, None] * np.cumsum(pitch / rate)
        syllable = levels @ phasors(phases).real / np.linalg.norm(levels)
        audio[max(start, 0) :][: len(progress)] = (
            syllable * np.sin(np.pi * progress) ** rng.uniform(0.3, 2.5) * rng.uniform(0.4, 1)
        )
        start += duration + int(rng.exponential(0.06) * rate)
    return _peaks_near_one(audio)


def music(rng: np.random.Generator, length: int, rate: float) -> np.ndarray:
    """Voices that play decaying notes with harmonics, over drum-like noise."""
    seconds = np.arange(length) / rate + rng.uniform(0, 10)
    hits = np.exp(-(seconds % rng.uniform(0.2, 0.6)) / rng.uniform(0.03, 0.3))
    audio = rng.uniform(0.02, 0.5) * hits * rng.standard_normal(length)
    for _ in range(rng.integers(2, 6)):
        note, age = np.divmod(seconds, rng.uniform(0.1, 0.8))
        scale = rng.uniform(55, 700) * 2 ** (rng.integers(0, 13, 16) / 12)
        phase = phasors(scale[note.astype(int) % 16] * seconds)
        # The geometric series of this fraction is a tone whose harmonics fall by a fixed ratio.
        audio += (phase / (1 - rng.uniform(0.1, 0.7) * phase)).real * np.exp(-age * rng.uniform(0, 8))
    return _peaks_near_one(audio)


def tones(rng: np.random.Generator, length: int, rate: float, count: int) -> np.ndarray:
    """Steady test tones."""
    cycles = rng.uniform(300, 3000, (count, 1)) / rate * np.arange(length) + rng.random((count, 1))
    return _peaks_near_one(rng.uniform(0.4, 1, count) @ phasors(cycles).real)


def hiss(rng: np.random.Generator, length: int, rate: float) -> np.ndarray:
    """Noise that falls off towards high pitches, and swells and fades, as a whisper or a crowd does."""
    pole = np.exp(-2 * np.pi * rng.uniform(200, 3000) / rate)
    swell = np.exp(rng.uniform(0.2, 0.9) * wander(rng, length, rng.uniform(0.04, 0.2) * rate))
    return _peaks_near_one(swell * scipy.signal.lfilter([1], [1, -pole], rng.standard_normal(length)))


def band_limited(audio: np.ndarray, low: float, high: float, emphasis: float = 0.0) -> np.ndarray:
    """Keep `low` to `high` cycles per sample, with amplitude rising as frequency to the power `emphasis`."""
    frequencies = scipy.fft.rfftfreq(len(audio)) + 1e-9
    gain = frequencies**emphasis / np.sqrt((1 + (low / frequencies) ** 6) * (1 + (frequencies / high) ** 20))
    return _peaks_near_one(scipy.fft.irfft(scipy.fft.rfft(audio) * gain, len(audio)))


def _peaks_near_one(audio: np.ndarray) -> np.ndarray:
    centred = audio - audio.mean()
    return centred / (np.abs(centred).max() + 1e-12)
