"""What `classify` does with a pipe."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from amrclassify.batch.options import InputOptions
from amrclassify.batch.running import FileReport, selected
from amrclassify.cli.interrupts import interrupts
from amrclassify.errors import InputError, naming
from amrclassify.pipeline import make_pipeline
from amrclassify.recordings import RAW_FORMATS, format_name
from amrclassify.recordings.base import check_tuning
from amrclassify.recordings.playback import Validity, piped_chunks
from amrclassify.result import Report, Result
from amrclassify.selection import Selection

STANDARD_INPUT = "-"
_SIGNALS_REMEMBERED = 10_000  # a pipe may run for weeks

Listener = Callable[[Result, bool], None]  # a Result, and whether it is news: a signal's start, change or end


def is_pipe(name: str) -> bool:
    return name == STANDARD_INPUT or (os.path.exists(name) and Path(name).is_fifo())  # noqa: PTH110, as Path's may raise


@contextmanager
def opened_pipe(name: str, options: InputOptions) -> Iterator[Iterator[np.ndarray]]:
    """Its chunks. Ctrl-C ends them as the closing of the pipe does, and waits for the caller's `interrupts.resume`."""
    encoding = RAW_FORMATS.get(options.format or format_name(Path(name).suffix))
    if encoding is None:
        raise InputError(f"a pipe carries raw samples: give --format ({', '.join(RAW_FORMATS)})")
    check_tuning(options.sample_rate, options.center_frequency)
    with sys.stdin.buffer if name == STANDARD_INPUT else Path(name).open("rb") as stream:
        if stream.isatty():
            raise InputError("nothing is piped in: put a program before it, as in `rtl_sdr - | amrclassify ...`")
        yield interrupts.until_received(piped_chunks(stream, encoding))  # type: ignore[arg-type]


def follow(name: str, options: InputOptions, selection: Selection, listener: Listener) -> FileReport:
    """The listener gets each selected Result as it comes."""
    try:
        return FileReport(name, None, selected(_report_on(name, options, selection, listener), selection))
    except BrokenPipeError:
        raise
    except (InputError, OSError) as error:
        return FileReport(name, error=naming(Path(name), error))


def _report_on(name: str, options: InputOptions, selection: Selection, listener: Listener) -> Report:
    finals: deque[Result] = deque(maxlen=_SIGNALS_REMEMBERED)
    shown: dict[int, tuple[str, str | None]] = {}

    def show(results: list[Result]) -> None:
        for result in results:
            if result in selection:
                listener(result, result.final or shown.get(result.signal_id) != (result.label, result.system))
                shown[result.signal_id] = result.label, result.system
            if result.final:
                finals.append(result)
                shown.pop(result.signal_id, None)

    with opened_pipe(name, options) as chunks:
        pipeline = make_pipeline(
            sample_rate=options.sample_rate, center_frequency=options.center_frequency, **options.keywords()
        )
        samples, validity = 0, Validity()
        for chunk in chunks:
            samples += len(chunk)
            validity.count(chunk)
            show(pipeline.push(chunk))
    if not samples:
        interrupts.resume()  # an interrupt is no fault of the pipe
        raise InputError("the pipe closed without a sample: check the program that feeds it")
    show(pipeline.finish())
    return validity.checked(pipeline.report(list(finals)))
