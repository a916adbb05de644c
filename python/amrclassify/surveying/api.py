"""`amrclassify.survey`."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from amrclassify.api import load
from amrclassify.batch.executors import open_workers
from amrclassify.batch.files import each_once, files_among
from amrclassify.batch.options import InputOptions
from amrclassify.batch.running import classify_files, resumed_line
from amrclassify.errors import InputError
from amrclassify.frontend.detector_settings import Band, DetectorSettings
from amrclassify.pipeline import DEFAULT_POOL
from amrclassify.recordings.names import from_name_line
from amrclassify.selection import Selection
from amrclassify.surveying.baseline import compared
from amrclassify.surveying.emitters import emitters_in
from amrclassify.surveying.log_reading import is_log
from amrclassify.surveying.logs import LogCollector
from amrclassify.surveying.observations import Collector, Observations
from amrclassify.surveying.occupancy import occupancy_of
from amrclassify.surveying.recordings import collect_recording
from amrclassify.surveying.summary import Survey, WatchedBand, read_survey

if TYPE_CHECKING:
    from amrclassify.models.model import Model

PathLike = str | os.PathLike[str]


def survey(
    files: PathLike | Iterable[PathLike],
    sample_rate: float | None = None,
    model: "PathLike | Model" = "default",
    device: str = "auto",
    band: Band | None = None,
    pool: int = DEFAULT_POOL,
    *,
    baseline: Survey | dict[str, Any] | PathLike | None = None,
    only: Iterable[str] | str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    format: str | None = None,
    channel: int | None = None,
    labels: Iterable[str] | str | None = None,
    threshold: float | None = None,
    center_frequency: float | None = None,
    detector: DetectorSettings | None = None,
) -> Survey:
    """Group the signals of recordings and Result logs into emitters, and say how busy each is.

    Args:
        files: a recording, a log or a folder of them, or several of these.
        baseline: an earlier Survey, or its JSON as a file or a dict. Each emitter that differs gets a `change`.
        only: the labels, families and systems of the emitters that are wanted.
        jobs: processes to share the recordings among. Over 1, a script needs `if __name__ == "__main__":`.
        scheduler: the address of a Dask cluster to classify them on.

    The rest apply to recordings alone. `format` and `channel` are as in `open_recording`. `sample_rate`, `model`,
    `device`, `band`, `pool`, `labels`, `threshold`, `center_frequency` and `detector` are as in `classify`.

    Returns:
        A Survey. A file that cannot be read gets a line in its `errors`; if none can, InputError is raised.

    Example:
        `for emitter in survey("archive/", jobs=4).emitters: print(emitter.label, emitter.frequency, emitter.duty)`
    """
    given = [files] if isinstance(files, str | os.PathLike) else files
    if isinstance(given, np.ndarray) or not isinstance(given, Iterable):
        raise InputError("survey takes the paths of recordings, logs or folders: save the samples first")
    is_here = jobs == 1 and scheduler is None
    if isinstance(model, str | os.PathLike):
        model = os.fspath(model)
    elif not is_here:
        raise InputError("a loaded model cannot go to another process: give its name or its file")
    options = InputOptions(
        format=format,
        channel=channel,
        sample_rate=sample_rate,
        center_frequency=center_frequency,
        model=model,
        device=device,
        band=band,
        pool=pool,
        labels=labels if labels is None or isinstance(labels, str) else tuple(labels),
        threshold=threshold,
        detector=detector or DetectorSettings(),
    )
    options.check()
    names = [os.fspath(name) for name in given]
    if is_here and not all(is_log(Path(name)) for name in files_among(names, is_log)[0]):
        options = replace(options, model=load(model, device))  # so that the caller's torch keeps its threads
    found = survey_files(names, options, baseline, only, jobs, scheduler)
    if found.errors and not found.watched:
        raise InputError(found.errors[0])
    return found


def survey_files(
    names: Sequence[str],
    options: InputOptions,
    baseline: Survey | dict[str, Any] | PathLike | None,
    only: Iterable[str] | str | None,
    jobs: int,
    scheduler: str | None,
    progress: Callable[[float, int], None] = lambda files_done, files: None,
) -> Survey:
    if not names:
        raise InputError("there is nothing to survey: give recordings, logs or folders")
    earlier = None if baseline is None else read_survey(baseline)
    selection = Selection(only, options.model_labels())
    collector, resumed, from_names = Collector(), 0, []
    found, errors = files_among(names, is_log)
    is_a_log = {name: is_log(Path(name)) for name in each_once(found)}
    recordings = [name for name in is_a_log if not is_a_log[name]]
    with (
        open_workers(jobs, scheduler) as workers,
        closing(classify_files(recordings, options, workers, progress=progress)) as file_reports,
    ):
        for file_report in file_reports:
            errors += [file_report.error] if file_report.error else []
            resumed += file_report.is_resumed
            if file_report.recording and file_report.report:
                collect_recording(collector, file_report.recording, file_report.report.signals, options)
                from_names += [(file_report.name, file_report.recording.from_name)] * bool(
                    file_report.recording.from_name
                )
    logs = LogCollector(collector)
    logs.collect([Path(name) for name in is_a_log if is_a_log[name]])
    notes = [resumed_line(resumed)] * bool(resumed)
    if from_names:
        others = f", and likewise for {len(from_names) - 1:,} more" * (len(from_names) > 1)
        notes.append(from_name_line(*from_names[0]) + others)
    return _summary(collector.finish(), selection, earlier, errors + logs.errors, notes + logs.notes)


def _summary(
    observed: Observations, selection: Selection, baseline: Survey | None, errors: list[str], notes: list[str]
) -> Survey:
    found = list(emitters_in(observed))
    emitters = [emitter for emitter, _ in found]
    if baseline:
        emitters = compared(emitters, observed.watched, baseline)
    emitters = sorted((each for each in emitters if each in selection), key=lambda each: (each.scale, each.frequency))
    watched = [
        WatchedBand(view.scale.name.lower(), low, high, times.total)
        for view, times in sorted(observed.watched.times.items(), key=lambda item: item[0])
        for low, high in view.bands
    ]
    summary = Survey(emitters, watched, selection.names, errors, notes)
    chosen = [signals for emitter, signals in found if emitter in selection]
    summary.occupancy.extend(occupancy_of(observed, np.concatenate([np.empty(0, int), *chosen])))
    return summary
