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
    """Make a pipeline for a stream: `push` takes chunks of any size and `finish` ends it, and each returns its Results.

    Args:
        model: one from `amrclassify.load`.
        sample_rate: samples per second. None or 0 is unknown.
        center_frequency: the radio's, in hertz.
        rx_time: the time of the first sample, in seconds.

    `band`, `pool`, `labels`, `threshold`, `detector` and `trace` are as in `amrclassify.classify`.

    Example:
        `pipeline = make_pipeline(load(), 250e3); results = pipeline.push(samples) + pipeline.finish()`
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
