"""Nothing may hang or crash the blocks that take a stream. A fault would end the process, so these run in others."""

import signal
import subprocess
import sys

import pytest

from paths import SUPPORT

pytest.importorskip("gnuradio.gr")

INTERRUPTED = """
import time
from gnuradio import amrclassify, blocks, gr
from scenes import noise, psk

def endless():
    flowgraph, source = gr.top_block(), blocks.vector_source_c(psk(2**16) + noise(2**16), True)
    flowgraph.connect(source, classifier := amrclassify.classifier())
    flowgraph.connect(source, amrclassify.cumulant_features(4), blocks.null_sink(8 * 7))
    flowgraph.connect(source, amrclassify.graph_features(every=1000))
    flowgraph.start()
    while classifier.nitems_read(0) < 2**17:
        time.sleep(0.01)
    return flowgraph, classifier

def say_ready_soon():
    import threading
    threading.Timer(0.2, print, ["ready"], {"flush": True}).start()

flowgraph, classifier = endless()
say_ready_soon()
flowgraph.wait()
assert classifier.last_results()[-1].final
flowgraph, _ = endless()
say_ready_soon()
try:
    time.sleep(100)
except KeyboardInterrupt:
    print("leaving it running")
"""


def test_the_trials():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        SUPPORT / "stream_trials.py",
    ]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert finished.returncode == 0, finished.stdout[-8000:] + finished.stderr[-4000:]


def test_ctrl_c_ends_a_wait_and_a_program_that_never_stops_its_flowgraph(time_limit):
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED],
        cwd=SUPPORT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as program:
        try:
            for _ in range(2):
                assert program.stdout.readline() == "ready\n"
                program.send_signal(signal.SIGINT)
            assert (program.communicate(timeout=60)[0], program.returncode) == ("leaving it running\n", 0)
        finally:
            program.kill()
