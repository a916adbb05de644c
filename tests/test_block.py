"""The classifier block in real flowgraphs."""

import gc
import threading

import numpy as np
import pytest

import amrclassify as core
from amrclassify.models.catalogue import shipped_models
from scenes import fsk, noise, placed, psk, streamed

pytest.importorskip("gnuradio.gr")
import pmt

from demo import listen
from gnuradio import amrclassify, blocks, gr

LENGTH = 400_001
SAMPLES = placed(psk(150_000), 5000, LENGTH) + placed(fsk(150_001, frequency=-0.2), 250_000, LENGTH) + noise(LENGTH)
pytestmark = pytest.mark.usefixtures("time_limit")


def run(block, samples=SAMPLES, tags=(), most_items=10**7):
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_c(samples, tags=tags), block, sink)
    flowgraph.run(most_items)
    return np.array(sink.data(), np.complex64), [gr.tag_to_python(tag) for tag in sink.tags()]


def test_samples_and_tags_pass_bit_for_bit(model):
    samples = SAMPLES.copy()
    samples[100:104] = np.nan, np.inf, -0.0, 1e-42
    upstream = [gr.python_to_tag({"offset": at, "key": pmt.intern("mark"), "value": pmt.PMT_T}) for at in (0, 400_000)]
    passed, tags = run(amrclassify.classifier(model), samples, upstream)
    assert passed.tobytes() == samples.tobytes()
    assert [tag.offset for tag in tags if tag.key == "mark"] == [0, 400_000]


@pytest.mark.parametrize("most_items", [1000, 10**7])
def test_tags_sit_where_each_label_became_known(model, most_items):
    _, tags = run(amrclassify.classifier(model, 1e6, live=False), most_items=most_items)
    assert [(tag.offset, tag.value) for tag in tags if tag.key == "modulation"] == [(16383, "QPSK"), (262_143, "FSK2")]
    results = [tag.value for tag in tags if tag.key == "modulation_result"]
    assert [result["start_offset"] for result in results] == pytest.approx([5000, 250_000], abs=600)


@pytest.mark.parametrize("name", shipped_models())
def test_messages_and_last_results_are_the_pipelines(name):
    expected = streamed(core.make_pipeline(core.load(name), 1e6), [SAMPLES])
    assert listen([blocks.vector_source_c(SAMPLES)], 1e6, name) == expected
    assert expected[-1].final


@pytest.mark.parametrize("length", [0, 1, 127, 129])
def test_tiny_streams_pass(model, length):
    assert len(run(amrclassify.classifier(model), SAMPLES[:length])[0]) == length


def test_a_restart_begins_afresh(model):
    flowgraph, source, block = gr.top_block(), blocks.vector_source_c(SAMPLES), amrclassify.classifier(model)
    flowgraph.connect(source, block)
    flowgraph.run()
    first = block.last_results()
    source.rewind()
    flowgraph.run()
    assert block.last_results() == first and first[0].label == "FSK2"
    assert "amrclassify" not in [thread.name for thread in threading.enumerate()]


def test_a_block_that_only_the_flowgraph_holds_survives(model):
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_c(SAMPLES), amrclassify.classifier(model), sink)
    gc.collect()
    flowgraph.run()
    assert len(sink.data()) == LENGTH


@pytest.mark.parametrize("live", [True, "auto"])
def test_behind_a_live_source_a_stuck_model_never_holds_up_the_stream(live):
    model, released = core.load(device="cpu"), threading.Event()
    block = amrclassify.classifier(model, 2e6, live=live)
    embed, quiet = model.embed, np.zeros(200_000, np.complex64)
    model.embed = lambda bags: released.wait() and embed(bags)
    samples = np.concatenate([quiet, np.tile(SAMPLES, 7)])
    flowgraph, sink = gr.top_block(), blocks.null_sink(gr.sizeof_gr_complex)
    flowgraph.connect(blocks.vector_source_c(samples), blocks.throttle(gr.sizeof_gr_complex, 2e6), block, sink)
    flowgraph.start()
    while not block.skipped_samples():
        released.wait(0.05)
    released.set()
    flowgraph.wait()
    assert 0 < block.skipped_samples() < len(samples) - 2**21


def test_a_model_that_raises_is_logged_once_and_the_stream_goes_on(monkeypatch):
    model, errors = core.load(device="cpu"), []
    block = amrclassify.classifier(model)
    monkeypatch.setattr(block, "_log_failure", lambda error: errors.append(type(block)._log_failure(block, error)))
    monkeypatch.setattr(model, "embed", lambda bags: 1 / 0)
    assert len(run(block)[0]) == LENGTH
    assert len(errors) == 1


@pytest.mark.parametrize("arguments", [{"model": "nonesuch"}, {"sample_rate": -1}, {"live": "yes"}, {"band": (9, 1)}])
def test_bad_settings_are_refused_when_the_block_is_made(arguments):
    with pytest.raises(core.AmrError):
        amrclassify.classifier(**arguments)
