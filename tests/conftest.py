import faulthandler
import os
import signal
import subprocess
import sys

import pytest
import torch
from hypothesis import settings

import amrclassify

os.environ["AMRCLASSIFY_SYSTEMS"] = os.devnull  # so that a developer's own entries change no test
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("seeded")
# The tests' batches are small, and threads that spin while they wait slow everything down.
torch.set_num_threads(1)
# A shell's background job ignores Ctrl-C, and would pass that on to the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionstart(session):
    """Fill Numba's cache. A process that compiles a kernel may round it otherwise than one that loads it."""
    if not hasattr(session.config, "workerinput"):
        warm_up = "import amrclassify, amrclassify.pipeline.warm_up as w; w.warm_up(amrclassify.load(device='cpu'))"
        subprocess.run([sys.executable, "-c", warm_up], check=True, timeout=900)


@pytest.fixture(scope="session")
def model():
    return amrclassify.load(device="cpu")


@pytest.fixture
def time_limit():
    """A fault in a block hangs the flowgraph, which no Python-level timer can interrupt."""
    faulthandler.dump_traceback_later(120, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()
