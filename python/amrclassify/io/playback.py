"""Sending a recording or a pipe through a pipeline."""

from collections.abc import Callable, Iterator
from io import BufferedIOBase

import numpy as np

from amrclassify.errors import InputError
from amrclassify.io.metadata import Capture
from amrclassify.io.recording import Recording
from amrclassify.io.recording.encoding import Encoding
from amrclassify.pipeline import Pipeline
from amrclassify.result import Report, Result

_LONGEST_JITTER = 0.1  # seconds by which a capture's time may be off before that counts as a gap in the recording
_PIPE_BYTES = 2**20
_PROBE_STEP = 61  # samples; a prime, so that it meets every place in a frame


class Validity:
    """The pipeline takes NaN and infinity as zero. This keeps a stream of them from passing for an empty band."""

    def __init__(self) -> None:
        self._seen = self._finite = 0

    def count(self, samples: np.ndarray) -> None:
        probed = samples[::_PROBE_STEP]
        self._seen += len(probed)
        self._finite += np.count_nonzero(np.isfinite(probed))

    def checked(self, report: Report) -> Report:
        if 2 * self._finite < self._seen and not (self._finite and report.signals):
            raise InputError("most or all of the samples are NaN or infinite: check their format, and what made them")
        return report


def report_on_recording(
    pipeline: Pipeline,
    recording: Recording,
    progress: Callable[[float], None],
    listener: Callable[[Result], None] = lambda result: None,
) -> Report:
    """Run a new pipeline, made for the recording's rate, over all of it. `progress` hears the share that is done."""
    finals: list[Result] = []
    for result in _results_of(pipeline, recording, validity := Validity(), progress):
        listener(result)
        finals += [result] * result.final
    return validity.checked(pipeline.report(finals))


def _results_of(
    pipeline: Pipeline, recording: Recording, validity: Validity, progress: Callable[[float], None]
) -> Iterator[Result]:
    ends = [*(capture.start for capture in recording.captures[1:]), recording.length]
    frequency, done = None, 0
    for capture, end in zip(recording.captures, ends, strict=True):
        is_retuned = capture.center_frequency not in (None, frequency)
        frequency = capture.center_frequency if is_retuned else frequency
        if not recording.sample_rate:  # without it, neither a frequency nor a time can be carried to a signal
            yield from pipeline.retune() if is_retuned or capture.dropped else []
        elif is_retuned or _follows_gap(capture, pipeline):
            yield from pipeline.retune(None, capture.center_frequency, _start_time(capture, pipeline))
        elif capture.time is not None:
            pipeline.intake.set_time(capture.time)
        for chunk in recording.chunks(capture.start, end):
            yield from pipeline.push(chunk)
            validity.count(chunk)
            done += len(chunk)
            progress(done / recording.length)
    yield from pipeline.finish()


def _follows_gap(capture: Capture, pipeline: Pipeline) -> bool:
    expected = pipeline.intake.tuning.time_at(capture.start)
    is_off = capture.time is not None and expected is not None and abs(capture.time - expected) > _LONGEST_JITTER
    return is_off or capture.dropped != 0


def _start_time(capture: Capture, pipeline: Pipeline) -> float | None:
    """The capture's own, or else that of the samples before it, plus the time that was lost in between."""
    tuning = pipeline.intake.tuning
    return tuning.time_at(capture.start + max(capture.dropped, 0)) if capture.time is None else capture.time


def piped_chunks(stream: BufferedIOBase, encoding: Encoding) -> Iterator[np.ndarray]:
    """Samples as soon as they arrive, until the writer closes the pipe."""
    pending = bytearray()
    while arrived := stream.read1(_PIPE_BYTES):
        data = pending + arrived
        pending = data[len(data) - len(data) % encoding.sample_bytes :]
        yield encoding.decode(np.frombuffer(data, np.uint8)).astype(np.complex64, copy=False)
