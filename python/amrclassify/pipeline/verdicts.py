"""From a model's probabilities to a label, given the user's candidates and threshold."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from amrclassify.errors import InputError
from amrclassify.labels import LabelFacts, among_labels, facts_of
from amrclassify.result import NOISE, UNKNOWN

DEFAULT_THRESHOLD = 0.4  # of the models that find signals

# Not zero, so that what is plainly none of the candidates is `unknown`, rather than the least unlikely of them.
_OUTSIDER_PRIOR = 0.1
_HYSTERESIS = 0.7
_NOISE_LIKE = 0.05  # how much rarer it is on the air than in training, that something which looks like noise is found
_SURE_FAMILY = 0.6


class Verdict(NamedTuple):
    label: str
    confidence: float
    probabilities: dict[str, float]
    family: str | None = None
    novelty: float | None = None


class Judge:
    """Each setter is one assignment, so another thread may call it at any time."""

    def __init__(
        self, labels: Sequence[str], default_threshold: float, facts: Callable[[str], LabelFacts] = facts_of
    ) -> None:
        self._labels = list(labels)
        self._family_of = [facts(label).family for label in labels]
        self._families, self._family_numbers = np.unique(self._family_of, return_inverse=True)
        self._is_signal = np.array([label != NOISE for label in labels])
        self._noise = np.flatnonzero(~self._is_signal)
        self._equal_shares = among_labels(np.eye(len(labels) + 1)[-1], labels) if self._is_signal.any() else 0.0
        self._threshold = self._default_threshold = default_threshold
        self._prior: np.ndarray | None = None  # while every label is a candidate

    @property
    def choices(self) -> tuple[bytes, float]:
        """This changes whenever the user's candidates or threshold do."""
        prior = self._prior
        return b"" if prior is None else prior.tobytes(), self._threshold

    def set_labels(self, labels: Iterable[str] | str | None) -> None:
        """The candidates, in any letter case. None, or an empty list, allows all."""
        if isinstance(labels, str):
            labels = [labels] if labels in self._labels else labels.split("," if "," in labels else None)
        wanted = {str(label).strip().casefold(): label for label in labels or ()}
        known = [label.casefold() for label in self._labels]
        if absent := [repr(label) for key, label in wanted.items() if key not in [*known, UNKNOWN, ""]]:
            raise InputError(f"the model has no label {', '.join(absent)}: choose from {', '.join(self._labels)}")
        prior = np.array([1 if key in [*wanted, NOISE] else _OUTSIDER_PRIOR for key in known])
        self._prior = prior if any(wanted) else None

    def set_threshold(self, threshold: float | None) -> None:
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise InputError(f"the threshold is {threshold!r}: give a confidence from 0 to 1")
        self._threshold = self._default_threshold if threshold is None else threshold

    def verdict(self, probabilities: np.ndarray, held: str | None = None) -> Verdict:
        """A label that is `held` from an earlier verdict stays until it has clearly lost, so that none flickers."""
        if (prior := self._prior) is None:
            return self.choose(probabilities, held)
        weighted = probabilities * prior
        return self.choose(weighted / weighted.sum(), held)

    def verdict_on_a_signal(self, outputs: np.ndarray, held: str | None = None) -> Verdict:
        """From a model's outputs. A signal has been found, so most of what it gives to `noise` goes to the others."""
        shares, count = outputs.astype(np.float64), len(self._labels)
        signals = shares[:count] * self._is_signal
        known = sum(signals.tolist())
        novelty = sum(shares[count:].tolist()) + _NOISE_LIKE * sum(shares[self._noise].tolist())
        verdict = self.verdict((signals + novelty * self._equal_shares) / (known + novelty), held)
        is_novel = novelty > max(signals.tolist()) and self._threshold
        return Verdict(
            UNKNOWN if is_novel else verdict.label,
            verdict.confidence,
            verdict.probabilities,
            None if is_novel else verdict.family,
            novelty / (known + novelty) if len(shares) > count else None,
        )

    def likeliest_signal(self, outputs: np.ndarray) -> str:
        """The likeliest label of the likeliest family, `noise` aside, which says what to measure."""
        known = outputs[: len(self._labels)] * self._is_signal * (1 if self._prior is None else self._prior)
        family = np.bincount(self._family_numbers, known).argmax()
        is_alone = max(known.tolist()) >= self._threshold
        return self._labels[(known if is_alone else known * (self._family_numbers == family)).argmax()]

    def choose(self, weighted: np.ndarray, held: str | None = None) -> Verdict:
        """The same, for probabilities that allow for the candidates already."""
        prior, threshold, shares = self._prior, self._threshold, weighted.tolist()
        candidates = shares if prior is None else (weighted * (prior == 1)).tolist()
        best = candidates.index(max(candidates))
        if held == UNKNOWN:
            threshold += min(threshold, 1 - threshold) * (1 - _HYSTERESIS)
        elif held and candidates[kept := self._labels.index(held)] >= max(threshold, _HYSTERESIS * candidates[best]):
            best = kept
        is_known = candidates[best] >= threshold and candidates[best] >= _HYSTERESIS * max(shares)
        named = dict(zip(self._labels, shares, strict=True))
        if is_known:
            return Verdict(self._labels[best], candidates[best], named, self._family_of[best])
        families = np.bincount(self._family_numbers, weighted)
        family = str(self._families[families.argmax()]) if families.max() >= max(threshold, _SURE_FAMILY) else None
        return Verdict(UNKNOWN, candidates[best], named, family)
