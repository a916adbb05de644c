"""Running every step once, so that kernels are compiled before a radio's samples flow."""

from typing import TYPE_CHECKING

import numpy as np

from amrclassify.frontend.settings import WINDOW
from amrclassify.pipeline import make_pipeline, report_on
from amrclassify.systems.warm_up import warm_up_searches

if TYPE_CHECKING:
    from amrclassify.models.model import Model

_SYMBOLS, _SAMPLES_PER_SYMBOL = 1024, 8


def warm_up(model: "Model") -> None:
    model.predict(np.ones((1, WINDOW), np.complex64))
    if model.spec.front_end is not None:
        rng = np.random.default_rng(0)
        burst = np.pad((1j ** rng.integers(4, size=_SYMBOLS)).repeat(_SAMPLES_PER_SYMBOL), 4 * _SYMBOLS)
        report_on(make_pipeline(model), [burst + 0.1 * rng.standard_normal(2 * len(burst)).view(complex)])
        warm_up_searches()
