"""The `qt_display` block."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import pmt

from amrclassify.pipeline.intake import UNKNOWN_RATE
from amrclassify.pipeline.tuner import Tuner
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.announcer import OFFSET_TAG, offset_shift
from gnuradio.amrclassify.lifetime import has_ended, keep_alive
from gnuradio.amrclassify.messages import LogOnce
from gnuradio.amrclassify.pdu_classifier import result_in
from gnuradio.amrclassify.radio_tags import COMMAND_PORT, commanded_frequency, radio_reports
from gnuradio.amrclassify.waterfall import FRAME, Scale, Waterfall

if TYPE_CHECKING:
    from gnuradio.amrclassify.widget import DisplayWidget

_PORT = pmt.intern("result")
_WAITING_FRAMES = 256
_WAITING_MESSAGES = 256


class qt_display(gr.sync_block):
    """A waterfall that boxes and labels each signal, beside the class probabilities of the strongest.

    Inputs: the samples that the classifier gets or gives, and its `result` messages. A `pdu_classifier`'s PDUs give
    probabilities, and no boxes. The axes follow the radio's tags and the `command` port, as a classifier does.

    The block only copies a few frames aside. The widget draws them when it has time, and what it misses is dropped.

    Args:
        sample_rate: samples per second, or 0 to take the radio's tags.
        center_frequency: for the frequency axis, in hertz, or 0 to take the radio's tags.
        title: shown above the waterfall.
        seconds: how much of the past the waterfall shows.
    """

    def __init__(
        self, sample_rate: float = 0, center_frequency: float = 0, title: str = "", seconds: float = 10
    ) -> None:
        super().__init__("qt_display", [np.complex64], None)
        self.title = str(title)
        self._scale = Scale.checked(sample_rate, center_frequency, seconds)
        self._tuner, self._lock = Tuner(sample_rate, center_frequency), threading.Lock()
        self.waterfall = Waterfall(self._scale)
        self._frames: deque[tuple[int, np.ndarray]] = deque(maxlen=_WAITING_FRAMES)
        self._messages: deque[pmt.pmt_base] = deque(maxlen=_WAITING_MESSAGES)
        self._widget: DisplayWidget | None = None
        self._streams = self._stream_shown = 0
        self._position = self._retuned_at = 0  # as the classifier counts
        self._has_ended = False
        self._log = LogOnce(self)
        self.message_port_register_in(_PORT)
        self.set_msg_handler(_PORT, self.handle_result)
        self.message_port_register_in(COMMAND_PORT)
        self.set_msg_handler(COMMAND_PORT, self.handle_command)
        keep_alive(self)

    def qwidget(self) -> "DisplayWidget":
        """The widget, to add to a layout. Call it on Qt's thread, once there is a QApplication."""
        from gnuradio.amrclassify.widget import DisplayWidget  # importing the module needs no Qt

        self._widget = self._widget or DisplayWidget(self.title, self.refresh)
        return self._widget

    def set_sample_rate(self, sample_rate: float) -> None:
        with self._retuning():
            self._tuner.set_sample_rate(sample_rate)

    def set_center_frequency(self, center_frequency: float) -> None:
        with self._retuning():
            self._tuner.set_center_frequency(center_frequency)

    def refresh(self) -> Waterfall:
        """Take in what has arrived. The widget calls this before it draws."""
        if (self._scale, self._streams) != (self.waterfall.scale, self._stream_shown):
            self.waterfall, self._stream_shown = Waterfall(self._scale, self._retuned_at), self._streams
        self.waterfall.add_frames([self._frames.popleft() for _ in range(len(self._frames))])
        for _ in range(len(self._messages)):
            message = self._messages.popleft()
            try:
                self.waterfall.add_result(result_in(message), placed=not pmt.is_pdu(message))
            except Exception as error:  # PyQt aborts the program if a timer's handler raises
                self._log.error("a message is not shown", error)
        return self.waterfall

    def handle_result(self, message: "pmt.pmt_base") -> None:
        self._messages.append(message)

    def handle_command(self, command: "pmt.pmt_base") -> None:
        if (frequency := commanded_frequency(command, self._log)) is not None:
            with self._retuning():
                self._tuner.command_frequency(frequency)

    def start(self) -> bool:
        if self._has_ended:
            self._streams += 1
            self._position = self._retuned_at = 0
        self._frame_at, self._frame, self._filled = self._position, np.empty(FRAME, np.complex64), 0
        return True

    def stop(self) -> bool:
        self._has_ended = has_ended(self)
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        samples = input_items[0]
        self._read_tags(len(samples))
        first = self._position
        self._position += len(samples)
        if len(self._frames) == _WAITING_FRAMES:
            self._frame_at, self._filled = self._position, 0
        while (start := self._frame_at + self._filled) < self._position:
            part = samples[start - first : start - first + FRAME - self._filled]
            self._frame[self._filled : self._filled + len(part)] = part
            self._filled += len(part)
            if self._filled == FRAME:
                self._frames.append((self._frame_at, self._frame.copy()))
                self._frame_at, self._filled = self._frame_at + self._scale.stride, 0
        return len(samples)

    def _read_tags(self, count: int) -> None:
        first, done = self.nitems_read(0), 0
        tags = self.get_tags_in_range(0, first, first + count)
        for tag in tags:
            if pmt.eq(tag.key, OFFSET_TAG):
                self._position = self._frame_at = first + offset_shift(tag)
                self._filled = 0
        for index, report in radio_reports(((tag.offset - first, tag) for tag in tags), self._log):
            with self._retuning(index):
                self._tuner.advance(index - done)
                self._tuner.report(**report)
            done = index
        self._tuner.advance(count - done)

    @contextmanager
    def _retuning(self, samples_ahead: int = 0) -> Iterator[None]:
        with self._lock:
            yield
            rate, frequency = self._tuner.sample_rate, self._tuner.center_frequency
            scale = Scale(0 if rate == UNKNOWN_RATE else rate, frequency or 0, self._scale.seconds)
            if scale != self._scale:
                self._retuned_at, self._scale = self._position + samples_ahead, scale
