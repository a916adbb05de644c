"""The `qt_display` block."""

from collections import deque
from typing import TYPE_CHECKING

import numpy as np
import pmt

from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import LogOnce
from gnuradio.amrclassify.pdu_classifier import result_in
from gnuradio.amrclassify.waterfall import FRAME, Scale, Waterfall

if TYPE_CHECKING:
    from gnuradio.amrclassify.widget import DisplayWidget

_PORT = pmt.intern("result")
_WAITING_FRAMES = 256
_WAITING_MESSAGES = 256


class qt_display(gr.sync_block):
    """A waterfall that boxes and labels each signal, beside the class probabilities of the strongest.

    Inputs: the samples that the classifier gets or gives, and its `result` messages. A `pdu_classifier`'s PDUs give
    probabilities, and no boxes.
    The block only copies a few frames aside. The widget draws them when it has time, and what it misses is dropped.

    Args:
        sample_rate: samples per second, or 0 if unknown.
        center_frequency: for the frequency axis, in hertz.
        title: shown above the waterfall.
        seconds: how much of the past the waterfall shows.
    """

    def __init__(
        self, sample_rate: float = 0, center_frequency: float = 0, title: str = "", seconds: float = 10
    ) -> None:
        super().__init__("qt_display", [np.complex64], None)
        self.title = str(title)
        self._scale = Scale.checked(sample_rate, center_frequency, seconds)
        self.waterfall = Waterfall(self._scale)
        self._frames: deque[tuple[int, np.ndarray]] = deque(maxlen=_WAITING_FRAMES)
        self._messages: deque[pmt.pmt_base] = deque(maxlen=_WAITING_MESSAGES)
        self._widget: DisplayWidget | None = None
        self._runs = self._run_shown = 0
        self._log = LogOnce(self)
        self.message_port_register_in(_PORT)
        self.set_msg_handler(_PORT, self.handle_result)
        keep_alive(self)

    def qwidget(self) -> "DisplayWidget":
        """The widget, to add to a layout. Call it on Qt's thread, once there is a QApplication."""
        from gnuradio.amrclassify.widget import DisplayWidget  # importing the module needs no Qt

        self._widget = self._widget or DisplayWidget(self.title, self.refresh)
        return self._widget

    def set_sample_rate(self, sample_rate: float) -> None:
        self._scale = Scale.checked(sample_rate, self._scale.center_frequency, self._scale.seconds)

    def set_center_frequency(self, center_frequency: float) -> None:
        self._scale = Scale.checked(self._scale.sample_rate, center_frequency, self._scale.seconds)

    def refresh(self) -> Waterfall:
        """Take in what has arrived. The widget calls this before it draws."""
        if (self._scale, self._runs) != (self.waterfall.scale, self._run_shown):
            self.waterfall, self._run_shown = Waterfall(self._scale), self._runs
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

    def start(self) -> bool:
        self._runs += 1  # offsets begin again
        self._position = 0
        self._frame_at, self._frame, self._filled = 0, np.empty(FRAME, np.complex64), 0
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        samples, first = input_items[0], self._position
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
