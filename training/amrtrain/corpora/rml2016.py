"""DeepSig's RML2016.10a and 10b, regenerated with their defects so that scores compare. See docs/rml2016.md."""

from collections.abc import Callable, Sequence

import numpy as np

from amrclassify.dsp import phasors
from amrclassify.frontend.settings import WINDOW
from amrtrain.corpora.rml2016_channel import LONGEST_TRANSMISSION, SAMPLE_RATE, TAPS, received
from amrtrain.examples import Examples
from amrtrain.signals import modulators, pulses
from amrtrain.signals.channel import white_noise
from amrtrain.signals.constellations import pam, psk, qam

LABELS_A = ("8PSK", "AM-DSB", "AM-SSB", "BPSK", "CPFSK", "GFSK", "PAM4", "QAM16", "QAM64", "QPSK", "WBFM")
LABELS_B = tuple(label for label in LABELS_A if label != "AM-SSB")
SNRS = tuple(range(-20, 20, 2))

_SPS = 8
_SPAN = WINDOW + TAPS - 1  # the samples sent for one window received
_MARGIN = 6  # symbols on each side of a row, whose pulses reach into it
_CHUNK = 500  # windows made at a time, which stay in the cache

# Alphabets are not normalised, so the denser ones are received at a higher SNR than their label's.
_ALPHABETS = {
    "BPSK": psk(2),
    "QPSK": psk(4) * np.exp(0.25j * np.pi),
    "8PSK": psk(8),
    "PAM4": pam(4),
    "QAM16": qam(16),
    "QAM64": qam(64),
}
_LINEAR_PULSE = pulses.root_raised_cosine(_SPS, 0.35)
_FILTER_DELAY = 44  # symbols before the first one leaves the original's pulse filter
_FSK = {"CPFSK": (pulses.rectangle(_SPS), 0.5), "GFSK": (pulses.gaussian(_SPS, 0.35), 0.1 * _SPS / np.pi)}

_AUDIO_SECONDS = 10_000 / 44_100
_SILENT_SHARE = 0.55
_LOUDEST = 0.06
_FM_RATE = 220_500  # never resampled to the channel's rate
_FM_DEVIATION = 75e3 / _FM_RATE

_WINDOWS_PER_TRANSMISSION = 38
# How long a transmission lasts decides how much of the one fading trajectory its windows see.
_TRANSMISSION = {
    **dict.fromkeys(["BPSK", "CPFSK", "GFSK"], LONGEST_TRANSMISSION),
    **dict.fromkeys(["QPSK", "PAM4", "QAM16", "QAM64"], LONGEST_TRANSMISSION // 2),
    "8PSK": LONGEST_TRANSMISSION // 3,
    **dict.fromkeys(["AM-DSB", "AM-SSB"], int(_AUDIO_SECONDS * SAMPLE_RATE)),
    "WBFM": int(_AUDIO_SECONDS * _FM_RATE),
}


def make(labels: Sequence[str], per_key: int, seed: int, progress: Callable[[int, int], None]) -> Examples:
    """`per_key` independent windows for each label and SNR label."""
    snr = np.repeat(SNRS, per_key)
    windows = np.empty((len(labels), len(snr), WINDOW), np.complex64)
    for row, label in enumerate(labels):
        # The corpus and its size are in the key, so that no two different sets share noise.
        rng = np.random.default_rng([seed, len(labels), per_key, row])
        for start in range(0, len(snr), _CHUNK):
            windows[row, start : start + _CHUNK] = _windows(rng, label, snr[start : start + _CHUNK])
        progress(row + 1, len(labels))
    names = np.repeat(labels, len(snr))
    return Examples(windows.reshape(-1, WINDOW), names, np.tile(snr, len(labels)), np.arange(len(names)))


def _windows(rng: np.random.Generator, label: str, snr: np.ndarray) -> np.ndarray:
    # The first of a transmission's windows starts 50 to 500 samples in, often before the signal does.
    is_first = rng.random(len(snr)) < 1 / _WINDOWS_PER_TRANSMISSION
    position = rng.integers(np.where(is_first, 50, 500), np.where(is_first, 500, _TRANSMISSION[label] - WINDOW))
    # The original takes a power ratio for an amplitude, so the true SNR moves 2 dB for each dB of the label.
    noise = (10 ** (-snr[:, None] / 10)).astype(np.float32) * white_noise(rng, len(snr), WINDOW)
    windows = received(rng, _sent(rng, label, position), position) + noise
    return windows * (1 / np.abs(windows).sum(1, keepdims=True))


def _sent(rng: np.random.Generator, label: str, position: np.ndarray) -> np.ndarray:
    """`(len(position), _SPAN)` samples from the transmitter."""
    if label == "AM-SSB":  # the original multiplies it by a sine of zero frequency
        return np.zeros((len(position), _SPAN))
    if label in ("AM-DSB", "WBFM"):
        return _analogue(rng, label, position)
    shape = len(position), _SPAN // _SPS + 2 + 2 * _MARGIN
    earlier = position[:, None] // _SPS  # symbols sent before each row
    if label in _FSK:
        pulse, index = _FSK[label]
        phase = phasors(index * (rng.binomial(earlier, 0.5) - earlier / 2))
        rows = phase * modulators.fsk(rng.choice(pam(2), shape), pulse, _SPS, index)
    else:
        arrived = earlier + np.arange(shape[1]) - _MARGIN >= _FILTER_DELAY
        rows = modulators.linear(rng.choice(_ALPHABETS[label], shape) * arrived, _LINEAR_PULSE, _SPS)
    spans = np.lib.stride_tricks.sliding_window_view(rows, _SPAN, -1)
    return spans[np.arange(len(rows)), _MARGIN * _SPS + position % _SPS]


def _analogue(rng: np.random.Generator, label: str, position: np.ndarray) -> np.ndarray:
    """A stand-in for the original's recording: digital silence, then a tone at any stage of its decay."""
    sounding = position[:, None] > _SILENT_SHARE * _TRANSMISSION[label]
    hertz, decay_db = rng.uniform(200, 600, sounding.shape), rng.uniform(0, 40, sounding.shape)
    tone_phase, carrier_phase = rng.random((2, *sounding.shape))
    seconds = np.arange(_SPAN) / (_FM_RATE if label == "WBFM" else SAMPLE_RATE)
    audio = sounding * _LOUDEST * 10 ** (-decay_db / 20) * phasors(tone_phase + hertz * seconds).real
    if label == "AM-DSB":
        return modulators.am(audio)
    return modulators.fm(audio, _FM_DEVIATION) * phasors(sounding * carrier_phase)
