"""A signal's mean power while it is on."""

from typing import NamedTuple

import numpy as np

from amrclassify.measurement.look import Look, smoothed

_SILENT = 0.01  # of the usual power
_OVER_NOISE = 4.0
_EDGE = 0.25  # of a burst's power. Smoothing spreads its edges, which are where it passes this.
_WEAK = 0.12  # the noise, over the usual power


class Power(NamedTuple):
    mean: float = 0.0  # in the stream, without the noise
    weight: float = 0.0  # the number of samples that it was measured on, or less if they are mostly noise


def power_while_on(look: Look, longest_pause: int) -> Power:
    """A pause of up to `longest_pause` samples is taken for part of the modulation."""
    envelope, loud = look.envelope, look.loud
    threshold = min(_OVER_NOISE * look.noise + _SILENT * loud, loud / 2)
    if look.noise > _WEAK * loud:  # the noise would often pass that
        envelope = smoothed(envelope, longest_pause // 2)
        threshold = min(max(threshold, 1.6 * look.noise), float(envelope.max()))
    on = np.flatnonzero(envelope >= threshold)
    breaks = np.flatnonzero(np.diff(on) > longest_pause)
    energy, count = 0.0, 0
    for first, last in zip(on[np.append(0, breaks + 1)], on[np.append(breaks, -1)], strict=True):
        power = look.power[first : last + 1]
        total = float(power.sum())
        strong = np.flatnonzero(power * total >= _EDGE * float(power @ power))
        energy, count = energy + total - look.noise * len(power), count + int(strong[-1] + 1 - strong[0])
    mean = max(energy / count, _SILENT * look.noise)
    return Power(mean * look.unit_power, count * (mean / (mean + look.noise)) ** 4)
