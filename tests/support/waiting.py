"""Waiting for another thread, with a bound."""

import threading
import time

PATIENCE = 100  # seconds, which only a fault takes


def until(is_so, interval=0.002):
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(interval)


def stuck(model):
    """The model does nothing until the Event that this returns is set."""
    released, embed = threading.Event(), model.embed
    model.embed = lambda *bags: released.wait(PATIENCE) and embed(*bags)
    return released
