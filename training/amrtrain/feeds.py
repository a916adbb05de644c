"""Where a run's batches come from. A batch depends on the recipe and the step's number alone."""

from typing import Any

import numpy as np

from amrclassify.errors import InputError
from amrtrain import corpora
from amrtrain.batches import Batch, Signals
from amrtrain.recipe import Recipe
from amrtrain.splits import generated_set, hold_out, split
from amrtrain.training_data import TrainingData

# Keys that keep apart the random streams of one seed.
BATCHES, _FRESH_DATA, _VALIDATION, _EPOCHS = range(4)
_FOCUS_ENDS = 0.75  # share of the budget; the rest undoes the bias towards the labels in focus


class RandomFeed:
    """Signals drawn at random from a stored set, or from fresh sets.

    Validation is on a fresh set, or, where no corpus makes such signals, on a part that is held out.
    """

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        self._recipe, self._data = recipe, data
        if data.stored is None and (missing := [str(name) for name in recipe.focus_labels if name not in data.labels]):
            raise InputError(f"{recipe.corpus} has no {', '.join(missing)}: take `focus_labels` from its labels")
        self.origin: dict[str, Any] = data.stored.origin if data.stored else {}
        self._held_out = None
        self._set_number: int | None = None
        if data.stored:
            training, self._held_out = (data.stored, None) if data.corpus else hold_out(data.stored, recipe)
            self._take(Signals(training, data.labels))

    def batch(self, rng: np.random.Generator, step: int, progress: float) -> Batch:
        recipe = self._recipe
        if self._data.stored is None and self._set_number != (number := step // recipe.fresh_every):
            self._take(self._fresh(recipe.per_key, _FRESH_DATA, number))
            self._set_number = number
        length = self._signals.draw_length(rng, recipe.bag_windows)
        hard = self._hard, recipe.hard_snr_share
        focus = self._focus, recipe.focus_share * (1 - progress / _FOCUS_ENDS)
        return self._signals.draw(rng, bags_per_batch(recipe, length), length, hard, focus)

    def validation(self) -> Signals:
        if self._held_out:
            return Signals(self._held_out, self._data.labels)
        return self._fresh(self._recipe.validation_per_key, _VALIDATION)

    def _take(self, signals: Signals) -> None:
        recipe, self._signals = self._recipe, signals
        in_focus = np.isin(
            signals.target, [at for at, name in enumerate(self._data.labels) if name in recipe.focus_labels]
        )
        self._focus = np.flatnonzero(in_focus & (signals.snr > recipe.focus_above_snr))
        # A corpus's SNRs mean something else than those of a user's set, of which few may be in the range.
        applies = recipe.hard_snrs and (self._data.corpus or not recipe.corpus)
        lowest, highest = recipe.hard_snrs if applies else (np.inf, -np.inf)
        self._hard = np.flatnonzero((signals.snr >= lowest) & (signals.snr <= highest))

    def _fresh(self, per_key: int, *stream: int) -> Signals:
        seed = int(np.random.default_rng([self._recipe.seed, *stream]).integers(2**62))
        return Signals(corpora.generate(str(self._data.corpus), per_key, seed), self._data.labels)


class EpochFeed:
    """Passes over the training part of one set, each in a new order. A pass leaves out its last, short batch."""

    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        examples, labels = data.stored or generated_set(recipe), data.labels
        parts = split(examples, recipe)
        self.origin = examples.origin
        self._seed = recipe.seed
        self._training, self._validation = Signals(parts.training, labels), Signals(parts.validation, labels)
        self._length = min(recipe.bag_windows, int(self._training.length.min()))
        self._bags = min(bags_per_batch(recipe, self._length), len(self._training.target))
        self.steps_per_epoch = len(self._training.target) // self._bags
        self._order: dict[int, np.ndarray] = {}

    def batch(self, rng: np.random.Generator, step: int, progress: float) -> Batch:
        epoch, place = divmod(step, self.steps_per_epoch)
        if epoch not in self._order:
            shuffler = np.random.default_rng([self._seed, _EPOCHS, epoch])
            self._order = {epoch: shuffler.permutation(len(self._training.target))}
        chosen = self._order[epoch][place * self._bags : (place + 1) * self._bags]
        bags = self._training.bags(chosen, self._length, rng.random(len(chosen)))
        return Batch(bags, self._training.target[chosen], self._training.expert(chosen))

    def validation(self) -> Signals:
        return self._validation


def encoded_windows(recipe: Recipe, length: int) -> int:
    """How many of a bag's windows are encoded: a power of two, so that the encoder's batch never changes shape."""
    return 2 ** int(np.log2(min(length, recipe.encoded_windows)))


def bags_per_batch(recipe: Recipe, length: int) -> int:
    return recipe.batch_windows // encoded_windows(recipe, length)
