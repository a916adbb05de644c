"""Analog transmitters with random parameters, called like those in `field_digital`."""

import numpy as np
import scipy.fft

from amrclassify.dsp import phasors
from amrtrain.corpora.field_digital import log_uniform
from amrtrain.signals import audio, channel, modulators

_AUDIO_OVERSAMPLING = 2.6  # the audio rate, over the highest pitch


def _programme(
    rng: np.random.Generator, seconds: float, top: float, tone_share: float, emphasis: float, noise_share: float = 0.18
) -> np.ndarray:
    """Audio up to `top` hertz, at `_AUDIO_OVERSAMPLING * top` samples per second."""
    rate = _AUDIO_OVERSAMPLING * top
    length = scipy.fft.next_fast_len(max(int(seconds * rate) + 1, 256))
    if rng.random() < noise_share:  # a test set's noise, flat or weighted as speech is
        lowest, slope = (5, 0.0) if rng.random() < 0.5 else (0.1 * top, rng.uniform(-1, 0))
        return audio.band_limited(rng.standard_normal(length), lowest / rate, top / rate, slope)
    if rng.random() < tone_share:
        return audio.tones(rng, length, rate, int(rng.choice([1, 2, 3, 4], p=[0.35, 0.25, 0.25, 0.15])))
    source = (audio.speech, audio.vowels, audio.music, audio.hiss)[rng.choice(4, p=[0.33, 0.37, 0.15, 0.15])]
    sound = source(rng, length, rate) + log_uniform(rng, 0.0005, 0.05) * rng.standard_normal(length)
    sound = audio.band_limited(sound, log_uniform(rng, 50, 400) / rate, top / rate, emphasis)
    if rng.random() < 0.5:  # a speech processor or limiter
        sound = audio.band_limited(np.tanh(log_uniform(rng, 1.5, 8) * sound), 50 / rate, top / rate)
    return sound


def _at_rate(message: np.ndarray, top: float, rate: float) -> np.ndarray:
    return channel.resampled(message, scipy.fft.next_fast_len(int(len(message) * rate / _AUDIO_OVERSAMPLING / top) + 1))


def carrier(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    wobble = channel.wander(rng, length, length / rng.uniform(1, 4)) * log_uniform(rng, 0.02, 3) / length
    # A noisy supply or synthesiser gives it faint sidebands.
    ripple = channel.wander(rng, length, log_uniform(rng, 200, 5000)) * log_uniform(rng, 0.005, 0.15)
    if rng.random() < 0.5:
        ripple = log_uniform(rng, 0.003, 0.1) * phasors(np.arange(length) * log_uniform(rng, 1e-4, 1e-2)).real
    sidebands = ripple * (rng.uniform(0, 0.2) + 0.5j) * (rng.random() < 0.5)  # deeper in the magnitude would be AM
    return modulators.fm(wobble * (rng.random() < 0.6), 1.0) * (1 + sidebands)


def am_dsb(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    top = rng.uniform(3000, 5500)
    rate = 2 * top / min(bandwidth * 1.5, 0.75)
    message = _at_rate(_programme(rng, length / rate, top, 0.2, rng.uniform(0, 0.8)), top, rate).real
    kind = rng.random()
    if kind < 0.06:  # a facsimile's lines of grey, as weather satellites send on a subcarrier
        line = np.clip(
            channel.wander(rng, int(rng.uniform(300, 2000) / bandwidth), rng.uniform(2, 40) / bandwidth), -2, 2
        )
        message = 0.4 * np.resize(line, len(message)) + 0.3 * message
    depth = (
        log_uniform(rng, 0.06, 0.3) if kind > 0.8 else log_uniform(rng, 1, 10) if kind > 0.7 else rng.uniform(0.3, 1)
    )
    return modulators.am(depth * message, carrier=float(rng.random() < 0.85))


def am_ssb(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    top = rng.uniform(2300, 3600)
    rate = top / min(bandwidth * 1.2, 0.45)
    message = _programme(rng, length / rate, top, 0.0, rng.uniform(0, 1.2), noise_share=0)
    return channel.shifted(_at_rate(modulators.ssb(message), top, rate), -top / 2 / rate)


def fm(rng: np.random.Generator, length: int, bandwidth: float) -> np.ndarray:
    broadcast = rng.random() < 0.45
    top = log_uniform(rng, 1500, 15000) if broadcast else rng.uniform(2800, 4000)
    deviation = rng.uniform(25e3, 75e3) if broadcast else log_uniform(rng, 1500, 9000)
    rate = max((1.5 * deviation + top) / min(bandwidth, 0.9), _AUDIO_OVERSAMPLING * top)

    def sound() -> np.ndarray:
        return _at_rate(_programme(rng, length / rate, top, 0.15, rng.uniform(-1, 1)), top, rate).real[:length]

    def tone(hertz: float) -> np.ndarray:
        return phasors(hertz / rate * np.arange(length)).real

    message = sound()
    if not broadcast and rng.random() < 0.08:  # a modem's two tones, as packet radio sends
        keys = rng.integers(2, size=length)[(np.arange(length) * 1200 / rate).astype(int)]
        message = rng.uniform(0.4, 0.9) * modulators.fm(1200 + 1000 * keys, 1 / rate).real
    if (
        broadcast and top > 6000 and rate > 150e3 and rng.random() < 0.75
    ):  # stereo: a pilot, and the difference on twice its pitch
        message = 0.8 * message + 0.09 * tone(19e3) + rng.uniform(0.05, 0.4) * sound() * tone(38e3)
    elif not broadcast and rng.random() < 0.4:  # a squelch tone
        message = (0.87 if rng.random() < 0.75 else log_uniform(rng, 0.003, 0.2)) * message + rng.uniform(
            0.05, 0.17
        ) * tone(rng.uniform(67, 254))
    elif rng.random() < 0.06:  # television: lines of a slowly changing picture, each behind its sync pulse
        line = np.clip(
            0.3 + 0.3 * channel.wander(rng, period := int(rng.uniform(150, 700) / bandwidth), period / 20), -0.3, 1
        )
        line[: period // 14], line[period // 14 : period // 6] = -0.8, -0.35
        message = np.resize(line, length) + rng.uniform(0.02, 0.2) * message
    return modulators.fm(message, deviation / rate)
