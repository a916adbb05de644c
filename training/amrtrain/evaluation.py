"""A model's verdicts on a labelled set, and the papers' metrics of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.model import Model
from amrclassify.pipeline import DEFAULT_THRESHOLD
from amrtrain.batches import NO_LABEL, Signals
from amrtrain.data_set import DataSet
from amrtrain.splits import snr_steps

_BATCH_WINDOWS = 8192


@dataclass(frozen=True)
class Verdicts:
    """One entry per labelled signal. `truth` and `named` index `labels`."""

    labels: list[str]
    truth: np.ndarray
    named: np.ndarray
    snr: np.ndarray
    rejected: list[bool] = field(default_factory=list)  # of each `unknown` signal: it fell under the threshold

    def confusion(self, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Counts, `(true, named)`."""
        size = len(self.labels)
        return np.bincount(self.truth[chosen] * size + self.named[chosen], minlength=size**2).reshape(size, size)


def judge(model: Model, examples: DataSet, only_present: bool = False) -> Verdicts:
    """Classify each signal from all its windows. `only_present` rules out the labels that the set lacks."""
    signals = Signals(examples, model.labels)
    allowed = np.isin(np.arange(len(model.labels)), signals.target) | (not only_present)
    labelled = signals.target != NO_LABEL
    if not labelled.any():
        raise InputError("every signal in the set is `unknown`: add some that have one of the model's labels")
    named, confidence = np.empty_like(signals.target), np.empty(len(signals.target))
    for chosen, length in signals.groups(signals.length.max(), _BATCH_WINDOWS):
        bags = signals.bags(chosen, length)
        is_alone = model.network.takes_windows_alone
        rows = model.embed(bags.reshape(-1, 1, WINDOW)) if is_alone else model.embed(bags, signals.expert(chosen))
        probabilities = model.decide(rows.reshape(len(bags), -1, rows.shape[1]).mean(1))
        named[chosen] = np.where(allowed, probabilities, -1).argmax(1)
        confidence[chosen] = probabilities.max(1)
    rejected = (confidence[~labelled] < DEFAULT_THRESHOLD).tolist()
    return Verdicts(model.labels, signals.target[labelled], named[labelled], snr_steps(signals.snr[labelled]), rejected)


def report(verdicts: Verdicts) -> dict[str, Any]:
    """Every figure, as plain values for JSON. Signals whose SNR is not finite count in all but `by_snr`."""
    confusion = verdicts.confusion()
    by_snr = {}
    for snr in np.unique(verdicts.snr[np.isfinite(verdicts.snr)]):
        counts = verdicts.confusion(verdicts.snr == snr)
        by_snr[str(int(snr))] = {**metrics(counts), "confusion": counts.tolist()}
    return {
        "labels": verdicts.labels,
        "overall": metrics(confusion),
        "by_snr": by_snr,
        "by_class": {
            label: _class_metrics(confusion, index)
            for index, label in enumerate(verdicts.labels)
            if confusion[index].any()
        },
        "confusion": confusion.tolist(),
        "unknown": {"count": len(verdicts.rejected), "rejected": sum(verdicts.rejected)},
    }


def metrics(confusion: np.ndarray) -> dict[str, float]:
    """Accuracy, Cohen's kappa, and the means of precision, recall and F1 over the classes that are present."""
    classes = [_class_metrics(confusion, index) for index in np.flatnonzero(confusion.any(1))]
    means = {name: float(np.mean([row[name] for row in classes])) for name in ("precision", "recall", "f1")}
    count = int(confusion.sum())
    return {"count": count, "accuracy": float(confusion.trace() / count), **means, "kappa": _kappa(confusion)}


def _class_metrics(confusion: np.ndarray, index: int) -> dict[str, float]:
    """A class's accuracy is its recall, as in the papers; its kappa is that of the class against the rest."""
    right, true, named = int(confusion[index, index]), int(confusion[index].sum()), int(confusion[:, index].sum())
    against_rest = np.array([[right, true - right], [named - right, confusion.sum() - true - named + right]])
    return {
        "count": true,
        "accuracy": right / true,
        "precision": right / max(named, 1),
        "recall": right / true,
        "f1": 2 * right / (true + named),
        "kappa": _kappa(against_rest),
    }


def _kappa(confusion: np.ndarray) -> float:
    shares = confusion / confusion.sum()
    chance = shares.sum(0) @ shares.sum(1)
    return float((shares.trace() - chance) / (1 - chance)) if chance < 1 else 0.0
