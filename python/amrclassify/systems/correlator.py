"""Sliding a word along a signal's symbols, tones or subcarriers. Each search gives its evidence, in nats."""

import math

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import power_of
from amrclassify.jit import njit
from amrclassify.loops import largest, loop
from amrclassify.models.kernels.lane_math import Lanes, inlined
from amrclassify.models.kernels.lanes import LANES, load, spread, store
from amrclassify.systems.chance import CONTEXT, MISSING, combined, surprise
from amrclassify.systems.patterns import Pattern, Word

TIMINGS = 4  # soft symbols per symbol

_NEIGHBOURS = 256  # symbols on each side of a match, from which the null hypothesis is learned
_MOST_MATCHES = 256
_OPEN_EYE = 0.22  # the RMS miss of the nearest level, over their spacing; a signal without those levels has 0.29
# From the middle to the outermost level, over the bandwidth or the mean envelope. Noise on another signal is less.
_LEAST_SWING = {"frequency": 0.05, "envelope": 0.25}
_BEST_PLACES = 4  # of a word in tones, which are judged exactly

_Sums = tuple[Lanes, Lanes, Lanes]  # of the weighted values, the values, and their squares


def search_symbols(soft: np.ndarray, pattern: Pattern) -> float:
    """`soft` has `TIMINGS` values for each symbol. Their scale, offset and rotation are fitted at each place."""
    found = [_matches_of(soft, word, pattern) for word in pattern.words if len(soft) > TIMINGS * (word.span - 1)]
    if not any(len(places) for places, _, _ in found):
        return 0.0
    places, surprises, contexts = (np.concatenate(each) for each in zip(*found, strict=True))
    # Each match was free to choose its word, a polarity or a rotation, and a threshold.
    choices = 2 * len(found) * (len(pattern.words[0].levels) if pattern.domain == "phase steps" else 2)
    order, length = places.argsort()[:_MOST_MATCHES], len(soft) / TIMINGS - pattern.span + 2
    period, span = float(pattern.sync.period or 0), float(max(word.span for word in pattern.words))
    return combined(
        places[order] / TIMINGS, surprises[order] - math.log(choices), contexts[order], length, period, span
    )


def _matches_of(soft: np.ndarray, word: Word, pattern: Pattern) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fixed, own = len(word.symbols), len(word.symbols) - word.preamble
    least, errors = 0.8 if fixed < 24 else 0.7, max(fixed // (10 if word.is_rhythm else 6) - 1, 0)
    if word.is_noise_like:
        least, errors = 0.45, fixed // 3
    return matches(
        soft,
        word.offsets,
        word.symbols,
        word.levels,
        least,
        errors,
        word.preamble,
        # Most of a match could lie in a preamble that many systems share.
        max(own // 8 - 1, 0) if word.preamble else errors,
        _LEAST_SWING.get(pattern.domain, 0.0),
        _OPEN_EYE if word.is_rhythm and pattern.domain == "frequency" else math.inf,
        bool(pattern.sync.compared_with),
        pattern.domain == "envelope",
    )


@loop
def _likeness(parts: np.ndarray, offsets: np.ndarray, weights: np.ndarray, is_exact: bool) -> np.ndarray:
    """The squared correlation coefficient at each place. `weights` are conjugated, and have a norm of 1.

    `parts` and `weights` have a column for each part of a value: one if they are real, and two if complex.
    """
    length, width = parts.shape
    places, share = length - TIMINGS * offsets[-1], np.float32(0 if is_exact else 1 / len(offsets))
    planes, likeness = np.zeros((width, length + 4 * LANES), np.float32), np.empty(places + 4 * LANES, np.float32)
    flat = parts.ravel()
    for index in range(length if width == 1 else 0):
        planes[0, index] = flat[index]
    for index in range(length if width == 2 else 0):
        planes[0, index], planes[1, index] = flat[2 * index], flat[2 * index + 1]
    # Several groups of places are summed at once, or each sum would wait for its last term.
    nothing = spread(0.0), spread(0.0), spread(0.0)
    for first in range(0, places if width == 1 else 0, 4 * LANES):
        one = two = three = four = nothing
        for symbol in range(len(offsets)):
            at, weight = first + TIMINGS * offsets[symbol], weights[symbol, 0]
            one = _with_term(one, load(planes, (0, at)), weight)
            two = _with_term(two, load(planes, (0, at + LANES)), weight)
            three = _with_term(three, load(planes, (0, at + 2 * LANES)), weight)
            four = _with_term(four, load(planes, (0, at + 3 * LANES)), weight)
        store(likeness, (first,), _coefficient(one, nothing, share))
        store(likeness, (first + LANES,), _coefficient(two, nothing, share))
        store(likeness, (first + 2 * LANES,), _coefficient(three, nothing, share))
        store(likeness, (first + 3 * LANES,), _coefficient(four, nothing, share))
    for first in range(0, places if width == 2 else 0, LANES):
        real = imaginary = nothing
        x_across = y_across = spread(0.0)
        for symbol in range(len(offsets)):
            at, along, across = first + TIMINGS * offsets[symbol], weights[symbol, 0], weights[symbol, 1]
            x, y = load(planes, (0, at)), load(planes, (1, at))
            real, imaginary = _with_term(real, x, along), _with_term(imaginary, y, along)
            x_across, y_across = x_across + x * across, y_across + y * across
        real, imaginary = (real[0] - y_across, real[1], real[2]), (imaginary[0] + x_across, imaginary[1], imaginary[2])
        store(likeness, (first,), _coefficient(real, imaginary, share))
    return likeness[:places]


@inlined
def _with_term(sums: _Sums, values: Lanes, weight: float) -> _Sums:
    return sums[0] + values * weight, sums[1] + values, sums[2] + values * values


@inlined
def _coefficient(real: _Sums, imaginary: _Sums, share: float) -> Lanes:
    variation = (real[2] + imaginary[2]) * 1.0001 - (real[1] * real[1] + imaginary[1] * imaginary[1]) * share
    return (real[0] * real[0] + imaginary[0] * imaginary[0]) / (variation + 1e-20)


@njit()
def _decide(values: np.ndarray, expected: np.ndarray, decided: np.ndarray) -> float:
    """Gives the mean square miss."""
    misses = 0.0
    for index in range(len(values)):
        nearest = np.inf
        for symbol in range(len(expected)):
            miss = values[index] - expected[symbol]
            if miss.real**2 + miss.imag**2 < nearest:
                nearest, decided[index] = miss.real**2 + miss.imag**2, symbol
        misses += nearest
    return misses / len(values)


@njit()
def matches(
    soft: np.ndarray,
    offsets: np.ndarray,
    symbols: np.ndarray,
    levels: np.ndarray,
    least_correlation: float,
    most_errors: int,
    preamble: int,
    most_errors_after_preamble: int,
    least_swing: float,
    worst_miss: float,
    is_exact: bool,
    is_envelope: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place, surprise and context of each match. `is_exact` means that `soft` holds the levels as they are."""
    fixed, span = len(offsets), offsets[-1] + 1
    weights, mean, norm = np.empty_like(soft[:fixed]), levels[0] * 0, 0.0
    for index in range(0 if is_exact else fixed):
        mean += levels[symbols[index]] / fixed
    for index in range(fixed):
        norm += abs(levels[symbols[index]] - mean) ** 2
    for index in range(fixed):
        weights[index] = np.conj(levels[symbols[index]] - mean) / math.sqrt(norm)
    parts, weight_parts = soft.view(np.float32), weights.view(np.float32)
    likeness = _likeness(parts.reshape(len(soft), -1), offsets, weight_parts.reshape(fixed, -1), is_exact)

    places, surprises = np.empty(_MOST_MATCHES), np.empty(_MOST_MATCHES)
    contexts = np.empty((_MOST_MATCHES, 2 * CONTEXT), np.int8)
    values, expected = np.empty(fixed + span + 2 * _NEIGHBOURS, soft.dtype), levels.copy()
    decided, count = np.empty(len(values), np.int64), 0
    least, reach = np.float32(least_correlation**2), (levels.real.max() - levels.real.min()) / 2
    for place in range(len(likeness) if largest(likeness) >= least else 0):
        if likeness[place] < least or count == _MOST_MATCHES:
            continue
        top = likeness[place]
        for near in range(max(place - TIMINGS + 1, 0), min(place + TIMINGS, len(likeness))):
            top = max(top, likeness[near])
        if likeness[place] < top:
            continue
        gain, centre = levels[0] * 0, levels[0] * 0
        for index in range(fixed):
            values[index] = soft[place + TIMINGS * offsets[index]]
            gain += values[index] * weights[index]
            centre += values[index]
        gain, centre = gain * (1 / math.sqrt(norm)), centre * (1 / fixed)
        swing = gain.real * reach
        if swing < least_swing * centre.real if is_envelope else abs(swing) < least_swing:
            continue
        for symbol in range(0 if is_exact else len(levels)):
            expected[symbol] = centre + gain * (levels[symbol] - mean)
        _decide(values[:fixed], expected, decided)
        errors = late_errors = 0
        for index in range(fixed):
            errors += decided[index] != symbols[index]
            late_errors += decided[index] != symbols[index] and index >= preamble
        if errors > most_errors or late_errors > most_errors_after_preamble:
            continue
        before = min(_NEIGHBOURS, place // TIMINGS)
        length = before + min(span + _NEIGHBOURS, (len(soft) - 1 - place) // TIMINGS + 1)
        for index in range(length):
            values[index] = soft[place + TIMINGS * (index - before)]
        misses = _decide(values[before : min(before + span + CONTEXT, length)], expected, decided)
        if misses > (worst_miss * np.abs(expected[1:] - expected[0]).min()) ** 2:
            continue
        _decide(values[:length], expected, decided)
        places[count], surprises[count] = place, surprise(decided[:length], before, offsets, symbols, len(levels))
        for index in range(2 * CONTEXT):
            contexts[count, index] = MISSING
        for index in range(min(CONTEXT, before)):
            contexts[count, index] = decided[before - 1 - index]
        for index in range(min(CONTEXT, length - before - span)):
            contexts[count, CONTEXT + index] = decided[before + span + index]
        count += 1
    return places[:count], surprises[:count], contexts[:count]


def search_tones(strongest: np.ndarray, word: Word) -> float:
    """`strongest[time, lowest tone]` is the tone with the most power, or MISSING. The word may hang over either end."""
    count, overhang = len(word.levels), TIMINGS * (word.span // 2)
    places = len(strongest) + 2 * overhang - TIMINGS * (word.span - 1)
    if places < 1:
        return 0.0
    symbol_of = np.append(word.levels.argmax(0), MISSING).astype(np.int8)
    # Less each symbol's share of the word, a steady tone scores nothing.
    shares = np.append(np.bincount(word.symbols, minlength=count) / len(word.symbols), 0).astype(np.float32)
    decided, scores, known = _tone_scores(strongest, symbol_of, shares, word.offsets, word.symbols, overhang)
    best = 0.0
    for _ in range(_BEST_PLACES):
        place, column = np.unravel_index(scores.argmax(), scores.shape)
        scores[place, column] = -np.inf
        there = decided[place : place + TIMINGS * word.span : TIMINGS, column].astype(np.int64)
        # Half of the chance goes to the places nearest the middle of the signal, where a whole transmission has its
        # word. The other half is spread over all that hold as many of its symbols.
        nearer = (1 + abs(2 * place + 1 - places) / TIMINGS) * (1 + abs(2 * column + 1 - scores.shape[1]))
        tried = min(
            nearer * (1 + math.log(nearer)), math.ceil((known >= known[place]).sum() * 2 / TIMINGS) * scores.shape[1]
        )
        best = max(best, surprise(there, 0, word.offsets, word.symbols, count) - math.log(2 * tried))
    return best


@loop
def _tone_scores(
    strongest: np.ndarray, symbol_of: np.ndarray, shares: np.ndarray, offsets: np.ndarray, symbols: np.ndarray, pad: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The symbols, with `pad` missing times at each end; the score at each place; and how many symbols it holds."""
    times, columns = strongest.shape
    places = times + 2 * pad - TIMINGS * offsets[-1]
    decided, baseline = np.full((times + 2 * pad, columns), MISSING, np.int8), np.empty(times * columns, np.float32)
    scores, known, is_known = (
        np.zeros(places * columns, np.float32),
        np.zeros(places, np.int64),
        np.zeros(times, np.int64),
    )
    for time in range(times):
        for column in range(columns):
            decided[pad + time, column] = symbol = symbol_of[strongest[time, column]]
            baseline[time * columns + column] = shares[symbol]
            is_known[time] |= symbol != MISSING
    for index in range(len(offsets)):
        shift, wanted = TIMINGS * offsets[index] - pad, np.int8(symbols[index])
        first, end = max(-shift, 0), min(times - shift, places)  # the places at which this symbol was received
        if first < end:
            found, usual = decided.ravel()[(pad + first + shift) * columns :], baseline[(first + shift) * columns :]
            summed = scores[first * columns : end * columns]
            for cell in range(len(summed)):
                summed[cell] += np.float32(found[cell] == wanted) - usual[cell]
            for place in range(first, end):
                known[place] += is_known[place + shift]
    return decided, scores.reshape(places, columns), known


def search_subcarriers(spectra: np.ndarray, width: int, word: Word) -> float:
    """`spectra` is the Fourier transform along each row of unit phase steps from one subcarrier to the next.

    Noise and the neighbouring symbols blur these too much for decisions. So the chance is Hoeffding's bound on the
    correlation, which for a word of two phases must allow for data of two phases.
    """
    if width < word.span:
        return 0.0
    template = np.zeros(spectra.shape[1], np.complex64)
    template[word.offsets] = word.levels[word.symbols]
    sums = fourier.ifft(spectra * fourier.fft(template).conj(), overwrite_x=True)[:, : width - word.span + 1]
    return float(power_of(sums).max()) / len(word.symbols) / (2 if len(word.levels) == 2 else 1) - math.log(sums.size)
