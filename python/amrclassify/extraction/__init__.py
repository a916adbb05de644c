"""Cutting signals out of a stream, for the router and for `extract`."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from amrclassify.api import as_recording, load
from amrclassify.recordings import Recording, open_recording
from amrclassify.selection import Selection

if TYPE_CHECKING:
    from amrclassify.extraction.extractor import Extracted
    from amrclassify.models.model import Model

OUTPUT_FORMATS = ("sigmf", "rtl_433", "urh", "inspectrum", "wav")


def extract(
    samples: str | os.PathLike[str] | Recording | ArrayLike,
    folder: str | os.PathLike[str],
    sample_rate: float | None = None,
    *,
    only: Iterable[str] | str | None = None,
    output_rate: float | None = None,
    output_format: str = "sigmf",
    force: bool = False,
    name: str | None = None,
    center_frequency: float | None = None,
    model: "str | os.PathLike[str] | Model" = "default",
    device: str = "auto",
    progress: Callable[[float], None] = lambda share: None,
    **options: Any,
) -> "list[Extracted]":
    """Write each signal to a recording of its own: centred, filtered to its width, and resampled.

    Args:
        samples: a recording's path, a Recording, or a 1-D array.
        folder: where the files go. It is made if need be.
        sample_rate: samples per second, if the recording does not say.
        only: the labels, families and systems to keep, or None for all.
        output_rate: samples per second in each file, or None for a rate that suits each signal.
        output_format: `sigmf`, `rtl_433`, `urh`, `inspectrum`, or `wav` for demodulated sound.
        force: replace files of the same names. Without it, nothing is written if one is there.
        name: what the files' names begin with. By default it is the recording's name, or `signal`.
        center_frequency: the radio's, in hertz, if the recording does not say.
        model: a shipped model's name, a model file, or a loaded model.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        progress: is called now and then with the share of the work that is done.
        options: `band`, `labels`, `threshold` and `detector`, as for `classify`.

    Returns:
        For each signal, in order of start, its file's `path` and its final `result`.

    Example:
        `for path, result in extract("capture.sigmf-meta", "signals", only="FM"): print(path, result.snr_db)`
    """
    from amrclassify.extraction.extractor import check_job, from_recording  # Numba is slow to import
    from amrclassify.extraction.folder import Folder
    from amrclassify.extraction.formats import format_named, plain_stem

    if isinstance(samples, str | os.PathLike):
        name, samples = name or os.fspath(samples), open_recording(samples)
    recording = as_recording(samples, "extract").tuned(sample_rate, center_frequency)
    format, model = format_named(output_format, output_rate), load(model, device)
    selection = Selection(only, model.labels)
    check_job(model.spec, recording.sample_rate, format)
    with closing(Folder(folder, format, force)) as target:
        written = from_recording(recording, target, plain_stem(name or ""), selection, progress, model=model, **options)
        return sorted(written, key=lambda each: each.result.start_offset)
