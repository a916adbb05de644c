"""Pulse shapes as symmetric taps at `sps` samples per symbol, with a gain of one at DC."""

import numpy as np


def root_raised_cosine(sps: int, rolloff: float, span: int = 12) -> np.ndarray:
    t = _times(sps, span)
    # The closed form has poles where |4 rolloff t| is 1; this sum of sincs is the same function without them.
    edges = np.sinc(rolloff * t + 0.25) * np.cos(np.pi * (t + 0.25))
    return _unit_gain((1 - rolloff) * np.sinc((1 - rolloff) * t) + rolloff * (edges + edges[::-1]))


def raised_cosine(sps: int, rolloff: float, span: int = 12) -> np.ndarray:
    t = _times(sps, span)
    return _unit_gain(np.sinc(t) * (np.sinc(rolloff * t + 0.5) + np.sinc(rolloff * t - 0.5)))


def rectangle(sps: int) -> np.ndarray:
    return _unit_gain(np.ones(sps))


def half_sine(sps: int) -> np.ndarray:
    return _unit_gain(np.sin(np.pi * (np.arange(sps) + 0.5) / sps))


def gaussian(sps: int, bt: float, span: int = 4) -> np.ndarray:
    """One rectangular symbol through a Gaussian filter of bandwidth-time product `bt`, as in GFSK."""
    bell = np.exp(-2 * (np.pi * bt * _times(sps, span)) ** 2 / np.log(2))
    return _unit_gain(np.convolve(bell, np.ones(sps)))


def _times(sps: int, span: int) -> np.ndarray:
    half = span * sps // 2
    return np.arange(-half, half + 1) / sps


def _unit_gain(taps: np.ndarray) -> np.ndarray:
    return taps / taps.sum()
