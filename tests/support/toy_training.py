"""A recipe small enough to train in a second."""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import yaml

from amrtrain.recipe import Recipe

TOY = {
    "architecture": "conv",
    "settings": {"layers": [[16, 8, 4], [16, 4, 2]]},
    "corpus": "rml2016a",
    "per_key": 5,
    "fresh_every": 4,
    "validation_per_key": 1,
    "batch_windows": 64,
    "steps": 10,
}
TOY_AHFN = {"hidden": 16, "width": 16, "graph_layers": 1, "mamba_layers": 1}


def toy_recipe(**changes: Any) -> Recipe:
    return Recipe(**TOY | changes)


def toy_recipe_file(folder: Path, **changes: Any) -> str:
    path = folder / "toy.yaml"
    path.write_text(yaml.safe_dump(TOY | changes))
    return str(path)


def same_weights(one: Path, other: Path) -> bool:
    first, second = map(safetensors.torch.load_file, (one, other))
    return all(torch.equal(first[name], second[name]) for name in first)
