"""Compiling the kernels before a radio's samples flow, since that takes seconds on a fresh installation."""

from typing import TYPE_CHECKING

import numpy as np

from amrclassify.features.expert import expert_features
from amrclassify.frontend.prefix import has_cyclic_prefix
from amrclassify.frontend.settings import WINDOW
from amrclassify.measurement.warm_up import warm_up_estimators
from amrclassify.pipeline import make_pipeline, report_on
from amrclassify.systems.warm_up import warm_up_searches

if TYPE_CHECKING:
    from amrclassify.models.model import Model

_RATE = 128e3
_SYMBOLS, _SAMPLES_PER_SYMBOL = 1024, 16


def warm_up(model: "Model") -> None:
    """Run every kernel that a stream can meet with this model. Once they are cached, it takes a fraction of a second.

    Example:
        `warm_up(model)`, and then `make_pipeline(model, 2.4e6).push(samples)` never waits for the compiler
    """
    model.predict(np.ones((1, WINDOW), np.complex64))
    if model.spec.front_end is None:
        return
    rng = np.random.default_rng(0)
    symbols = rng.integers(4, size=_SYMBOLS).repeat(_SAMPLES_PER_SYMBOL)
    psk, turns = 1j**symbols, 2j * np.pi * np.arange(len(symbols))
    fsk = np.exp(2j * np.pi * np.cumsum(0.3 + 0.06 * (symbols % 2)))  # whose two tones the detector must join
    band = np.pad(psk * np.exp(-0.2 * turns) + fsk, _SYMBOLS * _SAMPLES_PER_SYMBOL)
    band = np.tile(band, 2) + 0.1 * rng.standard_normal(4 * len(band)).view(complex)
    for stream in (band, band.real):
        report_on(make_pipeline(model, _RATE), [stream])
    samples = psk[::4].astype(np.complex64)
    has_cyclic_prefix(samples)
    expert_features(np.convolve(samples, np.hanning(5)))  # shaped, so that it shows a clock
    warm_up_estimators()
    warm_up_searches()
