"""From a model's probabilities to a label, given the user's candidates and threshold."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from amrclassify.errors import InputError
from amrclassify.result import NOISE, UNKNOWN

DEFAULT_THRESHOLD = 0.4  # of the models that find signals

# Not zero, so that what is plainly none of the candidates is `unknown`, rather than the least unlikely of them.
_OUTSIDER_PRIOR = 0.1
_HYSTERESIS = 0.7


class Verdict(NamedTuple):
    label: str
    confidence: float
    probabilities: dict[str, float]


class Judge:
    """Each setter is one assignment, so another thread may call it at any time."""

    def __init__(self, labels: Sequence[str], default_threshold: float) -> None:
        self._labels = list(labels)
        self._threshold = self._default_threshold = default_threshold
        self._prior: np.ndarray | None = None  # while every label is a candidate

    def set_labels(self, labels: Iterable[str] | str | None) -> None:
        """The candidates, in any letter case. None, or an empty list, allows all."""
        if isinstance(labels, str):
            labels = [labels] if labels in self._labels else labels.split("," if "," in labels else None)
        wanted = {str(label).strip().casefold(): label for label in labels or ()}
        known = [label.casefold() for label in self._labels]
        if strangers := [repr(label) for key, label in wanted.items() if key not in [*known, UNKNOWN, ""]]:
            raise InputError(f"the model has no label {', '.join(strangers)}: choose from {', '.join(self._labels)}")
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

    def verdict_on_a_signal(self, probabilities: np.ndarray, held: str | None = None) -> Verdict:
        """What the detector has proved to be a signal is `unknown`, if the model takes it for noise."""
        if self._labels[probabilities.argmax()] != NOISE:
            return self.verdict(probabilities, held)
        spread = probabilities + probabilities.max() / max(len(probabilities) - 1, 1)
        spread[probabilities.argmax()] = 0
        verdict = self.verdict(spread, held)
        return verdict._replace(label=UNKNOWN) if self._threshold else verdict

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
        return Verdict(self._labels[best] if is_known else UNKNOWN, candidates[best], named)
