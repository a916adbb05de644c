"""Compiling the kernels of every estimator before a radio's samples flow."""

import numpy as np

from amrclassify.frontend.conditioning import Conditioned
from amrclassify.frontend.findings import Segment
from amrclassify.labels import LABEL_TABLE
from amrclassify.measurement.meter import Meter


def warm_up_estimators() -> None:
    """Slow FSK and OOK, PSK and OFDM, with the labels that they have, reach them all."""
    rng = np.random.default_rng(0)
    bits = rng.integers(2, size=256).repeat(16)
    symbols = np.fft.ifft(1j ** rng.integers(4, size=(48, 24)), 64)
    signals = {
        "FSK2": np.exp(0.5j * np.cumsum(2 * bits - 1)),
        "BPSK": np.convolve(2 * bits[::4] - 1, np.hanning(6)),
        "OOK": bits,
        "OFDM": np.hstack([symbols[:, -16:], symbols]).ravel(),
    }
    for label, signal in signals.items():
        samples = signal.astype(np.complex64)
        seen = Conditioned(samples[None, None], 0.0, 1 / 3, 100.0, 1.0, samples, 1.0, 0.0)
        segment = Segment(0, 0, len(samples), 1.0, seen, True, False, 0, None, lambda: None)
        Meter(1.0).add(segment, label, LABEL_TABLE[label])
