"""The `result_sink` block."""

import os

import msgspec
import pmt

from amrclassify.output.logs import ResultLog, open_log
from amrclassify.pipeline.dwells import Dwell
from amrclassify.recordings.metadata import Capture
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.classifier import classifier
from gnuradio.amrclassify.faults import logging_errors
from gnuradio.amrclassify.lifetime import keep_alive, publishers
from gnuradio.amrclassify.messages import LogOnce
from gnuradio.amrclassify.pdu_classifier import result_in
from gnuradio.amrclassify.publisher import DWELL, LOG_PORT, PENDING, RESULT_PORT, RETUNE

_PORT = pmt.intern("result")
_POLL = 0.05  # seconds
_UNWRITTEN = "the log cannot be written, so Results are lost until it can"


class result_sink(gr.basic_block):
    """Log Results to a file. What was logged survives if the program is killed.

    Input, `result`: a classifier's Results, also those pending when it stops, or a `pdu_classifier`'s PDUs.

    Args:
        path: the log. For SigMF, either file of a recording, or a cf32 recording that is to get metadata.
        format: `jsonl` and `csv` give a line per Result, and `sigmf` an annotation per signal. `auto` goes by the
            extension.
        existing: `append` to a file that is there, `overwrite` it, or `refuse` it. A file that is not such a log is
            always refused. In SigMF metadata, only this module's own annotations are ever replaced, and only by
            `overwrite`.
        final_only: log one line for each signal, when it ends.
        probabilities: False leaves them out.
        rotate: `day`, or a size in bytes such as `100M`, at which the log is set aside under a name with the time.

    Beside a `jsonl` or `csv` log, `PATH.watched` tells a survey which frequencies were watched, and when.

    Example:
        `result_sink("band.jsonl", final_only=True, probabilities=False, rotate="day")`
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = "results.jsonl",
        format: str = "auto",
        existing: str = "append",
        final_only: bool = False,
        probabilities: bool = True,
        rotate: str | float | None = None,
    ) -> None:
        super().__init__("result_sink", None, None)
        self._file = open_log(path, format, existing, final_only, probabilities, rotate)
        self._log = LogOnce(self)
        self._classifiers: list[classifier] = []
        self._may_begin = True  # once in each run, however many classifiers there are
        self._pending: dict[int, pmt.pmt_base] = {}  # logged at the end of this run
        self._pending_before: dict[int, pmt.pmt_base] = {}
        self.message_port_register_in(_PORT)
        self.set_msg_handler(_PORT, self.handle_result)
        keep_alive(self)

    def handle_result(self, message: "pmt.pmt_base") -> None:
        with logging_errors(self._log, "a message is not logged"):
            kind = pmt.tuple_ref(message, 0) if pmt.is_tuple(message) else pmt.PMT_NIL
            if pmt.eq(kind, RETUNE):
                _, offset, sample_rate, frequency, time = pmt.to_python(message)
                if self._may_begin and not offset and isinstance(self._file, ResultLog):
                    self._file.begin_stream()
                self._may_begin = False
                with logging_errors(self._log, _UNWRITTEN):
                    self._file.write_capture(Capture(offset, frequency, time), sample_rate)
                return
            if pmt.eq(kind, DWELL):
                dwell = msgspec.json.decode(bytes(pmt.u8vector_elements(pmt.tuple_ref(message, 1))), type=Dwell)
                if isinstance(self._file, ResultLog):
                    with logging_errors(self._log, _UNWRITTEN):
                        self._file.write_dwell(dwell)
                return
            if pmt.eq(kind, PENDING):
                message = pmt.tuple_ref(message, 1)
                self._pending[id(message)] = message
            elif self._pending_before.pop(id(message), None) is not None:
                return  # after `unlock()`, a classifier publishes the very messages that were pending
            result = result_in(message)
            with logging_errors(self._log, _UNWRITTEN):
                self._file.write(result)

    def start(self) -> bool:
        self._pending_before, self._pending, self._may_begin = self._pending, {}, True
        self._classifiers = publishers(classifier, RESULT_PORT, self)
        for block in self._classifiers:
            block.message_port_sub(LOG_PORT, self._address())
        return True

    def stop(self) -> bool:
        """The scheduler may stop this block first, and hands it no more messages, so it waits and takes them itself."""
        for block in self._classifiers:
            while not block.stopped.wait(_POLL):
                self._drain()
            block.message_port_unsub(LOG_PORT, self._address())
        self._drain()
        with logging_errors(self._log, _UNWRITTEN):
            self._file.settle()
        return True

    def _drain(self) -> None:
        while not self.empty_p(_PORT):
            self.handle_result(self.delete_head_nowait(_PORT))

    def _address(self) -> "pmt.pmt_base":
        return pmt.cons(self.alias_pmt(), _PORT)
