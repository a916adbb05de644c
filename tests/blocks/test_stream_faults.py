"""What a flowgraph may do to the classifier and the feature blocks."""

import functools
import gc
import itertools
import threading

import numpy as np
import pytest

import amrclassify as core
from amrclassify.models.catalogue import shipped_models
from scenes import fsk, noise, placed, psk
from waiting import until

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, gr
from gnuradio.amrclassify.messages import result_from

pytestmark = [pytest.mark.usefixtures("time_limit"), pytest.mark.filterwarnings("error::RuntimeWarning")]
SIGNAL = psk(2**17) + noise(2**17)
ODD_VALUES = [np.nan, np.inf, -np.inf, 0, 1e-42, 3e38]
load = functools.cache(core.load)
MAKERS = {
    "classifier": lambda: amrclassify.classifier(load()),
    "window_classifier": lambda: amrclassify.classifier(load("conv-rml")),
    "cumulant_features": lambda: amrclassify.cumulant_features(4, 1),
    "graph_features": lambda: amrclassify.graph_features("knn", 2, every=256),
}
every_block = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


class Rig(gr.top_block):
    """Only the flowgraph holds the block."""

    def __init__(self, block, samples, repeat=False, source=None):
        super().__init__()
        self.source = source or blocks.vector_source_c(samples, repeat)
        self.store, self.sink, self.passes = blocks.message_debug(), None, block.name() == "classifier"
        self.connect(self.source, block)
        if block.output_signature().max_streams():
            self.sink = blocks.vector_sink_c(block.output_signature().sizeof_stream_item(0) // 8)
            self.connect(block, self.sink)
        if port := {"classifier": "result", "graph_features": "graph"}.get(block.name()):
            self.msg_connect(block, port, self.store, "store")

    def messages(self):
        return [self.store.get_message(index) for index in range(self.store.num_messages())]

    def stream(self):
        return np.array(self.sink.data() if self.sink else [], np.complex64)

    def outputs(self, most_items=10**7):
        self.run(most_items)
        return self.said()

    def said(self):
        tags = [(tag.offset, pmt.write_string(tag.value)) for tag in self.sink.tags()] if self.sink else []
        return self.stream().tobytes(), sorted(tags), list(map(pmt.serialize_str, self.messages()))


def results_of(block, samples):
    rig = Rig(block, samples)
    assert rig.outputs()[0] == samples.tobytes()
    return [*map(result_from, rig.messages()), *block.last_results()]


@pytest.mark.parametrize("name", shipped_models())
@pytest.mark.parametrize("value", ODD_VALUES)
def test_odd_values_pass_and_get_no_confident_label(name, value):
    samples = np.full(16_384, complex(value, value), np.complex64)
    for result in results_of(amrclassify.classifier(load(name)), samples):
        assert result.label in ("noise", "unknown") or result.confidence < 0.5


@pytest.mark.parametrize("name", ["default", "conv-rml"])
@pytest.mark.parametrize("value", [*ODD_VALUES, 1e14])
def test_odd_values_poison_no_later_result(name, value):
    clean = np.concatenate([noise(2**17, seed=1), SIGNAL])
    samples = clean.copy()
    samples[5000:20_000], samples[30_000:40_000:997] = value, value
    found, expected = (results_of(amrclassify.classifier(load(name)), each)[-1] for each in (samples, clean))
    assert found.label == expected.label and found.confidence == pytest.approx(expected.confidence, abs=0.05)


@pytest.mark.parametrize("name", ["cumulant_features", "graph_features"])
def test_odd_values_give_finite_features_and_poison_none(name):
    samples = SIGNAL.copy()
    samples[: 6 * 128], samples[2**15 : 2**15 + 6] = np.repeat(ODD_VALUES, 128), ODD_VALUES
    rig, clean = Rig(MAKERS[name](), samples), Rig(MAKERS[name](), SIGNAL)
    (stream, _, graphs), (clean_stream, _, clean_graphs) = rig.outputs(), clean.outputs()
    assert np.isfinite(rig.stream()).all()
    assert all(np.isfinite(pmt.to_python(graph)["x"]).all() for graph in rig.messages())
    assert (stream[len(stream) // 2 :], graphs[2:]) == (clean_stream[len(stream) // 2 :], clean_graphs[2:])


@every_block
@pytest.mark.parametrize("length", [0, 1, 127, 129])
def test_tiny_streams(make, length):
    rig = Rig(make(), SIGNAL[:length])
    gc.collect(1)
    stream, _, messages = rig.outputs()
    if rig.passes:
        assert stream == SIGNAL[:length].tobytes()
    else:
        assert bool(stream or messages) == (length > 128)


@every_block
def test_any_chunking(make):
    outputs = [Rig(make(), SIGNAL[:70_001]).outputs(most_items) for most_items in (61, 4097, 10**7)]
    assert outputs[0] == outputs[1] == outputs[2]


@every_block
def test_a_block_that_only_the_flowgraph_holds(make):
    rig = Rig(make(), SIGNAL)
    gc.collect()
    assert any(rig.outputs())


@every_block
@pytest.mark.parametrize("pause", [("lock", "unlock"), ("stop", "wait", "start")])
def test_rounds_of_pauses(make, pause):
    block = make()
    throttle = blocks.throttle(8, 4e6)
    rig = Rig(block, None, source=throttle)
    rig.connect(blocks.vector_source_c(SIGNAL, True), throttle)
    rig.start()
    for round_ in range(10):
        until(lambda count=8000 * round_: block.nitems_read(0) >= count)
        for method in pause:
            getattr(rig, method)()
    until(lambda: block.nitems_read(0) >= 2**15)
    rig.stop()
    rig.wait()
    if rig.passes:  # GNU Radio itself drops what its buffers hold at each pause, before the block and after it
        order = np.argsort(SIGNAL)
        positions = order[np.searchsorted(SIGNAL[order], rig.stream())]
        gaps = (np.diff(positions) - 1) % len(SIGNAL)
        assert np.array_equal(SIGNAL[positions], rig.stream())
        assert np.count_nonzero(gaps) <= 10 * 2 and gaps.sum() <= 10 * 3 * 8191
    assert "amrclassify" not in [thread.name for thread in threading.enumerate()]


def test_several_classifiers_share_a_flowgraph_and_a_model():
    samples = np.concatenate([SIGNAL, fsk(2**17) + noise(2**17)])
    results_of(alone := amrclassify.classifier(load()), samples)
    flowgraph, source, sink = gr.top_block(), blocks.vector_source_c(samples), blocks.vector_sink_c()
    chain, beside = [amrclassify.classifier(load()) for _ in range(3)], amrclassify.classifier(load("kgnn-rml"))
    flowgraph.connect(source, *chain, sink)
    flowgraph.connect(source, beside)
    flowgraph.run()
    assert np.array_equal(sink.data(), samples)
    assert [block.last_results() for block in chain] == [alone.last_results()] * 3 != [[]] * 3


@every_block
def test_tags_of_any_form(make):
    tags = [gr.tag_t() for _ in range(3)]
    for tag, key in zip(tags, (pmt.intern("modulation"), pmt.intern("rx_time"), pmt.intern("rx_rate")), strict=True):
        tag.offset, tag.key, tag.value, tag.srcid = 5, key, pmt.make_u8vector(3, 1), pmt.PMT_F
    assert any(Rig(make(), None, source=blocks.vector_source_c(SIGNAL, tags=tags)).outputs())


@pytest.mark.parametrize(("name", "step"), [("cumulant_features", "_cumulants"), ("graph_features", "_graphs")])
def test_features_that_raise_are_logged_once(name, step, capfd):
    block = MAKERS[name]()
    setattr(block, step, lambda samples: 1 / 0)
    rig = Rig(block, SIGNAL)
    rig.run(1024)
    assert not rig.stream().any() and capfd.readouterr().out.count("ZeroDivisionError") == 1


def results_despite_two_failures():
    model, length = core.load(device="cpu"), 2**20
    block, embed = amrclassify.classifier(model), model.embed_segments

    def short_of_memory(*given):
        if next(calls) in (1, 2):
            raise MemoryError("the GPU is full")
        return embed(*given)

    calls, model.embed_segments = itertools.count(), short_of_memory
    samples = placed(psk(25_000), 0, length) + placed(fsk(2**18, frequency=-0.2), 3 * 2**18, length) + noise(length)
    return results_of(block, samples)


def test_results_go_on_after_a_model_has_raised(capfd):
    assert "FSK2" in [result.label for result in results_despite_two_failures() if result.final]
    assert capfd.readouterr().out.count("the GPU is full") == 1


def test_a_signal_that_ended_while_the_model_raised_is_not_reported_for_ever():
    assert sum(result.start_offset < 2**18 for result in results_despite_two_failures()) <= 2
