"""What `classify` does with one file or pipe."""

import gc
import json
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from amrclassify.api import classify, load
from amrclassify.cli.interrupts import interrupts
from amrclassify.errors import InputError, naming
from amrclassify.frontend.detector_settings import DetectorSettings
from amrclassify.frontend.trace import DetectorTrace
from amrclassify.io.playback import Validity, piped_chunks
from amrclassify.io.recording import RAW_FORMATS, format_name, open_recording
from amrclassify.io.recording.base import Recording, check_tuning
from amrclassify.pipeline import Band, make_pipeline
from amrclassify.result import Report, Result
from amrclassify.tables import one_line

if TYPE_CHECKING:
    from amrclassify.models.model import Model

STANDARD_INPUT = "-"
_SIGNALS_REMEMBERED = 10_000  # of a pipe, which may run for weeks


@dataclass(frozen=True)
class Outcome:
    report: Report | None = None
    error: str | None = None  # there can be both, when only the picture failed
    from_name: dict[str, float] = field(default_factory=dict)  # as a Recording's


def is_pipe(name: str) -> bool:
    return name == STANDARD_INPUT or Path(name).is_fifo()


@dataclass(frozen=True)
class Task:
    """The command's options. Calling it classifies one source, in whichever process."""

    model: str
    device: str
    format: str | None
    channel: int | None
    rate: float | None
    frequency: float | None
    band: Band | None
    pool: int
    labels: str | None
    threshold: float | None
    detector: DetectorSettings
    json: bool
    explain: bool

    def __call__(self, name: str, picture: Path | None, progress: Callable[[float], None]) -> Outcome:
        report, from_name = None, {}
        try:
            if is_pipe(name):
                return Outcome(self._follow(name))
            recording = self.open(name)
            from_name = recording.from_name
            steps = 2 if picture else 1  # drawing reads the samples again
            trace = DetectorTrace() if self.explain else None
            report = classify(
                recording,
                model=_model(self.model, self.device),
                band=self.band,
                pool=self.pool,
                labels=self.labels,
                threshold=self.threshold,
                detector=self.detector,
                trace=trace,
                progress=lambda share: progress(share / steps),
            )
            if picture:
                from amrclassify.io.plot import write_plot  # matplotlib is optional, and slow to import

                write_plot(picture, recording, report, Path(name).name, self.band, trace)
            return Outcome(report, None, from_name)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            return Outcome(report, naming(Path(name), error), from_name)

    def open(self, name: str) -> Recording:
        return open_recording(name, self.format, self.channel).tuned(self.rate, self.frequency)

    def _follow(self, name: str) -> Report:
        """Print each Result as it comes. A line of text is printed only for news: a signal's start, change or end."""
        encoding = RAW_FORMATS.get(self.format or format_name(Path(name).suffix))
        if encoding is None:
            raise InputError(f"a pipe carries raw samples: give --format ({', '.join(RAW_FORMATS)})")
        check_tuning(self.rate, self.frequency)
        finals: deque[Result] = deque(maxlen=_SIGNALS_REMEMBERED)
        shown: dict[int, str] = {}

        def show(results: list[Result]) -> None:
            for result in results:
                if self.json:
                    so_far = Report(result.label, result.confidence, [result])
                    print(json.dumps({"file": name, **so_far.to_dict(), "partial": True}), flush=True)
                elif result.final or shown.get(result.signal_id) != result.label:
                    print(one_line(result), flush=True)
                shown[result.signal_id] = result.label
                if result.final:
                    finals.append(result)
                    del shown[result.signal_id]

        with sys.stdin.buffer if name == STANDARD_INPUT else Path(name).open("rb") as stream:
            if stream.isatty():
                raise InputError("nothing is piped in: try `rtl_sdr - | amrclassify classify - --format cu8`")
            pipeline = make_pipeline(
                _model(self.model, self.device),
                self.rate,
                self.band,
                self.pool,
                labels=self.labels,
                threshold=self.threshold,
                center_frequency=self.frequency,
                detector=self.detector,
            )
            samples, validity = 0, Validity()
            # Ctrl-C ends the stream as the closing of the pipe does. The caller resumes once it has the report.
            for chunk in interrupts.until_received(piped_chunks(stream, encoding)):  # type: ignore[arg-type]
                samples += len(chunk)
                validity.count(chunk)
                show(pipeline.push(chunk))
        if not samples:
            interrupts.resume()  # an interrupt is no fault of the pipe
            raise InputError("the pipe closed without a sample: check the program that feeds it")
        show(pipeline.finish())
        return validity.checked(pipeline.report(list(finals)))


@cache
def _model(name: str, device: str) -> "Model":
    # What torch and Numba import lives until the end. Searching it for garbage, then and at exit, takes a second.
    gc.disable()
    try:
        import torch

        torch.set_num_threads(1)  # the batches are too small to share out; --jobs is what uses more cores
        return load(name, device)
    finally:
        gc.freeze()
        gc.enable()
