"""A training run, as a YAML file states it. docs/training.md explains each key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from amrclassify.errors import InputError, brief
from amrclassify.file_kinds import Kind, kind_of
from amrtrain.recipe_file import read_keys

_SHIPPED = Path(__file__).parent / "recipes"
_MAY_BE_ZERO = {"seed", "weight_decay", "lowest_learning_rate"}
_OPTIMISERS = ("adamw", "muon")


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
    per_key: int = 100  # the size of each fresh set
    fresh_every: int = 200  # steps between fresh sets
    validation_per_key: int = 20
    calibrate: bool = False  # fit the model's temperature to the validation set
    augment: bool = False  # random phase, mirrored spectrum and a small frequency offset
    teacher: str | None = None  # a model whose probabilities are mixed into the targets
    teacher_share: float = 0.8
    focus_labels: list[str] = field(default_factory=list)  # hard to tell apart, so drawn more often at first
    focus_above_snr: float = 0.0
    focus_share: float = 0.5  # of the first batch; it falls to nothing as training goes on
    hard_snrs: list[float] = field(default_factory=list)  # the lowest and highest of those that are drawn more often
    hard_snr_share: float = 0.6  # of every batch

    batch_windows: int = 512  # through the encoder, per step
    bag_windows: int = 1  # the longest bag; each step draws a length
    encoded_windows: int = 8  # of each bag

    seed: int = 0
    steps: int | None = None  # training ends at whichever budget runs out first
    minutes: float | None = None
    optimiser: str = "adamw"
    learning_rate: float = 0.003  # the peak, between a short warm-up and a straight descent to zero
    beta2: float = 0.98
    weight_decay: float = 0.02
    bfloat16: bool = False
    compile: bool = False

    # The papers' protocol: one set, split and passed over `epochs` times, at a rate that halves on each plateau.
    epochs: int | None = None
    validation_share: float = 0.2
    test_share: float = 0.2
    shots: int | None = None  # signals kept of each label and SNR, for training and again for validation
    plateau_patience: int = 10  # epochs without a better validation accuracy
    stop_patience: int | None = None
    lowest_learning_rate: float = 1e-6

    def __post_init__(self) -> None:
        for key in fields(self):
            _check(key.name, getattr(self, key.name), key.type)
        if not (self.corpus or self.data_file):
            raise InputError("a recipe needs data: set `corpus`, or give a set with --data")
        if not (self.steps or self.minutes or self.epochs):
            raise InputError("a recipe needs a budget: set `steps`, `minutes` or `epochs` above zero")
        if (self.shots or self.stop_patience) and not self.epochs:
            raise InputError("`shots` and `stop_patience` belong to training in epochs: set `epochs` too")
        if self.optimiser not in _OPTIMISERS:
            raise InputError(f"unknown optimiser {self.optimiser!r}: choose {' or '.join(_OPTIMISERS)}")
        if self.validation_share + self.test_share >= 1:
            raise InputError("`validation_share` and `test_share` leave nothing to train on: keep their sum under 1")
        if max(self.teacher_share, self.focus_share, self.hard_snr_share) > 1 or self.beta2 >= 1:
            raise InputError("a share or `beta2` is too large: keep shares up to 1, and `beta2` under 1")
        if (self.focus_labels or self.hard_snrs) and self.epochs:
            raise InputError("an epoch takes each signal once: drop `focus_labels` and `hard_snrs`, or `epochs`")
        numbers = [snr for snr in self.hard_snrs if type(snr) in (int, float)]
        if self.hard_snrs and (len(numbers) != 2 or sorted(numbers) != self.hard_snrs):
            raise InputError(f"`hard_snrs` is {brief(self.hard_snrs)}: give the lowest and the highest, as [-10, 0]")


def _check(key: str, value: object, annotation: Any) -> None:
    kinds = get_args(annotation) if isinstance(annotation, UnionType) else (get_origin(annotation) or annotation,)
    if type(value) not in kinds and not (type(value) is int and float in kinds):
        raise InputError(f"the recipe's `{key}` is {value!r}: give a value of type {kinds[0].__name__}")
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if is_number and key != "focus_above_snr" and not (value > 0 or (value == 0 and key in _MAY_BE_ZERO)):  # type: ignore[operator]
        raise InputError(f"the recipe's `{key}` is {value}: give a number above zero")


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
        for stranger in keys.keys() - known:
            likely = "".join(f", perhaps `{key}`" for key in get_close_matches(str(stranger).lower(), known, 1))
            raise ValueError(f"unknown key `{stranger}`{likely}")
        if "architecture" not in keys:
            raise ValueError("it lacks `architecture`")
    except ValueError as error:
        raise InputError(f"{path} is not a recipe ({brief(error)}): start from a copy of one in {_SHIPPED}") from error
    return Recipe(**keys)
