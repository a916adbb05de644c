"""A signal's mean power while it is on."""

from typing import NamedTuple

import numpy as np

from amrclassify.loops import dot, loop, smoothed, total
from amrclassify.measurement.waveform import Waveform

_SILENT = 0.01  # of the usual power
_OVER_NOISE = 4.0
_EDGE = 0.25  # of a burst's power. Smoothing spreads its edges, which are where it passes this.
_WEAK = 0.12  # the noise, over the usual power


class Power(NamedTuple):
    mean: float = 0.0  # in the stream, without the noise
    weight: float = 0.0  # the number of samples that it was measured on, or less if they are mostly noise


def power_while_on(wave: Waveform, longest_pause: int) -> Power:
    """A pause of up to `longest_pause` samples is taken for part of the modulation."""
    envelope, loud = wave.envelope, wave.loud
    threshold = min(_OVER_NOISE * wave.noise + _SILENT * loud, loud / 2)
    if wave.noise > _WEAK * loud:  # the noise would often pass that
        envelope = smoothed(envelope, longest_pause // 2)
        threshold = min(max(threshold, 1.6 * wave.noise), float(envelope.max()))
    energy, count = _energy_while_on(wave.power, envelope, float(threshold), wave.noise, longest_pause)
    mean = max(energy / count, _SILENT * wave.noise)
    return Power(mean * wave.unit_power, count * (mean / (mean + wave.noise)) ** 4)


@loop
def _energy_while_on(
    power: np.ndarray, envelope: np.ndarray, least: float, noise: float, pause: int
) -> tuple[float, int]:
    """Above the noise; and the number of samples that it lies in."""
    energy, count, first, last, threshold = 0.0, 0, -1, -1, np.float32(least)
    for index in range(len(power) + 1):
        if index < len(power) and envelope[index] < threshold:
            continue
        if first >= 0 and (index - last > pause or index == len(power)):
            burst = power[first : last + 1]
            summed, edge = total(burst), _EDGE * dot(burst, burst)
            while first < last and power[first] * summed < edge:
                first += 1
            while first < last and power[last] * summed < edge:
                last -= 1
            energy, count, first = energy + summed - noise * len(burst), count + last + 1 - first, -1
        first, last = index if first < 0 else first, index
    return energy, max(count, 1)
