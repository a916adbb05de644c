"""Sending a recording or a pipe through a pipeline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from typing import NamedTuple

import numpy as np

from amrclassify.errors import InputError
from amrclassify.pipeline import Pipeline
from amrclassify.pipeline.intake import UNKNOWN_RATE, Tuning
from amrclassify.recordings import Recording
from amrclassify.recordings.encoding import Encoding
from amrclassify.result import Report, Result

_LONGEST_JITTER = 0.1  # seconds by which a capture's time may be off before that counts as a gap in the recording
_NO_SAMPLES = np.empty(0, np.complex64)
_PIPE_BYTES = 2**20
_PROBE_STEP = 61  # samples; a prime, so that it meets every place in a frame


@dataclass
class Validity:
    """The pipeline takes NaN and infinity as zero. This keeps a stream of them from passing for an empty band."""

    seen: int = 0
    finite: int = 0

    def count(self, samples: np.ndarray) -> None:
        probed = samples[::_PROBE_STEP]
        self.seen += len(probed)
        self.finite += int(np.count_nonzero(np.isfinite(probed)))

    def checked(self, report: Report) -> Report:
        if 2 * self.finite < self.seen and not (self.finite and report.signals):
            raise InputError("most or all of the samples are NaN or infinite: check their format, and what made them")
        return report


class TunedCapture(NamedTuple):
    """A capture, with the frequency and time that carry over from those before it."""

    start: int
    end: int
    tuning: Tuning
    is_break: bool  # a retune or a gap comes before it, and ends every signal


def tuned_captures(recording: Recording) -> Iterator[TunedCapture]:
    """Without a sample rate, neither a frequency nor a time can be carried to a signal."""
    ends = [*(capture.start for capture in recording.captures[1:]), recording.length]
    frequency, tuning = None, Tuning(recording.sample_rate or UNKNOWN_RATE)
    for capture, end in zip(recording.captures, ends, strict=True):
        is_break = capture.center_frequency not in (None, frequency) or capture.dropped != 0
        frequency = frequency if capture.center_frequency is None else capture.center_frequency
        if recording.sample_rate:
            expected, time = tuning.time_at(capture.start), capture.time
            is_break |= time is not None and expected is not None and abs(time - expected) > _LONGEST_JITTER
            if time is None and is_break:
                time = tuning.time_at(capture.start + max(capture.dropped, 0))
            stamps = tuning.time_stamps if time is None else ((capture.start, time),)
            tuning = Tuning(recording.sample_rate, frequency, stamps)
        if capture.start < min(end, recording.length):
            yield TunedCapture(capture.start, min(end, recording.length), tuning, is_break)


def played(pipeline: Pipeline, recording: Recording, start: int = 0) -> Iterator[tuple[np.ndarray, list[Result]]]:
    """Each chunk from sample `start` on, with its Results, whose offsets count from there. The caller finishes."""
    for first, end, tuning, is_break in tuned_captures(recording):
        if end <= start:
            continue
        if is_break or first <= start:
            yield _NO_SAMPLES, pipeline.retune(None, tuning.center_frequency, tuning.time_at(max(first, start)))
        elif tuning.time_stamps and tuning.time_stamps[0][0] == first:
            pipeline.intake.set_time(tuning.time_stamps[0][1])
        for chunk in recording.chunks(max(first, start), end, keep_real=True):
            yield chunk, pipeline.push(chunk)


def report_on_recording(
    pipeline: Pipeline,
    recording: Recording,
    progress: Callable[[float], None],
    listener: Callable[[Result], None] = lambda result: None,
) -> Report:
    """Run a new pipeline, made for the recording's rate, over all of it. `progress` is given the share that is done."""
    finals: list[Result] = []
    done, validity = 0, Validity()

    def collect(results: list[Result]) -> None:
        for result in results:
            listener(result)
            finals.extend([result] * result.final)

    for chunk, results in played(pipeline, recording):
        collect(results)
        validity.count(chunk)
        done += len(chunk)
        progress(done / recording.length)
    collect(pipeline.finish())
    return validity.checked(pipeline.report(finals))


def piped_chunks(stream: BufferedIOBase, encoding: Encoding) -> Iterator[np.ndarray]:
    """Samples as soon as they arrive, until the writer closes the pipe."""
    pending = bytearray()
    while arrived := stream.read1(_PIPE_BYTES):
        data = pending + arrived
        pending = data[len(data) - len(data) % encoding.sample_bytes :]
        chunk = encoding.decode(np.frombuffer(data, np.uint8))
        yield chunk.astype(np.complex64 if np.iscomplexobj(chunk) else np.float32, copy=False)
