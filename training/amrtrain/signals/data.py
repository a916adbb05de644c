"""Symbol numbers with the regularities of real traffic, which is seldom random."""

import numpy as np


def payload(rng: np.random.Generator, count: int, order: int) -> np.ndarray:
    """`count` numbers below `order`: scrambled, biased, repeated, or broken by idle runs."""
    symbols = rng.integers(order, size=count)
    kind = rng.random()
    if kind < 0.1:
        return rng.choice(order, count, p=rng.dirichlet(np.full(order, 5.0)))
    if kind < 0.22:
        return np.resize(symbols[: int(rng.uniform(24, 300) * np.log2(order) ** 0.5)], count)
    if kind < 0.34:
        # Unscrambled text or counters: some places in each word barely change.
        word = int(rng.integers(3, 17))
        fixed = np.resize(rng.random(word) < 0.3, count) & (rng.random(count) < 0.9)
        return np.where(fixed, np.resize(symbols[:word], count), symbols)
    if kind < 0.46:
        run = int(rng.integers(8, 80))
        idle = np.repeat(rng.random(count // run + 1) < rng.uniform(0.05, 0.35), run)[:count]
        return np.where(idle, np.resize(symbols[: rng.integers(1, 5)], count), symbols)
    return symbols


def preamble(rng: np.random.Generator, count: int, choices: np.ndarray) -> np.ndarray:
    """A short pattern of `choices`, over and over; usually the first and the last in turn."""
    kind = rng.random()
    if kind < 0.7:
        return np.resize(np.repeat(choices[[0, -1]], 1 if kind < 0.55 else 2), count)
    return np.resize(rng.choice(choices, rng.integers(1, 17)), count)


def manchester(bits: np.ndarray) -> np.ndarray:
    return np.stack([bits, 1 - bits], -1).ravel()


def pulse_coded(rng: np.random.Generator, bits: np.ndarray) -> np.ndarray:
    """Each bit as a pulse and a gap, whose width or distance carries it, as remote controls send."""
    short, long = 1, int(rng.integers(2, 5))
    on = np.where(bits, long, short) if rng.random() < 0.7 else np.full(len(bits), short)
    off = np.where(bits, short, long) * (1 if rng.random() < 0.7 else 2)
    return _keyed(on, off)


def morse(rng: np.random.Generator, elements: int) -> np.ndarray:
    """Dots and dashes, with the gaps of letters and words, in units of one dot."""
    return _keyed(rng.choice([1, 3], elements), rng.choice([1, 3, 7], elements, p=[0.68, 0.25, 0.07]))


def _keyed(on: np.ndarray, off: np.ndarray) -> np.ndarray:
    return np.repeat(np.resize([1, 0], 2 * len(on)), np.stack([on, off], -1).ravel())
