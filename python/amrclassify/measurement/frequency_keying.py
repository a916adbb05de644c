"""FSK with any number of tones, and OQPSK, which borders on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.fft

from amrclassify.frontend.spectrogram import power_of
from amrclassify.measurement.clock import CLEAR, Line, is_multiple, lines_of, symbol_edges
from amrclassify.measurement.elements import Elements, Grid, finest_grid
from amrclassify.measurement.linear import FASTEST_MSK, rate_of_both_rails
from amrclassify.measurement.look import Look, Readings, quantiles
from amrclassify.measurement.tones import Tones, fit_tones

_SPANS = (1, 3, 9, 27, 81)  # samples to each side of a change of tone
_FEWEST_SYMBOLS = 20
_WORTH_TRYING = 9.0  # a line's clarity; the tones must then prove it
_MOST_TRIED = 3
_IN_TIME = 0.6


class _Keying(NamedTuple):
    rate: float
    tones: Tones | None = None


class _Clock(NamedTuple):
    line: Line
    changes: np.ndarray  # peaks at each change of tone
    first: float  # the time of the first of those
    step: int


def measure_fsk(look: Look) -> Readings:
    if not (keying := _keying(look)):
        return {}
    readings: Readings = {"symbol_rate": keying.rate * look.rate}
    if keying.tones:
        spacing, count, is_gaussian = keying.tones
        readings |= {"tones": count, "gaussian": is_gaussian, "modulation_index": spacing / keying.rate or None}
        readings["deviation"] = spacing * (count - 1) / 2 * look.rate if count and spacing else None
    return readings


def measure_staggered(look: Look) -> Readings:
    """With half-sine pulses OQPSK is MSK, whose rate is that of both rails together, as ZigBee's chip rate is."""
    if not (both := rate_of_both_rails(look)):
        return {}
    if both < 1.35 * look.bandwidth and (readings := measure_fsk(look)).get("tones") == 2:
        return readings
    return {"symbol_rate": both / 2 * look.rate} if both > 1.35 * look.bandwidth else {}


def _keying(look: Look) -> _Keying | None:
    if look.is_on.sum() < 2 * _FEWEST_SYMBOLS:
        return None
    fastest = FASTEST_MSK * look.bandwidth
    grid = finest_grid(lambda span: _elements(look, span))
    # A plain tone has elements too, but all of one length.
    if grid and 1 / grid.unit < fastest and (grid.counts > 1).mean() > 0.05:
        return _Keying(1 / grid.unit, fit_tones(look, _edges_on(grid, len(look.samples))))
    clocks = sorted(_clocks(look, fastest), key=lambda clock: -clock.line.strength)
    for line, changes, first, step in clocks[:_MOST_TRIED]:
        times = first + step * np.arange(len(changes))
        edges, _ = symbol_edges(times, changes - changes.mean(), line.frequency, len(look.samples))
        if tones := fit_tones(look, edges):
            return _Keying(line.frequency, tones)
    if (both := rate_of_both_rails(look)) and both > 0.8 * look.bandwidth and _has_one_hump(look, both):
        return _Keying(both) if both < fastest else None
    return _unrivalled([clock.line for clock in clocks])


def _elements(look: Look, span: int) -> Elements:
    frequency = look.smooth_frequency(span)
    low, high = quantiles(frequency[look.is_on], 0.07, 0.93)
    return Elements.of((frequency - (low + high) / 2) / (high - low + 1e-9), look.is_on)


def _edges_on(grid: Grid, length: int) -> np.ndarray:
    starts = grid.elements.starts
    edges, in_time = symbol_edges(starts, np.ones(len(starts)), 1 / grid.unit, length)
    return edges if in_time > _IN_TIME else grid.symbol_edges()


def _clocks(look: Look, fastest: float) -> Iterator[_Clock]:
    """The lines in the squared change of frequency. Each span is searched for the rates that it suits."""
    for span in _SPANS:
        slowest, step = max(1 / (7.5 * span), _FEWEST_SYMBOLS / len(look.samples)), span // 3 or 1
        highest = fastest if span == 1 else min(1 / (2.2 * span), fastest)
        if slowest >= highest:
            continue
        frequency, is_on = look.smooth_frequency(span)[::step], look.is_on[::step]
        apart = span // step
        changes = np.square(frequency[apart:] - frequency[:-apart])
        is_on = is_on[apart:] & is_on[:-apart]
        if is_on.any():
            changes = np.minimum(changes, 2 * quantiles(changes[is_on], 0.9)[0]) * is_on  # or clicks would drown it
            for line in lines_of(changes, slowest * step, highest * step, _WORTH_TRYING, most=4):
                yield _Clock(line._replace(frequency=line.frequency / step), changes, span / 2, step)


def _has_one_hump(look: Look, rate: float) -> bool:
    """As MSK has. A greater index leaves lines in the square too, but has a hump for each tone."""
    power = power_of(scipy.fft.fft(look.samples, size := scipy.fft.next_fast_len(len(look.samples))))
    distance = np.abs(scipy.fft.fftfreq(size)) / rate
    return bool(power[distance < 0.1].mean() > power[np.abs(distance - 0.25) < 0.05].mean())


def _unrivalled(lines: list[Line]) -> _Keying | None:
    """Without the tones' proof, a clock must be the one clear line, apart from its harmonics."""
    if not lines or lines[0].clarity < 1.5 * CLEAR:
        return None
    rate = lines[0].frequency
    rivals = [line for line in lines if line.clarity > CLEAR and line.strength > 0.4 * lines[0].strength]
    return _Keying(rate) if all(is_multiple(line.frequency, rate) for line in rivals) else None
