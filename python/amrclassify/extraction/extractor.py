"""Writing every signal of a recording, or of a stream, to a file of its own."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from amrclassify.api import classify
from amrclassify.errors import InputError
from amrclassify.extraction.delay_line import DelayLine
from amrclassify.extraction.downconverter import CLIPPED, Cut, Downconverter, Read, is_clipped
from amrclassify.extraction.excerpt import Excerpt, own_cut
from amrclassify.extraction.folder import Folder
from amrclassify.extraction.formats import Format, SigMF
from amrclassify.extraction.signals import Signal
from amrclassify.extraction.spool import SpooledSamples
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline import Pipeline
from amrclassify.pipeline.intake import UNKNOWN_RATE
from amrclassify.recordings import Recording
from amrclassify.recordings.playback import Validity
from amrclassify.result import Result
from amrclassify.selection import Selection

if TYPE_CHECKING:
    from amrclassify.models.spec import ModelSpec

_STREAM_DELAY = 3  # times the classifier's longest, so that a signal's width has settled before it is cut
_PATIENCE = 30  # seconds
_CLASSIFYING = 0.7  # of the work on a recording
_log = logging.getLogger("amrclassify")


class Extracted(NamedTuple):
    """A signal that was written."""

    path: Path  # for SigMF, that of the metadata
    result: Result  # its final one, in the input's offsets and frequencies


def check_job(spec: "ModelSpec", sample_rate: float | None, format: Format) -> None:
    """Raise whatever can be known before a sample is read."""
    if spec.front_end is None:
        raise InputError("a *-rml model finds no signals, so there is nothing to cut out: use a field model")
    if (sample_rate or UNKNOWN_RATE) == UNKNOWN_RATE and (format.output_rate or not isinstance(format, SigMF)):
        raise InputError("the sample rate is unknown: give it, or write SigMF without an output rate")
    Downconverter(DelayLine().read, sample_rate or UNKNOWN_RATE, format.output_rate)


def from_recording(
    recording: Recording,
    folder: Folder,
    stem: str,
    selection: Selection,
    progress: Callable[[float], None],
    **options: Any,
) -> Iterator[Extracted]:
    """It is read twice: to find its signals, and then to cut them out. `options` are for `classify`."""

    def read(first: int, count: int) -> np.ndarray:
        start, end = (min(max(position, 0), recording.length) for position in (first, first + count))
        before, after = (np.zeros(length, np.complex64) for length in (max(start - first, 0), count))
        return np.concatenate([before, *recording.chunks(start, end), after[: count - (end - start)]])[:count]

    extractor = _Extractor(read, recording.sample_rate or UNKNOWN_RATE, folder, stem, selection)
    classify(recording, progress=lambda share: progress(_CLASSIFYING * share), listener=extractor.note, **options)
    extractor.check()
    while extractor.position < recording.length:
        yield from extractor.cut_step(recording.length)
        progress(_CLASSIFYING + (1 - _CLASSIFYING) * extractor.position / recording.length)


def from_stream(
    chunks: Iterable[np.ndarray], pipeline: Pipeline, folder: Folder, stem: str, selection: Selection
) -> Iterator[Extracted]:
    """Each signal is written a few seconds after its end. The pipeline has to be new."""
    held, rate, validity, finals = DelayLine(), pipeline.intake.tuning.sample_rate, Validity(), []
    extractor = _Extractor(held.read, rate, folder, stem, selection)
    step, reach = extractor.downconverter.step_length, extractor.downconverter.reach
    delay = _STREAM_DELAY * TimeScale.at(rate).longest_delay + step + reach
    for chunk in chunks:
        validity.count(chunk)
        for first in range(0, len(chunk), step):
            held.append(part := chunk[first : first + step])
            for result in pipeline.push(part):
                extractor.note(result)
                finals = [result]
            while held.end - extractor.position >= delay:
                yield from extractor.cut_step(math.inf)
                held.forget(extractor.position - reach)
    if not held.end:
        raise InputError("the stream ended without a sample: check the program that feeds it")
    for result in pipeline.finish():
        extractor.note(result)
        finals = [result]
    validity.checked(pipeline.report(finals))
    while extractor.position < held.end:
        yield from extractor.cut_step(held.end)


class _Extractor:
    """Takes Results some way ahead of the samples that it cuts."""

    def __init__(self, read: Read, sample_rate: float, folder: Folder, stem: str, selection: Selection) -> None:
        self.downconverter = Downconverter(read, sample_rate, folder.format.output_rate)
        self.position = 0
        self._folder, self._stem, self._selection = folder, stem, selection
        self._unfinished: dict[int, Signal] = {}  # by id
        self._new: list[Signal] = []
        self._coming: deque[Signal] = deque()  # in order of start
        self._on: list[Signal] = []
        self._writing: dict[Signal, tuple[Cut, SpooledSamples]] = {}
        self._patience = _PATIENCE * TimeScale.at(sample_rate).second
        self._has_warned = False

    def note(self, result: Result) -> None:
        signal = self._unfinished.pop(result.signal_id, None)
        if signal and signal in self._writing and signal.has_jumped(result):  # it goes on in another file
            signal.end, signal = self.position, None
        if signal:
            signal.update(result)
        else:
            self._new.append(signal := Signal(result, least_margin=self._folder.format.least_margin))
        if not result.final:
            self._unfinished[result.signal_id] = signal

    def check(self) -> None:
        """Once all the signals are known, refuse now what would be refused after some had been written."""
        for signal in self._new:
            if signal.result in self._selection:
                self._folder.check(self._stem, Excerpt.of(self._cut_of(signal, signal.first)))

    def cut_step(self, length: float) -> Iterator[Extracted]:
        """`length` is the stream's, or infinite until that is known."""
        start = self.position
        end = self.position = int(min(start + self.downconverter.step_length, length))
        if self._new or self._unfinished:  # whose starts may have moved
            self._coming, self._new = deque(sorted([*self._coming, *self._new], key=lambda each: each.first)), []
        while self._coming and self._coming[0].first < end:
            self._on.append(self._coming.popleft())
        self.downconverter.enter(start, end, self._on)
        over = {signal for signal in self._on if signal.last <= end or end == length}
        for signal in self._on:
            if is_wanted := self._is_wanted(signal, start):
                cut, samples = self._writing.get(signal) or self._begin(signal, max(signal.first, start))
                count = cut.clock.index_at(min(signal.last, end))
                self._folder.append(samples, self.downconverter.cut(cut, range(samples.length, count)))
                if signal in over and signal.result in self._selection and count > 0:
                    samples.length = count  # after a long hang time, more has been cut than was sent
                    yield Extracted(self._folder.write(self._stem, Excerpt.of(cut), samples), signal.result)
            if (signal in over or not is_wanted) and signal in self._writing:
                self._writing.pop(signal)[1].discard()
        self._on = [signal for signal in self._on if signal not in over]

    def _is_wanted(self, signal: Signal, position: int) -> bool:
        """A young signal is kept in case its system is confirmed. One that never ends must not fill the disk."""
        may_be = not signal.result.final and position - signal.start < self._patience
        return may_be or signal.result in self._selection

    def _begin(self, signal: Signal, first: int) -> tuple[Cut, SpooledSamples]:
        cut, _ = self._writing[signal] = self._cut_of(signal, first), self._folder.new_samples()
        if is_clipped(cut) and not self._has_warned:
            self._has_warned = True
            _log.warning(CLIPPED)
        return self._writing[signal]

    def _cut_of(self, signal: Signal, first: int) -> Cut:
        format = self._folder.format  # until a signal has ended, its label may change
        return own_cut(
            signal, first, (format.for_signal(signal.result) if signal.result.final else format).rate_for(signal)
        )
