"""Where a run's batches come from. A batch depends on the recipe and the step's number alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from amrclassify.errors import InputError
from amrtrain import corpora
from amrtrain.batches import Signals
from amrtrain.examples import load_examples
from amrtrain.recipe import Recipe
from amrtrain.splits import split, whole_set

# Keys that keep apart the random streams of one seed.
BATCHES, _FRESH_DATA, _VALIDATION, _EPOCHS = range(4)
_FOCUS_ENDS = 0.75  # share of the budget; the rest undoes the bias towards the labels in focus


class RandomFeed:
    """Signals drawn at random from a stored set, or from fresh sets. Validation is on a fresh set."""

    def __init__(self, recipe: Recipe, labels: Sequence[str]) -> None:
        self._recipe, self._labels = recipe, labels
        if strangers := [str(label) for label in recipe.focus_labels if label not in labels]:
            raise InputError(f"{recipe.corpus} has no {', '.join(strangers)}: take `focus_labels` from its labels")
        self._focus = [labels.index(label) for label in recipe.focus_labels]
        self.origin: dict[str, Any] = {}
        self._held: dict[int, Signals] = {}
        if recipe.data_file:
            examples = load_examples(Path(recipe.data_file))
            self._held, self.origin = {0: Signals(examples, labels)}, examples.origin

    def batch(self, rng: np.random.Generator, step: int, progress: float) -> tuple[np.ndarray, np.ndarray]:
        """Bags, `(bags, windows, 128)`, and their targets."""
        number = 0 if self._recipe.data_file else step // self._recipe.fresh_every
        if number not in self._held:
            self._held = {number: self._fresh(self._recipe.per_key, _FRESH_DATA, number)}
        signals = self._held[number]
        length = signals.draw_length(rng, self._recipe.bag_windows)
        focus = np.flatnonzero(np.isin(signals.target, self._focus) & (signals.snr > self._recipe.focus_above_snr))
        share = self._recipe.focus_share * (1 - progress / _FOCUS_ENDS)
        lowest, highest = self._recipe.hard_snrs or (np.inf, -np.inf)
        hard = np.flatnonzero((signals.snr >= lowest) & (signals.snr <= highest))
        count = bags_per_batch(self._recipe, length)
        return signals.draw(rng, count, length, (hard, self._recipe.hard_snr_share), (focus, share))

    def validation(self) -> Signals:
        return self._fresh(self._recipe.validation_per_key, _VALIDATION)

    def _fresh(self, per_key: int, *stream: int) -> Signals:
        seed = int(np.random.default_rng([self._recipe.seed, *stream]).integers(2**62))
        return Signals(corpora.generate(self._recipe.corpus, per_key, seed), self._labels)


class EpochFeed:
    """Passes over the training part of one set, each in a new order. A pass leaves out its last, short batch."""

    def __init__(self, recipe: Recipe, labels: Sequence[str]) -> None:
        examples = whole_set(recipe)
        parts = split(examples, recipe)
        self.origin = examples.origin
        self._seed = recipe.seed
        self._training, self._validation = Signals(parts.training, labels), Signals(parts.validation, labels)
        self._length = min(recipe.bag_windows, int(self._training.length.min()))
        self._bags = min(bags_per_batch(recipe, self._length), len(self._training.target))
        self.steps_per_epoch = len(self._training.target) // self._bags
        self._order: dict[int, np.ndarray] = {}

    def batch(self, rng: np.random.Generator, step: int, progress: float) -> tuple[np.ndarray, np.ndarray]:
        epoch, place = divmod(step, self.steps_per_epoch)
        if epoch not in self._order:
            shuffler = np.random.default_rng([self._seed, _EPOCHS, epoch])
            self._order = {epoch: shuffler.permutation(len(self._training.target))}
        chosen = self._order[epoch][place * self._bags : (place + 1) * self._bags]
        return self._training.bags(chosen, self._length, rng.random(len(chosen))), self._training.target[chosen]

    def validation(self) -> Signals:
        return self._validation


def encoded_windows(recipe: Recipe, length: int) -> int:
    """How many of a bag's windows are encoded: a power of two, so that the encoder's batch never changes shape."""
    return 2 ** int(np.log2(min(length, recipe.encoded_windows)))


def bags_per_batch(recipe: Recipe, length: int) -> int:
    return recipe.batch_windows // encoded_windows(recipe, length)
