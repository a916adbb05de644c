"""The cumulant paper's data sets: a matched filter's output at known symbol times, under one fixed offset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.signal

from amrclassify.frontend.settings import WINDOW
from amrtrain.corpora.cumulant_signals import ALPHABETS, LABELS, ROLLOFF, SPS, SYMBOLS, symbols_of, waveform
from amrtrain.examples import Examples
from amrtrain.signals import channel, pulses

SAMPLE_RATE = 640e6  # 2 kHz turns the phase by a tenth of a cycle over a signal
_FREQUENCIES = range(0, 2101, 300)
_PHASES = np.arange(10) / 100


@dataclass(frozen=True)
class Hypothesis:
    label: str
    modulation: str
    variant: int = 0  # which of its alphabets
    frequency: float = 0.0  # Hz
    phase: float = 0.0  # radians
    snr_db: float = 5.0  # per sample


def ten_modulations(**conditions: float) -> list[Hypothesis]:
    return [Hypothesis(label, label, 0, **conditions) for label in LABELS]


def joint_hypotheses() -> dict[str, list[Hypothesis]]:
    """By corpus name: one label for each modulation of a pair, at each offset."""
    pairs = {
        "qam8-apsk16": [("QAM8", 0), ("APSK16", 3)],
        "qam8-dvb-apsk16": [("QAM8", 0), ("APSK16", 0)],
        "qam64-8psk": [("QAM64", 0), ("8PSK", 0)],
    }
    corpora = {}
    for name, pair in pairs.items():
        corpora[f"joint-{name}-frequency"] = [
            Hypothesis(f"{mode} {hertz} Hz", mode, variant, frequency=hertz)
            for mode, variant in pair
            for hertz in _FREQUENCIES
        ]
        corpora[f"joint-{name}-phase"] = [
            Hypothesis(f"{mode} {phase:.2f} rad", mode, variant, phase=phase)
            for mode, variant in pair
            for phase in _PHASES
        ]
    return corpora


def make(hypotheses: Sequence[Hypothesis], per_key: int, seed: int, progress: Callable[[int, int], None]) -> Examples:
    total, rows = per_key * len(hypotheses), SYMBOLS // WINDOW
    symbols = np.empty((total, SYMBOLS), np.complex64)
    for number in range(total):
        symbols[number] = _received(np.random.default_rng([seed, number]), hypotheses[number % len(hypotheses)])
        progress(number + 1, total)
    labels = np.resize([hypothesis.label for hypothesis in hypotheses], total)
    snr = np.resize(np.array([hypothesis.snr_db for hypothesis in hypotheses], np.float32), total)
    return Examples(symbols.reshape(-1, WINDOW), labels.repeat(rows), snr.repeat(rows), np.arange(total).repeat(rows))


def matched(samples: np.ndarray) -> np.ndarray:
    """The root raised cosine's output at each symbol's first sample, with a gain of one at DC."""
    pulse = pulses.root_raised_cosine(SPS, ROLLOFF).astype(np.float32)
    delay = len(pulse) // 2 // SPS
    return scipy.signal.upfirdn(pulse, samples, down=SPS)[delay : delay + len(samples) // SPS]


def _received(rng: np.random.Generator, hypothesis: Hypothesis) -> np.ndarray:
    # The matched filter gives a linear mode's symbols back, and white noise that is `SPS` times weaker. So only
    # frequency keying needs its waveform.
    if hypothesis.modulation in ALPHABETS:
        clean = symbols_of(rng, ALPHABETS[hypothesis.modulation][hypothesis.variant], SYMBOLS)
    else:
        clean = matched(waveform(rng, hypothesis.modulation, SYMBOLS))
    turned = channel.shifted(clean, hypothesis.frequency * SPS / SAMPLE_RATE) * np.exp(1j * hypothesis.phase)
    return turned + channel.white_noise(rng, SYMBOLS) * (10 ** (-hypothesis.snr_db / 10) / SPS) ** 0.5
