"""Working through many recordings, wherever their tasks run."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from amrclassify.api import classify
from amrclassify.batch.executors import WorkerLostError, Workers
from amrclassify.batch.options import InputOptions
from amrclassify.batch.parts import classify_part, parts_of
from amrclassify.batch.resume import FinishedFiles
from amrclassify.batch.source import Source
from amrclassify.batch.stitching import report_of, stitched
from amrclassify.errors import AmrError, InputError, brief, naming
from amrclassify.frontend.trace import DetectorTrace
from amrclassify.recordings import Recording
from amrclassify.result import Report
from amrclassify.selection import Selection

NONE_SELECTED = "none"  # the label of a file that has signals, but none of those that were asked for

_REFRESH = 0.1  # seconds
_TASKS_PER_WORKER = 2  # so that none waits for its next
_MOST_WAITING = 256  # finished files that wait in memory for a slow one before them


@dataclass(frozen=True)
class FileReport:
    """One file's Report, or the reason that it has none."""

    name: str
    recording: Recording | None = None
    report: Report | None = None
    error: str | None = None  # there can be a report too, when only the picture failed
    is_resumed: bool = False


@dataclass(frozen=True)
class Outputs:
    """What is wanted of each file."""

    selection: Selection = field(default_factory=Selection)
    pictures: dict[str, Path] = field(default_factory=dict)  # by the file's name
    explain: bool = False


# One file's work yields tasks that can run side by side, and is sent their results.
_Work = Generator[list[Callable[[], Any]], list[Any], FileReport]


def classify_files(
    names: Sequence[str],
    options: InputOptions,
    workers: Workers,
    outputs: Outputs | None = None,
    progress: Callable[[float, int], None] = lambda files_done, files: None,
) -> Generator[FileReport, None, None]:
    """Each file's FileReport, as soon as it and those before it are done. A bad file has an `error`, and stops nothing.

    If the caller stops before the end, the next call with the same options does not repeat the finished files.
    """
    outputs, finished = outputs or Outputs(), FinishedFiles() if len(names) > 1 else None
    queue: deque[_File] = deque()
    begun = 0

    def work_on(name: str) -> _Work:
        # Where there are files enough to keep the workers busy, only a very long one is cut.
        least_parts = None if workers.is_here else -(-workers.count() // len(names))
        within = partial(lambda before, share: progress(before + share, len(names)), begun) if workers.is_here else None
        return _work(Source(name, options), outputs, least_parts, finished, within)

    while queue or begun < len(names):
        running = [future for file in queue for future in file.futures if not future.done()]
        if queue and queue[0].file_report:
            yield queue[0].file_report
            queue.popleft()
        elif ready := next((file for file in queue if file.is_ready), None):
            ready.advance()
        elif begun < len(names) and _has_room(workers, len(running), sum(bool(file.file_report) for file in queue)):
            queue.append(_File(work_on(names[begun]), workers))
            begun += 1
        else:
            wait(running, _REFRESH, FIRST_COMPLETED)
            progress(begun - sum(1 - file.share_done for file in queue), len(names))
    if finished:
        finished.forget()


def resumed_line(files: int) -> str:
    return f"resumed a run that had finished {files:,} of these files"


def selected(report: Report, selection: Selection) -> Report:
    signals = [signal for signal in report.signals if signal in selection]
    return report if len(signals) == len(report.signals) else report_of(signals, NONE_SELECTED, 0.0)


def _has_room(workers: Workers, running: int, waiting: int) -> bool:
    return waiting < _MOST_WAITING and running < _TASKS_PER_WORKER * workers.count()


class _File:
    def __init__(self, work: _Work, workers: Workers) -> None:
        self.file_report: FileReport | None = None
        self.futures: list[Future] = []
        self._work, self._workers = work, workers

    @property
    def is_ready(self) -> bool:
        return not self.file_report and all(future.done() for future in self.futures)

    @property
    def share_done(self) -> float:
        return sum(future.done() for future in self.futures) / len(self.futures) if self.futures else 1

    def advance(self) -> None:
        """Give the work its results, or their error, and start its next tasks."""
        futures, self.futures = self.futures, []
        try:
            step = partial(self._work.send, [self._workers.result(each) for each in futures] or None)  # type: ignore[arg-type]
        except Exception as error:
            step = partial(self._work.throw, error)
        try:
            self.futures = [self._workers.submit(task) for task in step()]
        except StopIteration as end:
            self.file_report = end.value


def _work(
    source: Source,
    outputs: Outputs,
    least_parts: int | None,
    finished: FinishedFiles | None,
    progress: Callable[[float], None] | None,
) -> _Work:
    recording = report = trace = None
    picture = outputs.pictures.get(source.name)
    try:
        recording = source.recording
        place = finished.place_for(source) if finished and not outputs.explain else None
        report = finished.read(place) if finished and place else None
        is_resumed = report is not None
        if report is None:
            parts = parts_of(source, least_parts) if least_parts and not outputs.explain else []
            if len(parts) > 1:
                report = stitched((yield [partial(classify_part, source, each) for each in parts]))
            else:
                ((report, trace),) = yield [partial(_classify_whole, source, outputs.explain, progress)]
            if finished and place:
                finished.write(place, report)
        report = selected(report, outputs.selection)
        if picture:
            yield [partial(_draw, source, report, trace, picture.absolute())]
        return FileReport(source.name, recording, report, None, is_resumed)
    except (InputError, OSError, WorkerLostError) as error:
        return FileReport(source.name, recording, report, naming(Path(source.name), error))
    except Exception as error:
        # A fault of the installation, the model or the cluster would meet every file. A bug may meet only this one.
        if finished is None or isinstance(error, AmrError | ImportError | RuntimeError):
            raise
        cause = (
            f"{source.name} could not be classified ({brief(repr(error))}): give it alone, to see where that happens"
        )
        return FileReport(source.name, recording, report, cause)


def _classify_whole(
    source: Source, explain: bool, progress: Callable[[float], None] | None
) -> tuple[Report, DetectorTrace | None]:
    trace = DetectorTrace() if explain else None
    keywords: dict[str, Any] = source.options.keywords() | ({"progress": progress} if progress else {})
    return classify(source.recording, trace=trace, **keywords), trace


def _draw(source: Source, report: Report, trace: DetectorTrace | None, picture: Path) -> None:
    from amrclassify.output.plot import write_plot  # matplotlib is optional, and slow to import

    write_plot(picture, source.recording, report, Path(source.name).name, source.options.band, trace)
