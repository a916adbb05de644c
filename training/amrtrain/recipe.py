"""A training run, as a YAML file states it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from amrclassify.errors import InputError

_SHIPPED = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Recipe:
    architecture: str
    corpus: str  # gives the labels and the front end, and makes the data unless `data_file` holds it
    description: str = ""
    inputs: str = "iq"
    head: str = "window"
    settings: dict[str, Any] = field(default_factory=dict)

    data_file: str | None = None
    per_key: int = 100  # the size of each fresh set
    fresh_every: int = 200  # steps between fresh sets
    validation_per_key: int = 20
    augment: bool = False  # random phase, mirrored spectrum and a small frequency offset

    batch_windows: int = 512  # through the encoder, per step
    bag_windows: int = 1  # the longest bag; each step draws a length
    encoded_windows: int = 8  # of each bag

    seed: int = 0
    steps: int | None = None  # training ends at whichever budget runs out first
    minutes: float | None = None
    learning_rate: float = 0.003  # the peak, between a short warm-up and a straight descent to zero
    weight_decay: float = 0.02
    bfloat16: bool = False
    compile: bool = False

    def __post_init__(self) -> None:
        budgets = [budget for budget in (self.steps, self.minutes) if budget is not None]
        if not budgets or min(budgets) <= 0:
            raise InputError("a recipe needs a budget: set `steps` or `minutes` above zero")


def shipped_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_SHIPPED.glob("*.yaml"))}


def read_recipe(name_or_path: str) -> Recipe:
    path = shipped_recipes().get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise InputError(f"unknown recipe {name_or_path!r}: choose {', '.join(shipped_recipes())}, or a YAML file")
    try:
        return Recipe(**yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} is not a recipe ({cause}): start from a copy of one in {_SHIPPED}") from error
