"""Expert features: what a receiver finds when it recovers a signal's clock and carrier, for a model's head.

A network sees 128 samples at a time, which is too few to equalise a path or to tell QAM64 from QAM256. A model file
depends on the order and meaning of these features, so they must stay as they are.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from amrclassify import fourier
from amrclassify.dsp import at_unit_power, phasors, power_of
from amrclassify.features.equaliser import equalised, kurtosis
from amrclassify.features.spectral_lines import Line, clearest_lines

_MAGNITUDE_BINS, _FREQUENCY_BINS = 32, 24
_SYMMETRIES = (2, 4, 8, 12, 16)
# A square grid of odd integers, scaled to unit power, repeats at pi times the root of its power.
_GRID_POWERS = (5, 6, 10, 20, 21, 26, 42, 82, 85, 170, 330, 682)
_GRID_BINS, _GRID_SPAN = 512, 4.0
_LEVEL_POWERS = (1, 5, 21, 85)  # of 2, 4, 8 and 16 evenly spaced tones
_SPANS = (2, 6, 18)  # samples of smoothing; slow symbols need more to lift their clock out of the noise
_CLOCK_RATES = np.array([(0.04, 0.49), *((0.004, 0.9 / span) for span in _SPANS)])  # of the envelope, then each span
_FAINT_LINE = 8.0
_LEVELLED = 512  # samples
_UNSTEADY = 0.2  # of the power; levelling a steadier signal would only add the noise of its own symbols
_FEWEST_SYMBOLS = 40
_SYMBOLS_PER_TAP = 12
_TRACKED_SYMBOLS = 192
_CARRIER_LAG = 8  # samples: long enough for audio to change, and too short for a carrier to drift

_CONSTELLATION = 5 + len(_SYMMETRIES) + _MAGNITUDE_BINS + 2 * len(_GRID_POWERS)
_TONES = 3 + len(_LEVEL_POWERS) + _FREQUENCY_BINS
EXPERT_FEATURES = 2 + 5 + _CONSTELLATION + len(_SPANS) + 1 + _FREQUENCY_BINS + _TONES
HAS_PREFIX = 0  # the place of the one feature that needs a longer look, and that the front end fills in


class CarrierSwings(NamedTuple):
    """Noise shakes a carrier's magnitude and phase alike. AM shakes the magnitude more, and FM the phase."""

    coherence: float  # 1 for a clean carrier
    radial: float
    angular: float


def expert_features(samples: np.ndarray) -> np.ndarray:
    """Float32 `(EXPERT_FEATURES,)`, each of order one, from conditioned samples. Mirroring them changes nothing."""
    samples = at_unit_power(samples)
    power, (coherence, radial, angular) = power_of(samples), carrier_swings(samples)
    swings = [coherence, _log(radial), _log(angular), np.tanh(np.log((radial + 1e-6) / (angular + 1e-6)))]
    general = [0, _log(len(samples) / 2e3), _log(kurtosis(samples) - 0.99), *swings]
    level = uniform_filter1d(power, _LEVELLED)
    if level.std() > _UNSTEADY:
        samples = samples / np.sqrt(level.clip(0) + np.float32(0.02))
        power = power_of(samples)
    frequency = (samples * np.roll(samples, 1).conj()).imag / (power + np.float32(0.25))
    smoothed = [uniform_filter1d(frequency, span) for span in _SPANS]
    changes = [np.square(np.roll(each, -span) - each) for span, each in zip(_SPANS, smoothed, strict=True)]
    rhythms = np.stack([power, *changes])
    clock, *keying_clocks = clearest_lines(rhythms - rhythms.mean(1, keepdims=True), _CLOCK_RATES)
    found = np.concatenate([general, _constellation(samples, clock), _keying(frequency, smoothed[1], keying_clocks)])
    return np.nan_to_num(found).clip(-6, 6).astype(np.float32)


def carrier_swings(samples: np.ndarray) -> CarrierSwings:
    """Of samples at unit power."""
    turns = samples[_CARRIER_LAG:] * samples[:-_CARRIER_LAG].conj()
    mean_turn, magnitude = complex(turns.mean()) + 1e-12, np.abs(samples)
    across = (turns * (mean_turn.conjugate() / abs(mean_turn))).imag
    radial = np.square(magnitude[_CARRIER_LAG:] - magnitude[:-_CARRIER_LAG]).mean()
    return CarrierSwings(abs(mean_turn), float(radial), float((np.square(across) / np.abs(turns).clip(0.3)).mean()))


def _constellation(samples: np.ndarray, clock: Line) -> np.ndarray:
    """As if it were a linear mode: the symbols' magnitudes, their symmetry, and the grid that they lie on."""
    if clock.clarity < _FAINT_LINE or len(samples) * clock.frequency < _FEWEST_SYMBOLS:
        return np.zeros(_CONSTELLATION)
    half_symbols = _twice_per_symbol(samples, clock)
    plain = at_unit_power(half_symbols[::2])
    taps = min(17, len(plain) // _SYMBOLS_PER_TAP // 4 * 4 + 1)
    if abs(np.mean(np.square(plain[1:] * plain[:-1].conj()))) > 0.35 and _has_axis(lines := _power_lines(plain)):
        # A complex filter would fold two real symbols into one of a rounder shape
        aligned = _turned_back(half_symbols, lines[0]._replace(frequency=lines[0].frequency / 2), 2)
        symbols = equalised(aligned.real, taps)
        grids = [_grid_strengths([symbols])] * 2
    else:
        symbols = equalised(half_symbols, taps)
        lines = _power_lines(symbols)
        steady = _turned_back(symbols, lines[1]._replace(phase=lines[1].phase + np.pi), 4)
        drift = np.angle(-uniform_filter1d(np.square(np.square(steady)), _TRACKED_SYMBOLS))
        grids = [_grid_strengths([each.real, each.imag]) for each in (steady, steady * phasors(-drift / (8 * np.pi)))]
    general = [1, _log(clock.clarity / 30), 4 * clock.frequency, *(_log(kurtosis(x) - 0.99) for x in (plain, symbols))]
    return np.concatenate(
        [
            general,
            [_log(line.clarity / 10) for line in lines],
            _histogram(np.abs(symbols), 0, 1.9, _MAGNITUDE_BINS),
            *grids,
        ]
    )


def _keying(frequency: np.ndarray, smoothed: np.ndarray, clocks: list[Line]) -> np.ndarray:
    """As if it were FSK: whether the frequency follows a clock, and the tones that it takes."""
    levels = _standardised(smoothed)
    general = [*(_log(clock.clarity / 10) for clock in clocks), _log(kurtosis(levels) - 0.99)]
    found = [general, _histogram(np.abs(levels), 0, 2.6, _FREQUENCY_BINS)]
    clock, span = max(zip(clocks, _SPANS, strict=True))
    if clock.clarity < _FAINT_LINE or len(frequency) * clock.frequency < _FEWEST_SYMBOLS / 2:
        return np.concatenate([*found, np.zeros(_TONES)])
    # The line peaks between symbols, and its samples are half a span late.
    centres = clock._replace(phase=clock.phase + np.pi * (1 - span * clock.frequency))
    filtered = uniform_filter1d(frequency, 2 * int(0.3 / clock.frequency) + 1)
    half_symbols = _standardised(_twice_per_symbol(filtered, centres).real)
    tones = _standardised(equalised(half_symbols, min(9, len(half_symbols) // (8 * _SYMBOLS_PER_TAP) * 4 + 1)))
    general = [1, _log(20 * clock.frequency), _log(kurtosis(tones) - 0.99)]
    grids = _grid_strengths([tones], _LEVEL_POWERS, 0.1)
    return np.concatenate([*found, general, grids, _histogram(np.abs(tones), 0, 2.2, _FREQUENCY_BINS)])


def _twice_per_symbol(samples: np.ndarray, clock: Line) -> np.ndarray:
    """The first is at a peak of the clock's line. What lies beyond the symbol rate is filtered out."""
    length = fourier.next_fast_len(len(samples))
    spectrum, dense = fourier.fft(samples, length), fourier.next_fast_len(int(8 * clock.frequency * length))
    kept, padded = min(int(clock.frequency * length), length // 2), np.zeros(dense, np.complex64)
    padded[:kept], padded[-kept:] = spectrum[:kept], spectrum[-kept:]
    times = np.arange(-clock.phase / (2 * np.pi) % 1, len(samples) * clock.frequency - 1, 0.5) / clock.frequency
    places = times * (dense / length)
    before, values = places.astype(int), fourier.ifft(padded)
    return values[before] + (values[before + 1] - values[before]) * (places - before).astype(np.float32)


def _power_lines(symbols: np.ndarray) -> list[Line]:
    """One for each symmetry. The outer points of a constellation say the most about its turn."""
    turns = np.angle(symbols) * np.float32(0.5 / np.pi)
    magnitude, symmetries = np.minimum(np.abs(symbols), 1.7), np.array(_SYMMETRIES, np.float32)[:, None]
    return clearest_lines(np.square(magnitude) ** np.minimum(symmetries / 2, 2) * phasors(symmetries * turns))


def _has_axis(lines: list[Line]) -> bool:
    return lines[0].clarity > 2 * _FAINT_LINE


def _turned_back(symbols: np.ndarray, line: Line, symmetry: int) -> np.ndarray:
    return symbols * phasors(-(line.phase / (2 * np.pi) + line.frequency * np.arange(len(symbols))) / symmetry)


def _grid_strengths(axes: list[np.ndarray], powers: tuple[int, ...] = _GRID_POWERS, reach: float = 0.03) -> np.ndarray:
    """The characteristic function's peak near each grid's frequency, from 0 to about 2."""
    places = ((np.array(axes) / (2 * _GRID_SPAN) + 0.5) * _GRID_BINS).astype(int).clip(0, _GRID_BINS - 1)
    counts = np.array([np.bincount(each, minlength=_GRID_BINS) for each in places], np.float32)
    magnitude = np.abs(fourier.rfft(counts, 4 * _GRID_BINS)).mean(0) / places.shape[1]
    near = np.outer(4 * _GRID_SPAN * np.sqrt(powers), 1 + np.linspace(-reach, reach, 13)).round().astype(int)
    return 2 * np.sqrt(magnitude[near].max(1))


def _histogram(values: np.ndarray, low: float, high: float, bins: int) -> np.ndarray:
    places = ((values - low) * (bins / (high - low))).astype(int).clip(0, bins - 1)
    return np.sqrt(np.bincount(places, minlength=bins) * (bins / len(values))) - 0.7


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + np.float32(1e-12))


def _log(value: float) -> float:
    return float(np.log(value + 1e-5)) / 2
