"""The signals that the display knows of, and the messages that wait to tell it more."""

import threading
from collections import deque
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

import pmt

from amrclassify import Result
from amrclassify.frontend.boxes import Box
from amrclassify.result import UNKNOWN

MOST_SIGNALS = 1000
_UPDATES_AT_ONCE = 5
_PEEKED = [pmt.intern(name) for name in ("model", "signal_id", "final")]

Key = tuple[str, int]


@dataclass(frozen=True, eq=False)
class Signal:
    result: Result
    box: Box | None  # None if the Result does not place it in the stream

    @classmethod
    def of(cls, result: Result, is_in_stream: bool = True) -> "Signal":
        """A burst's offsets count from its PDU's first sample, and a `*-rml` model finds no frequency."""
        if not is_in_stream or result.bandwidth is None or result.relative_frequency is None:
            return cls(result, None)
        edges = (
            (result.relative_frequency + side * abs(result.bandwidth)) / result.sample_rate for side in (-0.5, 0.5)
        )
        return cls(result, Box(result.start_offset, result.end_offset, *(min(max(edge, -1), 1) for edge in edges)))

    @cached_property
    def key(self) -> Key:
        return self.result.model, self.result.signal_id

    @cached_property
    def name(self) -> str:
        """The label, or the family if only that is sure, and then the system."""
        result = self.result
        kind = f"{result.family} family" if result.label == UNKNOWN and result.family else result.label
        return " ".join(" · ".join(filter(None, (kind, result.system))).split())


class Inbox:
    """Holds only each signal's latest update. In a crowded band, reading every one would cost more than the drawing."""

    def __init__(self) -> None:
        self._updates: dict[Key, pmt.pmt_base] = {}
        self._others: deque[pmt.pmt_base] = deque(maxlen=MOST_SIGNALS)  # final Results, PDUs, and what is malformed
        self._lock = threading.Lock()

    def put(self, message: "pmt.pmt_base") -> None:
        try:
            model, number, final = (pmt.dict_ref(message, name, pmt.PMT_NIL) for name in _PEEKED)
            key, is_update = (pmt.symbol_to_string(model), pmt.to_long(number)), not pmt.to_bool(final)
        except (ValueError, RuntimeError):
            key, is_update = ("", -1), False
        with self._lock:
            if is_update and (key in self._updates or len(self._updates) < MOST_SIGNALS):
                self._updates[key] = message
            else:
                self._updates.pop(key, None)
                self._others.append(message)

    def take(self, may_wait: Container[Key]) -> tuple[list["pmt.pmt_base"], list[Key]]:
        """The messages to read now, and the signals whose updates wait for their turn."""
        with self._lock:
            later = [key for key in self._updates if key in may_wait][_UPDATES_AT_ONCE:]
            waiting = {key: self._updates.pop(key) for key in later}
            messages, self._updates = [*self._others, *self._updates.values()], waiting
            self._others.clear()
        return messages, later
