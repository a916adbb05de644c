"""How unlikely it is that a signal matches a word by accident.

The null hypothesis is that the word's place holds more of the same: symbols drawn from a Markov model of those around
it. So an alternating preamble, a slower signal or Manchester code proves nothing by resembling a word. Evidence is
-ln(chance), in nats. Each figure is a likelihood ratio, which by Markov's inequality passes L with a chance under 1/L.
"""

import math

import numpy as np

from amrclassify.jit import njit

MISSING = -1  # a symbol that was not received
CONTEXT = 24  # symbols on each side of a match, which tell new data from a frame that is sent again

_PRIOR = 6.0  # symbols' worth of trust that the past does not matter
_SHORT_WORD = 64  # a longer one is itself part of the evidence of what the signal usually does
_SAME_CONTEXT = 0.85
_SLIP = 0.8, 1e-3  # of a repeat from its place: symbols, and a share of the distance
_MOST_REPEATS = 24


@njit()
def log_choices(n: float, k: float) -> float:
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(max(n - k, 0.0) + 1.0)


@njit()
def surprise(decided: np.ndarray, first: int, offsets: np.ndarray, symbols: np.ndarray, levels: int) -> float:
    """The evidence of a word at `decided[first]`, with its errors, before allowing for the places that were tried."""
    memory = 8 if levels == 2 else 16 if levels == 4 else levels  # states: three, two or one symbols
    span = offsets[-1] + 1
    states, counts, shares = np.zeros(len(decided), np.int64), np.zeros((2 * memory, levels)), np.full(levels, 0.5)
    past = 0
    for index, symbol in enumerate(decided):
        states[index] = 2 * past + index % 2
        if symbol != MISSING:
            past = (past * levels + symbol) % memory
            if span > _SHORT_WORD or not first <= index < first + span:
                counts[states[index], symbol] += 1
                shares[symbol] += 1
    shares /= shares.sum()
    total, known, errors = 0.0, 0, 0
    for place in range(len(offsets)):
        index, symbol = first + offsets[place], symbols[place]
        if decided[index] != MISSING:
            seen, is_right = counts[states[index]], decided[index] == symbol
            own = 1.0 if span > _SHORT_WORD else 0.0  # a symbol is no evidence of itself
            usual = (seen[symbol] - own * is_right + _PRIOR * shares[symbol]) / (seen.sum() - own + _PRIOR)
            total -= math.log(usual if is_right else 1 - usual)
            known, errors = known + 1, errors + (not is_right)
    at_random = (known - errors) * math.log(levels) - errors * math.log(1 - 1 / levels)
    return min(total, at_random) - log_choices(float(known), float(errors)) - math.log(errors + 1.0)


@njit()
def combined(
    places: np.ndarray, surprises: np.ndarray, contexts: np.ndarray, length: float, period: float, span: float
) -> float:
    """The evidence of all the matches in `length` symbols, whose `places` rise. Each is up to `span` long.

    A repeat at a multiple of `period` had few places to be in, and so counts for more. One amid the same symbols as an
    earlier match is the same accident again, and counts for nothing.
    """
    tried = 2 * length  # at two timings in each symbol
    best, counted = 0.0, np.empty(_MOST_REPEATS, np.int64)
    for anchor in range(len(places)):
        best = max(best, surprises[anchor] - math.log(tried))
        for frame in (period, 0.0):
            total, count, counted[0] = surprises[anchor], 1, anchor
            for later in range(anchor + 1, len(places)):
                distance = places[later] - places[counted[count - 1]]
                slip = _SLIP[0] + _SLIP[1] * distance
                if distance < span - 1 or (frame and abs(distance - max(round(distance / frame), 1) * frame) > slip):
                    continue
                gain = surprises[later] - (math.log(2 * slip) if frame else 0.0)
                is_new = gain > (1.0 if frame else math.log(tried / (count + 1))) and count < _MOST_REPEATS
                for earlier in counted[:count]:
                    is_new = is_new and (contexts[earlier] == contexts[later]).sum() < _SAME_CONTEXT * 2 * CONTEXT
                if not is_new:
                    continue
                total, counted[count], count = total + gain, later, count + 1
                if frame:  # where the first is, and which frames hold the others
                    frames = max(round((places[later] - places[anchor]) / frame), count - 1)
                    choices = math.log(tried * frames) + log_choices(frames - 1.0, count - 2.0)
                else:
                    choices = log_choices(tried, float(count))
                best = max(best, total - choices - math.log(count))
    return best
