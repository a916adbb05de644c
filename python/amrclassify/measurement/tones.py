"""FSK's tones, once the times of its symbols are known. A fit that succeeds also proves the clock."""

import cmath
import statistics
from typing import NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.frontend.spectrum import power_spectrum, vertex
from amrclassify.loops import (
    invert,
    loop,
    parts_of,
    place_of_largest,
    resultants,
    squared_magnitudes,
    summing_loop,
    total,
)
from amrclassify.measurement.waveform import Waveform, quantiles

_FEWEST_SYMBOLS = 20
_MOST_SYMBOLS = 768
_LONG_SYMBOL = 11  # samples, from which a symbol has a spectrum of its own
_REACH = 2  # symbols to each side that a symbol's pulse may spread over
_CLICKING = 0.28  # the noise's share of the power, above which a discriminator's clicks pull the tones together
_PURE = 0.6  # of a symbol's power
_WORST_ERROR = 0.17  # RMS, of the tones' spacing. Values that lie anywhere give 0.29.
_SYMBOLS_PER_TONE = 4  # with fewer, an outer tone may not have been sent
_LONGEST_PERIOD = 60  # symbols
_SHORTEST_WORD = 24  # symbols
_ONE_LINE = 0.3  # of a period's power; a sawtooth has 0.6 in its fundamental, and random data about 0.2
_MOST_TONES = 70
# The share of a symbol's phase that falls in each neighbour: 0.105 when BT is 0.5, and 0.175 when it is 0.3.
_GAUSSIAN_SPREAD = 0.085
_SWITCHED_SPREAD = 0.07
_SPLINE_POLE = 3**0.5 - 2  # of the filter that gives a cubic spline through some values


class Tones(NamedTuple):
    spacing: float | None  # cycles per sample
    number: int | None
    is_gaussian: bool | None


class _Decisions(NamedTuple):
    symbols: np.ndarray  # each one's tone, from 0
    error: float


def fit_tones(wave: Waveform, edges: np.ndarray) -> Tones | None:
    """None unless each symbol is one of a few evenly spaced frequencies."""
    if len(edges) <= _FEWEST_SYMBOLS:
        return None
    (length,) = quantiles(lengths := edges[1:] - edges[:-1], 0.5)
    is_on = wave.is_on[edges.astype(np.intp)]
    kept = np.flatnonzero(is_on[1:] & is_on[:-1] & (np.abs(lengths / length - 1) < 0.6))
    if len(kept) < _FEWEST_SYMBOLS:
        return None
    kept = kept[max(len(kept) - _MOST_SYMBOLS, 0) // 2 :][:_MOST_SYMBOLS]  # the middle, past any preamble
    starts, ends = edges[kept], edges[kept + 1]
    means = _mean_frequencies(wave.frequency, starts, ends)
    values = _strongest_tones(wave, (starts + ends) / 2, length) if length >= _LONG_SYMBOL else means
    if values is None or not (decided := _decided(values, length)):
        return None
    symbols = decided.symbols
    if _is_oversampled(kept[1:][symbols[1:] != symbols[:-1]], symbols.max() == 1) or _is_periodic(symbols):
        return None
    (pulse, doubt), (spread, spread_doubt) = _pulse(symbols, values), _pulse(symbols, means)
    if not doubt < 0.03 * (spacing := float(pulse.sum())):
        return None
    if length < _LONG_SYMBOL and wave.noise > _CLICKING:
        return Tones(None, _count(symbols), None)
    return Tones(spacing, _count(symbols), _is_gaussian(spread / spacing, spread_doubt / spacing))


@loop
def _mean_frequencies(frequency: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Between pairs of times, from a cubic spline through the phase."""
    margin, count = 12, len(frequency)
    spline, phase, held = np.empty(count + 2 * margin), 0.0, 0.0
    for index in range(len(spline)):
        phase += frequency[index - margin] if margin <= index < count + margin else 0.0
        spline[index] = held = phase + _SPLINE_POLE * held
    held *= -_SPLINE_POLE / (1 - _SPLINE_POLE)
    for index in range(len(spline) - 1, -1, -1):
        spline[index] = held = _SPLINE_POLE * (held - spline[index])
    means = np.zeros(len(starts))
    for index in range(len(starts)):
        for time, sign in ((starts[index], -1), (ends[index], 1)):
            # Each frequency belongs half way between two samples, so the sum is the phase at the later one.
            place = min(max(time - 0.5, 0), count - 1) + margin
            at, x, y = int(place), place % 1, 1 - place % 1
            inner = spline[at] * (4 - 3 * x * x * (2 - x)) + spline[at + 1] * (4 - 3 * y * y * (2 - y))
            means[index] += sign * (inner + spline[at - 1] * y**3 + spline[at + 2] * x**3)
        means[index] /= ends[index] - starts[index]
    return means


def _strongest_tones(wave: Waveform, middles: np.ndarray, length: float) -> np.ndarray | None:
    """From the middle of each symbol. That needs less SNR than a discriminator, and no continuous phase.

    None unless a symbol usually is one tone.
    """
    count = round(0.8 * length)
    firsts = np.minimum(np.maximum(np.rint(middles - count / 2).astype(np.intp), 0), len(wave.samples) - count)
    spectra = fourier.fft(wave.samples[firsts[:, None] + np.arange(count)], fourier.next_fast_len(3 * count))
    frequencies, purities = _peaks_of_rows(parts_of(spectra))
    return None if quantiles(purities, 0.4)[0] < _PURE * count * (1 - wave.noise) else frequencies


@loop
def _peaks_of_rows(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each one's frequency, and its power over the row's mean."""
    frequencies, purities, size = np.empty(len(spectra)), np.empty(len(spectra)), spectra.shape[1] // 2
    for row in range(len(spectra)):
        power = squared_magnitudes(spectra[row])
        peak = place_of_largest(power)
        place = peak + vertex(np.sqrt(power[peak - 1]), np.sqrt(power[peak]), np.sqrt(power[peak + 1 - size]))
        frequencies[row], purities[row] = (place / size + 0.5) % 1 - 0.5, power[peak] * size / (total(power) + 1e-30)
    return frequencies, purities


def _decided(values: np.ndarray, length: float) -> _Decisions | None:
    low, high = quantiles(values, 0.02, 0.98)
    if not high > low:
        return None
    values = np.minimum(np.maximum(values, 1.5 * low - high / 2), 1.5 * high - low / 2)  # a click must not steer it
    tried, levels = [], (values - low) / (high - low)
    for count in (2, 4):
        tried.append(_Decisions(*_equalised(levels, count)))
        if tried[-1].error < 0.1:
            return tried[-1]
    if length >= _LONG_SYMBOL and (evenly := _on_a_comb(levels)):
        tried.append(evenly)
    best = min(tried, key=lambda each: each.error)
    # Few symbols can be fitted by chance.
    return best if best.error < _WORST_ERROR - 1.5 / len(values) else None


@loop
def _with_neighbours(values: np.ndarray, skipped: int, loading: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of the values at each shift, and one of ones, less some at each end; and the inverse of their covariance."""
    rows, mean = (
        np.ones((2 * _REACH + 2, len(values) - 2 * skipped)),
        _inner(values, np.ones(len(values))) / len(values),
    )
    for row in range(2 * _REACH + 1):
        for index in range(rows.shape[1]):
            source = index + skipped + row - _REACH
            rows[row, index] = values[source] if 0 <= source < len(values) else mean
    inverse = np.empty((len(rows), len(rows)))
    for row in range(len(rows)):
        for column in range(row + 1):
            inverse[row, column] = inverse[column, row] = _inner(rows[row], rows[column])
    invert(inverse, loading)
    return rows, inverse


@summing_loop
def _inner(one: np.ndarray, other: np.ndarray) -> float:
    summed = 0.0
    for index in range(len(one)):
        summed += one[index] * other[index]
    return summed


@loop
def _regression(rows: np.ndarray, inverse: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the rows whose sum comes nearest to `wanted`, and that sum."""
    products, weights, fitted = np.empty(len(rows)), np.empty(len(rows)), np.zeros(len(wanted))
    for row in range(len(rows)):
        products[row] = _inner(rows[row], wanted)
    for row in range(len(rows)):
        weights[row] = weight = _inner(inverse[row], products)
        for index in range(len(fitted)):
            fitted[index] += weight * rows[row, index]
    return weights, fitted


@loop
def _equalised(levels: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """Decide, fit an equaliser to the decisions, and decide again. That opens the eye of smoothed keying."""
    rows, inverse = _with_neighbours(levels, np.intp(0), 1e-9)
    symbols, soft, scale, error = np.empty(len(levels)), levels, count - 1, 0.0
    for remaining in range(2 if count == 2 else 5, -1, -1):
        for index in range(len(levels)):
            symbols[index] = min(max(np.rint(soft[index] * scale), 0.0), count - 1.0)
        if remaining:
            soft, scale = _regression(rows, inverse, symbols)[1], 1
    for level in range(count):
        uses = 0
        for index in range(len(levels)):
            uses += symbols[index] == level
        error += 0.0 if uses > 0.02 * len(levels) else np.inf
    for index in range(len(levels)):
        error += (soft[index] - symbols[index]) ** 2
    return symbols, np.sqrt(error / len(levels))


def _on_a_comb(levels: np.ndarray) -> _Decisions | None:
    """Any number of tones: the values gather when taken round a circle of one spacing."""
    teeth = np.arange(1.6, min(_MOST_TONES, len(levels) / 2), 0.125)
    gathered = resultants(some := levels[:256], teeth)
    best = np.abs(gathered).argmax()
    soft = levels * teeth[best] - cmath.phase(gathered[best]) / (2 * np.pi)
    symbols = np.rint(soft)
    if abs(gathered[best]) ** 2 / len(some) < 12 or np.ptp(symbols) < 3:
        return None
    across, along = soft - soft.mean(), symbols - symbols.mean()
    error = np.std(across - along * ((across * along).sum() / np.square(along).sum()))
    return _Decisions(symbols - symbols.min(), float(error))


def _is_oversampled(changes: np.ndarray, is_binary: bool) -> bool:
    """Whether the clock is faster than the true one, given the numbers of the symbols at which the tone changes."""
    if len(changes) < _FEWEST_SYMBOLS / 2:
        return True
    runs = changes[1:] - changes[:-1]
    by_chance = max(0.6 if is_binary else 0.2, 2.5 / len(changes) ** 0.5)  # Manchester code reaches a third
    keeps_slower_time = max(map(abs, resultants(changes, np.array([1 / 2, 1 / 3])).tolist())) > by_chance * len(changes)
    return bool(
        keeps_slower_time or np.count_nonzero(runs == 1) < 0.2 * len(runs) or np.minimum(runs, 12).sum() > 4 * len(runs)
    )


def _is_periodic(symbols: np.ndarray) -> bool:
    """As the samples of a tone or a sweep are, which lie on a few levels too. A word that is repeated is not."""
    if not (period := _period(symbols)):
        return False
    lines = power_spectrum(symbols[:period], period)[1:]
    return period < _SHORTEST_WORD or bool(lines.max() >= _ONE_LINE * lines.sum())


@loop
def _period(symbols: np.ndarray) -> int:
    """0 if they do not repeat."""
    longest = min(_LONGEST_PERIOD, len(symbols) // 2)
    for period in range(1, longest + 1):
        later, same = symbols[period:], 0
        for index in range(len(symbols) - longest):
            same += later[index] == symbols[index]
        if same > 0.96 * (len(symbols) - longest):
            return period
    return 0


def _count(symbols: np.ndarray) -> int | None:
    uses = np.bincount(symbols.astype(np.intp)).tolist()
    least = 0.15 * statistics.median(filter(None, uses))  # more than a stray error's
    used = [tone for tone, count in enumerate(uses) if count >= least]
    count = used[-1] + 1 - used[0]
    # Of many tones, a power of two is far likelier to be the whole set than a part of a larger one.
    is_whole_set = count >= 16 and count.bit_count() == 1 and len(symbols) >= 1.5 * count
    return count if is_whole_set or (len(symbols) >= _SYMBOLS_PER_TONE * count and len(used) > 0.85 * count) else None


@loop
def _pulse(symbols: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, float]:
    """What one step of tone adds to the values of the symbols around, and the standard error of its sum.

    That sum is the tones' spacing, whatever filter has spread the pulse.
    """
    rows, inverse = _with_neighbours(symbols, np.intp(_REACH), 1e-6)
    taps, misses = _regression(rows, inverse, values[_REACH:-_REACH])
    for index in range(len(misses)):
        misses[index] -= values[index + _REACH]
    spread = 0.0
    for row in range(len(taps) - 1):
        for column in range(len(taps) - 1):
            spread += inverse[row, column]
    return taps[:-1], np.sqrt(_inner(misses, misses) / (len(misses) - len(taps)) * spread)


def _is_gaussian(pulse: np.ndarray, doubt: float) -> bool | None:
    near, far = ((pulse[_REACH - apart] + pulse[_REACH + apart]) / 2 for apart in (1, 2))
    if near + doubt < _SWITCHED_SPREAD or far + doubt < -0.015:  # a raised cosine rings
        return False
    return True if near - doubt / 2 > _GAUSSIAN_SPREAD and far > -0.01 else None
