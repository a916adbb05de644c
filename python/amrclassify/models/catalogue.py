"""The shipped models, and the file behind a model's name."""

import os
from pathlib import Path

from amrclassify.errors import ModelError

DEFAULT = "conv-field"
_WEIGHTS = Path(__file__).parent.parent / "weights"


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_WEIGHTS.glob("*.safetensors"))}


def locate(name_or_path: str | os.PathLike[str]) -> Path:
    shipped = shipped_models()
    name = os.fspath(name_or_path)
    path = shipped.get(DEFAULT if name == "default" else name, Path(name).expanduser())
    if not path.is_file():
        raise ModelError(f"unknown model {name!r}: choose {', '.join(['default', *shipped])}, or a model file's path")
    return path
