"""A flowgraph holds only the C++ half of a Python block, and crashes once the Python half has been collected."""

_BLOCKS: list[object] = []


def keep_alive(block: object) -> None:
    _BLOCKS.append(block)
