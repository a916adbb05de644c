"""The `router` block."""

import math
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pmt

from amrclassify import InputError, Result
from amrclassify.result import NOISE
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.announcer import LABEL_TAG, OFFSET_TAG, RESULT_TAG, offset_shift
from gnuradio.amrclassify.classifier import classifier
from gnuradio.amrclassify.lifetime import has_ended, keep_alive
from gnuradio.amrclassify.messages import LogOnce, result_from
from gnuradio.amrclassify.routes import Routes, Stretch, Timetable
from gnuradio.amrclassify.topology import feeding

DEFAULT_LOOK_BACK = 2**18
_LONGEST_LOOK_BACK = 2**26
_CHUNK = 2**15
_CALLED_PRODUCE = -2
_NO_ROTOR = 0.0, np.empty(0, np.complex64)


class router(gr.hier_block2):
    """Send each signal to the output for its label.

    Input: a classifier's output, with its tags.
    Outputs: the stream, `look_back` samples late, so that a signal arrives from its start although it was named
    later. The classifier's tags move to that start, and other tags stay with their samples.

    Args:
        routes: for each output, a label or a list of them. `*` takes every signal that no other output does.
        look_back: samples to hold back. From the default up, it is raised to the classifier's longest delay, which is
            one second. What is held comes out when the stream ends.
        center: shift each signal to 0 Hz.
        fill: idle outputs carry zeros, so that all keep in step, as an adder or a sound card needs. Without it they
            carry nothing.
    """

    def __init__(
        self,
        routes: Sequence[str | Iterable[str]] = ("AM-DSB", "FM", "FSK2"),
        look_back: int = DEFAULT_LOOK_BACK,
        center: bool = True,
        fill: bool = True,
    ) -> None:
        table = Routes(routes)
        if not (isinstance(look_back, int | float) and 0 <= look_back <= _LONGEST_LOOK_BACK and look_back % 1 == 0):
            raise InputError(f"cannot look back {look_back!r} samples: give a whole number up to {_LONGEST_LOOK_BACK}")
        size = gr.sizeof_gr_complex
        super().__init__("router", gr.io_signature(1, 1, size), gr.io_signature(len(table), len(table), size))
        watcher = _Watcher()
        switch = _Switch(table, int(look_back), center, fill, watcher)
        self.connect(self, watcher)
        self.connect(self, switch)
        for output in range(len(table)):
            self.connect((switch, output), (self, output))
        keep_alive(self)


class _Watcher(gr.sync_block):
    """Learns that the stream has ended, which GNU Radio tells a Python block only by stopping it."""

    def __init__(self) -> None:
        super().__init__("router_input", [np.complex64], None)
        self.stirred = threading.Event()
        self.ended = False
        keep_alive(self)

    def start(self) -> bool:
        self.ended = False
        return True

    def stop(self) -> bool:
        self.ended = True
        self.stirred.set()
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        self.stirred.set()
        return len(input_items[0])


class _HeldTag(NamedTuple):
    position: int
    tag: "gr.tag_t"


class _Switch(gr.basic_block):
    """Positions count every sample since the block was made, because the scheduler's counts restart at `unlock()`."""

    def __init__(self, routes: Routes, look_back: int, center: bool, fill: bool, watcher: _Watcher) -> None:
        super().__init__("router", [np.complex64], [np.complex64] * len(routes))
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._routes, self._look_back, self._watcher = routes, look_back, watcher
        self._center, self._fill = center, fill
        self._ring = np.empty(0, np.complex64)
        self._ahead = 0  # the classifier's offsets, less the scheduler's
        self._taken = self._sent = 0
        self._timetable = Timetable()
        self._tags: deque[_HeldTag] = deque()
        self._rotor = _NO_ROTOR
        self._had_ended = False
        self._log = LogOnce(self)
        keep_alive(self)

    def start(self) -> bool:
        # The classifier begins afresh too, and would never say that the signal from before has ended.
        self._timetable.add(Stretch(self._taken))
        self._had_ended, self._ahead = False, 0
        if not len(self._ring):
            if self._look_back >= DEFAULT_LOOK_BACK:
                self._look_back = max([self._look_back, *(each.longest_delay() for each in feeding(classifier, self))])
            self._ring = np.empty(self._look_back + _CHUNK, np.complex64)
        return True

    def stop(self) -> bool:
        if has_ended(self):
            self._ring, self._rotor, self._sent = np.empty(0, np.complex64), _NO_ROTOR, self._taken
            self._tags.clear()
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # To ask for input while samples are held would lose them at the end of the stream.
        return [int(self._taken == self._sent)]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        draining = self._had_ended and not len(input_items[0])
        self._had_ended = self._watcher.ended  # counts from the next call, whose input is looked at after this
        taken = self._take(input_items[0])
        due = self._taken - self._sent - (0 if draining else self._look_back)
        if due > 0:
            self._send(min(due, len(output_items[0])), output_items)
        elif not taken:
            self._watcher.stirred.wait(0.05)
            self._watcher.stirred.clear()
        return _CALLED_PRODUCE

    def _take(self, samples: np.ndarray) -> int:
        at = self._taken % len(self._ring)
        count = min(len(samples), len(self._ring) - at, len(self._ring) - (self._taken - self._sent))
        if count:
            self._ring[at : at + count] = samples[:count]
            first = self.nitems_read(0)
            tags = self.get_tags_in_range(0, first, first + count)
            # A label comes before its Result, which says more and so replaces it.
            for tag in sorted(tags, key=lambda tag: (tag.offset, pmt.eq(tag.key, RESULT_TAG))):
                self._note(tag, self._taken + tag.offset - first)
            self._taken += count
            self.consume(0, count)
        return count

    def _note(self, tag: "gr.tag_t", position: int) -> None:
        try:
            if pmt.eq(tag.key, LABEL_TAG):
                label = pmt.symbol_to_string(tag.value)
                self._timetable.add(Stretch(position, self._routes.output_for(label), tags=(tag,)))
            elif pmt.eq(tag.key, RESULT_TAG):
                self._plan(result_from(tag.value), tag, position)
            elif pmt.eq(tag.key, OFFSET_TAG):
                self._ahead = offset_shift(tag)
            else:
                self._tags.append(_HeldTag(position, tag))
        except Exception as error:  # if `general_work` raised, the flowgraph would hang
            self._log.error("a malformed modulation tag is ignored", error)

    def _plan(self, result: Result, tag: "gr.tag_t", position: int) -> None:
        if result.label != NOISE and (missing := self._routes.missing_from(result.probabilities)):
            self._log.warn("a route's label is not among the model's", f"{missing} for {list(result.probabilities)}")
        label = gr.python_to_tag((0, LABEL_TAG, pmt.intern(result.label), tag.srcid))
        shift = -(result.relative_frequency or 0) / result.sample_rate if self._center else 0
        began = position - max(tag.offset + self._ahead - result.start_offset, 0)
        stretch = Stretch(began, self._routes.output_for(result.label), math.remainder(shift, 1), (label, tag))
        self._timetable.add_signal(stretch, result, max(position - self._look_back, self._sent), position)

    def _send(self, count: int, outputs: list[np.ndarray]) -> None:
        stretch, length = self._timetable.at(self._sent)
        at = self._sent % len(self._ring)
        count = int(min(count, length, len(self._ring) - at, _CHUNK))
        tags = [_HeldTag(self._sent, tag) for tag in stretch.tags if stretch.start == self._sent]
        while self._tags and self._tags[0].position < self._sent + count:
            tags.append(self._tags.popleft())
        for index, output in enumerate(outputs):
            if index == stretch.output:
                self._shift(self._ring[at : at + count], stretch, output[:count])
                for position, tag in tags:
                    offset = self.nitems_written(index) + position - self._sent
                    self.add_item_tag(index, offset, tag.key, tag.value, tag.srcid)
            elif self._fill:
                output[:count] = 0
            else:
                continue
            self.produce(index, count)
        self._sent += count

    def _shift(self, samples: np.ndarray, stretch: Stretch, output: np.ndarray) -> None:
        if not stretch.shift:
            output[:] = samples
            return
        if self._rotor[0] != stretch.shift:
            self._rotor = stretch.shift, np.exp(2j * np.pi * stretch.shift * np.arange(_CHUNK)).astype(np.complex64)
        with np.errstate(all="ignore"):  # NaN and infinity pass
            np.multiply(samples, self._rotor[1][: len(samples)], out=output)
            output *= np.complex64(np.exp(2j * np.pi * (stretch.shift * (self._sent - stretch.start) % 1)))
