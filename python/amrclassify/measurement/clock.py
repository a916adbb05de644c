"""Symbol clocks, from the spectral line that they leave in some feature of a signal."""

import math
from typing import NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import phasors
from amrclassify.frontend.spectrum import peaks_of, power_spectrum, vertex
from amrclassify.loops import loop, moving_average, phasor, single, total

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
    bins = range(max(round(low * size), 1 - size // 2), min(round(high * size), size // 2))
    if len(bins) < 3:
        return []
    peaks = peaks_of(
        power_spectrum(feature - feature.sum() / len(feature), size), size, bins, _FLOOR_BINS, clarity, most
    )
    whole = float(total(np.abs(feature))) if peaks else 0.0
    return [Line(peak.place / size, peak.power**0.5 / whole, peak.clarity) for peak in peaks]


def is_multiple(frequency: float, of: float) -> bool:
    ratio = frequency / of
    return round(ratio) > 0 and abs(ratio / round(ratio) - 1) < 0.01


def symbol_edges(times: np.ndarray, weights: np.ndarray, rate: float, length: int) -> tuple[np.ndarray, float]:
    """The times at which symbols change, given `weights` that peak there; and from 0 to 1, how well they keep time.

    The clock's phase is followed, so it may drift, or start afresh in each burst.
    """
    return _symbol_edges(np.ascontiguousarray(times, np.float64), single(weights), float(rate), length)


@loop
def _symbol_edges(times: np.ndarray, weights: np.ndarray, rate: float, length: int) -> tuple[np.ndarray, float]:
    count, events = int(length * rate) + 2, min(len(times), len(weights))
    sums, turned = np.zeros(2 * count, np.float32), np.empty(2 * events, np.float32)
    for index in range(events):
        cosine, sine = phasor(times[index] * rate)
        turned[2 * index], turned[2 * index + 1] = weights[index] * cosine, weights[index] * sine
    for index in range(events):
        symbol = min(max(int(times[index] * rate), 0), count - 1)
        sums[2 * symbol] += turned[2 * index]
        sums[2 * symbol + 1] += turned[2 * index + 1]
    line = moving_average(sums, np.intp(_TRACKED_SYMBOLS), np.intp(2))
    edges, kept, phase, strength = np.empty(count), 0, 0.0, 0.0
    for symbol in range(count):
        i, q = line[2 * symbol], line[2 * symbol + 1]
        step = math.atan2(q, i) / (2 * np.pi) - phase
        phase, strength = phase + step - np.rint(step), strength + np.sqrt(i * i + q * q)
        edges[kept] = (symbol + phase) / rate
        kept += 0 <= edges[kept] <= length - 1
    return edges[:kept], strength / (total(weights) + 1e-30)


def refined_rate(edges: np.ndarray, rate: float) -> float:
    """The rate, within 2% of the given one, that the times of `edges` keep best; if they keep one from end to end."""
    symbols = ((edges - edges[0]) * rate).astype(np.intp)
    series = np.zeros(symbols[-1] + 1, np.complex64)
    series[symbols] = phasors(-edges * rate)
    spectrum = np.abs(fourier.fft(series, size := fourier.next_fast_len(4 * len(series))))
    first = -size // 50
    peak = first + int(spectrum[np.arange(first, size // 50 + 1)].argmax())
    if spectrum[peak] < 0.4 * len(edges):
        return rate
    return float(rate * (1 + (peak + vertex(spectrum[peak - 1], spectrum[peak], spectrum[peak + 1])) / size))
