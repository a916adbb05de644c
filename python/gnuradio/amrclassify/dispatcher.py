"""The router's way from a tagged stream to what waits at its outputs."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
import pmt

from amrclassify import InputError, Result
from amrclassify.extraction.delay_line import DelayLine
from amrclassify.extraction.excerpt import Excerpt
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline.intake import UNKNOWN_RATE, checked_rate
from amrclassify.result import NOISE
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.allocator import Allocator, Fragment, Run
from gnuradio.amrclassify.buffers import SampleQueue
from gnuradio.amrclassify.faults import logging_errors
from gnuradio.amrclassify.messages import LogOnce, number_from, result_from, to_pmt
from gnuradio.amrclassify.publisher import LABEL_TAG, OFFSET_TAG, RATE_TAG, RESULT_TAG, SIGNAL_TAG, offset_shift
from gnuradio.amrclassify.radio_tags import is_radio_tag, radio_tags_for
from gnuradio.amrclassify.routes import Routes
from gnuradio.amrclassify.signal_table import SignalTable

DEFAULT_LOOK_BACK = 2**18
LONGEST_LOOK_BACK = 2**26
START_TAG, END_TAG = pmt.intern("modulation_start"), pmt.intern("modulation_end")

# The look-back, as so many times the classifier's longest delay.
_SLOW_ROUTES = 3
_WITH_MARGIN = 1.25  # which also allows for the time that the model takes behind a radio
_LEAST_ROOM = 2**15  # samples that are taken in beyond what is due, so that a radio is not held up meanwhile
_RESULT_KEYS = {str(key) for key in (LABEL_TAG, RESULT_TAG, SIGNAL_TAG)}
_MALFORMED = "a malformed modulation tag is ignored"
_SOURCE = pmt.intern("router")


class Dispatcher:
    """For one stream. Positions count all its samples, because the scheduler's counts restart at `unlock()`.

    Steps end at fixed positions, and each is sent knowing the tags of `look_back` more samples and no others. So the
    outputs do not depend on how the stream was chunked.
    """

    def __init__(
        self,
        routes: Routes,
        look_back: int,
        center: bool,
        fill: bool,
        sample_rate: float,
        output_rate: float | None,
        log: LogOnce,
    ) -> None:
        self.queues = [SampleQueue() for _ in range(len(routes))]
        self._routes, self._look_back, self._fill, self._log = routes, look_back, fill, log
        self._given_rate, self._output_rate = sample_rate, output_rate
        self._held, self._signals = DelayLine(), SignalTable()
        self._allocator = Allocator(routes, self._held.read, output_rate, center, log.warn)
        self._sent = 0
        self._ahead = 0  # the classifier's offsets, less the scheduler's
        self._result_tags: deque[tuple[int, int, gr.tag_t]] = deque()  # each with its position, and its Result's shift
        self._shift = 0
        self._others: deque[tuple[int, gr.tag_t]] = deque()
        self._rates: deque[tuple[int, float]] = deque()  # those that are yet to come into force
        self._sources: set[str] = set()  # the classifiers that tell of every signal in this run
        self._fault: object = None  # why the allocator has no clock
        self._checked_model: str | None = None
        self._set_rate(sample_rate)

    @property
    def missed(self) -> int:
        return self._allocator.missed

    @property
    def room(self) -> int:
        """How many more samples it takes now."""
        return max(self._due_at() - self._held.end + max(self._allocator.downconverter.step_length, _LEAST_ROOM), 0)

    def resume(self, longest_delay: int) -> None:
        """A run of the flowgraph begins. Its classifier may begin afresh, and never end the signals from before."""
        self._read_results(math.inf)
        self._signals.end_all(self._held.end)
        self._ahead, self._sources, self._signals.is_tracked = 0, set(), False
        self._allow_for(longest_delay)

    def take(self, samples: np.ndarray, tags: Iterable["gr.tag_t"], first: int) -> None:
        """`first` is the scheduler's offset of the first sample."""
        to_position = self._held.end - first
        # The offset comes before all else, and a label before its Result, which says more and so replaces it.
        for tag in sorted(
            tags, key=lambda tag: (tag.offset, pmt.eq(tag.key, RESULT_TAG) - pmt.eq(tag.key, OFFSET_TAG))
        ):
            with logging_errors(self._log, _MALFORMED):
                self._sort(tag, tag.offset + to_position, to_position)
        self._shift = to_position - self._ahead
        self._held.append(samples)

    def take_untagged(self, source: str, results: list["pmt.pmt_base"]) -> None:
        for result in results if source in self._sources else ():
            tag = gr.python_to_tag((0, SIGNAL_TAG, result, pmt.intern(source)))
            self._result_tags.append((self._held.end - 1, self._shift, tag))

    def has_work(self, is_over: bool) -> bool:
        return any(self.queues) or self.is_due(is_over)

    def is_due(self, is_over: bool) -> bool:
        return not any(self.queues) and self._held.end >= (self._sent + 1 if is_over else self._due_at())

    def dispatch(self, is_over: bool, wants_fragments: bool) -> list[Fragment]:
        """Put the next step in the queues."""
        fragments, start = [], self._sent
        self._read_results(self._step_end() + self._look_back)
        while self._rates and self._rates[0][0] <= start:
            self._set_rate(self._rates.popleft()[1])
        end = self._step_end()
        if is_over and self._held.end - end < self._allocator.downconverter.reach:
            end = self._held.end
            self._read_results(math.inf)
            self._signals.end_all(end)
        others = []
        while self._others and self._others[0][0] < end:
            others.append(self._others.popleft())
        with logging_errors(self._log, "routing failed, and some samples are lost"):
            runs = self._allocator.runs(start, end, self._signals.signals_until(end))
            fragments = list(self._allocator.fragments(start, end)) if wants_fragments else []
            self._enqueue(runs, start, end, others)
        if self.missed and not wants_fragments:
            self._log.warn("a signal found no free output: repeat its route, or take it from the port `pdus`")
        self._sent = end
        self._signals.forget(end)
        self._allocator.forget(end)
        self._held.forget(end - self._allocator.downconverter.reach)
        return fragments

    def _step_end(self) -> int:
        changes = (position for position, _ in self._rates if position > self._sent)
        return min(self._sent + self._allocator.downconverter.step_length, next(changes, 2**63))

    def _due_at(self) -> int:
        return self._step_end() + max(self._look_back, self._allocator.downconverter.reach)

    def _allow_for(self, longest_delay: int) -> None:
        if self._look_back >= DEFAULT_LOOK_BACK:
            factor = _SLOW_ROUTES if self._routes.are_slow else _WITH_MARGIN if self._output_rate else 1
            wanted = int(factor * longest_delay)
            self._look_back = max(self._look_back, min(wanted, LONGEST_LOOK_BACK), longest_delay)

    def _sort(self, tag: "gr.tag_t", position: int, to_position: int) -> None:
        if str(tag.key) in _RESULT_KEYS:
            self._result_tags.append((position, to_position - self._ahead, tag))
        elif pmt.eq(tag.key, OFFSET_TAG):
            self._ahead = offset_shift(tag)
        elif pmt.eq(tag.key, RATE_TAG):
            rate = checked_rate(number_from(tag.value))
            self._signals.is_tracked = True
            self._sources.add(str(tag.srcid))
            self._allow_for(TimeScale.at(rate).longest_delay)
            if rate != UNKNOWN_RATE and rate != (self._rates[-1][1] if self._rates else self._rate):
                self._rates.append((position, rate))
                if not position and self._given_rate != UNKNOWN_RATE:
                    self._log.warn("the sample rate differs from the classifier's, which is taken instead", rate)
        elif not (self._output_rate and is_radio_tag(tag)):  # which would be wrong for the output
            self._others.append((position, tag))

    def _read_results(self, before: float) -> None:
        while self._result_tags and self._result_tags[0][0] < before:
            position, shift, tag = self._result_tags.popleft()
            with logging_errors(self._log, _MALFORMED):
                if pmt.eq(tag.key, LABEL_TAG):
                    self._signals.note_label(pmt.symbol_to_string(tag.value), self._rate, position)
                elif pmt.eq(tag.key, SIGNAL_TAG):
                    self._signals.note(str(tag.srcid), self._result_in(tag), shift, self._sent)
                else:
                    earliest = max(position - self._look_back, self._sent)
                    self._signals.note_strongest(self._result_in(tag), shift, earliest, position)

    def _result_in(self, tag: "gr.tag_t") -> Result:
        result = result_from(tag.value)
        if result.label != NOISE and result.model != self._checked_model:
            self._checked_model, labels = result.model, list(result.probabilities)
            if missing := self._routes.missing_from(labels):
                self._log.warn("a route names no label, family or system of the model's", f"{missing} for {labels}")
        if result.sample_rate == UNKNOWN_RATE:
            return result.at_rate(self._given_rate)
        if self._rate == UNKNOWN_RATE and not (self._rates or self._signals.is_tracked):
            self._rates.append((self._sent, result.sample_rate))
        return result

    def _set_rate(self, sample_rate: float) -> None:
        self._rate = sample_rate
        try:
            self._allocator.set_sample_rate(sample_rate, self._sent)
        except InputError as error:
            self._fault = "the sample rate is unknown: give it" if sample_rate == UNKNOWN_RATE else error

    def _enqueue(self, runs: list[list[Run]], start: int, end: int, others: list[tuple[int, "gr.tag_t"]]) -> None:
        if (clock := self._allocator.clock) is None:
            self._log.error("nothing can be resampled, so the outputs are empty", self._fault)
            return
        placed = [(min(clock.index_at(position), clock.index_at(end) - 1), tag) for position, tag in others]
        for queue, its_runs in zip(self.queues, runs, strict=True):
            index = clock.index_at(start)
            for run in its_runs:
                self._idle(queue, run.indices.start - index)
                tags = [*self._marks(run), *(each for each in placed if each[0] in run.indices)]
                ahead = queue.taken - run.indices.start
                queue.put(run.samples, sorted(((at + ahead, tag) for at, tag in tags), key=lambda each: each[0]))
                index = run.indices.stop
            self._idle(queue, clock.index_at(end) - index)

    def _idle(self, queue: SampleQueue, count: int) -> None:
        if self._fill and count > 0:
            queue.put_zeros(count)

    def _marks(self, run: Run) -> Iterator[tuple[int, "gr.tag_t"]]:
        """The tags on a signal's first and last samples."""
        result, marks = run.cut.signal.result, []
        if run.begins:
            marks += [(LABEL_TAG, pmt.intern(result.label))] + [(RESULT_TAG, to_pmt(result))] * bool(result.model)
        if run.begins and self._output_rate:
            excerpt = Excerpt.of(run.cut, run.indices.start)
            marks += [(START_TAG, to_pmt(result))]
            marks += radio_tags_for(self._output_rate, excerpt.center_frequency, excerpt.time)
        yield from ((run.indices[0], gr.python_to_tag((0, key, value, _SOURCE))) for key, value in marks)
        if run.ends and self._output_rate:
            yield run.indices[-1], gr.python_to_tag((0, END_TAG, to_pmt(result), _SOURCE))
