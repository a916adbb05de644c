"""Direct tests for what the networks confuse. One that succeeds rules labels out, and passes their probability on."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from amrclassify.frontend.carrier import is_bare_carrier
from amrclassify.frontend.findings import Segment
from amrclassify.measurement.symbol_rate import has_keyed_frequency
from amrclassify.result import CARRIER, NOISE

_MOSTLY = 0.7  # of a signal's tries must succeed, for any other test to bear on its pooled evidence
_DENSE = ("QAM16", "QAM64", "APSK16", "APSK32")  # which look Gaussian behind echoes


class _Look(NamedTuple):
    test: Callable[[Segment], bool]
    suspects: tuple[str, ...]  # it is tried when these have more than `doubt` of the probability
    doubt: float
    ruled_out: tuple[str, ...]
    heir: str | None  # None spreads the probability over all signals, which makes the label `unknown`
    patience: float = np.inf  # it is given up after this many tries without success
    is_proof: bool = False  # one success holds for good


def _has_prefix(segment: Segment) -> bool:
    return segment.has_cyclic_prefix()


def _is_bare(segment: Segment) -> bool:
    return is_bare_carrier(segment.conditioned.bags[0].ravel())


def _is_keyed(segment: Segment) -> bool:
    seen = segment.conditioned
    return bool(seen.rate and has_keyed_frequency(seen.bags.ravel(), seen.bandwidth / seen.rate))


_LOOKS = (
    _Look(_has_prefix, (NOISE, "AM-SSB", "OFDM"), 0.02, (NOISE, "AM-SSB", "AM-DSB", *_DENSE), "OFDM", 8, is_proof=True),
    _Look(_is_bare, (CARRIER, "AM-DSB", NOISE), 0.5, ("AM-DSB", NOISE), CARRIER),
    _Look(_is_keyed, ("FM",), 0.3, ("FM",), None, patience=3),
)


class SecondLooks:
    """How the tests have gone for one signal."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = list(labels)
        self._tries, self._successes = Counter[_Look](), Counter[_Look]()

    def revise(self, segment: Segment, both: np.ndarray) -> np.ndarray:
        """`both` holds the probabilities of the segment alone, and of all the signal's evidence. It is changed."""
        for look in _LOOKS:
            if look.heir not in (None, *self._labels):
                continue
            if look.is_proof and self._successes[look]:
                self._rule_out(look, both[0])
            elif self._is_worth_trying(look, both):
                self._tries[look] += 1
                if look.test(segment):
                    self._successes[look] += 1
                    self._rule_out(look, both[0])
            if self._successes[look] > (0 if look.is_proof else _MOSTLY * self._tries[look]):
                self._rule_out(look, both[1])
        return both

    def _is_worth_trying(self, look: _Look, both: np.ndarray) -> bool:
        is_hopeless = self._tries[look] >= look.patience and not self._successes[look]
        suspected, at_stake = (both[:, self._indices(each)].sum(1).max() for each in (look.suspects, look.ruled_out))
        return bool(suspected > look.doubt and (at_stake > look.doubt or not look.is_proof) and not is_hopeless)

    def _rule_out(self, look: _Look, probabilities: np.ndarray) -> None:
        out = self._indices(look.ruled_out)
        heirs = self._indices([look.heir] if look.heir else [label for label in self._labels if label != NOISE])
        share, probabilities[out] = probabilities[out].sum(), 0
        probabilities[heirs] += share / len(heirs)

    def _indices(self, labels: Sequence[str]) -> list[int]:
        return [self._labels.index(label) for label in labels if label in self._labels]
