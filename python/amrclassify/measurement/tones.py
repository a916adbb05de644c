"""FSK's tones, once the times of its symbols are known. A fit that succeeds also proves the clock."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import map_coordinates

from amrclassify import fourier
from amrclassify.dsp import phasors, power_of
from amrclassify.measurement.look import Look, quantiles, vertex

_FEWEST_SYMBOLS = 20
_MOST_SYMBOLS = 768
_LONG_SYMBOL = 11  # samples, from which a symbol has a spectrum of its own
_REACH = 2  # symbols to each side that a symbol's pulse may spread over
_CLICKING = 0.28  # the noise's share of the power, above which a discriminator's clicks pull the tones together
_PURE = 0.6  # of a symbol's power
_WORST_ERROR = 0.17  # RMS, of the tones' spacing. Values that lie anywhere give 0.29.
_SYMBOLS_PER_TONE = 4  # with fewer, an outer tone may not have been sent
_LONGEST_PERIOD = 60  # symbols
_MOST_TONES = 70
# The share of a symbol's phase that falls in each neighbour: 0.105 when BT is 0.5, and 0.175 when it is 0.3.
_GAUSSIAN_SPREAD = 0.085
_SWITCHED_SPREAD = 0.07


class Tones(NamedTuple):
    spacing: float | None  # cycles per sample
    number: int | None
    is_gaussian: bool | None


class _Decisions(NamedTuple):
    symbols: np.ndarray  # each one's tone, from 0
    error: float


def fit_tones(look: Look, edges: np.ndarray) -> Tones | None:
    """None unless each symbol is one of a few evenly spaced frequencies."""
    middles = (edges[1:] + edges[:-1]) / 2
    if len(edges) <= _FEWEST_SYMBOLS:
        return None
    length = float(np.median(lengths := np.diff(edges)))
    is_on = look.is_on[edges.astype(np.intp)]
    kept = np.flatnonzero(is_on[1:] & is_on[:-1] & (np.abs(lengths / length - 1) < 0.6))
    if len(kept) < _FEWEST_SYMBOLS:
        return None
    kept = kept[max(len(kept) - _MOST_SYMBOLS, 0) // 2 :][:_MOST_SYMBOLS]  # the middle, past any preamble
    phase = np.cumsum(look.frequency, dtype=np.float64)
    # Each frequency belongs half way between two samples, so the sum is the phase at the later one.
    times = np.stack([edges[kept], edges[kept + 1]]) - 0.5
    means = np.diff(map_coordinates(phase, times[None], mode="nearest"), axis=0)[0] / lengths[kept]
    values = _strongest_tones(look, middles[kept], length) if length >= _LONG_SYMBOL else means
    if values is None or not (decided := _decided(values, length)):
        return None
    symbols = decided.symbols
    if _is_oversampled(kept[1:][np.diff(symbols) != 0], symbols.max() == 1) or _is_periodic(symbols):
        return None
    (pulse, spread), (doubt, spread_doubt) = _pulses(symbols, np.stack([values, means], 1))
    if not doubt < 0.03 * pulse.sum():
        return None
    if length < _LONG_SYMBOL and look.noise > _CLICKING:
        return Tones(None, _count(symbols), None)
    return Tones(float(pulse.sum()), _count(symbols), _is_gaussian(spread / pulse.sum(), spread_doubt / pulse.sum()))


def _strongest_tones(look: Look, middles: np.ndarray, length: float) -> np.ndarray | None:
    """From the middle of each symbol. That needs less SNR than a discriminator, and no continuous phase.

    None unless a symbol usually is one tone.
    """
    count = round(0.8 * length)
    firsts = np.clip(np.rint(middles - count / 2).astype(np.intp), 0, len(look.samples) - count)
    size = fourier.next_fast_len(3 * count)
    spectra = power_of(fourier.fft(sliding_window_view(look.samples, count)[firsts], size))
    rows, peaks = np.arange(len(firsts)), spectra.argmax(1)
    if quantiles(spectra[rows, peaks] / spectra.mean(1), 0.4)[0] < _PURE * count * (1 - look.noise):
        return None
    bins = peaks + vertex(*(np.sqrt(spectra[rows, (peaks + side) % size]) for side in (-1, 0, 1)))
    return (bins / size + 0.5) % 1 - 0.5


def _decided(values: np.ndarray, length: float) -> _Decisions | None:
    low, high = quantiles(values, 0.02, 0.98)
    if not high > low:
        return None
    values = np.clip(values, 1.5 * low - high / 2, 1.5 * high - low / 2)  # a click must not steer the fit
    around = _with_neighbours(values)
    inverse = np.linalg.inv(around.T @ around + 1e-9 * (high - low) ** 2 * np.eye(around.shape[1]))
    tried = []
    for count in (2, 4):
        tried.append(_equalised(around, inverse, (values - low) / (high - low) * (count - 1), count))
        if tried[-1].error < 0.1:
            return tried[-1]
    if length >= _LONG_SYMBOL and (evenly := _on_a_comb(values, low, high)):
        tried.append(evenly)
    best = min(tried, key=lambda each: each.error)
    # Few symbols can be fitted by chance.
    return best if best.error < _WORST_ERROR - 1.5 / len(values) else None


def _with_neighbours(values: np.ndarray) -> np.ndarray:
    """A row for each value: those around it, and a constant."""
    rows = np.ones((len(values), 2 * _REACH + 2))
    ends = np.full(_REACH, values.mean())
    rows[:, :-1] = sliding_window_view(np.concatenate([ends, values, ends]), 2 * _REACH + 1)
    return rows


def _equalised(around: np.ndarray, inverse: np.ndarray, soft: np.ndarray, count: int) -> _Decisions:
    """Decide, fit an equaliser to the decisions, and decide again. That opens the eye of smoothed keying."""
    for _ in range(2 if count == 2 else 5):
        symbols = np.clip(np.rint(soft), 0, count - 1)
        soft = around @ (inverse @ (symbols @ around))
    symbols = np.clip(np.rint(soft), 0, count - 1)
    is_used = np.bincount(symbols.astype(np.intp), minlength=count).min() > 0.02 * len(symbols)
    return _Decisions(symbols, float(np.sqrt(np.square(soft - symbols).mean())) if is_used else np.inf)


def _on_a_comb(values: np.ndarray, low: float, high: float) -> _Decisions | None:
    """Any number of tones: the values gather when taken round a circle of one spacing."""
    teeth = np.arange(1.6, min(_MOST_TONES, len(values) / 2), 0.125, dtype=np.float32)[:, None]
    angles = teeth * (2 * np.pi * (values[:256] - low) / (high - low)).astype(np.float32)
    gathered = np.cos(angles).mean(1) + 1j * np.sin(angles).mean(1)
    best = np.abs(gathered).argmax()
    soft = (values - low) / (high - low) * teeth[best, 0] - np.angle(gathered[best]) / (2 * np.pi)
    symbols = np.rint(soft)
    if abs(gathered[best]) ** 2 * min(len(values), 256) < 12 or np.ptp(symbols) < 3:
        return None
    error = np.std(soft - np.polyval(np.polyfit(symbols, soft, 1), symbols))
    return _Decisions(symbols - symbols.min(), float(error))


def _is_oversampled(changes: np.ndarray, is_binary: bool) -> bool:
    """Whether the clock is faster than the true one, given the numbers of the symbols at which the tone changes."""
    if len(changes) < _FEWEST_SYMBOLS / 2:
        return True
    runs = np.diff(changes)
    by_chance = max(0.6 if is_binary else 0.2, 2.5 / len(changes) ** 0.5)  # Manchester code reaches a third
    keeps_slower_time = np.abs(phasors(changes / np.array([[2], [3]])).mean(1)).max() > by_chance
    return bool(keeps_slower_time or (runs == 1).mean() < 0.2 or np.minimum(runs, 12).mean() > 4)


def _is_periodic(symbols: np.ndarray) -> bool:
    """As the samples of a tone or a sweep are, which lie on a few levels too."""
    longest = min(_LONGEST_PERIOD, len(symbols) // 2)
    later = sliding_window_view(symbols[1:].astype(np.int8), len(symbols) - longest)
    return bool((later == symbols[:-longest].astype(np.int8)).mean(1).max() > 0.96)


def _count(symbols: np.ndarray) -> int | None:
    uses = np.bincount(symbols.astype(np.intp))
    used = np.flatnonzero(uses >= 0.15 * np.median(uses[uses > 0]))  # not a stray error's
    count = int(used[-1] + 1 - used[0])
    # Of many tones, a power of two is far likelier to be the whole set than a part of a larger one.
    is_whole_set = count >= 16 and count.bit_count() == 1 and len(symbols) >= 1.5 * count
    return count if is_whole_set or (len(symbols) >= _SYMBOLS_PER_TONE * count and len(used) > 0.85 * count) else None


def _pulses(symbols: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column of `values`: what one step of tone adds to the symbols around; and the standard error of its sum.

    That sum is the tones' spacing, whatever filter has spread the pulse.
    """
    around, values = _with_neighbours(symbols)[_REACH:-_REACH], values[_REACH:-_REACH]
    inverse = np.linalg.inv(around.T @ around + 1e-6 * np.eye(around.shape[1]))
    taps = inverse @ (around.T @ values)
    variance = np.square(values - around @ taps).sum(0) / (len(values) - len(taps))
    return taps[:-1].T, np.sqrt(variance * inverse[:-1, :-1].sum())


def _is_gaussian(pulse: np.ndarray, doubt: float) -> bool | None:
    near, far = ((pulse[_REACH - apart] + pulse[_REACH + apart]) / 2 for apart in (1, 2))
    if near + doubt < _SWITCHED_SPREAD or far + doubt < -0.015:  # a raised cosine rings
        return False
    return True if near - doubt / 2 > _GAUSSIAN_SPREAD and far > -0.01 else None
