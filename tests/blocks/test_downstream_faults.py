"""What a flowgraph may do to the router, the burst classifier, the sinks and the display."""

import functools
import gc
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from paths import SUPPORT
from scenes import noise, psk
from waiting import PATIENCE, until

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, gr, pdu
from made_up import named, result, tag

pytestmark = [pytest.mark.usefixtures("time_limit"), pytest.mark.filterwarnings("error::RuntimeWarning")]
SIZE = gr.sizeof_gr_complex
BURST = psk(8000) + noise(8000)
ODD_VALUES = [np.nan, np.inf, -np.inf, 0, 1e-42, 3e38]
NOT_RESULTS = [
    pmt.PMT_NIL,
    pmt.from_long(3),
    pmt.cons(pmt.PMT_T, pmt.PMT_T),
    pmt.to_pmt({"label": "FM"}),
    pmt.to_pmt(result().to_dict() | {"confidence": np.nan}),
    pmt.to_pmt(result().to_dict() | {"start_offset": "soon"}),
    pmt.cons(pmt.make_dict(), pmt.init_u8vector(3, [1, 2, 3])),
]
model = functools.cache(functools.partial(amrclassify.load, device="cpu"))


def post(block, port, *messages):
    for message in messages:
        block.to_basic_block()._post(pmt.intern(port), message)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture(autouse=True)
def complaints(tmp_path, monkeypatch, capfd):
    """The blocks that the test expects to log an error. Each test has a folder of its own."""
    monkeypatch.chdir(tmp_path)
    yield (expected := [])
    errors = [line for line in capfd.readouterr().out.splitlines() if ":error:" in line]
    blocks_named = (line.split()[0].rstrip("0123456789") for line in errors)
    assert sorted(name for name in blocks_named if name != "tags_to_pdu") == expected, errors


class Rig:
    """All four blocks behind one source, whose every `len(BURST)` samples are a burst."""

    def __init__(self, samples, tags=(), repeat=False, log="log.jsonl", bursts=True, classifying=None, resampled=False):
        self.flowgraph, self.routed = gr.top_block(), blocks.vector_sink_c()
        ends = range(len(BURST) - 1, len(samples), len(BURST)) if bursts else ()
        tags = [*tags, *(tag(end - back, key, True) for end in ends for back, key in ((len(BURST) - 1, "S"), (0, "E")))]
        self.source = blocks.vector_source_c(samples, repeat, tags=tags)
        self.throttle = stream = blocks.throttle(SIZE, 3e5 if repeat else 1e9)
        cutter = pdu.tags_to_pdu_c(pmt.intern("S"), pmt.intern("E"), 10**5, 1e6, [], False, 0, 0.0)
        self.bursts, self.pdus = amrclassify.pdu_classifier(classifying or model()), blocks.message_debug()
        self.sink, self.display = amrclassify.result_sink(log), amrclassify.qt_display(1e5)
        self.flowgraph.connect(self.source, stream, amrclassify.router(["FM"], 3000, center=False), self.routed)
        narrow, self.signals = amrclassify.router(["FM"], 3000, sample_rate=1e6, output_rate=48e3), None
        if resampled:
            self.signals = amrclassify.signal_sink("signals")
            self.flowgraph.connect(stream, narrow, blocks.null_sink(SIZE))
            self.flowgraph.msg_connect(narrow, "pdus", self.signals, "pdus")
        self.flowgraph.connect(stream, self.display)
        self.flowgraph.connect(stream, cutter)
        self.flowgraph.msg_connect(cutter, "pdus", self.bursts, "pdus")
        for receiver, port in ((self.sink, "result"), (self.display, "result"), (self.pdus, "store")):
            self.flowgraph.msg_connect(self.bursts, "pdus", receiver, port)

    def run(self, most_items=10**7):
        self.flowgraph.run(most_items)
        self.display.refresh().levels()
        return np.array(self.routed.data(), np.complex64)


def test_odd_values():
    samples = np.concatenate([np.repeat(ODD_VALUES, len(BURST)), BURST]).astype(np.complex64)
    rig = Rig(samples, named(0, result("FM")), resampled=True)
    assert rig.run().tobytes() == samples.tobytes()
    assert np.isfinite(np.fromfile(*Path("signals").glob("*-data"), np.complex64)).sum() == len(samples) * 48 // 1000
    assert [line["label"] for line in lines("log.jsonl")] == ["noise"] * len(ODD_VALUES) + ["QPSK"]
    assert rig.display.waterfall.levels()[0].max() > 100

    flowgraph, centred = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_c(samples, tags=named(0, result("FM"))), amrclassify.router(["FM"]), centred)
    flowgraph.run()
    np.testing.assert_allclose(np.abs(centred.data()[-len(BURST) :]), np.abs(BURST), rtol=1e-4)


def test_tiny_streams():
    for length in (0, 1, 127, 129):
        rig = Rig(BURST[:length], named(0, result("FM")) if length else (), log=f"{length}.jsonl", resampled=True)
        post(rig.bursts, "pdus", pmt.cons(pmt.make_dict(), pmt.to_pmt(BURST[:length])))
        assert rig.run().tobytes() == BURST[:length].tobytes()
        assert len(lines(f"{length}.jsonl")) == rig.pdus.num_messages() == 1


def test_any_chunking():
    for most_items in (7, 1023, 4097):
        rig = Rig(BURST, named(2000, result("FM")), log=f"{most_items}.jsonl")
        assert rig.run(most_items).tobytes() == BURST.tobytes()
        assert [line["label"] for line in lines(f"{most_items}.jsonl")] == ["QPSK"]


def test_locking_and_restarting():
    for log in ("log.jsonl", "log.sigmf-meta"):
        rig = Rig(BURST, named(0, result("FM")), repeat=True, log=log, resampled=True)
        rig.flowgraph.start()
        for turn in range(8):
            until(lambda rig=rig, turn=turn: rig.pdus.num_messages() > turn)
            if turn % 2:
                rig.flowgraph.lock()
                rig.flowgraph.unlock()
            else:
                rig.flowgraph.stop()
                rig.flowgraph.wait()
                rig.flowgraph.start()
        before = rig.pdus.num_messages()
        until(lambda rig=rig, before=before: rig.pdus.num_messages() > before + 2)
        rig.flowgraph.stop()
        rig.flowgraph.wait()
        entries = lines(log) if log.endswith("jsonl") else json.loads(Path(log).read_text())["annotations"]
        assert abs(len(entries) - rig.pdus.num_messages()) <= 1  # one may be on its way at the stop
        assert np.isin(rig.routed.data()[-100:], BURST).all()


def test_the_router_keeps_its_look_back_at_a_lock():
    flowgraph, sink, length = gr.top_block(), blocks.vector_sink_c(), 400_000
    source, router = blocks.vector_source_c(noise(length)), amrclassify.router(["FM"], 200_000)
    flowgraph.connect(source, blocks.throttle(SIZE, 1e6), router, sink)
    flowgraph.start()
    until(sink.data)
    flowgraph.lock()
    flowgraph.unlock()
    flowgraph.wait()
    assert length - 4 * 8191 <= len(sink.data()) <= length  # GNU Radio itself empties its buffers


def test_blocks_that_only_the_flowgraph_holds():
    rig = Rig(BURST, named(0, result("FM")))
    flowgraph, routed = rig.flowgraph, rig.routed
    del rig
    gc.collect()
    flowgraph.run()
    assert len(routed.data()) == len(BURST) and len(lines("log.jsonl")) == 1


def test_several_of_each():
    rig = Rig(np.tile(BURST, 3), named(0, result("FM")))
    second, routed = amrclassify.pdu_classifier(model()), blocks.vector_sink_c()
    rig.flowgraph.msg_connect(rig.bursts, "pdus", second, "pdus")
    rig.flowgraph.msg_connect(second, "pdus", amrclassify.result_sink("log.jsonl"), "result")
    rig.flowgraph.connect(rig.source, amrclassify.router(["FM"], center=False), amrclassify.router(["FM"]), routed)
    rig.flowgraph.connect(rig.source, amrclassify.qt_display())
    rig.run()
    assert [line["label"] for line in lines("log.jsonl")] == ["QPSK"] * 6
    assert np.count_nonzero(routed.data()) == 3 * len(BURST)


def test_a_reader_that_ends_first():
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_c(BURST, True), amrclassify.router(["FM"]), blocks.head(SIZE, 5000), sink)
    flowgraph.run()
    assert len(sink.data()) == 5000


def test_malformed_messages_and_tags(complaints):
    complaints += ["pdu_classifier", "qt_display", "result_sink", "router", "signal_sink"]
    tags = [tag(9, key, pmt.to_python(value)) for value in NOT_RESULTS for key in ("modulation", "modulation_result")]
    rig = Rig(BURST, [*named(0, result("FM")), *tags])
    post(rig.bursts, "pdus", *NOT_RESULTS)
    rig.flowgraph.msg_connect(rig.bursts, "pdus", amrclassify.signal_sink(), "pdus")
    post(rig.display, "result", *NOT_RESULTS, pmt.to_pmt(result().to_dict()))
    assert rig.run().tobytes() == BURST.tobytes()
    assert all(pmt.eq(rig.pdus.get_message(index), message) for index, message in enumerate(NOT_RESULTS))
    assert [line["label"] for line in lines("log.jsonl")] == ["QPSK"]
    assert rig.display.waterfall.boxes()[0].result == result()


def test_a_model_that_raises(complaints):
    complaints += ["pdu_classifier", "result_sink"]  # which gets PDUs with no Result
    failing = amrclassify.load(device="cpu")
    rig = Rig(np.tile(BURST, 3), classifying=failing)
    embed, fates = failing.embed_segments, iter([0, 0, 1])
    failing.embed_segments = lambda *bags: 1 / next(fates) and embed(*bags)
    rig.flowgraph.run()
    assert rig.pdus.num_messages() == 3 and [line["label"] for line in lines("log.jsonl")] == ["QPSK"]


def a_full_disk():
    """A limit on the size of files fails a write part of the way through, as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    rigs = [Rig(np.tile(BURST, 8), log=log) for log in ("log.jsonl", "log.sigmf-meta")]
    for rig in rigs:
        rig.throttle.set_sample_rate(5e4)
        rig.flowgraph.start()  # GNU Radio's buffers are files too, so they have to be made first
        resource.setrlimit(resource.RLIMIT_FSIZE, (2500, limits[1]))
        rig.throttle.set_sample_rate(1e9)
        rig.flowgraph.wait()
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [rig.pdus.num_messages() for rig in rigs] == [8, 8]
    assert 0 < len(lines("log.jsonl")) < 8
    rigs[1].sink.stop()
    assert len(json.loads(Path("log.sigmf-meta").read_text())["annotations"]) == 8


def ctrl_c():
    rig = Rig(BURST, named(0, result("FM")), repeat=True, log="log.sigmf-meta")
    rig.flowgraph.start()
    until(rig.pdus.num_messages)
    signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    rig.flowgraph.wait()
    assert [path.name for path in Path().iterdir()] == ["log.sigmf-meta"]


@pytest.mark.parametrize(("trouble", "errors"), [(a_full_disk, ["result_sink"] * 2), (ctrl_c, [])])
def test_trouble_that_takes_a_whole_process(trouble, errors, complaints):
    complaints += errors
    code = f"import runpy, sys; sys.path.append({str(SUPPORT)!r}); runpy.run_path({__file__!r})[{trouble.__name__!r}]()"
    print(subprocess.check_output([sys.executable, "-c", code], text=True, timeout=PATIENCE))
