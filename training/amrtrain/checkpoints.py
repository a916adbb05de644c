"""The file from which an unfinished run continues."""

import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrtrain.recipe import Recipe

_MAY_CHANGE = {"steps", "minutes", "epochs", "description", "compile"}


def checkpoint_path(output: Path) -> Path:
    return output.with_suffix(".checkpoint")


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    with replacing(path) as stream:
        torch.save(state, stream)


def read_checkpoint(path: Path, recipe: Recipe) -> dict[str, Any]:
    """The state of a run of this same recipe, but for its budget. Only tensors and plain values are read."""
    if not path.is_file():
        raise InputError(f"there is no checkpoint at {path}: start without --resume")
    try:
        _check_archive(path)
        state = torch.load(path, "cpu", weights_only=True)
        before = dict(state["recipe"])
        changed = {key for key, value in asdict(recipe).items() if before.get(key, value) != value} - _MAY_CHANGE
        if not {"network", "optimisers"} <= state.keys():
            raise LookupError("it holds no network")
    except Exception as error:  # a damaged pickle can raise almost anything
        raise InputError(f"{path} is not a readable checkpoint: start afresh with --force") from error
    if bool(before.get("epochs")) != bool(recipe.epochs):
        changed.add("epochs")
    if changed:
        raise InputError(f"{path} had another {', '.join(sorted(changed))}: restore the recipe, or start afresh")
    return state


def _check_archive(path: Path) -> None:
    """torch.load verifies no checksum, and would unpack a file of any size."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > path.stat().st_size or archive.testzip():
            raise zipfile.BadZipFile("it is damaged")
