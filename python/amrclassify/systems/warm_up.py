"""Compiling the kernels of every kind of search before a radio's samples flow."""

import numpy as np

from amrclassify.systems.chance import combined
from amrclassify.systems.correlator import matches, search_tones
from amrclassify.systems.demodulation import Centred, Demodulator, moving_means
from amrclassify.systems.patterns import Word


def warm_up_searches() -> None:
    places = np.arange(8)
    for kind in (np.float32, np.complex64):
        soft = moving_means(np.ones(64, kind), 1.0, 1.0)
        found = matches(soft, places, places % 2, np.array([0, 1], kind), 0.8, 0, 0, 0, 0.0, 1.0, False, False)
    combined(*found, 8.0, 0.0, 8.0)
    tones = Demodulator(Centred(np.ones(64, np.complex64), 4.0, 1.0)).strongest_tones(1.0, 2, 1)
    search_tones(tones, Word(places, places % 2, np.eye(2, dtype=bool), 0))
