"""Compiling the kernels of every kind of search before a radio's samples flow."""

import numpy as np

from amrclassify.systems.chance import combined, surprise
from amrclassify.systems.correlator import matches
from amrclassify.systems.demodulation import moving_means


def warm_up_searches() -> None:
    places = np.arange(8)
    for kind in (np.float32, np.complex64):
        soft = moving_means(np.ones(64, kind), 1.0, 1.0)
        found = matches(soft, places, places % 2, np.array([0, 1], kind), 0.8, 0, 0, 0, 0.0, 1.0, False, False)
    combined(*found, 8.0, 0.0, 8.0)
    surprise(places % 2, 0, places, places % 2, 2)
