"""The training, validation and test parts of one set."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from amrclassify.errors import InputError
from amrtrain import corpora
from amrtrain.examples import Examples, load_examples
from amrtrain.recipe import Recipe


class Split(NamedTuple):
    training: Examples
    validation: Examples
    test: Examples


def whole_set(recipe: Recipe) -> Examples:
    """The one set that training in epochs splits."""
    if recipe.data_file:
        return load_examples(Path(recipe.data_file))
    return corpora.generate(recipe.corpus, recipe.per_key, recipe.seed)


def held_out(training: dict[str, Any], data: Path | None = None) -> Examples:
    """The test part of the set that a model's training record names. `data` is that set's file, if it has moved."""
    if not training.get("recipe", {}).get("epochs"):
        raise InputError("this model was not trained in epochs on a split set: leave out --test-part")
    recipe = Recipe(**training["recipe"])
    examples = load_examples(data) if data else whole_set(recipe)
    if examples.origin != training["data"]:
        raise InputError(f"this model split another set, {training['data']}: give that one, or leave out --test-part")
    return split(examples, recipe).test


def split(examples: Examples, recipe: Recipe) -> Split:
    """Divide the signals of each label and SNR at random. `shots` does not change the test part."""
    first, length = examples.transmissions()
    keys = np.stack([np.unique(examples.label[first], return_inverse=True)[1], snr_steps(examples.snr[first])], 1)
    key = np.unique(np.nan_to_num(keys, nan=np.inf), axis=0, return_inverse=True)[1].ravel()
    rng = np.random.default_rng(recipe.seed)
    chosen = np.zeros((len(Split._fields), len(first)), bool)
    for number in range(key.max() + 1):
        signals = rng.permutation(np.flatnonzero(key == number))
        ends = np.rint(len(signals) * np.cumsum([recipe.test_share, recipe.validation_share])).astype(int)
        test, validation, training = np.split(signals, ends)
        if recipe.shots and len(training) < recipe.shots:
            raise InputError(f"a label and SNR has {len(training)} training signals: give more data, or fewer `shots`")
        for part, members in zip(chosen, (training[: recipe.shots], validation[: recipe.shots], test), strict=True):
            part[members] = True
    if not chosen.any(1).all():
        raise InputError("the set is too small to split three ways: give at least 5 signals for each label and SNR")
    return Split(*(examples.rows(np.repeat(part, length)) for part in chosen))


def snr_steps(snr: np.ndarray) -> np.ndarray:
    """To the nearest 2 dB, which leaves RML2016's labels as they are."""
    return 2 * np.rint(snr / 2)
