"""The one streaming path from samples to Results, under every interface."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from amrclassify.errors import InputError
from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.signals import SignalPipeline
from amrclassify.pipeline.windows import DEFAULT_POOL, WindowPipeline
from amrclassify.result import Report

if TYPE_CHECKING:
    from amrclassify.models.model import Model

Band = tuple[float, float]  # offset from the centre and width, in the sample rate's units


def make_pipeline(
    model: "Model", sample_rate: float | None = None, band: Band | None = None, pool: int = DEFAULT_POOL
) -> Pipeline:
    """The steps that the model's file asks for. A `sample_rate` of None or 0 is unknown."""
    rate = float(sample_rate or 1.0)
    if not 0 < rate < math.inf:
        raise InputError(f"the sample rate is {sample_rate}: give a positive number, or leave it out")
    if pool < 1 or pool != int(pool):
        raise InputError(f"cannot pool {pool} windows: give a whole number from 1 up")
    if model.spec.front_end is not None:
        return SignalPipeline(model, model.spec.front_end, rate, None if band is None else _edges(band, rate))
    if band is not None:
        raise InputError(f"{model.name} takes the stream as it comes and cannot watch a band: use a field model")
    return WindowPipeline(model, rate, int(pool))


def report_on(pipeline: Pipeline, chunks: Iterable[np.ndarray]) -> Report:
    """Run a whole stream through a new pipeline."""
    finals = [result for chunk in chunks for result in pipeline.push(chunk) if result.final]
    finals += pipeline.finish()
    return Report(*pipeline.verdict(finals), sorted(finals, key=lambda result: result.start_offset))


def _edges(band: Band, rate: float) -> tuple[float, float]:
    if np.shape(band) != (2,):
        raise InputError(f"the band is {band!r}: give it as (offset, width)")
    offset, width = band[0] / rate, band[1] / rate
    if not (abs(offset) <= 0.5 and width > 0):
        raise InputError(
            f"a band at {band[0]:g}, {band[1]:g} wide, is empty or outside +/-{rate / 2:g}: "
            "give the sample rate, and the offset and width in its units"
        )
    return max(offset - width / 2, -0.5), min(offset + width / 2, 0.5)
