"""Two kinds of signal as a researcher would store them, made apart from the corpora."""

import numpy as np

from scenes import fsk, noise, psk


def own_example(index, length=1024):
    """QPSK for an even `index` and FSK for an odd one, at about 6 dB and any gain."""
    rng = np.random.default_rng(index)
    signal = (fsk if index % 2 else psk)(length, sps=4, frequency=rng.uniform(-0.02, 0.02), seed=index)
    return (signal + noise(length, 0.5, index)) * np.complex64(10 ** rng.uniform(-3, 3) * 1j ** rng.uniform(0, 4))


def own_arrays(count, labels=("telemetry", "pager"), first=0):
    windows = np.stack([own_example(index) for index in range(first, first + count)])
    return {"windows": windows, "label": np.resize(labels, count)}
