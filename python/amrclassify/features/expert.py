"""Expert features: what a receiver finds when it recovers a signal's clock and carrier, for a model's head.

A network sees 128 samples at a time, which is too few to equalise a path or to tell QAM64 from QAM256. A model file
depends on the order and meaning of these features, so they must stay as they are.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import phasors
from amrclassify.features import expert_kernels as kernels
from amrclassify.features.equaliser import equalised, kurtosis
from amrclassify.features.spectral_lines import Line, clearest_lines
from amrclassify.loops import mixed, parts_of, single, smoothed, unit_gain

_MAGNITUDE_BINS, _FREQUENCY_BINS = 32, 24
_SYMMETRIES = (2, 4, 8, 12, 16)  # the rows of `kernels.powers_of`
# A square grid of odd integers, scaled to unit power, repeats at pi times the root of its power.
_GRID_POWERS = (5, 6, 10, 20, 21, 26, 42, 82, 85, 170, 330, 682)
_GRID_BINS, _GRID_SPAN = 512, 4.0
_LEVEL_POWERS = (1, 5, 21, 85)  # of 2, 4, 8 and 16 evenly spaced tones
_SPANS = (2, 6, 18)  # samples of smoothing; slow symbols need more to lift their clock out of the noise
_CLOCK_RATES = np.array([(0.04, 0.49), *((0.004, 0.9 / span) for span in _SPANS)])  # of the envelope, then each span
_FAINT_LINE = 8.0
_FEWEST_SYMBOLS = 40
_SYMBOLS_PER_TAP = 12
_TRACKED_SYMBOLS = 192
_CARRIER_LAG = 8  # samples: long enough for audio to change, and too short for a carrier to drift

_CONSTELLATION = 5 + len(_SYMMETRIES) + _MAGNITUDE_BINS + 2 * len(_GRID_POWERS)
_TONES = 3 + len(_LEVEL_POWERS) + _FREQUENCY_BINS
EXPERT_FEATURES = 2 + 5 + _CONSTELLATION + len(_SPANS) + 1 + _FREQUENCY_BINS + _TONES
HAS_PREFIX = 0  # the place of the one feature that needs a longer look, and that the front end fills in

_Parts = list[Any]  # lists and arrays of features


class CarrierSwings(NamedTuple):
    """Noise shakes a carrier's magnitude and phase alike. AM shakes the magnitude more, and FM the phase."""

    coherence: float  # 1 for a clean carrier
    radial: float
    angular: float


def expert_features(samples: np.ndarray) -> np.ndarray:
    """Float32 `(EXPERT_FEATURES,)`, each of order one. Mirroring the samples changes nothing.

    Args:
        samples: complex, conditioned, and at any gain; at least a window of them.

    Example:
        `model.embed(bag[None], expert_features(bag.ravel())[None])`
    """
    samples = single(samples)
    samples = samples * np.float32(unit_gain(samples.view(np.float32), len(samples)))
    coherence, radial, angular = carrier_swings(samples)
    swings = [coherence, _log(radial), _log(angular), math.tanh(math.log((radial + 1e-6) / (angular + 1e-6)))]
    general = [0, _log(len(samples) / 2e3), _log(kurtosis(samples) - 0.99), *swings]
    kernels.level(parts := samples.view(np.float32))
    frequency, rhythms = kernels.rhythms_of(parts, np.array(_SPANS))
    clock, *keying_clocks = clearest_lines(rhythms, _CLOCK_RATES)
    found = np.concatenate([general, *_constellation(samples, clock), *_keying(frequency, keying_clocks)])
    found[np.isnan(found)] = 0
    return np.minimum(np.maximum(found, -6), 6).astype(np.float32)


def carrier_swings(samples: np.ndarray) -> CarrierSwings:
    """Of complex samples at unit power."""
    return CarrierSwings(*kernels.swings(parts_of(samples), _CARRIER_LAG))


def _constellation(samples: np.ndarray, clock: Line) -> _Parts:
    """As if it were a linear mode: the symbols' magnitudes, their symmetry, and the grid that they lie on."""
    if clock.clarity < _FAINT_LINE or len(samples) * clock.frequency < _FEWEST_SYMBOLS:
        return [np.zeros(_CONSTELLATION)]
    half_symbols = _twice_per_symbol(samples, clock)
    plain = single(half_symbols[::2])
    taps = min(17, len(plain) // _SYMBOLS_PER_TAP // 4 * 4 + 1)
    if kernels.axis_strength(parts_of(plain)) > 0.35 and _has_axis(lines := _power_lines(plain)):
        # A complex filter would fold two real symbols into one of a rounder shape
        aligned = _turned_back(half_symbols, lines[0]._replace(frequency=lines[0].frequency / 2), 2)
        symbols = equalised(aligned.real, taps)
        grids = [_grid_strengths(symbols)] * 2
    else:
        symbols = equalised(half_symbols, taps)
        lines = _power_lines(symbols)
        steady = _turned_back(symbols, lines[1]._replace(phase=lines[1].phase + np.pi), 4)
        drift = np.angle(-smoothed(np.square(np.square(steady)), _TRACKED_SYMBOLS))
        grids = [_grid_strengths(each) for each in (steady, steady * phasors(-drift / (8 * np.pi)))]
    general = [1, _log(clock.clarity / 30), 4 * clock.frequency, *(_log(kurtosis(x) - 0.99) for x in (plain, symbols))]
    return [general, [_log(line.clarity / 10) for line in lines], _histogram(symbols, 1.9, _MAGNITUDE_BINS), *grids]


def _keying(frequency: np.ndarray, clocks: list[Line]) -> _Parts:
    """As if it were FSK: whether the frequency follows a clock, and the tones that it takes."""
    levels = kernels.standardised(smoothed(frequency, _SPANS[1]))
    general = [*(_log(clock.clarity / 10) for clock in clocks), _log(kurtosis(levels) - 0.99)]
    found: _Parts = [general, _histogram(levels, 2.6, _FREQUENCY_BINS)]
    clock, span = max(zip(clocks, _SPANS, strict=True))
    if clock.clarity < _FAINT_LINE or len(frequency) * clock.frequency < _FEWEST_SYMBOLS / 2:
        return [*found, np.zeros(_TONES)]
    # The line peaks between symbols, and its samples are half a span late.
    centres = clock._replace(phase=clock.phase + np.pi * (1 - span * clock.frequency))
    filtered = smoothed(frequency, 2 * int(0.3 / clock.frequency) + 1)
    half_symbols = kernels.standardised(single(_twice_per_symbol(filtered, centres).real))
    tones = kernels.standardised(equalised(half_symbols, min(9, len(half_symbols) // (8 * _SYMBOLS_PER_TAP) * 4 + 1)))
    general = [1, _log(20 * clock.frequency), _log(kurtosis(tones) - 0.99)]
    return [*found, general, _grid_strengths(tones, _LEVEL_POWERS, 0.1), _histogram(tones, 2.2, _FREQUENCY_BINS)]


def _twice_per_symbol(samples: np.ndarray, clock: Line) -> np.ndarray:
    """The first is at a peak of the clock's line. What lies beyond the symbol rate is filtered out."""
    length = fourier.next_fast_len(len(samples))
    spectrum, dense = fourier.fft(samples, length), fourier.next_fast_len(int(8 * clock.frequency * length))
    kept, padded = min(int(clock.frequency * length), length // 2), np.zeros(dense, np.complex64)
    padded[:kept], padded[-kept:] = spectrum[:kept], spectrum[-kept:]
    first, per_symbol = -clock.phase / (2 * np.pi) % 1, dense / length / clock.frequency
    count = math.ceil(2 * (len(samples) * clock.frequency - 1 - first))
    values = fourier.ifft(padded, overwrite_x=True).view(np.float32)
    return kernels.interpolated(values, first * per_symbol, per_symbol / 2, count).view(np.complex64)


def _power_lines(symbols: np.ndarray) -> list[Line]:
    """One for each symmetry."""
    return clearest_lines(kernels.powers_of(parts_of(symbols)).view(np.complex64))


def _has_axis(lines: list[Line]) -> bool:
    return lines[0].clarity > 2 * _FAINT_LINE


def _turned_back(symbols: np.ndarray, line: Line, symmetry: int) -> np.ndarray:
    return mixed(symbols, -line.frequency / symmetry, -line.phase / (2 * np.pi * symmetry))


def _grid_strengths(symbols: np.ndarray, powers: tuple[int, ...] = _GRID_POWERS, reach: float = 0.03) -> np.ndarray:
    """The characteristic function's peak near each grid's frequency, from 0 to about 2. I and Q are averaged."""
    counts = kernels.counts_of(parts_of(symbols).reshape(len(symbols), -1), -_GRID_SPAN, _GRID_SPAN, _GRID_BINS)
    near = np.abs(fourier.rfft(counts.astype(np.float32), 4 * _GRID_BINS).take(_grid_bins(powers, reach), 1))
    return np.sqrt((near[0] + near[-1]).max(1) * (2 / len(symbols)))


@cache
def _grid_bins(powers: tuple[int, ...], reach: float) -> np.ndarray:
    return np.outer(4 * _GRID_SPAN * np.sqrt(powers), 1 + np.linspace(-reach, reach, 13)).round().astype(int)


def _histogram(values: np.ndarray, high: float, bins: int) -> np.ndarray:
    """Of their magnitudes."""
    return np.sqrt(kernels.counts_of(np.abs(values)[:, None], 0.0, high, bins)[0] * (bins / len(values))) - 0.7


def _log(value: float) -> float:
    return math.log(value + 1e-5) / 2
