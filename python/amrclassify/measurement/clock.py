"""Symbol clocks, from the spectral line that they leave in some feature of a signal."""

from typing import NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import phasors, power_of
from amrclassify.frontend.spectrum import local_floor
from amrclassify.measurement.look import smoothed, vertex

CLEAR = 20.0  # times the mean power of the bins around a line; noise reaches about 10

_FLOOR_BINS = 96
_TRACKED_SYMBOLS = 48  # over which the clock's phase is averaged


class Line(NamedTuple):
    frequency: float
    strength: float  # its amplitude, over the feature's mean magnitude
    clarity: float  # its power, over that of the bins around it


def lines_of(feature: np.ndarray, low: float, high: float, clarity: float = CLEAR, most: int = 8) -> list[Line]:
    """The lines between two frequencies, strongest first. The frequencies may be negative if `feature` is complex."""
    size = fourier.next_fast_len(2 * len(feature), real=True)
    is_complex = np.iscomplexobj(feature)
    wanted = np.arange(max(round(low * size), 1 - size // 2), min(round(high * size), size // 2))
    if len(wanted) < 3:
        return []
    spectrum = power_of((fourier.fft if is_complex else fourier.rfft)(feature - feature.mean(), size))
    spectrum = spectrum if is_complex else np.append(spectrum, spectrum[(size - 1) // 2 : 0 : -1])
    power = spectrum[wanted]
    clarities = power / local_floor(spectrum, wanted, _FLOOR_BINS)
    clear = np.flatnonzero(clarities > clarity)
    clear = clear[(power[clear] >= spectrum[wanted[clear] - 1]) & (power[clear] > spectrum[wanted[clear] + 1])]
    clear = clear[np.argsort(-power[clear])[:most]]
    bins = wanted[clear] + vertex(*(np.sqrt(spectrum[wanted[clear] + side]) for side in (-1, 0, 1)))
    strengths = np.sqrt(power[clear]) / np.abs(feature).sum()
    return [
        Line(*each) for each in zip((bins / size).tolist(), strengths.tolist(), clarities[clear].tolist(), strict=True)
    ]


def is_multiple(frequency: float, of: float) -> bool:
    ratio = frequency / of
    return round(ratio) > 0 and abs(ratio / round(ratio) - 1) < 0.01


def symbol_edges(times: np.ndarray, weights: np.ndarray, rate: float, length: int) -> tuple[np.ndarray, float]:
    """The times at which symbols change, given `weights` that peak there; and from 0 to 1, how well they keep time.

    The clock's phase is followed, so it may drift, or start afresh in each burst.
    """
    count = int(length * rate) + 2
    phases = times * rate
    symbols = phases.astype(np.intp)
    angles = ((phases - symbols) * (2 * np.pi)).astype(np.float32)
    cosines, sines = (np.bincount(symbols, weights * part(angles), count) for part in (np.cos, np.sin))
    line = smoothed(cosines + 1j * sines, _TRACKED_SYMBOLS)
    edges = (np.arange(count) + np.unwrap(np.angle(line)) / (2 * np.pi)) / rate
    return edges[(edges >= 0) & (edges <= length - 1)], float(np.abs(line).sum() / (weights.sum() + 1e-30))


def refined_rate(edges: np.ndarray, rate: float) -> float:
    """The rate, within 2% of the given one, that the times of `edges` keep best; if they keep one from end to end."""
    symbols = ((edges - edges[0]) * rate).astype(np.intp)
    series = np.zeros(symbols[-1] + 1, np.complex64)
    series[symbols] = phasors(-edges * rate)
    spectrum = np.abs(fourier.fft(series, size := fourier.next_fast_len(4 * len(series))))
    near = np.arange(-size // 50, size // 50 + 1)
    peak = near[spectrum[near].argmax()]
    if spectrum[peak] < 0.4 * len(edges):
        return rate
    return rate * (1 + float(peak + vertex(*spectrum[[peak - 1, peak, peak + 1]])) / size)
