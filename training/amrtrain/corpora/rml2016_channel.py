"""RML2016's channel: GNU Radio 3.7's `dynamic_channel_model`, restarted from one seed for every transmission."""

from functools import cache

import numpy as np

from amrclassify.dsp import phasors

SAMPLE_RATE = 200e3
TAPS = 8
LONGEST_TRANSMISSION = 80_000  # samples

_SEED = 0x1337
_PATHS = ((0.0, 1.0), (0.9, 0.8), (1.7, 0.3))  # delay in samples, magnitude
_DOPPLER = 1 / SAMPLE_RATE
_RICIAN_K = 4
_SINUSOIDS = 8
_CARRIER_STEP = 0.01 / SAMPLE_RATE  # the deviation of each step in the carrier's random walk
_TAPS_HELD = 100  # samples, in which the taps move by under 1%


def received(rng: np.random.Generator, sent: np.ndarray, position: np.ndarray) -> np.ndarray:
    """`(n, length + TAPS - 1)` to noiseless `(n, length)`; each row is `position` samples into its transmission."""
    spans = np.lib.stride_tricks.sliding_window_view(sent.astype(np.complex64), TAPS, -1)
    faded = np.einsum("ntk,nk->nt", spans, _tap_table()[position // _TAPS_HELD, ::-1])
    # A random walk and its integral, drawn where each row lies instead of summed from the start.
    frequency, bend = _CARRIER_STEP * np.sqrt(position) * rng.standard_normal((2, len(position)))
    cycles = position * (frequency / 2 + bend / 12**0.5)
    return faded * phasors(cycles[:, None] + frequency[:, None] * np.arange(faded.shape[1]))


def taps(position: np.ndarray) -> np.ndarray:
    """The impulse response, `(len(position), TAPS)`, that many samples into any transmission."""
    response = np.zeros((len(position), TAPS), complex)
    for number, (delay, magnitude) in enumerate(_PATHS):
        gain = _path_gain(_SEED + number, position, line_of_sight=number == 0)
        # The original interpolates with a sinc of half the proper width.
        response += magnitude * gain[:, None] * np.sinc(2 * (np.arange(TAPS) - delay))
    return response


@cache
def _tap_table() -> np.ndarray:
    return taps(np.arange(0, LONGEST_TRANSMISSION, _TAPS_HELD)).astype(np.complex64)


def _path_gain(seed: int, position: np.ndarray, line_of_sight: bool) -> np.ndarray:
    """A sum of sinusoids, whose angles are the Mersenne Twister's first words in the order that GNU Radio took them."""
    words = np.random.RandomState(seed).randint(2**32, size=2 * _SINUSOIDS + 4, dtype=np.uint32)
    (scatter_angle, direct_angle), (direct_phase, _), _, *phases = (2 * np.pi * (words / 2**32 - 0.5)).reshape(-1, 2)
    arrival = (2 * np.pi * np.arange(1, _SINUSOIDS) - np.pi + scatter_angle) / (4 * _SINUSOIDS)
    turn = 2 * np.pi * _DOPPLER * position
    waves = np.cos(turn[:, None, None] * np.stack([np.cos(arrival), np.sin(arrival)], 1) + np.array(phases))
    scattered = (2 / _SINUSOIDS) ** 0.5 * waves.sum(1) @ [1, 1j]
    if not line_of_sight:
        return scattered
    direct = np.exp(1j * (turn * np.cos(direct_angle) + direct_phase))
    return (scattered + _RICIAN_K**0.5 * direct) / (_RICIAN_K + 1) ** 0.5
