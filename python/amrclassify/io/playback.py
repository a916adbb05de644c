"""Sending a recording or a pipe through a pipeline."""

from collections.abc import Callable, Iterator
from io import BufferedIOBase

import numpy as np

from amrclassify.io.base import Recording
from amrclassify.io.encoding import Encoding
from amrclassify.io.metadata import Capture
from amrclassify.pipeline import Pipeline
from amrclassify.result import Report, Result

_LONGEST_JITTER = 0.1  # seconds by which a capture's time may be off before that counts as a gap in the recording
_PIPE_BYTES = 2**20


def report_on_recording(pipeline: Pipeline, recording: Recording, progress: Callable[[float], None]) -> Report:
    """Run a new pipeline, made for the recording's rate, over all of it. `progress` hears the share that is done."""
    finals: list[Result] = []
    ends = [*(capture.start for capture in recording.captures[1:]), recording.length]
    frequency, done = None, 0
    for capture, end in zip(recording.captures, ends, strict=True):
        is_retuned = capture.center_frequency not in (None, frequency)
        frequency = capture.center_frequency if is_retuned else frequency
        if not recording.sample_rate:  # without it, neither a frequency nor a time can be carried to a signal
            finals += pipeline.retune() if is_retuned else []
        elif is_retuned or _follows_gap(capture, pipeline):
            finals += pipeline.retune(None, capture.center_frequency, capture.time)
        elif capture.time is not None:
            pipeline.intake.set_time(capture.time)
        for chunk in recording.chunks(capture.start, end):
            finals += [result for result in pipeline.push(chunk) if result.final]
            done += len(chunk)
            progress(done / recording.length)
    return pipeline.report([result for result in finals + pipeline.finish() if result.final])


def _follows_gap(capture: Capture, pipeline: Pipeline) -> bool:
    expected = pipeline.intake.tuning.time_at(capture.start)
    return capture.time is not None and expected is not None and abs(capture.time - expected) > _LONGEST_JITTER


def piped_chunks(stream: BufferedIOBase, encoding: Encoding) -> Iterator[np.ndarray]:
    """Samples as soon as they arrive, until the writer closes the pipe."""
    pending = bytearray()
    while arrived := stream.read1(_PIPE_BYTES):
        data = pending + arrived
        pending = data[len(data) - len(data) % encoding.sample_bytes :]
        yield encoding.decode(np.frombuffer(data, np.uint8)).astype(np.complex64, copy=False)
