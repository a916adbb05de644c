"""The classifier block in real flowgraphs."""

import gc
import json
import threading

import numpy as np
import pytest

import amrclassify as core
from amrclassify.models.catalogue import shipped_models
from scenes import fsk, noise, placed, psk, streamed
from waiting import until

pytest.importorskip("gnuradio.gr")
import pmt

from demo import listen
from gnuradio import amrclassify, blocks, gr, pdu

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
    pipeline, known_at = core.make_pipeline(model, 1e6), {}
    for step in pipeline.intake.push(SAMPLES):
        for result in pipeline.process(step):
            known_at.setdefault(result.label, last := step.offset + len(step.samples) - 1)
            known_at.setdefault("noise" if result.final else result.label, last)
    expected = [(known_at[label], label) for label in ("QPSK", "noise", "FSK2")]
    assert [(tag.offset, tag.value) for tag in tags if tag.key == "modulation"] == expected
    results = [tag.value for tag in tags if tag.key == "modulation_result"]
    assert [result["start_offset"] for result in results] == pytest.approx([5000, 155_000, 250_000], abs=600)


@pytest.mark.parametrize("name", shipped_models())
def test_messages_and_last_results_are_the_pipelines(name):
    expected = streamed(core.make_pipeline(core.load(name), 1e6), [SAMPLES])
    assert listen([blocks.vector_source_c(SAMPLES)], 1e6, name) == expected
    assert expected[-1].final


@pytest.mark.parametrize("pool", [1, 16, 100])
def test_joining_steps_changes_no_result_and_no_tag(pool):
    model = core.load("conv-rml", "cpu")
    runs = [run(amrclassify.classifier(model, pool=pool), most_items=most)[1] for most in (4000, 10**7)]
    first, second = ([(tag.offset, tag.value) for tag in tags if tag.key == "modulation_result"] for tags in runs)
    expected = [result.to_dict() for result in streamed(core.make_pipeline(model, pool=pool), [SAMPLES])]
    assert first == second and len(first) > 2 and all(result in expected for _, result in first)


@pytest.mark.parametrize("length", [9000, LENGTH])
def test_a_sink_logs_the_results_that_were_pending_at_the_end_too(model, tmp_path, length):
    flowgraph, block = gr.top_block(), amrclassify.classifier(model)
    flowgraph.connect(blocks.vector_source_c(SAMPLES[:length]), block)
    flowgraph.msg_connect(block, "result", amrclassify.result_sink(tmp_path / "log.jsonl"), "result")
    flowgraph.run()
    logged = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    expected = streamed(core.make_pipeline(model), [SAMPLES[:length]])
    assert [(row["end_offset"], row["final"]) for row in logged] == [(r.end_offset, r.final) for r in expected]
    assert logged[-1]["end_offset"] == length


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


def test_a_live_blocks_buffers_are_large_in_every_run_and_the_tail_still_passes(model):
    block, lengths = amrclassify.classifier(model, 2e6, live=True), []
    work, block.general_work = block.general_work, lambda *items: lengths.append(len(items[0][0])) or work(*items)
    for _ in range(2):
        assert len(run(block)[0]) == LENGTH
        assert max(lengths) >= 2**16
        lengths.clear()


def test_a_few_samples_pass_without_waiting_for_more(model):
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    source = pdu.pdu_to_tagged_stream(gr.types.complex_t)
    flowgraph.connect(source, amrclassify.classifier(model, 20e6), sink)
    flowgraph.start()
    source.to_basic_block()._post(pmt.intern("pdus"), pmt.cons(pmt.PMT_NIL, pmt.make_c32vector(3, 1j)))
    until(lambda: len(sink.data()) >= 3)
    flowgraph.stop()
    flowgraph.wait()
    assert sink.data() == [1j] * 3


def test_a_model_that_raises_is_logged_once_and_the_stream_goes_on(capfd):
    model = core.load(device="cpu")
    block = amrclassify.classifier(model)
    model.embed_segments = lambda *segments: 1 / 0
    assert len(run(block)[0]) == LENGTH
    assert capfd.readouterr().out.count("ZeroDivisionError") == 1


@pytest.mark.parametrize(
    "arguments",
    [
        {"model": "nonesuch"},
        {"sample_rate": -1},
        {"live": "yes"},
        {"center_frequency": "high"},
        {"stale_samples": -1},
        {"band": (9, 1)},
    ],
)
def test_bad_settings_are_refused_when_the_block_is_made(arguments):
    with pytest.raises(core.AmrError):
        amrclassify.classifier(**arguments)
