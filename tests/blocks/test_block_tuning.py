"""The classifier block's radio tags, callbacks, `freq` port and `noise` tag, in real flowgraphs."""

import numpy as np
import pytest

import amrclassify as core
from scenes import fsk, noise, placed, psk, streamed
from waiting import until

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, filter, gr
from gnuradio.amrclassify.messages import result_from

RATE, LENGTH = 1e6, 400_000
STEADY = psk(LENGTH) + noise(LENGTH)
pytestmark = pytest.mark.usefixtures("time_limit")


def tag(offset, key, value):
    value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return gr.python_to_tag({"offset": offset, "key": pmt.intern(key), "value": value})


def clock(seconds, fraction):
    return pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))


class Bench(gr.top_block):
    def __init__(self, block, samples, tags=(), repeat=False):
        super().__init__()
        self.block, self.sink = block, blocks.null_sink(8) if repeat else blocks.vector_sink_c()
        self.source = blocks.vector_source_c(samples, repeat, tags=tags)
        self.connect(self.source, block, self.sink)
        self.ports = {port: blocks.message_debug() for port in ("result", "freq")}
        for port, store in self.ports.items():
            self.msg_connect(block, port, store, "store")

    def ran(self, most_items=10**7):
        self.run(most_items)
        return self

    def messages(self, port):
        return [self.ports[port].get_message(index) for index in range(self.ports[port].num_messages())]

    def results(self):
        return [*map(result_from, self.messages("result")), *self.block.last_results()]

    def tags(self, key):
        return [(tag.offset, tag.value) for tag in map(gr.tag_to_python, self.sink.tags()) if tag.key == key]

    def await_result(self, condition):
        store = self.ports["result"]
        until(lambda: store.num_messages() and condition(result_from(store.get_message(store.num_messages() - 1))))


@pytest.mark.parametrize("most_items", [777, 10**7])
def test_radio_tags_start_afresh_at_their_sample(model, most_items):
    tags = [tag(0, "rx_freq", 100e6), tag(0, "rx_time", clock(50, 0.25)), tag(70_000, "rx_freq", 100e6)]
    tags += [tag(150_001, "rx_freq", 200_000_000), tag(300_002, "rx_rate", 2e6)]
    bench = Bench(amrclassify.classifier(model, RATE, live=False, stale_samples=0), STEADY, tags).ran(most_items)
    finals = [result for result in bench.results() if result.final]
    assert [result.end_offset for result in finals] == [150_001, 300_002, LENGTH]
    assert [result.center_frequency for result in finals] == pytest.approx([100.1e6, 200.1e6, 200.2e6], abs=1e4)
    assert [result.rx_time for result in finals] == pytest.approx([50.25, 50.4, 50.55], abs=1e-3)
    assert [offset for offset, label in bench.tags("modulation") if label == "noise"] == [150_001, 300_002]

    pipeline = core.make_pipeline(model, RATE, center_frequency=100e6, rx_time=50.25)
    expected = pipeline.push(STEADY[:150_001]) + pipeline.retune(center_frequency=200e6)
    expected += pipeline.push(STEADY[150_001:300_002]) + pipeline.retune(2e6) + streamed(pipeline, [STEADY[300_002:]])
    assert bench.results() == expected


def test_a_time_tag_sets_the_clock_and_ends_nothing(model):
    tags = [tag(1000, "rx_time", clock(7, 0.5))]
    (final,) = [r for r in Bench(amrclassify.classifier(model, RATE), STEADY, tags).ran().results() if r.final]
    assert final.rx_time == pytest.approx(7.499, abs=1e-3)


def test_malformed_tags_are_ignored(model):
    values = ["high", float("nan"), float("inf"), None, (1.0,), ("a", "b"), (1e308, 1e308), [1, 2], 1j, {"a": 1}, True]
    tags = [tag(5000, key, value) for key in ("rx_freq", "rx_rate", "rx_time") for value in values]
    tags += [
        tag(6000, "rx_rate", 0.0),
        tag(7000, "rx_rate", -1),
        tag(8000, "rx_freq", -1e308),
        tag(9000, "rx_rate", 1e-320),
    ]
    results = Bench(amrclassify.classifier(model, RATE), STEADY, tags).ran().results()
    assert results == streamed(core.make_pipeline(model, RATE), [STEADY])


def test_the_tuning_outlasts_a_lock(model):
    bench = Bench(amrclassify.classifier(model, band=(0.1, 0.5)), STEADY[:1], [tag(0, "rx_freq", 1e8)])
    bench.block.set_sample_rate(RATE)
    bench.block.set_band((1e5, 3e5))
    bench.ran().disconnect(bench.source, bench.block)
    bench.source = blocks.vector_source_c(STEADY, True)
    bench.connect(bench.source, blocks.throttle(8, 2 * RATE), bench.block)
    bench.start()
    bench.lock()
    bench.unlock()
    bench.await_result(lambda result: result.center_frequency == pytest.approx(100.1e6, abs=5e3))
    bench.stop()
    bench.wait()


def test_the_callbacks_act_while_running(model):
    block = amrclassify.classifier(model, RATE, band=(1e5, 2e5), live=False)
    bench = Bench(block, STEADY + fsk(LENGTH, frequency=-0.25), repeat=True)
    bench.start()
    bench.await_result(lambda result: result.label == "QPSK")
    block.set_labels(label for label in ["FM"])
    bench.await_result(lambda result: result.label == "unknown")
    block.set_labels(None)
    block.set_band((-2.5e5, 3e5))
    bench.await_result(lambda result: result.label == "FSK2")
    block.set_sample_rate(2 * RATE)
    block.set_band((2e5, 4e5))
    bench.await_result(lambda result: result.label == "QPSK" and result.sample_rate == 2 * RATE)
    block.set_threshold(1)
    bench.await_result(lambda result: result.label == "unknown")
    bad = {block.set_sample_rate: -1, block.set_band: (1e9, 1), block.set_labels: ["QPS"], block.set_threshold: 2}
    for setter, value in bad.items():
        with pytest.raises(core.InputError):
            setter(value)
    bench.stop()
    bench.wait()


def test_a_translating_filter_follows_the_freq_port(model):
    samples = np.r_[psk(LENGTH), fsk(LENGTH, frequency=-0.2)] + noise(2 * LENGTH)
    bench = Bench(amrclassify.classifier(model, RATE), samples)
    translator = filter.freq_xlating_fir_filter_ccf(1, [1.0], 0, RATE)
    bench.connect(bench.block, translator, blocks.null_sink(8))
    bench.msg_connect(bench.block, "freq", translator, "freq")
    sent = [pmt.to_python(message) for message in bench.ran().messages("freq")]
    assert sent[0] == ("freq", pytest.approx(1e5, abs=5e3)) and len(sent) <= 3
    assert translator.center_freq() == sent[-1][1] == pytest.approx(-2e5, abs=1e4)


def test_noise_is_tagged_when_the_signal_ends_even_within_a_step(model):
    samples = placed(psk(100_000), 5000, LENGTH) + placed(fsk(20_000), 265_000, LENGTH) + noise(LENGTH)
    bench = Bench(amrclassify.classifier(model), samples).ran()
    offsets, labels = zip(*bench.tags("modulation"), strict=True)
    assert labels == ("QPSK", "noise", "FSK2", "noise") and len(set(offsets)) == 4
    assert [(offset, result["label"]) for offset, result in bench.tags("modulation_result")] == bench.tags("modulation")
    assert bench.tags("modulation_result")[1][1]["start_offset"] == pytest.approx(105_000, abs=1500)


def test_signals_of_nearly_equal_power_do_not_take_turns(model):
    length = 1_200_000
    swell = (1 + 0.1 * np.cos(2 * np.pi * np.arange(length) / 600_000) - np.linspace(0, 0.1, length)).astype("f")
    samples = psk(length) * swell + fsk(length, frequency=-0.25) + noise(length)
    bench = Bench(amrclassify.classifier(model), samples).ran()
    powers = {name: np.array([r.power for r in bench.results() if r.label == name]) for name in ("QPSK", "FSK2")}
    assert set(np.sign(powers["QPSK"] - powers["FSK2"])) == {-1, 1}
    assert len(bench.tags("modulation")) == len(bench.messages("freq")) == 1
