"""FSK with any number of tones, and OQPSK, which borders on it."""

from typing import NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.frontend.spectrum import power_spectrum
from amrclassify.loops import smoothed
from amrclassify.measurement.clock import CLEAR, Line, is_multiple, lines_of, refined_rate, symbol_edges
from amrclassify.measurement.elements import SPANS, Elements, Grid, grid_of
from amrclassify.measurement.linear import has_constant_envelope, rate_of_both_rails
from amrclassify.measurement.tones import Tones, fit_tones
from amrclassify.measurement.waveform import Readings, Waveform, quantiles

_SPANS = (*SPANS, 81)  # samples to each side of a change of tone
_FASTEST = 1.62  # times the bandwidth. The two rails of OQPSK together go faster.
_FASTEST_OF_ALL = 2.6
_WIDER = 2.6  # bandwidths
_FEWEST_SYMBOLS = 20
_WORTH_TRYING = 9.0  # a line's clarity; the tones must then prove it
_MOST_TRIES = 4  # of lines that are not clear
_BANDS = ((0.02, 0.18), (0.18, 0.36), (0.36, 0.6), (0.6, 1.05))  # of the message, in symbol rates
_IN_TIME = 0.6


class _Keying(NamedTuple):
    rate: float
    tones: Tones | None = None


def measure_fsk(wave: Waveform) -> Readings:
    """The symbol rate, and what can be told of the tones. The label's number of tones plays no part."""
    keying = _keying(wave, _FASTEST)
    if not (keying and keying.tones) and (faster := _with_a_low_index(wave)):
        return faster
    return _readings(keying, wave) if keying else {}


def _with_a_low_index(wave: Waveform) -> Readings:
    """Far below 0.5, the symbols are faster than the conditioning filter is wide."""
    if not (has_constant_envelope(wave) and (wide := wave.wider(_WIDER * wave.bandwidth))):
        return {}
    keying = _keying(wide := wide.oversampled(), _FASTEST_OF_ALL, (1,))
    return _readings(keying, wide) if keying and keying.tones else {}


def _readings(keying: _Keying, wave: Waveform) -> Readings:
    readings: Readings = {"symbol_rate": keying.rate * wave.rate}
    if keying.tones:
        spacing, count, is_gaussian = keying.tones
        readings |= {"tones": count, "gaussian": is_gaussian, "modulation_index": spacing and spacing / keying.rate}
        readings["deviation"] = spacing * (count - 1) / 2 * wave.rate if count and spacing else None
    return readings


def measure_staggered(wave: Waveform) -> Readings:
    """With half-sine pulses OQPSK is MSK, whose rate is that of both rails together, as ZigBee's chip rate is."""
    both = rate_of_both_rails(wave)
    if both and both > _FASTEST * wave.bandwidth:
        return {"symbol_rate": both / 2 * wave.rate}
    if has_constant_envelope(wave):
        return readings if (readings := measure_fsk(wave)).get("tones") else {}
    return {"symbol_rate": both / 2 * wave.rate} if both and both > 1.3 * wave.bandwidth else {}


def _keying(wave: Waveform, fastest: float, spans: tuple[int, ...] = _SPANS) -> _Keying | None:
    """From fast to slow: by the lengths of the elements, or else by a clock line. The tones must prove either."""
    if np.count_nonzero(wave.is_on) < 2 * _FEWEST_SYMBOLS:
        return None
    fastest, unproven, tries = fastest * wave.bandwidth, [], 0
    for span in spans:
        if len(wave.samples) < 2 * _FEWEST_SYMBOLS * span:
            break
        frequency = wave.smooth_frequency(span)
        if span in SPANS and (keying := _by_elements(wave, frequency, span)) and keying.rate < fastest:
            return keying
        times, changes = _changes(wave, frequency, span)
        step = times[1] - times[0]
        slowest = max(1 / (7.5 * span), _FEWEST_SYMBOLS / len(frequency))
        highest = fastest if span == 1 else min(1 / (2.2 * span), fastest)
        found = lines_of(changes, slowest * step, highest * step, _WORTH_TRYING, most=4)
        lines = [line._replace(frequency=line.frequency / step) for line in found]
        for rate, _, clarity in lines[:2]:
            if (tries := tries + 1) <= _MOST_TRIES or clarity > CLEAR:
                edges, _ = symbol_edges(times, changes - changes.sum() / len(changes), rate, len(frequency))
                if tones := fit_tones(wave, edges):
                    return _Keying(rate, tones)
        unproven += lines
    if (both := rate_of_both_rails(wave)) and both > 0.8 * wave.bandwidth:
        return _Keying(both) if both < fastest else None
    return _unrivalled(wave, unproven)


def _by_elements(wave: Waveform, frequency: np.ndarray, span: int) -> _Keying | None:
    low, high = quantiles(frequency[wave.is_on], 0.07, 0.93)
    if not (grid := grid_of(Elements.of((frequency - (low + high) / 2) / (high - low + 1e-9), wave.is_on), span)):
        return None
    starts, ones = grid.elements.starts, np.ones(len(grid.counts))
    rate = refined_rate(starts, 1 / grid.unit)
    edges, in_time = symbol_edges(starts, ones, rate, len(frequency))
    if tones := fit_tones(wave, edges if in_time > _IN_TIME else grid.symbol_edges()):
        return _Keying(rate, tones)
    if not grid.is_sharp:
        return None
    # FM by a steady tone has elements too, but they are all alike, and round.
    tones = _flat_tones(frequency, grid)
    return _Keying(rate, tones) if tones or (grid.counts > 1).mean() > 0.05 else None


def _flat_tones(frequency: np.ndarray, grid: Grid) -> Tones | None:
    """The two levels of square keying, such as a preamble, that has too little data in it for a fit."""
    starts, lengths, is_high = grid.elements
    early, middle = (frequency[np.rint(starts + share * lengths).astype(np.intp)] for share in (0.2, 0.5))
    low, high = (float(np.median(middle[level])) for level in (~is_high, is_high))
    stray = np.abs(np.stack([early, middle]) - np.where(is_high, high, low)).mean(1)
    return Tones(high - low, 2, None) if stray.max() < 0.07 * (high - low) else None


def _changes(wave: Waveform, frequency: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the squared change of frequency across each, which peaks where one symbol gives way to the next."""
    step, middle = span // 3 or 1, span / 2
    if span == 1:  # a discriminator's noise is strongest at its highest frequencies
        weighted = wave.turns.imag / (wave.power + np.float32(0.5 * wave.loud))  # which keeps clicks down
        frequency, span, middle = smoothed(weighted, 2), 2, 0.5
    frequency, is_on, apart = frequency[::step], wave.is_on[::step], span // step
    changes = np.square(frequency[apart:] - frequency[:-apart]) * (is_on := is_on[apart:] & is_on[:-apart])
    if is_on.any():
        changes = np.minimum(changes, 4 * quantiles(changes[is_on], 0.9)[0])  # or clicks would drown it
    return np.arange(middle, middle + step * len(changes), step), changes


def _unrivalled(wave: Waveform, lines: list[Line]) -> _Keying | None:
    """Without the tones' proof, a clock must be the one clear line, apart from its harmonics."""
    if not (lines := sorted((line for line in lines if line.clarity > CLEAR), key=lambda line: -line.strength)):
        return None
    rate = lines[0].frequency
    rivals = [line for line in lines if line.strength > 0.4 * lines[0].strength]
    is_alone = all(is_multiple(line.frequency, rate) for line in rivals)
    return _Keying(rate) if is_alone and _carries_data(wave, rate) else None


def _carries_data(wave: Waveform, rate: float) -> bool:
    """Random symbols fill the band up to half their rate. A tone, a voice and a sweep have a rhythm too, but do not."""
    message = np.where(wave.is_on, wave.smooth_frequency(max(int(0.25 / rate), 1)), 0)
    power = power_spectrum(message, size := fourier.next_fast_len(len(message), real=True))
    low, middle, high, beyond = (power[round(first * rate * size) : round(end * rate * size)] for first, end in _BANDS)
    is_low_pass = low.mean() > 0.7 * middle.mean() > low.mean() / 8 and middle.mean() > 1.3 * beyond.mean()
    # The median of noise's power is ln 2 of its mean. Lines raise the mean alone.
    return bool(is_low_pass and all(np.median(band) > 0.35 * band.mean() for band in (low, middle, high)))
