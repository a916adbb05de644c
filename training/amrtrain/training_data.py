"""What a recipe trains on, and what follows from that: the model's labels, its front end, and its teacher."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from amrclassify.errors import InputError
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.models.catalogue import locate
from amrclassify.models.file import read_network
from amrclassify.models.network import Network
from amrclassify.models.spec import OPEN_SET
from amrclassify.result import UNKNOWN
from amrtrain import corpora
from amrtrain.data_set import DataSet
from amrtrain.examples import load_examples
from amrtrain.recipe import Recipe

Notify = Callable[[str], None]


@dataclass(frozen=True)
class TrainingData:
    labels: tuple[str, ...]
    front_end: FrontEndSettings | None  # what the windows went through
    corpus: str | None  # the one that makes more such signals; None for a user's own set
    stored: DataSet | None = None


def training_data(recipe: Recipe) -> TrainingData:
    """A stored set gives its own labels. It has a front end only if it comes from a corpus that has one."""
    if recipe.corpus:
        corpus = corpora.corpus_named(recipe.corpus)
        if not recipe.data_file:
            return TrainingData(corpus.labels, corpus.front_end, recipe.corpus)
    stored = load_examples(Path(str(recipe.data_file)))
    present = set(np.unique(stored.truth()[0]).tolist()) - {UNKNOWN}
    if len(present) < 2:
        raise InputError(f"{recipe.data_file} has under two labels, so there is nothing to tell apart: add another")
    name = _corpus_of(stored, present, recipe)
    if name is None:
        return TrainingData(tuple(sorted(present)), None, None, stored)
    corpus = corpora.CORPORA[name]
    labels = tuple(label for label in corpus.labels if label in present)
    return TrainingData(labels, corpus.front_end, name if labels == corpus.labels else None, stored)


def _corpus_of(stored: DataSet, present: set[str], recipe: Recipe) -> str | None:
    """The corpus that the set names as its origin, or else one with just its labels, as DeepSig's files have."""
    known, origin = corpora.CORPORA, str(stored.origin.get("corpus"))
    if origin in known and present <= set(known[origin].labels):
        return origin
    # Labels alone do not show that windows went through a front end, so only the recipe can say that they did.
    plain = [name for name, corpus in known.items() if corpus.front_end is None]
    return next((name for name in [recipe.corpus, *plain] if name and present == set(known[name].labels)), None)


class Teacher(nn.Module):
    """A frozen network's probabilities among the student's labels."""

    def __init__(self, network: Network, columns: list[int]) -> None:
        super().__init__()
        self.network, self._columns = network.freeze(), columns

    def forward(self, bags: Tensor, encoded: Tensor, expert: Tensor | None = None) -> Tensor:
        return self.network(bags, encoded, expert)[:, self._columns].softmax(1)


def teacher_for(recipe: Recipe, data: TrainingData, notify: Notify) -> Teacher | None:
    """The recipe's teacher, unless it was made for other signals than a stored set's.

    To share a few labels is not enough: a user's BPSK may look nothing like the teacher's.
    """
    if not recipe.teacher:
        return None
    spec, network = read_network(locate(recipe.teacher))
    ours, theirs = set(data.labels), set(spec.labels)
    if ours == theirs or (data.corpus and ours < theirs):
        if recipe.head == OPEN_SET and spec.head != OPEN_SET:
            raise InputError(f"the teacher {recipe.teacher} has no open-set output: choose one with that head")
        outputs = (*data.labels, UNKNOWN) if recipe.head == OPEN_SET else data.labels
        return Teacher(network, [spec.outputs.index(label) for label in outputs])
    if data.stored is None:
        raise InputError(f"the teacher {recipe.teacher} has other labels than {recipe.corpus}: choose one that matches")
    notify(f"the teacher {recipe.teacher} has other labels than {recipe.data_file}, so it is left out")
    return None
