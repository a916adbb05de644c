"""No recording is skipped, no live source waits, and `unlock()` loses and shifts nothing of ours."""

import gc
import json
import sys
import time
import tracemalloc
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import amrclassify as core
from amrclassify.pipeline import worker
from scenes import fsk, noise, placed, psk
from waiting import stuck, until

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, filter, gr
from gnuradio.amrclassify.buffers import SampleQueue
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import result_from

pytestmark = pytest.mark.usefixtures("time_limit")
RATE, LENGTH = 1e6, 2**20
BURSTS = placed(psk(100_000), 50_000, LENGTH) + placed(fsk(100_000), 800_000, LENGTH) + noise(LENGTH)


class paced(gr.sync_block):
    """Gives zeros, or passes its input, a little at a time and only once `reader` has taken the last of them.

    The samples that it has given are the time on the classifier's clock, so they come at exactly the sample rate.
    """

    def __init__(self, inputs, reader, monkeypatch, limit=2**62):
        super().__init__("paced", [np.complex64] * inputs, [np.complex64])
        self.reader, self.limit, self.given = reader, limit, 0
        for module in (worker, sys.modules[amrclassify.classifier.__module__]):
            monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: self.given / RATE))
        keep_alive(self)

    def work(self, input_items, output_items):
        count = min(len(output_items[0]), 4000, self.limit - self.given)
        until(lambda: self.reader.nitems_read(0) >= self.given - 1, 1e-4)
        output_items[0][:count] = input_items[0][:count] if input_items else 0
        self.given += count
        return count


class gate(gr.sync_block):
    """Passes samples up to a limit, and so lets the buffers before it fill."""

    def __init__(self, limit):
        super().__init__("gate", [np.complex64], [np.complex64])
        self.limit, self.passed = limit, 0
        keep_alive(self)

    def work(self, input_items, output_items):
        count = min(len(input_items[0]), self.limit - self.passed)
        output_items[0][:count] = input_items[0][:count]
        self.passed += count
        time.sleep(0 if count else 0.002)
        return count


def run_with_a_lock(flowgraph, closed, sink, *chain):
    """Once the buffers between the blocks of the chain are full, which is the hardest case."""
    flowgraph.start()
    until(lambda: sink.nitems_read(0) == closed.limit)
    for writer, reader in reversed(list(pairwise(chain))):
        until(lambda w=writer, r=reader: w.nitems_written(0) >= min(r.nitems_read(0) + 8191, LENGTH))
    flowgraph.lock()
    flowgraph.unlock()
    closed.limit = 2**62
    flowgraph.wait()


def test_a_file_is_never_skipped_even_if_it_comes_at_exactly_the_sample_rate(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "LONGEST_LAG", 0)  # so that any model is too slow
    noise(2 * LENGTH).tofile(path := tmp_path / "a.cf32")
    flowgraph, block = gr.top_block(), amrclassify.classifier("conv-rml", RATE, "cpu")
    chain = blocks.file_source(8, str(path)), filter.fir_filter_ccf(1, [1.0]), paced(1, block, monkeypatch)
    flowgraph.connect(*chain, block)
    flowgraph.msg_connect(block, "result", store := blocks.message_debug(), "store")
    flowgraph.run()
    assert block.skipped_samples() == 0 and store.num_messages() + len(block.last_results()) == 2 * LENGTH // 8192


@pytest.mark.parametrize(("live", "throttles"), [(True, 0), ("auto", 0), ("auto", 1)])
def test_a_stuck_model_never_holds_up_a_live_stream(live, throttles, monkeypatch, capfd):
    model, length = core.load("conv-rml", "cpu"), 2_000_000
    flowgraph, block, sink = gr.top_block(), amrclassify.classifier(model, RATE, live=live), blocks.null_sink(8)
    released = stuck(model)
    flowgraph.connect(paced(0, block, monkeypatch, length), *[blocks.throttle(8, 1e9)] * throttles, block, sink)
    flowgraph.start()
    until(lambda: sink.nitems_read(0) == length)
    skipped = block.skipped_samples()
    released.set()
    flowgraph.stop()
    flowgraph.wait()
    assert skipped == pytest.approx(2 * 0.8 * RATE, rel=0.05)  # the queue went stale twice
    log = capfd.readouterr().out
    assert log.count("cannot keep up") == 1 and f"{block.skipped_samples():,} of 2,000,000 samples" in log


def test_a_live_streams_results_do_not_wait_for_its_next_samples(monkeypatch):
    model = core.load("conv-rml", "cpu")
    flowgraph, block, sink = gr.top_block(), amrclassify.classifier(model, RATE, live=True), blocks.null_sink(8)
    released = stuck(model)
    flowgraph.connect(paced(0, block, monkeypatch, 3 * 8192), block, sink)
    flowgraph.msg_connect(block, "result", store := blocks.message_debug(), "store")
    flowgraph.start()
    until(lambda: sink.nitems_read(0) == 3 * 8192)
    released.set()
    until(lambda: store.num_messages() == 3)
    flowgraph.stop()
    flowgraph.wait()
    assert block.last_results() == []


def test_the_queue_gives_back_what_was_put_in_through_any_growth():
    rng, queue, put, sent = np.random.default_rng(0), SampleQueue(), [], []
    for _ in range(400):
        put.append(samples := noise(count := int(rng.integers(300)), seed=len(put)) * (is_signal := rng.random() < 0.8))
        queue.put(samples, []) if is_signal else queue.put_zeros(count)
        sent.append(np.empty(rng.integers(min(len(queue), 290) + 1), np.complex64))
        queue.send(len(sent[-1]), sent[-1])
    assert len(queue) > 1000 and np.array_equal(np.concatenate(sent), np.concatenate(put)[: -len(queue)])


@pytest.mark.parametrize("sample_rate", [0, 2.4e6, 20e6])
def test_unlock_loses_no_more_than_it_does_around_a_copy(model, sample_rate):
    def lost(block):
        flowgraph, closed, sink = gr.top_block(), gate(200_000), blocks.vector_sink_c()
        flowgraph.connect(source := blocks.vector_source_c(BURSTS), block, closed, sink)
        run_with_a_lock(flowgraph, closed, sink, source, block, closed)
        return LENGTH - len(sink.data())

    assert lost(amrclassify.classifier(model, sample_rate)) <= lost(blocks.copy(8)) == 16_382


def test_unlock_loses_nothing_that_waits_for_the_model():
    model, mark = core.load("conv-rml", "cpu"), gr.python_to_tag((90_000, pmt.intern("mark"), pmt.PMT_T, pmt.PMT_F))
    flowgraph, block, sink = gr.top_block(), amrclassify.classifier(model, RATE), blocks.vector_sink_c()
    released = stuck(model)
    flowgraph.connect(blocks.vector_source_c(BURSTS[:100_000], tags=[mark]), block, sink)
    flowgraph.start()
    until(lambda: block.nitems_read(0) == 100_000 and len(sink.data()) == 8191)
    flowgraph.lock()
    released.set()
    flowgraph.unlock()
    flowgraph.wait()
    assert np.array_equal(sink.data(), BURSTS[:100_000])
    assert [tag.offset for tag in sink.tags() if str(tag.key) == "mark"] == [90_000 - 8191]


def test_offsets_and_ids_run_on_through_unlock_and_each_result_comes_once(model, tmp_path):
    flowgraph, closed, sink = gr.top_block(), gate(100_000), blocks.vector_sink_c()
    block, store, routed = amrclassify.classifier(model, RATE), blocks.message_debug(), blocks.vector_sink_c()
    flowgraph.connect(source := blocks.vector_source_c(BURSTS), closed, block, sink)
    flowgraph.connect(block, amrclassify.router(["FSK2"], center=False), routed)
    flowgraph.msg_connect(block, "result", store, "store")
    flowgraph.msg_connect(block, "result", amrclassify.result_sink(tmp_path / "a.jsonl"), "result")
    run_with_a_lock(flowgraph, closed, sink, source, closed)

    published = [result_from(store.get_message(index)) for index in range(store.num_messages())] + block.last_results()
    logged = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert [{**row, "logged_at": 0} for row in logged] == [{"logged_at": 0, **each.to_dict()} for each in published]
    finals, start = [each for each in published if each.final], 800_000 - (LENGTH - len(sink.data()))
    assert [each.label for each in finals] == ["QPSK", "QPSK", "FSK2"] and len({each.signal_id for each in finals}) == 3
    assert finals[-1].start_offset == pytest.approx(start, abs=2000)
    assert np.flatnonzero(routed.data())[0] == pytest.approx(finals[-1].start_offset, abs=600)


@pytest.mark.parametrize(
    "make", [lambda model: amrclassify.classifier(model, 20e6), lambda _: amrclassify.router(["FM"])]
)
def test_a_dropped_block_keeps_no_samples(model, make):
    def run():
        flowgraph = gr.top_block()
        flowgraph.connect(blocks.vector_source_c(BURSTS), make(model), blocks.null_sink(8))
        flowgraph.run()

    run()
    tracemalloc.start()
    try:
        run()
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 10**6
    finally:
        tracemalloc.stop()


def test_a_block_lets_go_of_a_dropped_flowgraphs_buffers_and_begins_afresh_in_the_next(model):
    block, results = amrclassify.classifier(model, 20e6, live=True), []
    for _ in range(2):
        gc.collect()
        buffers = gr.buffer_ncurrently_allocated()
        flowgraph, closed = gr.top_block(), gate(100_000)
        flowgraph.connect(source := blocks.vector_source_c(BURSTS), closed, block, sink := blocks.null_sink(8))
        flowgraph.start()
        until(lambda sink=sink: sink.nitems_read(0) == 100_000)
        flowgraph.stop()
        flowgraph.wait()
        results.append([(each.start_offset, each.signal_id) for each in block.last_results()][-1:])
        closed.set_detail(None)
        del flowgraph, source, sink
        gc.collect()
        assert gr.buffer_ncurrently_allocated() <= buffers
    assert results[0] == results[1] != []
