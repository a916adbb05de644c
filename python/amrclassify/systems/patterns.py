"""From the catalogue's sync words to the symbols that a receiver sees."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from amrclassify.systems.entry import Domain, LineCode, Mode, Sync, Values

LONGEST_WORD = 4096  # symbols
_MOST_TONES = 128
_SHORTEST_WORD = 6
_DATA = -1  # stands for a symbol that is not fixed
_PART = re.compile(r"(?:0x(?P<hex>[0-9a-fA-F]+)|(?P<digits>[0-9.]+))(?:\*(?P<times>[0-9]{1,4}))?")
_LONG_WORD = 64  # symbols
_FEW_BITS = 18
_RHYTHM = 0.65  # how like itself a word is when shifted


@dataclass(frozen=True, eq=False)
class Word:
    offsets: np.ndarray  # of its fixed symbols
    symbols: np.ndarray  # indices of `levels`
    levels: np.ndarray  # real, or complex for phases. For tones, a row says which tones count as that symbol.
    preamble: int  # how many of the fixed symbols only lead up to the word

    @property
    def span(self) -> int:
        return int(self.offsets[-1]) + 1

    @cached_property
    def is_rhythm(self) -> bool:
        """Whether it is short, or repeats itself. A periodic signal of another kind could then hold it too."""
        if self.levels.ndim > 1:
            return False
        if len(self.symbols) * math.log2(len(self.levels)) < _FEW_BITS or len(set(self.symbols.tolist())) == 1:
            return True
        values = np.zeros(self.span, np.complex64)
        values[self.offsets] = self.levels[self.symbols] - self.levels[self.symbols].mean()
        likeness = np.abs(np.fft.ifft(np.abs(np.fft.fft(values, 2 * self.span)) ** 2)[: self.span])
        return bool(likeness[2:].max() > _RHYTHM * likeness[0])

    @property
    def is_noise_like(self) -> bool:
        """Nothing else resembles such a word, so it may be taken with many errors."""
        return len(self.symbols) >= _LONG_WORD and not self.is_rhythm


@dataclass(frozen=True, eq=False)
class Pattern:
    """One `Sync` of the catalogue, ready for the correlator."""

    system: str
    mode: Mode
    sync: Sync
    rates: Values  # symbols per second, or the spacing of subcarriers
    words: tuple[Word, ...]

    @property
    def domain(self) -> Domain:
        """A carrier's own phase is unknown, so phases are read as steps."""
        return "phase steps" if self.sync.domain == "phase" else self.sync.domain

    @cached_property
    def span(self) -> int:
        return min(word.span for word in self.words)

    @cached_property
    def is_rhythm(self) -> bool:
        return self.domain != "subcarriers" and all(word.is_rhythm for word in self.words)


def pattern_of(system: str, mode: Mode, sync: Sync) -> Pattern:
    """Raises ValueError, with the field and the cause."""
    rates = sync.rate or (mode.subcarrier_spacing if sync.domain == "subcarriers" else mode.symbol_rate)
    if rates is None:
        raise ValueError("`sync` needs a `rate` of its own, or the entry's `symbol_rate`")
    if len(set(sync.levels)) < len(sync.levels):
        raise ValueError("`levels` holds a value twice")
    if sync.compared_with and (sync.domain != "frequency" or len(sync.levels) > 2):
        raise ValueError("`compared_with` needs two `levels` in frequency")
    return Pattern(
        system, mode, sync, rates, tuple(word for text in sync.words.each for word in _words(text, mode, sync))
    )


def _words(text: str, mode: Mode, sync: Sync) -> Iterator[Word]:
    levels = _tone_table(mode, sync) if sync.domain == "tones" else np.array(sync.levels, np.float32)
    preamble, word = _parsed("preamble", sync.preamble, len(levels)), _parsed("words", text, len(levels))
    symbols = _coded(np.array(preamble + word), sync.code, len(levels))
    word_start = len(symbols) - len(word) * (2 if sync.code == "manchester" else 1)
    if sync.domain in ("phase", "subcarriers"):
        steps = np.round((levels[:, None] - levels) % 360, 3)
        levels, step_between = np.unique(steps.ravel(), return_inverse=True)
        symbols = _of_pairs(symbols, step_between[symbols[1:] * len(steps) + symbols[:-1]])
        word_start -= 1
    offsets = np.flatnonzero(symbols != _DATA)
    fixed = symbols[offsets]
    if len(fixed) < _SHORTEST_WORD or (len(set(fixed.tolist())) < 2 and not sync.compared_with):
        raise ValueError(f"`words`: {text[:40]!r} needs at least {_SHORTEST_WORD} fixed symbols that are not all alike")
    if sync.compared_with:
        alphabets = [np.array([1, -1], np.float32)]
    elif sync.domain in ("phase", "phase steps", "subcarriers"):
        phasors = np.exp(1j * np.radians(levels)).astype(np.complex64)
        alphabets = [phasors, phasors.conj()] if np.abs(phasors.imag).max() > 1e-3 else [phasors]
    else:  # the correlator finds an inverted frequency by itself
        alphabets = [levels, levels[:, ::-1].copy()] if sync.domain == "tones" else [levels]
    for alphabet in alphabets:
        yield Word(offsets - offsets[0], fixed, alphabet, int((offsets < word_start).sum()))


def _tone_table(mode: Mode, sync: Sync) -> np.ndarray:
    """With `tone_sets`, the symbol after the last stands for all the other tones."""
    if mode.tones is None or len(mode.tones.exact) != 1 or not 2 <= (count := int(mode.tones.lowest)) <= _MOST_TONES:
        raise ValueError(f"a `sync` in tones needs one number of `tones`, from 2 to {_MOST_TONES}")
    if not sync.tone_sets:
        return np.eye(count, dtype=bool)
    table = np.array([np.isin(np.arange(count), tones) for tones in sync.tone_sets])
    if table.sum() != sum(len(tones) for tones in sync.tone_sets) or not table.any(1).all():
        raise ValueError(f"`tone_sets` takes lists of different tones from 0 to {count - 1}")
    return np.vstack([table, ~table.any(0)])


def _parsed(field: str, text: str, count: int) -> list[int]:
    """Hexadecimal is cut into as many bits as a symbol holds, and any other digit is one symbol."""
    symbols: list[int] = []
    width = (count - 1).bit_length()
    for part in text.split():
        if not (match := _PART.fullmatch(part)):
            raise ValueError(f"`{field}`: cannot read {part[:40]!r}: write it as 0x2DD4, 0110..01 or 01*8")
        if match["hex"]:
            bits = f"{int(match['hex'], 16):0{4 * len(match['hex'])}b}"
            if len(bits) % width:
                raise ValueError(f"`{field}`: {part[:40]!r} is no whole number of {width}-bit symbols")
            once = [int(bits[first : first + width], 2) for first in range(0, len(bits), width)]
        else:
            once = [_DATA if digit == "." else int(digit) for digit in match["digits"]]
        if max(once) >= count:
            raise ValueError(f"`{field}`: {part[:40]!r} has the symbol {max(once)}, but they run from 0 to {count - 1}")
        if len(symbols) + len(once) * (times := int(match["times"] or 1)) > LONGEST_WORD:
            raise ValueError(f"`{field}` is over {LONGEST_WORD} symbols long")
        symbols += once * times
    if field == "words" and not symbols:
        raise ValueError("`words` holds an empty word")
    return symbols


def _coded(bits: np.ndarray, code: LineCode | None, count: int) -> np.ndarray:
    if code is None:
        return bits
    if count != 2 or (code == "nrzi" and _DATA in bits):
        raise ValueError(f"`code`: {code} needs two `levels`" + ", and a word without gaps" * (code == "nrzi"))
    if code == "manchester":
        return np.stack([bits, np.where(bits == _DATA, _DATA, 1 - bits)], 1).ravel()
    if code == "nrzi":
        return np.cumsum(1 - bits) % 2
    # Offset QPSK turns a quarter each half symbol, as MSK does. Which way depends on the arm that has changed.
    alternate = np.arange(len(bits) - 1) % 2 if code == "staggered" else 0
    return _of_pairs(bits, bits[1:] ^ bits[:-1] ^ alternate)


def _of_pairs(symbols: np.ndarray, values: np.ndarray) -> np.ndarray:
    """What depends on two neighbours is fixed only if both are."""
    return np.where((symbols[1:] == _DATA) | (symbols[:-1] == _DATA), _DATA, values)
