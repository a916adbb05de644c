"""The `router` block."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pmt

from amrclassify import InputError
from amrclassify.extraction.delay_line import DelayLine
from amrclassify.extraction.downconverter import Downconverter, checked_output_rate
from amrclassify.pipeline.intake import UNKNOWN_RATE, checked_rate
from gnuradio import blocks, gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.buffers import QuickBlock
from gnuradio.amrclassify.classifier import classifier
from gnuradio.amrclassify.dispatcher import DEFAULT_LOOK_BACK, LONGEST_LOOK_BACK, Dispatcher
from gnuradio.amrclassify.lifetime import has_ended, keep_alive
from gnuradio.amrclassify.messages import LogOnce
from gnuradio.amrclassify.pdus import PDU_PORT, pdu_of
from gnuradio.amrclassify.routes import Routes, RouteSpec
from gnuradio.amrclassify.topology import feeding

_CALLED_PRODUCE = -2
_INPUT_BUFFER = 2**17  # samples, with an output rate


class router(gr.hier_block2):
    """Hand every signal to the decoder that its route leads to.

    Input: a classifier's output, with its tags.

    Outputs: one for each route. An output takes a signal that matches its route, and keeps it to its end. The stream
    comes out `look_back` samples late, so that a signal arrives from its start although it was named later. The tags
    `modulation` and `modulation_result` mark that start. With an `output_rate`, so do `modulation_start`, `rx_rate`,
    `rx_freq` and `rx_time`, and `modulation_end` marks the last sample. Other tags stay with their samples.

    Messages: on `pdus`, every signal that matches a route, whether or not an output was free: centred, filtered and
    resampled, in numbered fragments, each with the signal's Result.

    Args:
        routes: for each output, a label, a family or a system, or a list of them. `*` takes every signal that no other
            route does. A dict has these under `match`, and may have `(lowest, highest)` under `frequency`, `bandwidth`
            and `symbol_rate`. A route that is repeated gives parallel receivers.
        look_back: samples to hold back. From the default up, it is raised to the classifier's longest delay, which is
            one second. It is 1.25 seconds with an `output_rate`, and three if a route asks for a system or a symbol
            rate. What is held comes out when the stream ends.
        center: shift each signal to 0 Hz. With an `output_rate`, that is always done.
        fill: idle outputs carry zeros, so that all keep in step, as an adder or a sound card needs. Without it they
            carry nothing.
        sample_rate: samples per second at the input, or 0 to take the classifier's.
        output_rate: samples per second at each output, which then carries its signal alone. With 0, an output carries
            the whole band at the input's rate.

    Example:
        `router(["FM", "FM", {"match": "FSK", "symbol_rate": (500, 2500)}], output_rate=48e3)`
    """

    def __init__(
        self,
        routes: Sequence[RouteSpec] = ("AM-DSB", "FM", "FSK2"),
        look_back: int = DEFAULT_LOOK_BACK,
        center: bool = True,
        fill: bool = True,
        sample_rate: float = 0,
        output_rate: float = 0,
    ) -> None:
        table, rate, wanted = Routes(routes), checked_rate(sample_rate), checked_output_rate(output_rate)
        if not (isinstance(look_back, int | float) and 0 <= look_back <= LONGEST_LOOK_BACK and look_back % 1 == 0):
            raise InputError(f"cannot look back {look_back!r} samples: give a whole number up to {LONGEST_LOOK_BACK}")
        if rate != UNKNOWN_RATE:
            Downconverter(DelayLine().read, rate, wanted)  # which refuses a ratio that it cannot make
        size = gr.sizeof_gr_complex
        super().__init__("router", gr.io_signature(1, 1, size), gr.io_signature(len(table), len(table), size))
        inlet = blocks.copy(size)  # GNU Radio tells no Python block that its input has run out, but this can be asked
        make = partial(Dispatcher, table, int(look_back), center or bool(wanted), fill, rate, wanted)
        self._switch = switch = _Switch(len(table), make, inlet)
        if wanted:  # a radio must not wait while a step is cut out; the scheduler sizes the buffer by the decimation
            switch.set_relative_rate(2 / _INPUT_BUFFER)
        self.connect(self, inlet, switch)
        for output in range(len(table)):
            self.connect((switch, output), (self, output))
        self.message_port_register_hier_out("pdus")
        self.msg_connect(switch, "pdus", self, "pdus")
        keep_alive(self)

    def missed_signals(self) -> int:
        """How many signals have matched a route while all of its outputs were taken."""
        return self._switch.missed_before + self._switch.dispatcher.missed


class _Switch(QuickBlock):
    def __init__(self, outputs: int, make: "partial[Dispatcher]", inlet: "gr.basic_block") -> None:
        super().__init__("router", [np.complex64], [np.complex64] * outputs)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.message_port_register_out(PDU_PORT)
        self._log = LogOnce(self)
        self._make, self._inlet = partial(make, self._log), inlet
        self.dispatcher, self.missed_before = self._make(), 0
        self._classifiers: list[classifier] = []
        self._had_ended = False
        keep_alive(self)

    def start(self) -> bool:
        self._had_ended, self._classifiers = False, feeding(classifier, self)
        self.dispatcher.resume(max((each.longest_delay() for each in self._classifiers), default=0))
        return super().start()

    def stop(self) -> bool:
        if has_ended(self):
            self.missed_before += self.dispatcher.missed
            self.dispatcher = self._make()
        return super().stop()

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # To ask for input once it has run out would end this block, and lose what it holds.
        return [int(not self.dispatcher.has_work(has_ended(self._inlet)))]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        dispatcher, arrived = self.dispatcher, input_items[0]
        is_over = self._had_ended and not len(arrived)
        self._had_ended = has_ended(self._inlet)  # counts from the next call, whose input is looked at after this
        if count := min(len(arrived), dispatcher.room):
            first = self.nitems_read(0)
            dispatcher.take(arrived[:count], self.gateway.get_tags_in_range(0, first, first + count), first)
            self.gateway.consume(0, count)
        if is_over:
            self._take_last_results()
        if dispatcher.is_due(is_over):
            wants_fragments = not pmt.is_null(self.message_subscribers(PDU_PORT))
            for fragment in dispatcher.dispatch(is_over, wants_fragments):
                self.message_port_pub(PDU_PORT, pdu_of(fragment))
        for index, (queue, output) in enumerate(zip(dispatcher.queues, output_items, strict=True)):
            if sent := min(len(queue), len(output)):
                ahead = self.nitems_written(index) - queue.sent
                for offset, tag in queue.send(sent, output):
                    self.add_item_tag(index, offset + ahead, tag.key, tag.value, tag.srcid)
                self.produce(index, sent)
        return _CALLED_PRODUCE

    def _take_last_results(self) -> None:
        """A classifier ends its signals after its last sample has left, so those Results come by no tag."""
        while self._classifiers:
            if (source := self._classifiers.pop()).detail() and has_ended(source):
                source.stopped.wait()
                self.dispatcher.take_untagged(source.alias(), source.untagged)
