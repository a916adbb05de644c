"""The Python interface."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from amrclassify.errors import InputError
from amrclassify.io.playback import report_on_recording
from amrclassify.io.recording import Recording
from amrclassify.models.catalogue import locate
from amrclassify.pipeline import DEFAULT_POOL, Band, make_pipeline
from amrclassify.result import Report

if TYPE_CHECKING:
    from amrclassify.models.model import Model


def load(name_or_path: "str | os.PathLike[str] | Model" = "default", device: str = "auto") -> "Model":
    """Load a shipped model by name, or a model file; a loaded model is returned as it is.

    `device` is `auto`, `cpu`, `cuda` or `cuda:N`.
    """
    from amrclassify.models.file import load_file  # torch takes a second to import, so only when it is needed
    from amrclassify.models.model import Model

    return name_or_path if isinstance(name_or_path, Model) else load_file(locate(name_or_path), device)


def classify(
    samples: ArrayLike | Recording,
    sample_rate: float | None = None,
    model: "str | os.PathLike[str] | Model" = "default",
    device: str = "auto",
    band: Band | None = None,
    pool: int = DEFAULT_POOL,
    *,
    labels: Iterable[str] | str | None = None,
    threshold: float | None = None,
    center_frequency: float | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Report:
    """Name the signals in a 1-D array at any gain (complex I/Q, or real audio from a receiver), or in a Recording.

    `band` is the `(offset, width)` to watch, in the units of `sample_rate`, or in cycles per sample without one.
    `pool` is the number of windows per Result of a `*-rml` model. `labels` restricts the candidates, and under
    `threshold` the label is `unknown`. `center_frequency` is the radio's. `progress` hears the share that is done.
    """
    if not isinstance(samples, Recording):
        array = _one_signal(samples, "classify")
        samples = Recording(len(array), None, lambda first, count: array[first : first + count])
    recording = samples.tuned(sample_rate, center_frequency)
    pipeline = make_pipeline(load(model, device), recording.sample_rate, band, pool, labels=labels, threshold=threshold)
    return report_on_recording(pipeline, recording, progress)


def cumulants(samples: ArrayLike, order: int = 9) -> dict[tuple[int, int], complex]:
    """The cumulants of a 1-D signal once it has zero mean and unit power, from order 2 up to `order`.

    The key `(p, q)` is order `p` with `q` conjugates, where `q <= p/2`. BPSK's `(4, 2)` is -2.
    """
    from amrclassify.features.moments import batched_cumulants, pairs  # Numba is slow to import

    samples = _one_signal(samples, "cumulants")
    found = batched_cumulants(samples[None].astype(np.result_type(samples, np.complex64), copy=False), order)[0]
    if not found.any():
        raise InputError("the samples are constant, or hold NaN or infinity: give a finite signal that varies")
    return dict(zip(pairs(order), found.tolist(), strict=True))


def _one_signal(samples: ArrayLike, caller: str) -> np.ndarray:
    samples = np.asarray(samples)
    if samples.dtype.kind not in "cfiu":
        raise InputError(f"{caller} takes numbers, not {samples.dtype}: read a file with amrclassify.open_recording")
    if samples.ndim != 1 or not len(samples):
        raise InputError(f"{caller} takes a 1-D array of samples, not shape {samples.shape}: join I and Q as i + 1j*q")
    return samples
