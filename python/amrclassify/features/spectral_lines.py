"""The clearest spectral line in each of several sequences, from one transform.

The expert features, and so the models' weights, depend on this estimate of the floor. `frontend.spectrum.peaks_of`
takes a median, and serves everything else.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from amrclassify import fourier
from amrclassify.loops import loop, parts_of, place_of_largest, squared_magnitudes, summing_loop

_FLOOR_BINS = 32


class Line(NamedTuple):
    clarity: float  # its power over that of the bins around it; noise reaches about 8
    frequency: float  # cycles per value
    phase: float  # radians, at the first value


def clearest_lines(rows: ndarray, ranges: ndarray | None = None) -> list[Line]:
    """Real rows are searched within their `ranges`, `(rows, 2)` in cycles per value, and complex ones everywhere.

    Example:
        `(clock,) = clearest_lines(envelope[None], np.array([(0.04, 0.49)]))`
    """
    size = 2 * _FLOOR_BINS * fourier.next_fast_len(-(-rows.shape[1] // (2 * _FLOOR_BINS)), real=True)
    spectra = parts_of(fourier.fft(rows, size) if ranges is None else fourier.rfft(rows, size))
    edges = [(0, 1)] * len(rows) if ranges is None else ranges.tolist()
    return [
        Line(*_clearest(spectrum, int(low * size), int(high * size), size, rows.shape[1]))
        for spectrum, (low, high) in zip(spectra, edges, strict=True)
    ]


@summing_loop
def _floor_of(magnitudes: ndarray, row: int) -> float32:
    floor = float32(np.inf)
    for _ in range(3):  # a line must not raise its own floor; a median takes several times as long
        summed, limit = float32(0), floor + floor
        for index in range(_FLOOR_BINS):
            summed += min(magnitudes[np.uintp(row), index], limit)
        floor = summed / float32(_FLOOR_BINS)
    return floor


@loop
def _clearest(parts: ndarray, first: int, end: int, size: int, length: int) -> tuple[float, float, float]:
    rows = len(parts) // (2 * _FLOOR_BINS)
    count = rows * _FLOOR_BINS
    power, magnitudes, floors = squared_magnitudes(parts), np.empty(count, float32), np.empty(rows, float32)
    clarity, above = np.empty(count, float32), power[1:]
    for index in range(count):
        magnitudes[index] = np.sqrt(power[index])
    for index in range(count - 1):
        clarity[index] = power[index] + above[index]
    clarity[count - 1] = power[count - 1] + power[0]
    by_row, clarity_by_row = magnitudes.reshape(rows, _FLOOR_BINS), clarity.reshape(rows, _FLOOR_BINS)
    for row in range(rows):
        floors[row] = _floor_of(by_row, row)
    for row in range(rows):
        around = (floors[row - 1] + floors[row] + floors[row + 1 - rows]) / float32(3)
        scale = float32(1) / (max(floors[row], around) + float32(1e-9)) ** 2
        for index in range(_FLOOR_BINS):
            clarity_by_row[row, index] *= scale
    first = min(max(first, 0), count - 1)
    pair = first + place_of_largest(clarity[first : max(end, first + 1)])
    peak = pair + (power[(pair + 1) % count] > power[pair])
    low, at, high = 2 * ((peak - 1) % count), 2 * (peak % count), 2 * ((peak + 1) % count)
    before, after = complex(parts[low], parts[low + 1]), complex(parts[high], parts[high + 1])
    top = complex(parts[at], parts[at + 1])
    # Jacobsen's estimate of where the line lies between two bins.
    bend = 2 * top - before - after
    offset = min(max(((before - after) * bend.conjugate()).real / (abs(bend) ** 2 + 1e-40), -0.6), 0.6)
    phase = math.atan2(top.imag, top.real) - np.pi * offset * length / size
    return clarity[pair] / 2, ((peak + offset) / size + 0.5) % 1 - 0.5, phase
