"""No recording is skipped, no live source waits, and `unlock()` loses and shifts nothing of ours."""

import gc
import json
import threading
import time
import tracemalloc

import numpy as np
import pytest

import amrclassify as core
from scenes import fsk, noise, placed, psk

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, filter, gr
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import result_from

pytestmark = pytest.mark.usefixtures("time_limit")
RATE, LENGTH = 1e6, 2**20
BURSTS = placed(psk(100_000), 50_000, LENGTH) + placed(fsk(100_000), 800_000, LENGTH) + noise(LENGTH)


def wait_until(is_so):
    while not is_so():
        time.sleep(0.002)


def stuck(model):
    released, embed = threading.Event(), model.embed
    model.embed = lambda windows: released.wait() and embed(windows)
    return released


class paced(gr.sync_block):
    """Gives zeros, or passes its input, at exactly the sample rate."""

    def __init__(self, inputs):
        super().__init__("paced", [np.complex64] * inputs, [np.complex64])
        self.began = None
        keep_alive(self)

    def work(self, input_items, output_items):
        self.began = self.began or time.perf_counter()
        output_items[0][:] = input_items[0] if input_items else 0
        time.sleep(max(self.began + (self.nitems_written(0) + len(output_items[0])) / RATE - time.perf_counter(), 0))
        return len(output_items[0])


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


def run_with_a_lock(flowgraph, closed, sink):
    flowgraph.start()
    wait_until(lambda: sink.nitems_read(0) == closed.limit)
    time.sleep(0.2)  # the fuller the buffers, the harder the test
    flowgraph.lock()
    flowgraph.unlock()
    closed.limit = 2**62
    flowgraph.wait()


def test_a_file_is_never_skipped_even_if_it_comes_at_exactly_the_sample_rate(tmp_path):
    model = core.load("conv-rml", "cpu")
    noise(2 * LENGTH).tofile(path := tmp_path / "a.cf32")
    flowgraph, block = gr.top_block(), amrclassify.classifier(model, RATE)
    embed, model.embed = model.embed, lambda windows: time.sleep(1.5 * windows.size / RATE) or embed(windows)
    flowgraph.connect(blocks.file_source(8, str(path)), filter.fir_filter_ccf(1, [1.0]), paced(1), block)
    flowgraph.msg_connect(block, "result", store := blocks.message_debug(), "store")
    flowgraph.run()
    assert block.skipped_samples() == 0 and store.num_messages() + len(block.last_results()) == 2 * LENGTH // 8192


def test_an_unknown_source_that_keeps_time_is_not_held_up_by_a_stuck_model():
    model = core.load("conv-rml", "cpu")
    flowgraph, block, sink = gr.top_block(), amrclassify.classifier(model, RATE), blocks.null_sink(8)
    released = stuck(model)
    flowgraph.connect(paced(0), block, sink)
    flowgraph.start()
    wait_until(lambda: block.skipped_samples() and sink.nitems_read(0) > LENGTH)
    released.set()
    flowgraph.stop()
    flowgraph.wait()


@pytest.mark.parametrize("sample_rate", [0, 2.4e6, 20e6])
def test_unlock_loses_no_more_than_it_does_around_a_copy(model, sample_rate):
    def lost(block):
        flowgraph, closed, sink = gr.top_block(), gate(200_000), blocks.vector_sink_c()
        flowgraph.connect(blocks.vector_source_c(BURSTS), block, closed, sink)
        run_with_a_lock(flowgraph, closed, sink)
        return LENGTH - len(sink.data())

    assert lost(amrclassify.classifier(model, sample_rate)) <= lost(blocks.copy(8)) == 16_382


def test_unlock_loses_nothing_that_waits_for_the_model():
    model, mark = core.load("conv-rml", "cpu"), gr.python_to_tag((90_000, pmt.intern("mark"), pmt.PMT_T, pmt.PMT_F))
    flowgraph, block, sink = gr.top_block(), amrclassify.classifier(model, RATE), blocks.vector_sink_c()
    released = stuck(model)
    flowgraph.connect(blocks.vector_source_c(BURSTS[:100_000], tags=[mark]), block, sink)
    flowgraph.start()
    wait_until(lambda: block.nitems_read(0) == 100_000 and len(sink.data()) == 8191)
    flowgraph.lock()
    released.set()
    flowgraph.unlock()
    flowgraph.wait()
    assert np.array_equal(sink.data(), BURSTS[:100_000])
    assert [tag.offset for tag in sink.tags() if str(tag.key) == "mark"] == [90_000 - 8191]


def test_offsets_and_ids_run_on_through_unlock_and_each_result_comes_once(model, tmp_path):
    flowgraph, closed, sink = gr.top_block(), gate(100_000), blocks.vector_sink_c()
    block, store, routed = amrclassify.classifier(model, RATE), blocks.message_debug(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_c(BURSTS), closed, block, sink)
    flowgraph.connect(block, amrclassify.router(["FSK2"], center=False), routed)
    flowgraph.msg_connect(block, "result", store, "store")
    flowgraph.msg_connect(block, "result", amrclassify.result_sink(tmp_path / "a.jsonl"), "result")
    run_with_a_lock(flowgraph, closed, sink)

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
        wait_until(lambda sink=sink: sink.nitems_read(0) == 100_000)
        flowgraph.stop()
        flowgraph.wait()
        results.append([(each.start_offset, each.signal_id) for each in block.last_results()][-1:])
        closed.set_detail(None)
        del flowgraph, source, sink
        gc.collect()
        assert gr.buffer_ncurrently_allocated() <= buffers
    assert results[0] == results[1] != []
