"""A sync block with large buffers, which knows how full its input is."""

from typing import Any

import numpy as np

from gnuradio import gr  # type: ignore[attr-defined]


class LargeBufferBlock(gr.sync_block):
    """Complex in, and optionally out. `work` gets whatever has arrived, however little, and up to `chunk` samples."""

    def __init__(self, name: str, chunk: int) -> None:
        super().__init__(name, [np.complex64], gr.py_io_signature(0, 1, [np.complex64]))
        self.capacity = 2 * chunk
        self.backlog = 0  # samples in the input buffer when `work` was called
        self._chunk = chunk
        # The scheduler sizes both buffers by this, before `start`. Left in force, it would drop the stream's tail.
        self.set_output_multiple(chunk)

    def start(self) -> bool:
        self.set_output_multiple(1)
        return True

    def stop(self) -> bool:
        self.set_output_multiple(self._chunk)
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # Otherwise the scheduler halves its offer until the input suffices, and takes the GIL each time.
        return [1]

    def handle_general_work(self, noutput_items: int, ninput_items: list[int], *buffers: Any) -> int:
        self.backlog = ninput_items[0]
        return super().handle_general_work(min(noutput_items, self.backlog, self._chunk), ninput_items, *buffers)
