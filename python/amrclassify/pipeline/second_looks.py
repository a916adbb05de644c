"""Direct tests for what the networks confuse. One that succeeds rules labels out, and passes their probability on."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from amrclassify.frontend.carrier import is_bare_carrier
from amrclassify.frontend.stream import FrontEnd, Segment
from amrclassify.frontend.symbol_rate import has_keyed_frequency
from amrclassify.result import CARRIER, NOISE

_MOSTLY = 0.7  # of a signal's tries must succeed, for a test to bear on its pooled evidence


class _Look(NamedTuple):
    test: Callable[[Segment, FrontEnd], bool]
    suspects: tuple[str, ...]  # it is tried when these have more than `doubt` of the probability
    doubt: float
    ruled_out: tuple[str, ...]
    heir: str | None  # None spreads the probability over all signals, which makes the label `unknown`
    patience: float = np.inf  # it is given up after this many tries without success


def _has_prefix(segment: Segment, front_end: FrontEnd) -> bool:
    return front_end.has_cyclic_prefix(segment)


def _is_bare(segment: Segment, front_end: FrontEnd) -> bool:
    return is_bare_carrier(segment.conditioned.bags[0].ravel())


def _is_keyed(segment: Segment, front_end: FrontEnd) -> bool:
    seen = segment.conditioned
    return bool(seen.rate and has_keyed_frequency(seen.bags.ravel(), seen.bandwidth / seen.rate))


_LOOKS = (
    _Look(_has_prefix, (NOISE,), 0.02, (NOISE,), "OFDM"),
    _Look(_is_bare, (CARRIER, "AM-DSB", NOISE), 0.5, ("AM-DSB", NOISE), CARRIER),
    _Look(_is_keyed, ("FM",), 0.3, ("FM",), None, patience=3),
)


class SecondLooks:
    """How the tests have gone for one signal."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = list(labels)
        self._tries, self._successes = Counter[_Look](), Counter[_Look]()

    def revise(self, segment: Segment, front_end: FrontEnd, both: np.ndarray) -> np.ndarray:
        """`both` holds the probabilities of the segment alone, and of all the signal's evidence. It is changed."""
        for look in _LOOKS:
            if look.heir not in (None, *self._labels):
                continue
            is_hopeless = self._tries[look] >= look.patience and not self._successes[look]
            if not is_hopeless and both[:, self._indices(look.suspects)].sum(1).max() > look.doubt:
                self._tries[look] += 1
                if look.test(segment, front_end):
                    self._successes[look] += 1
                    self._rule_out(look, both[0])
            if self._successes[look] > _MOSTLY * self._tries[look]:
                self._rule_out(look, both[1])
        return both

    def _rule_out(self, look: _Look, probabilities: np.ndarray) -> None:
        out = self._indices(look.ruled_out)
        heirs = self._indices([look.heir] if look.heir else [label for label in self._labels if label != NOISE])
        share, probabilities[out] = probabilities[out].sum(), 0
        probabilities[heirs] += share / len(heirs)

    def _indices(self, labels: Sequence[str]) -> list[int]:
        return [self._labels.index(label) for label in labels if label in self._labels]
