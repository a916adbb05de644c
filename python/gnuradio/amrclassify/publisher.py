"""What the classifier block says: its messages and its tags."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import msgspec
import pmt

from amrclassify import Result
from amrclassify.pipeline.dwells import DwellJoiner
from amrclassify.pipeline.radio_intake import Retune
from amrclassify.pipeline.strongest import Strongest
from amrclassify.pipeline.worker import StepResults
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.messages import from_integer, number_from, to_pmt

RESULT_PORT = pmt.intern("result")
FREQ_PORT = pmt.intern("freq")
# What only a log wants, as tuples: (RETUNE, offset, sample rate, frequency, time), (PENDING, a Result at a stop),
# and (DWELL, the bytes of a Dwell as JSON).
LOG_PORT = pmt.intern("log")
RETUNE, PENDING, DWELL = pmt.intern("retune"), pmt.intern("pending"), pmt.intern("dwell")
LABEL_TAG = pmt.intern("modulation")
RESULT_TAG = pmt.intern("modulation_result")
OFFSET_TAG = pmt.intern("modulation_offset")
# Only for a router, which takes them off: every Result, and the sample rate wherever it may have changed.
SIGNAL_TAG = pmt.intern("modulation_signal")
RATE_TAG = pmt.intern("modulation_rate")


def offset_shift(tag: "gr.tag_t") -> int:
    """From an `OFFSET_TAG`, what to add to the scheduler's offsets in this run to get those of the Results."""
    return int(number_from(tag.value) or 0) - tag.offset


class Publisher:
    """For one stream, which may outlast several runs of its flowgraph."""

    def __init__(self, block: "gr.basic_block", tracked: bool) -> None:
        self._block = block
        self._strongest = Strongest(tracked)
        self._changes: deque[tuple[int, Result]] = deque()  # each with the sample at which it became known
        self._free = 0  # the first sample after the latest tag's
        self._resumed_at = 0
        self._pending: list[pmt.pmt_base] = []
        self._dwells = DwellJoiner()
        self._tracked, self._has_router = tracked, False
        self._for_router: deque[tuple[int, pmt.pmt_base]] = deque()  # Results, each with the sample of its tag
        self._rates: deque[tuple[int, float]] = deque()  # those that are yet to come into force
        self._rate: float | None = None
        self._unfinished: dict[int, Result] = {}

    def publish(self, step: StepResults) -> None:
        is_wanted = self._has_router or not pmt.is_null(self._block.message_subscribers(RESULT_PORT))
        messages = []
        for result in (step.results or ()) if is_wanted else ():
            messages.append(to_pmt(result))
            self._block.message_port_pub(RESULT_PORT, messages[-1])
        self._follow(step, messages)
        self._publish_dwells(step)
        if (frequency := self._strongest.new_frequency()) is not None:
            self._block.message_port_pub(FREQ_PORT, pmt.cons(FREQ_PORT, pmt.from_double(frequency)))

    def publish_retune(self, retune: Retune) -> None:
        offset, tuning = retune
        self._rates.append((offset, tuning.sample_rate))
        values = map(pmt.to_pmt, (tuning.sample_rate, tuning.center_frequency, tuning.time_at(offset)))
        self._block.message_port_pub(LOG_PORT, pmt.make_tuple(RETUNE, from_integer(offset), *values))

    def stop(self, steps: Iterable[StepResults]) -> list[Result]:
        """Return the Results of the last steps. On `result` they might be lost, so they go only to the logs."""
        results: list[Result] = []
        self._pending = []
        for step in (steps := list(steps)):
            results += step.results or ()
            self._pending += (messages := list(map(to_pmt, step.results or ())))
            self._follow(step, messages)
        for message in self._pending:
            self._block.message_port_pub(LOG_PORT, pmt.make_tuple(PENDING, message))
        for step in steps:
            self._publish_dwells(step)
        return results

    def untagged(self) -> list["pmt.pmt_base"]:
        """The Results for a router that have found no sample to travel on."""
        return [message for _, message in self._for_router]

    def resume(self, offset: int, publish_pending: bool, has_router: bool) -> None:
        """A run begins, whose first output sample has this offset in the stream."""
        self._resumed_at, self._has_router = offset, has_router and self._tracked
        for message in self._pending if publish_pending else ():
            self._block.message_port_pub(RESULT_PORT, message)
        self._pending = []

    def has_tags(self, start: int, end: int) -> bool:
        """A quick test, which is true at least whenever `tags` would give any."""
        is_due = self._changes and self._changes[0][0] < end
        return bool(is_due or self._rates or self._for_router or start == self._resumed_at)

    def tags(self, start: int, end: int) -> Iterator[tuple[int, "pmt.pmt_base", "pmt.pmt_base"]]:
        """For the samples that are going out. Changes that became known together go on one sample each, in turn."""
        if 0 < self._resumed_at == start < end:
            yield start, OFFSET_TAG, from_integer(start)
        if start < end:
            yield from self._router_tags(start, end)
        while self._changes and (offset := max(self._changes[0][0], start, self._free)) < end:
            _, result = self._changes.popleft()
            self._free = offset + 1
            yield offset, LABEL_TAG, pmt.intern(result.label)
            yield offset, RESULT_TAG, to_pmt(result)

    def _publish_dwells(self, step: StepResults) -> None:
        for dwell in self._dwells.add(step.dwell, step.is_last):
            text = list(msgspec.json.encode(dwell))  # not a symbol, since GNU Radio never frees one
            self._block.message_port_pub(LOG_PORT, pmt.make_tuple(DWELL, pmt.init_u8vector(len(text), text)))

    def _router_tags(self, start: int, end: int) -> Iterator[tuple[int, "pmt.pmt_base", "pmt.pmt_base"]]:
        rates = [(start, self._rate)] if start == self._resumed_at and self._rate else []
        while self._rates and self._rates[0][0] < end:
            rates.append(self._rates.popleft())
            self._rate = rates[-1][1]
        for offset, rate in rates if self._has_router else ():
            yield max(offset, start), RATE_TAG, pmt.from_double(rate)
        while self._for_router and self._for_router[0][0] < end:
            offset, message = self._for_router.popleft()
            yield max(offset, start), SIGNAL_TAG, message

    def _follow(self, step: StepResults, messages: list["pmt.pmt_base"]) -> None:
        if step.results is None:  # the pipeline starts afresh, and will never say that these have ended
            messages = [to_pmt(replace(result, final=True)) for result in self._unfinished.values()]
            self._unfinished.clear()
        for result in step.results or ():
            self._unfinished[result.signal_id] = result
            if result.final:
                del self._unfinished[result.signal_id]
        if self._has_router:
            self._for_router += ((step.known_at, message) for message in messages)
        if step.results is None:
            self._strongest.forget()
        else:
            self._changes += (
                (step.known_at, result) for result in self._strongest.changes(step.results, step.known_at)
            )
