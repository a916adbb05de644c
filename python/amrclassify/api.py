"""The Python interface."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from amrclassify.errors import InputError
from amrclassify.frontend.detector_settings import DetectorSettings
from amrclassify.frontend.trace import DetectorTrace
from amrclassify.models.catalogue import locate
from amrclassify.pipeline import DEFAULT_POOL, Band, make_pipeline
from amrclassify.recordings import Recording
from amrclassify.recordings.playback import report_on_recording
from amrclassify.result import Report, Result

if TYPE_CHECKING:
    from amrclassify.models.model import Model


def load(name_or_path: "str | os.PathLike[str] | Model" = "default", device: str = "auto") -> "Model":
    """Load a model once, to use it for many calls.

    Args:
        name_or_path: a name from `amrclassify models`, or a model file. A loaded model is returned as it is.
        device: `cpu`, `cuda`, `cuda:N`, or `auto` to have one chosen.

    Raises:
        ModelError: the name is unknown, or the file is damaged or newer than this release.
        DeviceError: there is no such device.

    Example:
        `model = load("kgnn-field", "cpu"); print(model.labels, classify(samples, model=model).label)`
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
    detector: DetectorSettings | None = None,
    trace: DetectorTrace | None = None,
    progress: Callable[[float], None] = lambda share: None,
    listener: Callable[[Result], None] = lambda result: None,
) -> Report:
    """Name the signals in a 1-D array at any gain (complex I/Q, or real audio from a receiver), or in a Recording.

    Args:
        samples: the array or the Recording.
        sample_rate: samples per second. Without it, frequencies are in cycles per sample.
        model: a shipped model's name, a model file, or a loaded model.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        band: the `(offset, width)` to watch. The offset may be an RF frequency if the tuning is known.
        pool: the number of windows per Result of a `*-rml` model.
        labels: the only labels that can occur.
        threshold: the confidence under which the label is `unknown`.
        center_frequency: the radio's, in hertz.
        detector: what counts as a signal.
        trace: is filled with what the detector saw and decided.
        progress: is called now and then with the share of the work that is done.
        listener: is called with every Result as it comes, also those before a signal's last.

    Returns:
        A Report, whose `signals` are the last Result of each signal, in order of start.

    Example:
        `for signal in classify(samples, 2.4e6).signals: print(signal.label, signal.relative_frequency)`
    """
    recording = as_recording(samples, "classify").tuned(sample_rate, center_frequency)
    pipeline = make_pipeline(
        load(model, device),
        recording.sample_rate,
        band,
        pool,
        labels=labels,
        threshold=threshold,
        center_frequency=recording.captures[0].center_frequency if recording.sample_rate else None,
        detector=detector,
        trace=trace,
    )
    return report_on_recording(pipeline, recording, progress, listener)


def as_recording(samples: ArrayLike | Recording, caller: str) -> Recording:
    if isinstance(samples, Recording):
        return samples
    array = _one_signal(samples, caller)
    return Recording(len(array), None, lambda first, count: array[first : first + count])


def cumulants(samples: ArrayLike, order: int = 9) -> dict[tuple[int, int], complex]:
    """The cumulants of a signal, once it has zero mean and unit power.

    Args:
        samples: a 1-D array at any gain. One sample for each symbol gives the textbook values.
        order: the highest order wanted, from 2 to 16.

    Returns:
        Each cumulant under the key `(p, q)`, which is order `p` with `q` conjugates, where `q <= p/2`.

    Example:
        `cumulants(numpy.tile([1, -1], 500), order=4)[4, 2]` is BPSK's C42, which is -2.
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
