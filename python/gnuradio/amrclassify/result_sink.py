"""The `result_sink` block."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pmt

from amrclassify import Result
from amrclassify.io.logs import open_log
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import LogOnce, to_pmt
from gnuradio.amrclassify.pdu_classifier import result_in

_PORT = pmt.intern("result")
_UNWRITTEN = "the log cannot be written, so Results are lost until it can"


class result_sink(gr.basic_block):
    """Log Results to a file. What was logged survives if the program is killed.

    Input, `result`: a classifier's Results, also those pending when it stops, or a `pdu_classifier`'s PDUs.

    Args:
        path: the log. For SigMF, either file of a recording, or a cf32 recording that is to get metadata.
        format: `jsonl` and `csv` give a line per Result, and `sigmf` an annotation per signal. `auto` goes by the
            extension.
        existing: `append` to a file that is there, `overwrite` it, or `refuse` it. In SigMF metadata, only this
            module's own annotations are ever replaced, and only by `overwrite`.
    """

    def __init__(
        self, path: str | os.PathLike[str] = "results.jsonl", format: str = "auto", existing: str = "append"
    ) -> None:
        super().__init__("result_sink", None, None)
        self._file = open_log(path, format, existing)
        self._log = LogOnce(self)
        self._lock, self._running = threading.Lock(), False
        self.message_port_register_in(_PORT)
        self.set_msg_handler(_PORT, self.handle_result)
        keep_alive(self)

    def take_last(self, results: Iterable[Result]) -> None:
        """From a classifier that is stopping, and so can no longer publish. This block may have stopped already."""
        with self._lock:
            for result in results:
                self._post(_PORT, to_pmt(result))
            if not self._running:
                self._drain()

    def handle_result(self, message: "pmt.pmt_base") -> None:
        with self._surviving("a message is not logged"):
            result = result_in(message)
            with self._surviving(_UNWRITTEN):
                self._file.write(result)

    def start(self) -> bool:
        with self._lock:
            self._running = True
        return True

    def stop(self) -> bool:
        with self._lock:
            self._running = False
            self._drain()
        return True

    def _drain(self) -> None:
        while not self.empty_p(_PORT):
            self.handle_result(self.delete_head_nowait(_PORT))
        with self._surviving(_UNWRITTEN):
            self._file.settle()

    @contextmanager
    def _surviving(self, trouble: str) -> Iterator[None]:
        """An error in a handler would hang the flowgraph, and one in `stop()` would abort the program."""
        try:
            yield
        except Exception as error:
            self._log.error(trouble, error)
