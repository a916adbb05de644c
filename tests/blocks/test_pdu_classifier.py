"""The burst classifier in real flowgraphs."""

import numpy as np
import pytest

import amrclassify as core
from made_up import tag
from scenes import fsk, noise, placed, psk

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, gr, pdu

pytestmark = pytest.mark.usefixtures("time_limit")
BURST = psk(12_000) + noise(12_000)


def passed(block, *messages):
    flowgraph, store = gr.top_block(), blocks.message_debug()
    flowgraph.msg_connect(block, "pdus", store, "store")
    for message in messages:
        block.to_basic_block()._post(pmt.intern("pdus"), message)
    block.to_basic_block()._post(pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1)))
    flowgraph.run()
    return [store.get_message(index) for index in range(store.num_messages())]


def labelled(block, *bursts, **metadata):
    pdus = [pmt.cons(pmt.to_pmt(metadata), pmt.to_pmt(burst)) for burst in bursts]
    return [pmt.to_python(pmt.car(message)) or {} for message in passed(block, *pdus)]


def test_behind_tags_to_pdu(model):
    air = placed(psk(12_000), 3000, 50_000) + placed(fsk(12_000, frequency=-0.2), 30_000, 50_000) + noise(50_000)
    extents = [(3000, 15_000), (17_000, 27_000), (30_000, 42_000)]
    tags = [tag(offset, key, True) for extent in extents for offset, key in zip(extent, ("SOB", "EOB"), strict=True)]
    cutter = pdu.tags_to_pdu_c(pmt.intern("SOB"), pmt.intern("EOB"), 10**5, 1e6, [], False, 0, 100.0)
    flowgraph, block, store = gr.top_block(), amrclassify.pdu_classifier(model), blocks.message_debug()
    flowgraph.connect(blocks.vector_source_c(air, tags=tags), cutter)
    flowgraph.msg_connect(cutter, "pdus", block, "pdus")
    flowgraph.msg_connect(block, "pdus", store, "store")
    flowgraph.run()

    messages = [store.get_message(index) for index in range(store.num_messages())]
    found = [pmt.to_python(pmt.car(message)) for message in messages]
    assert [(meta["pdu_num"], meta["label"]) for meta in found] == [(0, "QPSK"), (1, "noise"), (2, "FSK2")]
    for message, (start, end) in zip(messages, extents, strict=True):
        np.testing.assert_array_equal(pmt.to_python(pmt.cdr(message)), air[start:end])
    assert found[2]["relative_frequency"] == pytest.approx(-200e3, abs=5e3)
    assert found[2]["rx_time"] == (100, pytest.approx(0.03))
    assert found[2]["modulation_result"]["rx_time"] == pytest.approx(100.03, abs=1e-3)


def test_other_blocks_measurements_stay_and_their_verdict_goes(model):
    (found,) = labelled(amrclassify.pdu_classifier(model, 1e6), BURST, snr_db=99.0, label="old", center_frequency=433e6)
    assert (found["snr_db"], found["label"], found["center_frequency"]) == (99.0, "QPSK", 433e6)
    expected = core.classify(BURST, 1e6, model).signals[0]
    assert found["modulation_result"]["snr_db"] == expected.snr_db
    assert found["modulation_result"]["center_frequency"] == 433e6 + expected.relative_frequency


@pytest.mark.parametrize(("sample_rate", "expected"), [(0, (1e6, 433.1e6)), (1e6, (1e6, 433.1e6)), (1e5, (1e5, None))])
def test_a_radios_tuning_counts_unless_a_decimator_came_between(model, sample_rate, expected):
    (found,) = labelled(amrclassify.pdu_classifier(model, sample_rate), BURST, rx_freq=433e6, rx_rate=1e6)
    assert (found["sample_rate"], found.get("center_frequency")) == pytest.approx(expected, abs=5e3)


def test_a_papers_model_pools_the_whole_burst():
    long, short = labelled(amrclassify.pdu_classifier("conv-rml"), BURST, BURST[:127])
    assert (long["start_offset"], long["end_offset"]) == (0, len(BURST) // 128 * 128)
    assert (short["label"], short["confidence"]) == ("unknown", 0)


def test_the_candidates_can_change(model):
    block = amrclassify.pdu_classifier(model)
    block.set_labels(iter(["FM"]))
    for setter, bad in ((block.set_labels, "nonesuch"), (block.set_threshold, 2)):
        with pytest.raises(core.InputError):
            setter(bad)
    assert [found["label"] for found in labelled(block, BURST, BURST)] == ["unknown"] * 2


def test_a_backlog_passes_unclassified(model):
    block = amrclassify.pdu_classifier(model, backlog=2 * len(BURST))
    assert ["label" in found for found in labelled(block, *[BURST] * 5)] == [False, False, True, True, True]
    assert block.skipped_pdus() == 2


@pytest.mark.parametrize("arguments", [{"sample_rate": -1}, {"labels": "nonesuch"}, {"threshold": 2}, {"backlog": 0}])
def test_bad_settings_are_refused(model, arguments):
    with pytest.raises(core.InputError):
        amrclassify.pdu_classifier(model, **arguments)
