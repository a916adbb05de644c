"""What the classifier block says: its messages and its tags."""

from collections import deque

import pmt

from amrclassify import Result
from amrclassify.pipeline.strongest import Strongest
from amrclassify.pipeline.worker import Outcome
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.messages import to_pmt

RESULT_PORT = pmt.intern("result")
FREQ_PORT = pmt.intern("freq")
LABEL_TAG = pmt.intern("modulation")
RESULT_TAG = pmt.intern("modulation_result")


class Announcer:
    """For one run of a flowgraph."""

    def __init__(self, block: "gr.sync_block", tracked: bool) -> None:
        self._block = block
        self._strongest = Strongest(tracked)
        self._changes: deque[tuple[int, Result]] = deque()  # each with the sample at which it became known
        self._free = 0  # the first sample after the latest tag's

    def publish(self, outcome: Outcome) -> None:
        if outcome.results is None:
            self._strongest.forget()
            return
        if not pmt.is_null(self._block.message_subscribers(RESULT_PORT)):
            for result in outcome.results:
                self._block.message_port_pub(RESULT_PORT, to_pmt(result))
        changes = self._strongest.changes(outcome.results, outcome.known_at)
        self._changes += ((outcome.known_at, change) for change in changes)
        if (frequency := self._strongest.new_frequency()) is not None:
            self._block.message_port_pub(FREQ_PORT, pmt.cons(FREQ_PORT, pmt.from_double(frequency)))

    def tag(self, start: int, end: int, connected: bool) -> None:
        """Tag the samples that are going out. Changes that became known together go on one sample each, in turn."""
        while self._changes and (offset := max(self._changes[0][0], start, self._free)) < end:
            _, result = self._changes.popleft()
            self._free = offset + 1
            if connected:
                self._block.add_item_tag(0, offset, LABEL_TAG, pmt.intern(result.label), self._block.alias_pmt())
                self._block.add_item_tag(0, offset, RESULT_TAG, to_pmt(result), self._block.alias_pmt())
