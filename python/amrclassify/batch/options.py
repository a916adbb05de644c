"""How to read a recording, and what to look for in it."""

import gc
import os
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from amrclassify.api import load
from amrclassify.errors import InputError
from amrclassify.frontend.detector_settings import Band, DetectorSettings
from amrclassify.models.catalogue import locate
from amrclassify.models.spec import ModelSpec, read_spec
from amrclassify.pipeline import DEFAULT_POOL
from amrclassify.pipeline.verdicts import Judge
from amrclassify.recordings import Recording, open_recording

if TYPE_CHECKING:
    from amrclassify.models.model import Model


@dataclass(frozen=True)
class InputOptions:
    """The arguments of `open_recording` and `classify`, as values that can be sent to another process.

    Example:
        `classify(options.open("capture.cu8"), **options.keywords())`
    """

    format: str | None = None
    channel: int | None = None
    sample_rate: float | None = None
    center_frequency: float | None = None
    model: "str | Model" = "default"  # a loaded one cannot be sent
    device: str = "auto"
    band: Band | None = None
    pool: int = DEFAULT_POOL
    labels: str | tuple[str, ...] | None = None
    threshold: float | None = None
    detector: DetectorSettings = field(default_factory=DetectorSettings)

    def check(self) -> None:
        """Raise what would be wrong for every file, without importing torch."""
        if (self.sample_rate or 0) < 0:
            raise InputError(f"the sample rate is {self.sample_rate:g}: give a positive number, or leave it out")
        judge = Judge(self.model_labels(), 0)
        judge.set_labels(self.labels)
        judge.set_threshold(self.threshold)

    def model_labels(self) -> list[str]:
        return list(self.model_spec().labels)

    def model_spec(self) -> ModelSpec:
        return read_spec(locate(self.model)) if isinstance(self.model, str) else self.model.spec

    def open(self, path: str | os.PathLike[str]) -> Recording:
        return open_recording(path, self.format, self.channel).tuned(self.sample_rate, self.center_frequency)

    def keywords(self) -> dict[str, Any]:
        """For `classify` or `make_pipeline`, with the model loaded. They leave out the tuning, which `open` applies."""
        settings = {name: getattr(self, name) for name in ("band", "pool", "labels", "threshold", "detector")}
        if not isinstance(self.model, str):
            return {"model": self.model, **settings}
        return {"model": _model(self.model, self.device, locate(self.model).stat().st_mtime_ns), **settings}


@lru_cache(maxsize=4)
def _model(name: str, device: str, modified: int) -> "Model":
    """A cluster's worker outlives the run, so a file that has been `modified` is loaded again."""
    # What torch and Numba import lives until the end. Searching it for garbage, then and at exit, takes a second.
    gc.disable()
    try:
        import torch

        torch.set_num_threads(1)  # the batches are too small to share out; jobs are what use more cores
        return load(name, device)
    finally:
        gc.freeze()
        gc.enable()
