"""A flowgraph holds only the C++ half of a Python block, and crashes once the Python half, or Python, has gone."""

import atexit
import gc
from typing import Any

import pmt

from gnuradio import gr  # type: ignore[attr-defined]

_BLOCKS: list[Any] = []


def keep_alive(block: object) -> None:
    """For good, so the block has to let go of anything large when its stream ends."""
    if not _BLOCKS:
        atexit.register(_stop_flowgraphs)
    _BLOCKS.append(block)


def has_ended(block: "gr.basic_block") -> bool:
    """In `stop()`, whether the stream ran out. Otherwise it was interrupted, as by `lock()`, and may go on."""
    return block.detail().done()


def blocks_of(kind: type) -> list[Any]:
    return [block for block in _BLOCKS if isinstance(block, kind)]


def publishers(kind: type, port: "pmt.pmt_base", subscriber: "gr.basic_block") -> list[Any]:
    """Those of our own blocks of one kind whose message port is connected to `subscriber`."""

    def is_connected(block: "gr.basic_block") -> bool:
        links = block.message_subscribers(port)
        return any(pmt.eq(pmt.car(pmt.nth(index, links)), subscriber.alias_pmt()) for index in range(pmt.length(links)))

    return list(filter(is_connected, blocks_of(kind)))


def flowgraphs() -> list["gr.top_block"]:
    """All that the program has. GNU Radio gives a block no way to reach its own."""
    kinds = [gr.top_block]
    for kind in kinds:
        kinds += kind.__subclasses__()
    return [found for found in gc.get_referrers(*kinds) if type(found) in kinds and "_impl" in vars(found)]


def _stop_flowgraphs() -> None:
    """For a program that ends while one runs, as after Ctrl-C."""
    for flowgraph in flowgraphs():
        # `wait()` would start a thread, which Python refuses by now.
        gr.top_block_stop_unlocked(flowgraph._impl)
        gr.top_block_wait_unlocked(flowgraph._impl)
