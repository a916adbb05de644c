"""What a model file says about its model. Reading it needs no torch."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError, safe_open

from amrclassify.errors import ModelError, brief
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.labels import LabelFacts, facts_of
from amrclassify.models import limits
from amrclassify.result import UNKNOWN
from amrclassify.schema import checked

FORMAT_VERSION = 3
OPEN_SET = "open-set"  # the head
_DETECTOR_SETTINGS = ("fft_size", "block_frames", "longest_segment_frames")  # which version 1 stored
_METADATA_KEY = "amrclassify"
_KINDS = {
    **dict.fromkeys(["architecture", "inputs", "head", "description"], str),
    **dict.fromkeys(["settings", "training"], dict),
    "temperature": limits.TEMPERATURE,
}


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
    label_table: dict[str, LabelFacts] = field(default_factory=dict)  # files before version 3 have none

    @property
    def outputs(self) -> tuple[str, ...]:
        """What each of the network's logits stands for."""
        return (*self.labels, UNKNOWN) if self.head == OPEN_SET else self.labels

    def facts_of(self, label: str) -> LabelFacts:
        return self.label_table.get(label) or facts_of(label)

    def to_metadata(self) -> dict[str, str]:
        whole = replace(self, label_table={label: self.facts_of(label) for label in self.labels})
        return {_METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION, **asdict(whole)})}


def read_spec(path: Path) -> ModelSpec:
    try:
        with safe_open(path, "numpy") as stored:
            fields = json.loads((stored.metadata() or {})[_METADATA_KEY])
        version = fields.pop("format_version")
        if version == 1 and fields["front_end"] is not None:
            fields["front_end"] = {
                key: value for key, value in fields["front_end"].items() if key not in _DETECTOR_SETTINGS
            }
        if version <= FORMAT_VERSION:
            return _checked(**fields)
    except (
        OSError,
        SafetensorError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
        msgspec.MsgspecError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else brief(error)
        raise ModelError(
            f"{path} is not a readable amrclassify model ({cause}): give a file that this release's amrtrain wrote"
        ) from error
    raise ModelError(f"{path} has model format {brief(version)}, newer than this release: upgrade gr-amrclassify")


def _checked(labels: object, front_end: dict[str, Any] | None, **fields: Any) -> ModelSpec:
    spec = ModelSpec(
        labels=limits.checked_labels(labels),
        front_end=None if front_end is None else limits.checked_front_end(front_end),
        label_table=msgspec.convert(fields.pop("label_table", {}), dict[str, LabelFacts]),
        **fields,
    )
    for name, kind in _KINDS.items():
        checked(name, getattr(spec, name), kind)
    return spec
