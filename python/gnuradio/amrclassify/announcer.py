"""What the classifier block says: its messages and its tags."""

from collections import deque
from collections.abc import Iterable, Iterator

import msgspec
import pmt

from amrclassify import Result
from amrclassify.dwells import DwellJoiner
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


def offset_shift(tag: "gr.tag_t") -> int:
    """From an `OFFSET_TAG`, what to add to the scheduler's offsets in this run to get those of the Results."""
    return int(number_from(tag.value) or 0) - tag.offset


class Announcer:
    """For one stream, which may outlast several runs of its flowgraph."""

    def __init__(self, block: "gr.basic_block", tracked: bool) -> None:
        self._block = block
        self._strongest = Strongest(tracked)
        self._changes: deque[tuple[int, Result]] = deque()  # each with the sample at which it became known
        self._free = 0  # the first sample after the latest tag's
        self._resumed_at = 0
        self._pending: list[pmt.pmt_base] = []
        self._dwells = DwellJoiner()

    def publish(self, step: StepResults) -> None:
        if not pmt.is_null(self._block.message_subscribers(RESULT_PORT)):
            for result in step.results or ():
                self._block.message_port_pub(RESULT_PORT, to_pmt(result))
        self._follow(step)
        self._publish_dwells(step)
        if (frequency := self._strongest.new_frequency()) is not None:
            self._block.message_port_pub(FREQ_PORT, pmt.cons(FREQ_PORT, pmt.from_double(frequency)))

    def publish_retune(self, retune: Retune) -> None:
        offset, tuning = retune
        values = map(pmt.to_pmt, (tuning.sample_rate, tuning.center_frequency, tuning.time_at(offset)))
        self._block.message_port_pub(LOG_PORT, pmt.make_tuple(RETUNE, from_integer(offset), *values))

    def stop(self, steps: Iterable[StepResults]) -> list[Result]:
        """Return the Results of the last steps. On `result` they might be lost, so they go only to the logs."""
        results: list[Result] = []
        for step in (steps := list(steps)):
            results += step.results or ()
            self._follow(step)
        self._pending = list(map(to_pmt, results))
        for message in self._pending:
            self._block.message_port_pub(LOG_PORT, pmt.make_tuple(PENDING, message))
        for step in steps:
            self._publish_dwells(step)
        return results

    def resume(self, offset: int, publish_pending: bool) -> None:
        """A run begins, whose first output sample has this offset in the stream."""
        self._resumed_at = offset
        for message in self._pending if publish_pending else ():
            self._block.message_port_pub(RESULT_PORT, message)
        self._pending = []

    def tags(self, start: int, end: int) -> Iterator[tuple[int, "pmt.pmt_base", "pmt.pmt_base"]]:
        """For the samples that are going out. Changes that became known together go on one sample each, in turn."""
        if 0 < self._resumed_at == start < end:
            yield start, OFFSET_TAG, from_integer(start)
        while self._changes and (offset := max(self._changes[0][0], start, self._free)) < end:
            _, result = self._changes.popleft()
            self._free = offset + 1
            yield offset, LABEL_TAG, pmt.intern(result.label)
            yield offset, RESULT_TAG, to_pmt(result)

    def _publish_dwells(self, step: StepResults) -> None:
        for dwell in self._dwells.add(step.dwell, step.is_last):
            text = list(msgspec.json.encode(dwell))  # not a symbol, since GNU Radio never frees one
            self._block.message_port_pub(LOG_PORT, pmt.make_tuple(DWELL, pmt.init_u8vector(len(text), text)))

    def _follow(self, step: StepResults) -> None:
        if step.results is None:
            self._strongest.forget()
        else:
            self._changes += (
                (step.known_at, result) for result in self._strongest.changes(step.results, step.known_at)
            )
