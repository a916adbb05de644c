"""On-off keying and trains of pulses."""

from functools import cache, partial

import numpy as np
from scipy.ndimage import maximum_filter1d

from amrclassify.measurement.elements import SPANS, Elements, finest_grid, usual_lengths
from amrclassify.measurement.look import Look, Readings, quantiles, smoothed

_FADING = 128  # samples, times the smoothing, over which the level while on is taken to be steady
_DEEPEST_FADE = 0.3  # of the usual amplitude
_MOST_WIDTHS = 4
_FEWEST_PULSES = 8  # for a rate without a grid
_SPREAD = 0.12


def measure_ook(look: Look) -> Readings:
    elements_at = cache(partial(_pulses, look))
    if grid := finest_grid(elements_at):
        lengths, is_high = grid.elements[1:]
        counts, shares = np.unique(grid.counts[is_high], return_counts=True)
        usual = counts[(counts > 0) & (shares >= max(0.04 * is_high.sum(), 2))][:_MOST_WIDTHS]
        widths = [float(lengths[is_high & (grid.counts == count)].mean()) for count in usual]
        return {"symbol_rate": look.rate / grid.unit, "pulse_widths": _in_seconds(widths, look)}
    for span in SPANS:
        _, lengths, is_high = elements_at(span)
        if (found := _widths(lengths[is_high], span)) and is_high.sum() >= _FEWEST_PULSES:
            shortest = _shortest(found[0], lengths[~is_high])
            return {"symbol_rate": shortest and look.rate / shortest, "pulse_widths": _in_seconds(found, look)}
    return {}


def measure_pulses(look: Look) -> Readings:
    for span in SPANS:
        starts, lengths, is_high = _pulses(look, span)
        if widths := _widths(lengths[is_high], span):
            intervals = np.diff(starts[is_high])
            usual = intervals[np.abs(intervals / np.median(intervals) - 1) < 0.02]
            is_steady = len(usual) >= max(0.7 * len(intervals), 2)
            return {
                "pulse_widths": _in_seconds(widths, look),
                "pulse_interval": float(usual.mean()) / look.rate if is_steady else None,
            }
    return {}


def _pulses(look: Look, span: int) -> Elements:
    """Sliced at half the amplitude of the pulses nearby."""
    amplitude = smoothed(np.abs(look.samples), span)
    coarse = amplitude[:: span // 3 or 1]
    floor, usual = quantiles(coarse, 0.1)[0], np.sort(coarse)
    usual = usual[np.searchsorted(energy := np.square(usual).cumsum(), energy[-1] / 2)]
    floor = min(floor, 0.4 * usual)
    peak = maximum_filter1d(amplitude, reach := int(_FADING * span**0.5))
    # A peak holds overshoot and noise, so the level is the mean of what comes near it.
    is_top = (amplitude > 0.65 * peak).astype(np.float32)
    top = smoothed(amplitude * is_top, reach) / np.maximum(smoothed(is_top, reach), 0.1 / reach)
    lowest = min(max(_DEEPEST_FADE * usual, 5 * look.noise**0.5, 3 * floor), usual)
    top = np.maximum(np.maximum(top, 0.65 * peak), lowest)
    return Elements.of((amplitude - top / 2 - floor / 4) / top)


def _widths(lengths: np.ndarray, span: int) -> list[float] | None:
    widths = usual_lengths(lengths, _SPREAD)
    return widths if widths and len(widths) <= _MOST_WIDTHS and widths[0] > 2 * span else None


def _shortest(pulse: float, gaps: np.ndarray) -> float | None:
    """The shortest element. A pulse and a gap that are nearly alike are one length, with a bias."""
    short = gaps[gaps < 1.5 * pulse]
    if len(short) < 0.1 * len(gaps):
        return pulse
    if not (usual := usual_lengths(short, _SPREAD)):
        return None
    return (pulse + usual[0]) / 2 if usual[0] > pulse / 1.5 else usual[0]


def _in_seconds(widths: list[float], look: Look) -> tuple[float, ...] | None:
    return tuple(width / look.rate for width in widths) or None
