"""The `signal_sink` block."""

import os
from dataclasses import replace
from itertools import count

import pmt

from amrclassify.extraction.excerpt import Excerpt
from amrclassify.extraction.folder import Folder
from amrclassify.extraction.formats import format_named, stem_by_clock
from amrclassify.extraction.spool import SpooledSamples
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.faults import logging_errors
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import LogOnce
from gnuradio.amrclassify.pdus import PDU_PORT, fragment_from

_UNWRITTEN = "the folder cannot be written, so signals are lost until it can"


class signal_sink(gr.basic_block):
    """Write each signal to a file of its own, as `amrclassify extract` does.

    Input, `pdus`: a router's. A file appears, whole, when its signal ends or the flowgraph stops. Its name has the time
    in UTC, and the signal's id, label and frequency. No file is ever replaced.

    Args:
        folder: where the files go. It is made if need be.
        format: `sigmf`, `rtl_433`, `urh`, `inspectrum`, or `wav` for demodulated sound.

    Example:
        `flowgraph.msg_connect(router(["FM"], output_rate=48e3), "pdus", signal_sink("calls", "wav"), "pdus")`
    """

    def __init__(self, folder: str | os.PathLike[str] = "signals", format: str = "sigmf") -> None:
        self._folder = Folder(folder, format_named(format))
        super().__init__("signal_sink", None, None)
        self._log = LogOnce(self)
        # By the signal's id, its frequency and the number of its next fragment, so that routers may share a sink.
        self._unfinished: dict[tuple[int, float, int], tuple[str, Excerpt, SpooledSamples]] = {}
        self.message_port_register_in(PDU_PORT)
        self.set_msg_handler(PDU_PORT, self.handle_pdu)
        keep_alive(self)

    def handle_pdu(self, pdu: "pmt.pmt_base") -> None:
        with logging_errors(self._log, "a message is not written"):
            excerpt, more, number, is_last = fragment_from(pdu)
            key, following = ((excerpt.result.signal_id, excerpt.relative_frequency, number + step) for step in (0, 1))
            fresh = stem_by_clock(), excerpt, self._folder.new_samples()
            stem, first, samples = self._unfinished.pop(key, fresh)
            try:
                self._folder.append(samples, more)
            except OSError as error:  # the next fragment begins another file, so that none has a hole in it
                samples.discard()
                self._log.error(_UNWRITTEN, error)
                return
            self._unfinished[following] = stem, replace(first, result=excerpt.result), samples
            if is_last:
                self._write(following)

    def stop(self) -> bool:
        """The scheduler hands a stopped block no more messages, so it takes them itself."""
        while not self.empty_p(PDU_PORT):
            self.handle_pdu(self.delete_head_nowait(PDU_PORT))
        for key in list(self._unfinished):
            self._write(key)
        return True

    def _write(self, key: tuple[int, float, int]) -> None:
        stem, excerpt, samples = self._unfinished.pop(key)
        stems = (f"{stem}-{copy}" if copy > 1 else stem for copy in count(1))
        with logging_errors(self._log, _UNWRITTEN):
            free = next(each for each in stems if not any(map(os.path.lexists, self._folder.paths(each, excerpt))))
            self._folder.write(free, excerpt, samples)
        samples.discard()
