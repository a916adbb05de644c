"""Flowgraphs behind stand-ins for radios: filters, retunes, overflows, and sources that send no tags."""

import json

import numpy as np
import pytest
import sigmf

from scenes import fsk, noise, placed, psk

pytest.importorskip("gnuradio.gr")
import pmt
from test_block_tuning import RATE, Bench, clock, tag

from gnuradio import amrclassify, blocks, filter, gr

pytestmark = pytest.mark.usefixtures("time_limit")
DWELL = 2**18
STEADY = psk(2 * DWELL) + noise(2 * DWELL)


def radio_tags(offset=0, frequency=100e6, gap=0.0):
    """As gr-uhd and gr-soapy send at the start, after a retune and after an overflow."""
    whole, fraction = divmod(offset / RATE + gap, 1)
    time = clock(1_700_000_000 + int(whole), fraction)
    return [tag(offset, "rx_time", time), tag(offset, "rx_rate", RATE), tag(offset, "rx_freq", frequency)]


def finals(block, samples, tags=(), between=()):
    bench = Bench(block, samples, tags)
    bench.disconnect(bench.source, block)
    bench.connect(bench.source, *between, block)
    return [result for result in bench.ran().results() if result.final]


def megahertz(results):
    return [result.center_frequency and round(result.center_frequency / 1e6, 1) for result in results]


class calling(gr.sync_block):
    """Calls a function once the classifier behind it has taken `DWELL` samples."""

    def __init__(self, block, function):
        super().__init__("calling", [np.complex64], [np.complex64])
        self.block, self.function = block, function

    def work(self, input_items, output_items):
        count = len(input_items[0])
        if self.function and not (count := min(count, DWELL - self.nitems_read(0))):
            if self.block.nitems_read(0) == DWELL:
                self.function = self.function()
            return 0
        output_items[0][:count] = input_items[0][:count]
        return count


@pytest.mark.parametrize(("center_frequency", "expected"), [(0, [None, None]), (100.09e6, [100.1, 200.1])])
def test_behind_a_decimator_the_users_rate_wins_and_no_frequency_is_wrong(model, center_frequency, expected):
    shift = filter.freq_xlating_fir_filter_ccf(4, filter.firdes.low_pass(1, RATE, 110e3, 20e3), 90e3, RATE)
    block = amrclassify.classifier(model, RATE / 4, center_frequency=center_frequency)
    samples = psk(4 * DWELL, sps=32) + noise(4 * DWELL)
    found = finals(block, samples, radio_tags() + radio_tags(2 * DWELL, 200e6), [shift])
    assert megahertz(found) == expected
    assert [result.symbol_rate for result in found] == pytest.approx([RATE / 32] * 2, rel=0.02)


@pytest.mark.parametrize("command", [None, pmt.cons(pmt.intern("freq"), pmt.from_long(868_000_000)), {"freq": 868e6}])
def test_a_radio_without_tags_is_retuned_by_the_setter_or_a_command(model, command):
    block = amrclassify.classifier(model, RATE, center_frequency=433e6)

    def retune():
        if command is None:
            return block.set_center_frequency(868e6)
        message = pmt.to_pmt(command | {"gain": 3.0}) if isinstance(command, dict) else command
        block.to_basic_block()._post(pmt.intern("command"), message)

    found = finals(block, STEADY, between=[keeper := calling(block, retune)])
    assert megahertz(found) == [433.1, 868.1] and keeper.function is None
    assert found[0].end_offset == pytest.approx(DWELL, abs=10_000)


def test_other_commands_change_nothing(model):
    block = amrclassify.classifier(model, RATE, center_frequency=433e6)
    for command in (None, 3, "freq", {"gain": 3.0}, {"freq": "high"}, {"freq": np.nan}, ("freq", 1), [1, 2]):
        block.to_basic_block()._post(pmt.intern("command"), pmt.to_pmt(command))
    assert megahertz(finals(block, STEADY[:DWELL])) == [433.1]


@pytest.mark.parametrize(("sender", "expected"), [(None, [433.1, 868.1]), ("some_estimator0", [433.1])])
def test_sdrplays_tags_count_and_those_of_other_blocks_do_not(model, sender, expected):
    retune = tag(DWELL, "freq", 868e6)
    retune.srcid = pmt.intern(sender) if sender else pmt.PMT_F
    block = amrclassify.classifier(model, RATE, center_frequency=433e6)
    assert megahertz(finals(block, STEADY, [retune])) == expected


@pytest.mark.parametrize("stale", [8192, 131_072])
def test_stale_samples_give_no_signal_at_the_new_frequency(model, stale):
    length = 3 * DWELL
    samples = placed(psk(DWELL + stale), 0, length) + placed(fsk(2 * DWELL, frequency=-0.2), DWELL, length)
    bench = Bench(amrclassify.classifier(model, RATE), samples + noise(length), radio_tags() + radio_tags(DWELL, 200e6))
    results = bench.ran().results()
    assert set(megahertz(results)) - {None} == {100.1, 199.8}
    assert [result.label for result in results if result.final] == ["QPSK", "FSK2"]


@pytest.mark.parametrize(("settings", "expected"), [({}, [None]), ({"stale_samples": 0}, [200.1])])
def test_a_burst_that_may_be_stale_has_no_frequency(model, settings, expected):
    samples = placed(psk(30_000), DWELL + 50_000, 2 * DWELL) + noise(2 * DWELL)
    block = amrclassify.classifier(model, RATE, **settings)
    assert megahertz(finals(block, samples, radio_tags() + radio_tags(DWELL, 200e6))) == expected


@pytest.mark.parametrize(("gap", "signals"), [(0.01, 1), (0.05, 2), (30, 2), (-30, 2)])
def test_a_gap_ends_every_signal_and_a_time_holds_from_its_own_sample(model, gap, signals):
    samples = placed(psk(DWELL), DWELL - 3000, 2 * DWELL) + noise(2 * DWELL)
    found = finals(amrclassify.classifier(model, RATE), samples, radio_tags() + radio_tags(DWELL + 20_000, gap=gap))
    times = [result.rx_time - 1.7e9 - result.start_offset / RATE for result in found]
    assert times == pytest.approx([0, gap][:signals], abs=1e-5)


def test_sigmf_gets_a_capture_for_each_retune_and_gap(model, tmp_path):
    samples = np.r_[STEADY, noise(DWELL)]
    samples.tofile(tmp_path / "a.sigmf-data")
    tags = radio_tags() + radio_tags(DWELL, 200e6) + radio_tags(2 * DWELL, 200e6, gap=60)
    flowgraph, block = gr.top_block(), amrclassify.classifier(model)
    flowgraph.connect(blocks.vector_source_c(samples, tags=tags), block)
    flowgraph.msg_connect(block, "result", amrclassify.result_sink(tmp_path / "a.sigmf-meta"), "result")
    flowgraph.run()
    recording = sigmf.sigmffile.fromfile(str(tmp_path / "a.sigmf-meta"))
    recording.validate()
    assert [
        (each["core:sample_start"], each["core:frequency"], each["core:datetime"]) for each in recording.get_captures()
    ] == [
        (0, 100e6, "2023-11-14T22:13:20.000000Z"),
        (DWELL, 200e6, "2023-11-14T22:13:20.262144Z"),
        (2 * DWELL, 200e6, "2023-11-14T22:14:20.524288Z"),
    ]
    middles = [
        (each["core:freq_lower_edge"] + each["core:freq_upper_edge"]) / 2 for each in recording.get_annotations()
    ]
    assert middles == pytest.approx([100.1e6, 200.1e6], abs=5e3)


@pytest.mark.parametrize("sinks", [1, 2])
def test_two_classifiers_annotate_one_file(model, tmp_path, sinks):
    flowgraph, source = gr.top_block(), blocks.vector_source_c(STEADY + fsk(len(STEADY), frequency=-0.25))
    logs = [amrclassify.result_sink(tmp_path / "a.sigmf-meta") for _ in range(sinks)]
    for band, log in (((1e5, 3e5), logs[0]), ((-2.5e5, 3e5), logs[-1])):
        flowgraph.connect(source, block := amrclassify.classifier(model, RATE, band=band))
        flowgraph.msg_connect(block, "result", log, "result")
    flowgraph.run()
    annotations = json.loads((tmp_path / "a.sigmf-meta").read_text())["annotations"]
    assert sorted(each["core:label"] for each in annotations) == ["FSK2", "QPSK"]
