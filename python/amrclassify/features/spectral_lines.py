"""The clearest spectral line in each of several sequences, from one transform."""

from typing import NamedTuple

import numpy as np

from amrclassify import fourier

_FLOOR_BINS = 32


class Line(NamedTuple):
    clarity: float  # its power over that of the bins around it; noise reaches about 8
    frequency: float  # cycles per value
    phase: float  # radians, at the first value


def clearest_lines(rows: np.ndarray, ranges: np.ndarray | None = None) -> list[Line]:
    """Real rows are searched within their `ranges`, `(rows, 2)` in cycles per value, and complex ones everywhere."""
    size = 2 * _FLOOR_BINS * fourier.next_fast_len(-(-rows.shape[1] // (2 * _FLOOR_BINS)), real=True)
    spectra = fourier.fft(rows, size) if ranges is None else fourier.rfft(rows, size)[:, :-1]
    magnitude = np.abs(spectra)
    floor = (blocks := magnitude.reshape(len(rows), -1, _FLOOR_BINS)).mean(2)
    for _ in range(2):  # a line must not raise its own floor; a median takes several times as long
        floor = np.minimum(blocks, 2 * floor[..., None]).mean(2)
    floor = np.maximum(floor, (np.roll(floor, 1, 1) + floor + np.roll(floor, -1, 1)) / 3) + np.float32(1e-9)
    power = np.square(magnitude)
    clarity = (power + np.roll(power, -1, 1)) / np.square(floor).repeat(_FLOOR_BINS, 1)
    lines = []
    for index, spectrum in enumerate(spectra):
        first, end = (0, size) if ranges is None else (ranges[index] * size).astype(int)
        pair = first + int(clarity[index, first : max(end, first + 1)].argmax())
        peak = pair + int(power[index, (pair + 1) % len(spectrum)] > power[index, pair])
        before, top, after = (complex(spectrum[(peak + step) % len(spectrum)]) for step in (-1, 0, 1))
        # Jacobsen's estimate of where the line lies between two bins.
        offset = min(max(((before - after) / (2 * top - before - after + 1e-20)).real, -0.6), 0.6)
        phase = float(np.angle(top)) - np.pi * offset * rows.shape[1] / size
        lines.append(Line(float(clarity[index, pair]) / 2, ((peak + offset) / size + 0.5) % 1 - 0.5, phase))
    return lines
