"""On-off keying and trains of pulses."""

import numpy as np

from amrclassify.loops import loop, moving_average, smoothed
from amrclassify.measurement.elements import SPANS, Elements, Grid, grid_of, unit_of_starts, usual_lengths
from amrclassify.measurement.waveform import Readings, Waveform, quantiles, usual_power

_FADING = 128  # samples, times the root of the smoothing, over which the level while on is taken to be steady
_DEEPEST_FADE = 0.3  # of the usual amplitude
_MOST_WIDTHS = 4
_FEWEST_PULSES = 8  # for a rate without a grid
_HIGHEST_DUTY = 0.55
_LONGEST_SMOOTHED = 12  # over the bandwidth
_LEAST_OFF = 0.35  # of the time on. The dips of PSK's envelope take less.
_SPREAD = 0.12


def measure_ook(wave: Waveform) -> Readings:
    """With the least smoothing at which the pulses are tidy."""
    for span in SPANS:
        elements = _pulses(wave, span)
        pulses, gaps = elements.lengths[elements.is_high], elements.lengths[~elements.is_high]
        if len(pulses) < _FEWEST_PULSES or _is_a_tone(pulses, gaps, span):
            break
        if grid := grid_of(elements, span):
            counts = grid.counts[elements.is_high]
            usual = [count for count in range(1, 7) if (counts == count).sum() >= max(0.04 * len(counts), 2)]
            widths = [float(pulses[counts == count].mean()) for count in usual[:_MOST_WIDTHS]]
            return {"symbol_rate": wave.rate / _unit_of(grid), "pulse_widths": _in_seconds(widths, wave)}
        if gaps.sum() < _LEAST_OFF * pulses.sum():
            continue
        # Noisy words, smoothed until their pulses merge, are as tidy as pulses, but far longer than their edges.
        if (found := _widths(pulses, span)) and (span == 1 or found[0] * wave.bandwidth < _LONGEST_SMOOTHED):
            shortest = _shortest(found[0], gaps)
            return {"symbol_rate": shortest and wave.rate / shortest, "pulse_widths": _in_seconds(found, wave)}
        if unit := unit_of_starts(elements):
            return {"symbol_rate": wave.rate / unit}
    return {}


def _unit_of(grid: Grid) -> float:
    """Widths in a ratio that is not whole may fit a grid roughly. The shortest elements themselves then count."""
    _, lengths, is_high = grid.elements
    singles = [lengths[level & (grid.counts == 1)] for level in (is_high, ~is_high)]
    if min(map(len, singles)) < _FEWEST_PULSES / 2:
        return grid.unit
    shortest = float(singles[0].mean() + singles[1].mean()) / 2
    return shortest if abs(shortest / grid.unit - 1) > 0.04 else grid.unit


def _is_a_tone(pulses: np.ndarray, gaps: np.ndarray, span: int) -> bool:
    """AM by a steady tone gives pulses and gaps that are all alike, and no longer than their edges."""
    low, high = quantiles(pulses[: len(gaps)] + gaps[: len(pulses)], 0.1, 0.9)
    return high < 1.15 * low and high < 9 * span


def measure_pulses(wave: Waveform) -> Readings:
    """The widths of a train's pulses, and their interval if it is steady."""
    for span in SPANS:
        starts, lengths, is_high = _pulses(wave, span)
        if lengths[is_high].sum() < _HIGHEST_DUTY * lengths.sum() and (widths := _widths(lengths[is_high], span)):
            intervals = np.diff(starts[is_high])
            usual = intervals[np.abs(intervals / np.median(intervals) - 1) < 0.02]
            is_steady = len(usual) >= max(0.7 * len(intervals), 2)
            return {
                "pulse_widths": _in_seconds(widths, wave),
                "pulse_interval": float(usual.mean()) / wave.rate if is_steady else None,
            }
    return {}


def _pulses(wave: Waveform, span: int) -> Elements:
    """Sliced at half the amplitude of the pulses nearby."""
    amplitude = smoothed(np.abs(wave.samples), span)
    coarse = amplitude[:: span // 3 or 1]
    usual = usual_power(np.square(coarse)) ** 0.5
    floor = min(quantiles(coarse, 0.1)[0], 0.4 * usual)
    lowest = min(max(_DEEPEST_FADE * usual, 5 * wave.noise**0.5, 3 * floor), usual)
    return Elements.of(_sliced(amplitude, int(_FADING * span**0.5), float(lowest), float(floor)))


@loop
def _sliced(amplitude: np.ndarray, reach: int, lowest: float, floor: float) -> np.ndarray:
    """From -0.5 while it is off to 0.5 while it is on. The level while on is taken over `reach` samples."""
    peak, tops = _moving_maximum(amplitude, reach), np.empty(2 * len(amplitude), np.float32)
    for index in range(len(amplitude)):  # a peak holds overshoot and noise, so the level is the mean of what is near it
        is_top = np.float32(amplitude[index] > np.float32(0.65) * peak[index])
        tops[2 * index], tops[2 * index + 1] = amplitude[index] * is_top, is_top
    means, level = moving_average(tops, reach, np.intp(2)), np.empty(len(amplitude), np.float32)
    for index in range(len(amplitude)):
        top = max(means[2 * index] / max(means[2 * index + 1], 0.1 / reach), 0.65 * peak[index], lowest)
        level[index] = (amplitude[index] - 0.485 * top - floor / 4) / top  # under half, since overshoot lifts that mean
    return level


@loop
def _moving_maximum(values: np.ndarray, span: int) -> np.ndarray:
    """Centred, of values that are not negative. Each pass doubles the span that is covered."""
    held, spare = np.zeros(len(values) + 2 * span, np.float32), np.zeros(len(values) + 2 * span, np.float32)
    inner, covered = held[span // 2 :], 1
    for index in range(len(values)):
        inner[index] = values[index]
    while covered < span:
        later = held[min(covered, span - covered) :]
        for index in range(len(values) + span):
            spare[index] = max(held[index], later[index])
        held, spare, covered = spare, held, 2 * covered
    return held[: len(values)]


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


def _in_seconds(widths: list[float], wave: Waveform) -> tuple[float, ...] | None:
    return tuple(width / wave.rate for width in widths) or None
