"""The `qt_display` block."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pmt

from amrclassify import InputError
from amrclassify.pipeline.intake import UNKNOWN_RATE
from amrclassify.pipeline.tuner import Tuner
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.buffers import samples_in
from gnuradio.amrclassify.classifier import classifier
from gnuradio.amrclassify.display.samples import Recorder
from gnuradio.amrclassify.display.scale import Scale
from gnuradio.amrclassify.display.signals import Inbox, Signal
from gnuradio.amrclassify.display.waterfall import Waterfall
from gnuradio.amrclassify.lifetime import has_ended, keep_alive, publishers
from gnuradio.amrclassify.messages import LogOnce
from gnuradio.amrclassify.pdu_classifier import PDU_PORT, pdu_classifier, result_in
from gnuradio.amrclassify.publisher import FREQ_PORT, OFFSET_TAG, RESULT_PORT, offset_shift
from gnuradio.amrclassify.radio_tags import COMMAND_PORT, commanded_frequency, radio_reports
from gnuradio.amrclassify.thread_state import hold_thread_state, release_thread_state
from gnuradio.amrclassify.topology import flowgraphs_with

if TYPE_CHECKING:
    from gnuradio.amrclassify.display.widget import DisplayWidget

TUNE_PORT = pmt.intern("tune")
DEFAULT_KEPT_SAMPLES = 2**25
_FEWEST_KEPT_SAMPLES = 2**18


class _Recording(NamedTuple):
    """One tuning of one stream."""

    scale: Scale
    since: int
    recorder: Recorder


class qt_display(gr.sync_block):
    """A spectrum and waterfall to zoom and pause, with a table of the signals, and the details of the one you click.

    Inputs: the samples that the classifier gets or gives, and its `result` messages. A `pdu_classifier`'s PDUs give
    details, and no boxes. The axes follow the radio's tags and the `command` port, as a classifier does.

    Outputs: on `freq`, the selected signal's offset as `("freq" . hertz)`, for a Frequency Xlating FIR Filter. On
    `tune`, a double-clicked signal's frequency on the air as `{"freq": hertz}`, for a radio source's command port.

    The block only copies the samples aside. The widget draws them when it has time, and never holds up the stream.

    Args:
        sample_rate: samples per second, or 0 to take the radio's tags.
        center_frequency: for the frequency axis, in hertz, or 0 to take the radio's tags.
        title: shown above the spectrum.
        seconds: how much of the past the waterfall shows.
        kept_samples: the most samples, of 8 bytes each, that are kept for zooming and for the signals' pictures.

    Example:
        display = qt_display(2.4e6, 433.92e6)
        flowgraph.connect(classifier, display)
        flowgraph.msg_connect(classifier, "result", display, "result")
        layout.addWidget(display.qwidget())
    """

    def __init__(
        self,
        sample_rate: float = 0,
        center_frequency: float = 0,
        title: str = "",
        seconds: float = 10,
        kept_samples: int = DEFAULT_KEPT_SAMPLES,
    ) -> None:
        super().__init__("qt_display", [np.complex64], None)
        if not kept_samples >= _FEWEST_KEPT_SAMPLES:
            raise InputError(f"cannot keep only {kept_samples} samples: give at least {_FEWEST_KEPT_SAMPLES}")
        self.title, self._kept_samples = str(title), kept_samples
        self._seconds = Scale.checked(sample_rate, center_frequency, seconds).seconds
        self._tuner, self._lock = Tuner(sample_rate, center_frequency), threading.Lock()
        self._position = 0  # as the classifier counts
        self._recording = self._recording_shown = self._new_recording()
        self.waterfall = Waterfall(self._recording.scale)
        self._inbox = Inbox()
        self._widget: DisplayWidget | None = None
        self._classifiers: list[classifier] = []
        self._burst_classifiers: list[pdu_classifier] = []
        self._flowgraphs: weakref.WeakSet[object] = weakref.WeakSet()
        self._has_ended = False
        self._log = LogOnce(self)
        for port, handler in ((RESULT_PORT, self.handle_result), (COMMAND_PORT, self.handle_command)):
            self.message_port_register_in(port)
            self.set_msg_handler(port, handler)
        self.message_port_register_out(FREQ_PORT)
        self.message_port_register_out(TUNE_PORT)
        keep_alive(self)

    def qwidget(self) -> "DisplayWidget":
        """The widget, to add to a layout. Call it on Qt's thread, once there is a QApplication."""
        # Importing the module needs no Qt. This import comes first, so that pyqtgraph takes GNU Radio's binding.
        from PyQt5.QtWidgets import QApplication

        from gnuradio.amrclassify.display.widget import DisplayWidget

        if QApplication.instance() is None:  # Qt would abort the program
            raise InputError("the display has no QApplication: make one first, or set Generate Options to QT GUI")
        self._widget = self._widget or DisplayWidget(self, self._log)
        return self._widget

    def set_sample_rate(self, sample_rate: float) -> None:
        """Samples per second, or 0 to take the radio's tags."""
        with self._retuning():
            self._tuner.set_sample_rate(sample_rate)

    def set_center_frequency(self, center_frequency: float) -> None:
        """For the frequency axis, in hertz, or 0 to take the radio's tags."""
        with self._retuning():
            self._tuner.set_center_frequency(center_frequency)

    def refresh(self) -> Waterfall:
        """Take in what has arrived. The widget calls this before it draws."""
        if (recording := self._recording) is not self._recording_shown:
            tuned_from = self.waterfall.scale.center_frequency if recording.since else 0
            self.waterfall, self._recording_shown = Waterfall(recording.scale, recording.since, tuned_from), recording
        self.waterfall.advance(recording.recorder.snapshot())
        messages, waiting = self._inbox.take(self.waterfall.signals.keys() - {self.waterfall.watched})
        self.waterfall.keep_on(waiting)
        for message in messages:
            try:
                self.waterfall.add(Signal.of(result_in(message), is_in_stream=not pmt.is_pdu(message)))
            except Exception as error:
                self._log.error("a message is not shown", error)
        for block in self._classifiers if self._has_ended else ():  # which can publish no more
            for result in block.last_results():
                self.waterfall.add(Signal.of(result))
        return self.waterfall

    def skipped(self) -> tuple[int, int]:
        """How many samples, and how many bursts, have passed unclassified through the blocks that feed `result`."""
        samples = sum(block.skipped_samples() for block in self._classifiers)
        return samples, sum(block.skipped_pdus() for block in self._burst_classifiers)

    def publish_offset(self, frequency: float) -> None:
        """Send a frequency of the axis to `freq`, unless the radio has since been tuned away from it."""
        scale = self._recording.scale
        if abs(scale.cycles(frequency)) <= 0.5:
            self.message_port_pub(FREQ_PORT, pmt.cons(FREQ_PORT, pmt.from_double(frequency - scale.center_frequency)))

    def publish_tuning(self, frequency: float) -> None:
        """Send a frequency of the axis to `tune`, as a dict, since Soapy's sources refuse a pair."""
        if pmt.is_null(self.message_subscribers(TUNE_PORT)):
            return
        if not (tuned_to := self._recording.scale.center_frequency):
            self._log.warn(
                "the radio is not retuned, as its frequency is not known: give the display's center_frequency"
            )
            return
        self.publish_offset(tuned_to)  # the signal will be in the middle of the band
        self.message_port_pub(TUNE_PORT, pmt.to_pmt({"freq": float(frequency)}))

    def handle_result(self, message: "pmt.pmt_base") -> None:
        self._inbox.put(message)

    def handle_command(self, command: "pmt.pmt_base") -> None:
        if (frequency := commanded_frequency(command, self._log)) is not None:
            with self._retuning():
                self._tuner.command_frequency(frequency)

    def start(self) -> bool:
        hold_thread_state()
        if self._has_ended:
            with self._lock:
                self._position, self._has_ended = 0, False
                self._recording = self._new_recording()
        self._classifiers = publishers(classifier, RESULT_PORT, self)
        self._burst_classifiers = publishers(pdu_classifier, PDU_PORT, self)
        for flowgraph in flowgraphs_with(self):
            if flowgraph._impl not in self._flowgraphs:
                self._flowgraphs.add(flowgraph._impl)
                weakref.finalize(flowgraph._impl, self._release_samples).atexit = False
        return True

    def stop(self) -> bool:
        self._has_ended = has_ended(self)
        release_thread_state()
        return True

    def handle_general_work(self, count: int, arrived: list[int], inputs: list[Any], outputs: list[Any]) -> int:
        # GNU Radio's own wrapping of the buffer would cost more than all that `work` does.
        self.gateway.consume(0, self.work([samples_in(inputs[0], count)], []))
        return count

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        samples, first, done = input_items[0], self.gateway.nitems_read(0), 0
        if tags := self.gateway.get_tags_in_range(0, first, first + len(samples)):
            for tag in tags:
                if pmt.eq(tag.key, OFFSET_TAG):
                    self._position = first + offset_shift(tag)
            for index, report in radio_reports(((tag.offset - first, tag) for tag in tags), self._log):
                self._record(samples[done:index])
                with self._retuning():
                    self._tuner.report(**report)
                done = index
        self._record(samples[done:])
        return len(samples)

    def _record(self, samples: np.ndarray) -> None:
        with self._lock:
            self._recording.recorder.write(self._position, samples)
            self._position += len(samples)
            self._tuner.advance(len(samples))

    def _release_samples(self) -> None:
        """This block outlives its flowgraphs, and its samples should not."""
        if not list(self._flowgraphs):
            for recording in (self._recording, self._recording_shown):
                recording.recorder.clear()
            self.waterfall.samples = self._recording_shown.recorder.snapshot()

    @contextmanager
    def _retuning(self) -> Iterator[None]:
        with self._lock:
            yield
            if (recording := self._new_recording()).scale != self._recording.scale:
                self._recording = recording

    def _new_recording(self) -> _Recording:
        rate, frequency = self._tuner.sample_rate, self._tuner.center_frequency
        scale = Scale(0 if rate == UNKNOWN_RATE else rate, frequency or 0, self._seconds)
        # A little more than the waterfall spans, for the frames of its last row.
        kept = min(scale.span + scale.span // 16 + _FEWEST_KEPT_SAMPLES, self._kept_samples)
        return _Recording(scale, self._position, Recorder(self._position, int(kept)))
