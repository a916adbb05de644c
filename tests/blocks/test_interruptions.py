"""A program that is interrupted or killed while its flowgraph runs."""

import csv
import json
import signal
import subprocess
import sys

import pytest

from amrclassify.output.logs import open_log
from paths import SUPPORT

pytest.importorskip("gnuradio.gr")

INTERRUPTED = """
import time
from gnuradio import amrclassify, blocks, gr
from scenes import noise, psk
from waiting import until

def endless():
    flowgraph, source = gr.top_block(), blocks.vector_source_c(psk(2**16) + noise(2**16), True)
    flowgraph.connect(source, classifier := amrclassify.classifier())
    flowgraph.connect(source, amrclassify.cumulant_features(4), blocks.null_sink(8 * 7))
    flowgraph.connect(source, amrclassify.graph_features(every=1000))
    flowgraph.start()
    until(lambda: classifier.nitems_read(0) >= 2**17)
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
KILLED = """
import os, signal, pmt
from gnuradio import amrclassify, blocks, gr
from made_up import result
from waiting import until

flowgraph, source = gr.top_block(), blocks.message_strobe(pmt.PMT_NIL, 10**6)
sinks = [amrclassify.result_sink(os.path.join({folder!r}, name)) for name in ("a.jsonl", "a.csv", "a.sigmf-meta")]
for sink in sinks:
    flowgraph.msg_connect(source, "strobe", sink, "result")
flowgraph.start()
for sink in sinks:
    for start in range(21):
        sink.to_basic_block()._post(pmt.intern("result"), pmt.to_pmt(result("FM", start, 99, start).to_dict()))
until(lambda: not any(sink.nmsgs(pmt.intern("result")) for sink in sinks))
os.kill(os.getpid(), signal.SIGKILL)
"""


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


def test_what_was_logged_survives_a_kill(tmp_path):
    command = [sys.executable, "-c", KILLED.format(folder=str(tmp_path))]
    assert subprocess.run(command, cwd=SUPPORT, timeout=60).returncode == -9
    open_log(tmp_path / "a.sigmf-meta", existing="overwrite")
    annotations = json.loads((tmp_path / "a.sigmf-meta").read_text())["annotations"]
    json_lines = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    csv_rows = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    # The last of the 21 may have been in hand at the kill.
    assert [entry["core:sample_start"] for entry in annotations][:20] == list(range(20))
    for rows in (json_lines, csv_rows):
        assert [int(row["start_offset"]) for row in rows][:20] == list(range(20))
