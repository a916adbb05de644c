"""Sliding a word along a signal's symbols, tones or subcarriers. Each search gives its evidence, in nats."""

import math

import numpy as np
from numba import njit

from amrclassify import fourier
from amrclassify.dsp import power_of
from amrclassify.systems.chance import CONTEXT, MISSING, combined, surprise
from amrclassify.systems.patterns import Pattern, Word

TIMINGS = 4  # soft symbols per symbol

_NEIGHBOURS = 256  # symbols on each side of a match, from which the null hypothesis is learned
_MOST_MATCHES = 256
_OPEN_EYE = 0.22  # the RMS miss of the nearest level, over their spacing; a signal without those levels has 0.29
# From the middle to the outermost level, over the bandwidth or the mean envelope. Noise on another signal is less.
_LEAST_SWING = {"frequency": 0.05, "envelope": 0.25}
_BLOCK = 1024  # places whose sums stay in the cache
_BEST_PLACES = 4  # of a word in tones, which are judged exactly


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


@njit(cache=True, nogil=True, fastmath=True)
def _likeness(soft: np.ndarray, offsets: np.ndarray, weights: np.ndarray, is_exact: bool) -> np.ndarray:
    """The squared correlation coefficient at each place. `weights` are conjugated, and have a norm of 1."""
    places, share = len(soft) - TIMINGS * offsets[-1], np.float32(0 if is_exact else 1 / len(offsets))
    likeness, power = np.empty(places, np.float32), (soft.real**2 + soft.imag**2).astype(np.float32)
    for first in range(0, places, _BLOCK):
        count = min(_BLOCK, places - first)
        products, sums, squares = np.zeros(count, soft.dtype), np.zeros(count, soft.dtype), np.zeros(count, np.float32)
        for symbol in range(len(offsets)):
            start, weight = first + TIMINGS * offsets[symbol], weights[symbol]
            values, powers = soft[start : start + count], power[start : start + count]
            for index in range(count):
                products[index] += weight * values[index]
                sums[index] += values[index]
                squares[index] += powers[index]
        for index in range(count):
            product, total = products[index], sums[index]
            spread = squares[index] * np.float32(1.0001) - share * (total.real**2 + total.imag**2)
            likeness[first + index] = (product.real**2 + product.imag**2) / (spread + np.float32(1e-20))
    return likeness


@njit(cache=True, nogil=True)
def _decide(values: np.ndarray, expected: np.ndarray, decided: np.ndarray) -> float:
    """Gives the mean square miss."""
    misses = 0.0
    for index in range(len(values)):
        nearest = np.inf
        for symbol in range(len(expected)):
            miss = values[index] - expected[symbol]
            if miss.real**2 + miss.imag**2 < nearest:
                nearest, decided[index] = miss.real**2 + miss.imag**2, symbol
        misses += nearest / len(values)
    return misses


@njit(cache=True, nogil=True)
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
    likeness = _likeness(soft, offsets, weights, is_exact)

    places, surprises = np.empty(_MOST_MATCHES), np.empty(_MOST_MATCHES)
    contexts = np.full((_MOST_MATCHES, 2 * CONTEXT), MISSING, np.int64)
    values, expected = np.empty(fixed + span + 2 * _NEIGHBOURS, soft.dtype), levels.copy()
    decided, count = np.empty(len(values), np.int64), 0
    for place in range(len(likeness)):
        if likeness[place] < least_correlation**2 or count == _MOST_MATCHES:
            continue
        if likeness[place] < likeness[max(place - TIMINGS + 1, 0) : place + TIMINGS].max():
            continue
        gain, centre = levels[0] * 0, levels[0] * 0
        for index in range(fixed):
            values[index] = soft[place + TIMINGS * offsets[index]]
            gain += values[index] * weights[index] / math.sqrt(norm)
            centre += values[index] / fixed
        swing = gain.real * (levels.real.max() - levels.real.min()) / 2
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
        for index in range(min(CONTEXT, before)):
            contexts[count, index] = decided[before - 1 - index]
        for index in range(min(CONTEXT, length - before - span)):
            contexts[count, CONTEXT + index] = decided[before + span + index]
        count += 1
    return places[:count], surprises[:count], contexts[:count]


def search_tones(strongest: np.ndarray, word: Word) -> float:
    """`strongest[time, lowest tone]` is the tone with the most power, or MISSING. The word may hang over either end."""
    count, overhang = len(word.levels), TIMINGS * (word.span // 2)
    symbol_of = np.append(word.levels.argmax(0), MISSING).astype(np.int8)
    decided = np.pad(symbol_of[strongest], ((overhang, overhang), (0, 0)), constant_values=MISSING)
    places = len(decided) - TIMINGS * (word.span - 1)
    if places < 1:
        return 0.0
    # Less each symbol's share of the word, a steady tone scores nothing.
    shares = np.append(np.bincount(word.symbols, minlength=count) / len(word.symbols), 0).astype(np.float32)
    scores, known = np.zeros((places, decided.shape[1]), np.float32), np.zeros(places, np.int64)
    baseline, is_known = shares[decided], (decided != MISSING).any(1)
    for symbol in set(word.symbols.tolist()):
        agreement = (decided == symbol) - baseline
        for offset in (TIMINGS * word.offsets[word.symbols == symbol]).tolist():
            scores += agreement[offset : offset + places]
            known += is_known[offset : offset + places]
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
