"""A training run, as a YAML file states it. docs/training.md explains each key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from amrclassify.errors import InputError, brief
from amrclassify.file_kinds import Kind, kind_of
from amrclassify.schema import checked
from amrtrain.recipe_file import read_keys

_SHIPPED = Path(__file__).parent / "recipes"

Count = Annotated[int, Meta(gt=0, description="a whole number above zero")]
Positive = Annotated[float, Meta(gt=0, description="a number above zero")]
NotNegative = Annotated[float, Meta(ge=0, description="a number from 0 up")]
Share = Annotated[float, Meta(gt=0, le=1, description="a share above 0, and up to 1")]
Labels = Annotated[list[str], Meta(description="a list of labels")]
Snrs = Annotated[list[float], Meta(description="the lowest and the highest, as [-10, 0]")]


@dataclass(frozen=True)
class Recipe:
    architecture: str
    corpus: str | None = None  # makes the data, unless `data_file` holds it
    description: str = ""
    inputs: str = "iq"
    head: str = "window"
    settings: dict[str, Any] = field(default_factory=dict)
    start_from: str | None = None  # a model of the same network, whose weights replace the random ones

    data_file: str | None = None
    per_key: Count = 100  # the size of each fresh set
    fresh_every: Count = 200  # steps between fresh sets
    validation_per_key: Count = 20
    calibrate: bool = False  # fit the model's temperature to the validation set
    augment: bool = False  # random phase, mirrored spectrum and a small frequency offset
    teacher: str | None = None  # a model whose probabilities are mixed into the targets
    teacher_share: Share = 0.8
    focus_labels: Labels = field(default_factory=list)  # hard to tell apart, so drawn more often at first
    focus_above_snr: float = 0.0
    focus_share: Share = 0.5  # of the first batch; it falls to nothing as training goes on
    hard_snrs: Snrs = field(default_factory=list)  # the lowest and highest of those that are drawn more often
    hard_snr_share: Share = 0.6  # of every batch

    batch_windows: Count = 512  # through the encoder, per step
    bag_windows: Count = 1  # the longest bag; each step draws a length
    encoded_windows: Count = 8  # of each bag

    seed: Annotated[int, Meta(ge=0, description="a whole number from 0 up")] = 0
    steps: Count | None = None  # training ends at whichever budget runs out first
    minutes: Positive | None = None
    optimiser: Annotated[Literal["adamw", "muon"], Meta(description="adamw or muon")] = "adamw"
    learning_rate: Positive = 0.003  # the peak, between a short warm-up and a straight descent to zero
    beta2: Annotated[float, Meta(gt=0, lt=1, description="a number between 0 and 1")] = 0.98
    weight_decay: NotNegative = 0.02
    bfloat16: bool = False
    compile: bool = False

    # The papers' protocol: one set, split and passed over `epochs` times, at a rate that halves on each plateau.
    epochs: Count | None = None
    validation_share: Share = 0.2
    test_share: Share = 0.2
    shots: Count | None = None  # signals kept of each label and SNR, for training and again for validation
    plateau_patience: Count = 10  # epochs without a better validation accuracy
    stop_patience: Count | None = None
    lowest_learning_rate: NotNegative = 1e-6

    def __post_init__(self) -> None:
        try:
            for key in fields(self):
                checked(key.name, getattr(self, key.name), key.type)
        except ValueError as error:
            raise InputError(f"the recipe's {error}") from error
        if not (self.corpus or self.data_file):
            raise InputError("a recipe needs data: set `corpus`, or give a set with --data")
        if not (self.steps or self.minutes or self.epochs):
            raise InputError("a recipe needs a budget: set `steps`, `minutes` or `epochs` above zero")
        if (self.shots or self.stop_patience) and not self.epochs:
            raise InputError("`shots` and `stop_patience` belong to training in epochs: set `epochs` too")
        if self.validation_share + self.test_share >= 1:
            raise InputError("`validation_share` and `test_share` leave nothing to train on: keep their sum under 1")
        if (self.focus_labels or self.hard_snrs) and self.epochs:
            raise InputError("an epoch takes each signal once: drop `focus_labels` and `hard_snrs`, or `epochs`")
        if len(self.hard_snrs) not in (0, 2) or sorted(self.hard_snrs) != list(self.hard_snrs):
            raise InputError(f"`hard_snrs` is {brief(self.hard_snrs)}: give the lowest and the highest, as [-10, 0]")


def shipped_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_SHIPPED.glob("*.yaml"))}


def read_recipe(name_or_path: str, changes: Mapping[str, Any] | None = None) -> Recipe:
    """A shipped recipe or a YAML file, with `changes` in place of its own values."""
    path = shipped_recipes().get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise InputError(f"unknown recipe {name_or_path!r}: choose {', '.join(shipped_recipes())}, or a YAML file")
    try:
        if (kind := kind_of(path)) not in (Kind.TEXT, Kind.EMPTY, None):
            raise ValueError(f"it is {kind.value}")
        keys = read_keys(path) | dict(changes or {})
        known = [key.name for key in fields(Recipe)]
        for unknown in keys.keys() - known:
            likely = "".join(f", perhaps `{key}`" for key in get_close_matches(str(unknown).lower(), known, 1))
            raise ValueError(f"unknown key `{unknown}`{likely}")
        if "architecture" not in keys:
            raise ValueError("it lacks `architecture`")
    except ValueError as error:
        raise InputError(f"{path} is not a recipe ({brief(error)}): start from a copy of one in {_SHIPPED}") from error
    return Recipe(**keys)
