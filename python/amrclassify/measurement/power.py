"""A signal's mean power while it is on."""

import numpy as np

from amrclassify.measurement.look import Look

_SILENT = 0.01  # of the usual power
_OVER_NOISE = 4.0
_EDGE = 0.25  # of the usual power: smoothing spreads a burst's edges, which are where it passes this


def power_while_on(look: Look, longest_pause: int) -> tuple[float, int]:
    """In the stream and without the noise; and over how many samples. A short pause is part of the modulation."""
    threshold = min(_OVER_NOISE * look.noise + _SILENT * look.loud, look.loud / 2)
    on = np.flatnonzero(look.envelope >= threshold)
    breaks = np.flatnonzero(np.diff(on) > longest_pause)
    energy, count = 0.0, 0
    for first, last in zip(on[np.append(0, breaks + 1)], on[np.append(breaks, -1)], strict=True):
        power = look.power[first : last + 1]
        strong = np.flatnonzero(power >= _EDGE * float(power @ power) / power.sum())
        energy, count = energy + float(power.sum()) - look.noise * len(power), count + int(strong[-1] + 1 - strong[0])
    return max(energy / count, _SILENT * look.noise) * look.unit_power, count
