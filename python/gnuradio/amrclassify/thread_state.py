"""Keeps Python's state for a block's thread from one call to the next.

GNU Radio makes and destroys that state around every call into a block, which maps and unmaps memory for the stack of
frames. For a block that does little in each call, that is most of its cost.
"""

import ctypes
import threading

_held = threading.local()


def hold_thread_state() -> None:
    """Call this in `start()`, which runs on the block's own thread."""
    if not hasattr(_held, "token"):
        _held.token = ctypes.pythonapi.PyGILState_Ensure()


def release_thread_state() -> None:
    """Call this in `stop()`."""
    if hasattr(_held, "token"):
        ctypes.pythonapi.PyGILState_Release(vars(_held).pop("token"))
