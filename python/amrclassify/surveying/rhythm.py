"""Whether transmissions come at a regular interval."""

import numpy as np

_JITTER = 0.05  # of the interval
_MOST_MISSED = 3


def repeat_interval(gaps: np.ndarray) -> float | None:
    """From the times between the starts of successive transmissions, of which some may have gone undetected."""
    if len(gaps) < 2:
        return None
    usual = np.partition(gaps, (len(gaps) - 1) // 2)[(len(gaps) - 1) // 2]
    if usual <= 0:
        return None
    multiples = np.round(gaps / usual).clip(1, _MOST_MISSED + 1)
    fits = np.abs(gaps - multiples * usual) <= _JITTER * usual
    if fits.mean() < 0.8 or np.count_nonzero(fits & (multiples == 1)) < max(2, 0.6 * len(gaps)):
        return None
    return float(gaps[fits].sum() / multiples[fits].sum())
