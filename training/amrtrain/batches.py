"""Random batches of bags from a set of examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amrclassify.dsp import phasors
from amrclassify.errors import InputError, brief
from amrclassify.frontend.settings import WINDOW
from amrclassify.labels import among_labels
from amrclassify.result import UNKNOWN
from amrtrain.data_set import DataSet

NO_LABEL = -1  # the target of a signal that fits no label
_LARGEST_OFFSET = 0.01  # cycles per sample: 3% of a conditioned signal's bandwidth
_WITHOUT_FEATURES, _BLENDED_FEATURES = 0.25, 0.15  # shares of the draws
_FEATURE_NOISE = 0.04


class Batch(NamedTuple):
    bags: np.ndarray  # (bags, windows, 128)
    targets: np.ndarray
    expert: np.ndarray | None = None  # a row for each bag, which is NaN where it has none


class Signals:
    """The transmissions in a set, from which bags of consecutive windows are cut."""

    def __init__(self, examples: DataSet, labels: Sequence[str]) -> None:
        self.examples = examples
        self.first, self.length = examples.transmissions()
        self._shortest, self._longest = int(self.length.min()), int(self.length.max())
        label, self.snr = examples.truth()
        names, inverse = np.unique(label, return_inverse=True)
        if missing := sorted(set(names) - {*labels, UNKNOWN}):
            lacking = brief(", ".join(missing))
            raise InputError(f"the data has labels that the model lacks ({lacking}): choose a model trained on them")
        self.target = np.array([labels.index(name) if name in labels else NO_LABEL for name in names])[inverse]
        self._expert = examples.expert_features()
        self._by_target = self.target.argsort(kind="stable")

    def expert(self, chosen: np.ndarray) -> np.ndarray | None:
        return None if self._expert is None else self._expert[chosen].astype(np.float32)

    def bags(self, chosen: np.ndarray, windows: int, position: np.ndarray | float = 0.5) -> np.ndarray:
        """`(len(chosen), windows, 128)`, cut `position` of the way through each signal's spare samples."""
        start = self.first[chosen] * WINDOW + (position * (self.length[chosen] - windows) * WINDOW).astype(int)
        return self.examples.samples(start, windows * WINDOW).reshape(-1, windows, WINDOW)

    def groups(self, longest: int, batch_windows: int) -> list[tuple[np.ndarray, int]]:
        """Every signal once, as arguments for `bags`: batches of signals whose bags are equally long."""
        lengths = np.minimum(self.length, longest)
        groups = []
        for length in np.unique(lengths).tolist():
            alike, size = np.flatnonzero(lengths == length), max(1, batch_windows // length)
            groups += [(alike[start : start + size], length) for start in range(0, len(alike), size)]
        return groups

    def draw(self, rng: np.random.Generator, count: int, windows: int, *favoured: tuple[np.ndarray, float]) -> Batch:
        """Random bags and their targets, from the signals that are long enough.

        Each of `favoured` is some signals' numbers, and the share of the draws that they take over.
        """
        suits_all = windows <= self._shortest  # which spares a pass over millions of signals
        chosen = rng.choice(len(self.length) if suits_all else np.flatnonzero(self.length >= windows), count)
        for members, share in favoured:
            if len(members := members if suits_all else members[self.length[members] >= windows]):
                chosen = np.where(rng.random(count) < share, rng.choice(members, count), chosen)
        return Batch(
            self.bags(chosen, windows, rng.random(count)), self.target[chosen], self.varied_expert(rng, chosen)
        )

    def varied_expert(self, rng: np.random.Generator, chosen: np.ndarray) -> np.ndarray | None:
        """Expert features as a model meets them: missing from some segments, and averaged over others."""
        if (own := self.expert(chosen)) is None:
            return None
        in_order, count = self.target[self._by_target], len(chosen)
        first, end = (np.searchsorted(in_order, self.target[chosen], side) for side in ("left", "right"))
        alike = self.expert(self._by_target[rng.integers(first, end)])
        own += (rng.random((count, 1)) < _BLENDED_FEATURES) * rng.uniform(0, 0.6, (count, 1)) * (alike - own)
        own += _FEATURE_NOISE * rng.standard_normal(own.shape, np.float32) * (own != 0)
        return np.where(rng.random((count, 1)) < _WITHOUT_FEATURES, np.float32("nan"), own)

    def draw_length(self, rng: np.random.Generator, longest: int) -> int:
        """Often the longest, as on the air, and otherwise log-uniform down to a single window."""
        longest = min(longest, self._longest)
        return longest if rng.random() < 0.3 else min(longest, int(longest ** rng.uniform(0, 1) ** 0.6 + 0.5))


def target_probabilities(targets: np.ndarray, labels: Sequence[str], outputs: Sequence[str]) -> np.ndarray:
    """One row per target. A signal that fits no label goes to the open-set output, or, without one, to all labels."""
    rows = np.eye(len(labels) + 1, dtype=np.float32)[targets]
    return rows if len(outputs) > len(labels) else among_labels(rows, labels)


def augmented(rng: np.random.Generator, bags: np.ndarray) -> np.ndarray:
    """Changes that leave every label true."""
    samples = bags.reshape(len(bags), -1)
    samples = np.where(rng.random((len(bags), 1)) < 0.5, samples, samples.conj())
    offset = rng.uniform(-_LARGEST_OFFSET, _LARGEST_OFFSET, (len(bags), 1))
    return (samples * phasors(rng.random((len(bags), 1)) + offset * np.arange(samples.shape[1]))).reshape(bags.shape)
