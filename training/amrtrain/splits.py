"""The training, validation and test parts of one set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from amrclassify.errors import InputError
from amrclassify.result import UNKNOWN
from amrtrain import corpora
from amrtrain.data_set import DataSet
from amrtrain.examples import load_examples
from amrtrain.recipe import Recipe


class Split(NamedTuple):
    training: DataSet
    validation: DataSet
    test: DataSet


def generated_set(recipe: Recipe) -> DataSet:
    """The one set that training in epochs splits, where none is stored."""
    return corpora.generate(str(recipe.corpus), recipe.per_key, recipe.seed)


def held_out(training: dict[str, Any], data: Path | None = None) -> DataSet:
    """What a model's training held out of the set that its record names. `data` is that set's file, if it has moved."""
    if not (training.get("recipe", {}).get("epochs") or training.get("holds_out")):
        raise InputError("this model was not trained in epochs, nor on a set of your own: leave out --test-part")
    recipe = Recipe(**training["recipe"])
    file = data or recipe.data_file
    examples = load_examples(Path(file)) if file else generated_set(recipe)
    if examples.origin != training["data"]:
        raise InputError(f"this model split another set, {training['data']}: give that one, or leave out --test-part")
    return split(examples, recipe).test if recipe.epochs else hold_out(examples, recipe)[1]


def split(examples: DataSet, recipe: Recipe) -> Split:
    """Divide the signals of each label and SNR at random. `shots` does not change the test part."""
    label, snr = examples.truth()
    chosen = np.zeros((len(Split._fields), len(label)), bool)
    for signals in _shuffled_groups(label, snr, recipe.seed):
        ends = np.rint(len(signals) * np.cumsum([recipe.test_share, recipe.validation_share])).astype(int)
        test, validation, training = np.split(signals, ends)
        if recipe.shots and len(training) < recipe.shots:
            raise InputError(f"a label and SNR has {len(training)} training signals: give more data, or fewer `shots`")
        for part, members in zip(chosen, (training[: recipe.shots], validation[: recipe.shots], test), strict=True):
            part[members] = True
    if not chosen.any(1).all():
        raise InputError("the set is too small to split three ways: give at least 5 signals for each label and SNR")
    return Split(*map(examples.subset, chosen))


def hold_out(examples: DataSet, recipe: Recipe) -> tuple[DataSet, DataSet]:
    """A training and a validation part, for a set of which no corpus can make more."""
    label, snr = examples.truth()
    is_held = np.zeros(len(label), bool)
    for signals in _shuffled_groups(label, snr, recipe.seed):
        count = min(round(len(signals) * recipe.validation_share), recipe.validation_per_key, len(signals) - 1)
        is_held[signals[:count]] = True
    if not (label[is_held] != UNKNOWN).any():
        raise InputError("the set is too small to hold some out: give at least 5 signals for each label and SNR")
    return examples.subset(~is_held), examples.subset(is_held)


def _shuffled_groups(label: np.ndarray, snr: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """The numbers of the signals of each label and SNR, in a random order."""
    levels, level = np.unique(np.nan_to_num(snr_steps(snr), nan=np.inf), return_inverse=True)
    key = np.unique(label, return_inverse=True)[1] * len(levels) + level
    order, rng = key.argsort(kind="stable"), np.random.default_rng(seed)
    return map(rng.permutation, np.split(order, np.flatnonzero(np.diff(key[order])) + 1))


def snr_steps(snr: np.ndarray) -> np.ndarray:
    """To the nearest 2 dB, which leaves RML2016's labels as they are."""
    return 2 * np.rint(snr / 2)
