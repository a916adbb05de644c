"""The blocks' way in and out of GNU Radio's buffers.

They normally keep their usual size, because `unlock()` drops whatever they hold. So each call has to be cheap, and
keep the GIL throughout. What waits for the model waits in a queue of our own.
"""

import ctypes
from collections import deque
from typing import Any

import numpy as np

from amrclassify.frontend.steps import bytes_of
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.thread_state import hold_thread_state, release_thread_state

_Memory = ctypes.c_char * (2**31 - 1)  # only ever a view, so its length costs nothing
_SIZE = gr.sizeof_gr_complex
_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class QuickBlock(gr.basic_block):
    """One complex input, and any number of complex outputs."""

    def start(self) -> bool:
        hold_thread_state()
        return True

    def stop(self) -> bool:
        release_thread_state()
        return True

    def handle_general_work(self, room: int, arrived: list[int], inputs: list[Any], outputs: list[Any]) -> int:
        # GNU Radio's own wrapping of the buffers defines two classes in every call.
        return self.general_work([samples_in(inputs[0], arrived[0])], [samples_in(output, room) for output in outputs])


class ComplexBlock(QuickBlock):
    """Complex in, and optionally out. Both buffers hold at least twice `chunk` samples."""

    def __init__(self, name: str, chunk: int) -> None:
        super().__init__(name, [np.complex64], gr.py_io_signature(0, 1, [np.complex64]))
        self._chunk = chunk
        # The scheduler sizes both buffers by this, before `start`. Left in force, it would drop the stream's tail.
        self.set_output_multiple(chunk)

    def start(self) -> bool:
        self.set_output_multiple(1)
        return super().start()

    def stop(self) -> bool:
        self.set_output_multiple(self._chunk)
        return super().stop()


def samples_in(capsule: object, count: int) -> np.ndarray:
    return np.frombuffer(memoryview(_Memory.from_address(_address(capsule, None))), np.complex64, count)


class SampleQueue:
    """Samples and their tags, on their way to an output. Offsets count all that has been put in."""

    def __init__(self) -> None:
        self.taken = self.sent = 0
        self._ring = memoryview(b"")  # which only grows, since fresh memory takes longer to map than to fill
        self._oldest = 0  # a place in it
        self._tags: deque[tuple[int, gr.tag_t]] = deque()

    def __len__(self) -> int:
        return self.taken - self.sent

    def put(self, samples: np.ndarray, tags: list[tuple[int, "gr.tag_t"]]) -> None:
        source = bytes_of(np.ascontiguousarray(samples, np.complex64))
        first, second = self._extend(len(samples))
        first[:], second[:] = source[: len(first)], source[len(first) :]
        self._tags += tags

    def put_zeros(self, count: int) -> None:
        for part in self._extend(count):
            np.asarray(part).fill(0)

    def send(self, count: int, output: np.ndarray | None) -> list[tuple[int, "gr.tag_t"]]:
        """Move the oldest samples to the output, if there is one, and give their tags."""
        if output is not None:
            self._copy(count, bytes_of(output))
        self.sent += count
        self._oldest = (self._oldest + _SIZE * count) % len(self._ring) if self.taken > self.sent else 0
        tags = []
        while self._tags and self._tags[0][0] < self.sent:
            tags.append(self._tags.popleft())
        return tags

    def _extend(self, count: int) -> tuple[memoryview, memoryview]:
        held = self.taken - self.sent
        if _SIZE * (held + count) >= len(self._ring):
            self._copy(held, larger := np.empty(2 * _SIZE * (held + count + 1), np.uint8).data)
            self._ring, self._oldest = larger, 0
        self.taken += count
        return self._parts((self._oldest + _SIZE * held) % len(self._ring), count)

    def _copy(self, count: int, target: memoryview) -> None:
        first, second = self._parts(self._oldest, count)
        target[: len(first)], target[len(first) : _SIZE * count] = first, second

    def _parts(self, place: int, count: int) -> tuple[memoryview, memoryview]:
        """Up to the ring's end, and on from its start."""
        first = self._ring[place : place + _SIZE * count]
        return first, self._ring[: _SIZE * count - len(first)]
