"""A flowgraph holds only the C++ half of a Python block, and crashes once the Python half, or Python, has gone."""

import atexit
import gc
from collections.abc import Iterator
from typing import Any

import pmt

from gnuradio import gr  # type: ignore[attr-defined]

_BLOCKS: list[Any] = []


def keep_alive(block: object) -> None:
    if not _BLOCKS:
        atexit.register(_stop_flowgraphs)
    _BLOCKS.append(block)


def subscribers(block: "gr.basic_block", port: "pmt.pmt_base") -> Iterator[Any]:
    """Those of our own blocks that are connected to a message port."""
    links = block.message_subscribers(port)
    aliases = {pmt.symbol_to_string(pmt.car(pmt.nth(index, links))) for index in range(pmt.length(links))}
    return (each for each in _BLOCKS if each.alias() in aliases)


def _stop_flowgraphs() -> None:
    """For a program that ends while one runs, as after Ctrl-C. A block cannot reach its own flowgraph."""
    for found in gc.get_objects():
        if issubclass(type(found), gr.top_block) and "_impl" in vars(found):
            # `wait()` would start a thread, which Python refuses by now.
            gr.top_block_stop_unlocked(found._impl)
            gr.top_block_wait_unlocked(found._impl)
