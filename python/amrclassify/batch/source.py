"""A recording that a task is to read, in whichever process."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from amrclassify.batch.options import InputOptions
from amrclassify.models.catalogue import shipped_models
from amrclassify.recordings import Recording


@dataclass(frozen=True)
class Source:
    name: str  # as the user gave it
    options: InputOptions

    @cached_property
    def recording(self) -> Recording:
        return self.options.open(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels without the open recording, and with whole paths, because a worker may be in another folder."""
        model = self.options.model
        if isinstance(model, str) and model not in ("default", *shipped_models()):
            model = str(Path(model).expanduser().absolute())
        return Source, (str(Path(self.name).absolute()), replace(self.options, model=model))
