"""A flowgraph holds only the C++ half of a Python block, and crashes once the Python half, or Python, has gone."""

import atexit
import gc

from gnuradio import gr  # type: ignore[attr-defined]

_BLOCKS: list[object] = []


def keep_alive(block: object) -> None:
    if not _BLOCKS:
        atexit.register(_stop_flowgraphs)
    _BLOCKS.append(block)


def _stop_flowgraphs() -> None:
    """For a program that ends while one runs, as after Ctrl-C. A block cannot reach its own flowgraph."""
    for found in gc.get_objects():
        if issubclass(type(found), gr.top_block) and "_impl" in vars(found):
            # `wait()` would start a thread, which Python refuses by now.
            gr.top_block_stop_unlocked(found._impl)
            gr.top_block_wait_unlocked(found._impl)
