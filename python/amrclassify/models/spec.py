"""What a model file says about its model. Reading it needs no torch."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from amrclassify.errors import ModelError
from amrclassify.frontend.settings import FrontEndSettings

FORMAT_VERSION = 1
_METADATA_KEY = "amrclassify"


@dataclass(frozen=True)
class ModelSpec:
    architecture: str
    labels: tuple[str, ...]
    inputs: str = "iq"
    head: str = "window"
    settings: dict[str, Any] = field(default_factory=dict)  # the encoder's keyword arguments
    front_end: FrontEndSettings | None = None  # None takes the stream's windows as they come
    temperature: float = 1.0  # divides the logits
    description: str = ""
    training: dict[str, Any] = field(default_factory=dict)  # the recipe, with its seed, and the budget spent

    def to_metadata(self) -> dict[str, str]:
        return {_METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})}


def read_spec(path: Path) -> ModelSpec:
    try:
        with safe_open(path, "numpy") as stored:
            fields = json.loads((stored.metadata() or {})[_METADATA_KEY])
        version = fields.pop("format_version")
        if version > FORMAT_VERSION:
            raise ModelError(f"{path} has model format {version}, newer than this release: upgrade gr-amrclassify")
        front_end = fields.pop("front_end")
        labels = tuple(fields.pop("labels"))
        return ModelSpec(labels=labels, front_end=front_end and FrontEndSettings(**front_end), **fields)
    except (OSError, SafetensorError, json.JSONDecodeError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(
            f"{path} is not a readable amrclassify model ({error}): give a file that `amrtrain train` wrote"
        ) from error
