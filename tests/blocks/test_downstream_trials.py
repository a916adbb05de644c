"""Nothing may hang or crash the blocks that follow a classifier. Each trial runs in another process."""

import csv
import json
import subprocess
import sys

import pytest

from amrclassify.output.logs import open_log
from paths import SUPPORT

pytest.importorskip("gnuradio.gr")
import downstream_trials

ERRORS = {
    "malformed_messages_and_tags": ["pdu_classifier", "qt_display", "result_sink", "router", "signal_sink"],
    "a_model_that_raises": ["pdu_classifier", "result_sink"],  # which gets PDUs with no Result
    "a_full_disk": ["result_sink", "result_sink"],
}
KILLED = """
import os, signal, time, pmt
from gnuradio import amrclassify, blocks, gr
from made_up import result

flowgraph, source = gr.top_block(), blocks.message_strobe(pmt.PMT_NIL, 10**6)
sinks = [amrclassify.result_sink(os.path.join({folder!r}, name)) for name in ("a.jsonl", "a.csv", "a.sigmf-meta")]
for sink in sinks:
    flowgraph.msg_connect(source, "strobe", sink, "result")
flowgraph.start()
for sink in sinks:
    for start in range(21):
        sink.to_basic_block()._post(pmt.intern("result"), pmt.to_pmt(result("FM", start, 99, start).to_dict()))
while any(sink.nmsgs(pmt.intern("result")) for sink in sinks):
    time.sleep(0.001)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    command = [sys.executable, downstream_trials.__file__]
    finished = subprocess.run(
        command, cwd=tmp_path_factory.mktemp("trials"), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300
    )
    assert finished.returncode == 0, finished.stdout.decode()[-5000:]
    return dict(part.split("\n", 1) for part in finished.stdout.decode().split("=== ")[1:])


@pytest.mark.parametrize("name", [trial.__name__ for trial in downstream_trials.TRIALS])
def test_trial(outputs, name):
    lines = [line for line in outputs[name].splitlines() if not line.startswith("tags_to_pdu")]
    assert "passed" in lines, outputs[name]
    complaining = sorted(line.split()[0].rstrip("0123456789") for line in lines if ":error:" in line)
    assert complaining == ERRORS.get(name, []) and "Warning" not in outputs[name], outputs[name]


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
