"""The one streaming path from samples to Results, under every interface."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.detector_settings import Band, DetectorSettings
from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.verdicts import DEFAULT_THRESHOLD
from amrclassify.pipeline.windows import DEFAULT_POOL, WindowPipeline
from amrclassify.result import Report

if TYPE_CHECKING:
    from amrclassify.frontend.trace import DetectorTrace
    from amrclassify.models.model import Model

__all__ = ["DEFAULT_POOL", "DEFAULT_THRESHOLD", "Band", "Pipeline", "make_pipeline", "report_on"]


def make_pipeline(
    model: "Model",
    sample_rate: float | None = None,
    band: Band | None = None,
    pool: int = DEFAULT_POOL,
    *,
    labels: Iterable[str] | str | None = None,
    threshold: float | None = None,
    center_frequency: float | None = None,
    rx_time: float | None = None,
    detector: DetectorSettings | None = None,
    trace: "DetectorTrace | None" = None,
) -> Pipeline:
    """The steps that the model's file asks for.

    A `sample_rate` of None or 0 is unknown. `center_frequency` is the radio's, and `rx_time` the first sample's.
    The other arguments are those of `amrclassify.classify`.
    """
    from amrclassify.pipeline.signals import SignalPipeline  # Numba is slow to import

    if pool < 1 or pool != int(pool):
        raise InputError(f"cannot pool {pool} windows: give a whole number from 1 up")
    front_end = model.spec.front_end
    pipeline = WindowPipeline(model, int(pool)) if front_end is None else SignalPipeline(model, front_end, trace)
    pipeline.retune(sample_rate, center_frequency, rx_time)
    pipeline.set_band(band)
    pipeline.set_detector(detector)
    pipeline.set_labels(labels)
    pipeline.set_threshold(threshold)
    return pipeline


def report_on(pipeline: Pipeline, chunks: Iterable[np.ndarray]) -> Report:
    """Run a whole stream through a new pipeline."""
    finals = [result for chunk in chunks for result in pipeline.push(chunk) if result.final]
    return pipeline.report(finals + pipeline.finish())
