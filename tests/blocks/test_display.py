"""The display block in real flowgraphs, apart from Qt: which signals it shows, and how it follows a radio."""

import gc
import subprocess
import sys

import numpy as np
import pytest

import amrclassify as core
from made_up import result, tag
from scenes import noise, placed, psk, tone

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, gr
from gnuradio.amrclassify.display.samples import Recorder
from gnuradio.amrclassify.display.scale import Scale
from gnuradio.amrclassify.display.signals import MOST_SIGNALS, Signal
from gnuradio.amrclassify.display.waterfall import Waterfall
from recorded import frequencies, offsets

pytestmark = pytest.mark.usefixtures("time_limit")
RATE, SPAN = 1e5, 400 * 512
SAMPLES = noise(SPAN) + placed(tone(SPAN // 4, 0.25), SPAN // 2, SPAN)
BURST = result("OOK", SPAN // 2, SPAN * 3 // 4, relative_frequency=25e3, bandwidth=10e3, sample_rate=RATE)


def shown(*results, samples=SAMPLES, most_items=10**7, **settings):
    flowgraph, display = gr.top_block(), amrclassify.qt_display(RATE, **{"seconds": SPAN / RATE} | settings)
    flowgraph.connect(blocks.vector_source_c(samples), display)
    for each in results:
        display.to_basic_block()._post(pmt.intern("result"), pmt.to_pmt(each.to_dict()))
    flowgraph.run(most_items)
    display.flowgraph = flowgraph  # the display keeps its samples for as long as that lasts
    return display


@pytest.mark.parametrize("most_items", [333, 10**7])
def test_the_box_lies_on_its_signal(most_items):
    waterfall = shown(BURST, most_items=most_items).refresh()
    (signal,), image = waterfall.signals.values(), waterfall.image()
    rows, columns = np.nonzero(image.decibels > np.nanmax(image.decibels) - 6)
    assert signal.box == pytest.approx((SPAN // 2, SPAN * 3 // 4, 0.2, 0.3))
    assert offsets(image)[[rows.max(), rows.min()]] == pytest.approx(signal.box[:2], abs=SPAN / 400)
    assert frequencies(image)[columns].mean() == pytest.approx(0.25, abs=1e-4)


def test_the_samples_go_with_the_flowgraph():
    display = shown()
    assert display.refresh().samples.pages
    del display.flowgraph
    gc.collect()
    assert not display.waterfall.samples.pages and display.refresh().levels().max() > 200


def test_the_strongest_is_one_that_is_on_and_boxes_follow_the_latest_result():
    weak = result("FM", 0, 1000, 1, energy=1.0, final=False)
    strong = result("BPSK", 0, 1000, 2, energy=2.0, final=False)
    waterfall = shown(BURST, result("FSK2", 0, 500, 2, final=False), strong, weak).refresh()
    assert waterfall.strongest() == strong
    ends = {signal.name: waterfall.extent(signal).end for signal in waterfall.signals.values()}
    assert ends == {"FM": SPAN, "BPSK": SPAN, "OOK": SPAN * 3 // 4}


def test_in_a_crowd_updates_take_turns_and_ends_do_not_wait():
    display = shown(*(result("FM", 0, 1000, number, final=False) for number in range(100)))
    assert len(display.refresh().on_air) == 100
    for number in range(100):
        display.handle_result(pmt.to_pmt(result("FSK2", 0, 2000, number, final=number >= 50).to_dict()))
    assert sorted(number for _, number in display.refresh().on_air) == list(range(50))
    for _ in range(10):
        display.refresh()
    assert {signal.name for signal in display.waterfall.signals.values()} == {"FSK2"}


def test_a_signal_whose_end_was_lost_goes_off_and_there_is_a_limit_to_how_many_are_kept():
    waterfall, recorder = Waterfall(Scale(RATE, 0, 10)), Recorder(0, 2**18)
    for number in range(MOST_SIGNALS + 5):
        waterfall.add(Signal.of(result(signal_id=number, final=False)))
    assert len(waterfall.signals) == len(waterfall.on_air) == MOST_SIGNALS
    recorder.write(300_000, noise(100))
    waterfall.advance(recorder.snapshot())
    assert (len(waterfall.signals), waterfall.on_air) == (MOST_SIGNALS, {})
    recorder.write(1_100_000, noise(100))
    waterfall.advance(recorder.snapshot())
    assert not waterfall.signals


def test_a_recording_that_ends_before_its_first_result_still_gets_its_box(model):
    flowgraph, display = gr.top_block(), amrclassify.qt_display(1e6)
    block = amrclassify.classifier(model, 1e6)
    flowgraph.connect(blocks.vector_source_c(psk(12_000) + noise(12_000)), block, display)
    flowgraph.msg_connect(block, "result", display, "result")
    flowgraph.run()
    assert [signal.result.family for signal in display.refresh().signals.values()] == ["PSK"]


def test_a_papers_model_has_probabilities_and_no_box():
    pool = result(relative_frequency=None, bandwidth=None)
    waterfall = shown(pool).refresh()
    assert (waterfall.strongest(), waterfall.signals) == (pool, {})


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"label": "FSK2", "family": "FSK", "system": "POCSAG"}, "FSK2 · POCSAG"),
        ({"label": "unknown", "family": "QAM"}, "QAM family"),
        ({"label": "unknown"}, "unknown"),
        ({"label": "my\nown"}, "my own"),
    ],
)
def test_names(fields, name):
    assert Signal.of(result(**fields)).name == name


def test_a_retune_clears_the_picture():
    display = shown(BURST)
    assert display.refresh().signals
    display.set_center_frequency(100e6)
    assert not display.refresh().signals and not display.refresh().levels().any()


def test_what_the_classifier_found_before_it_heard_of_a_retune_is_not_shown():
    display = shown(center_frequency=100e6)
    display.handle_command(pmt.to_pmt({"freq": 200e6}))
    for number, tuned_to in enumerate((100e6, 200e6)):
        late = result("FM", SPAN + 10, SPAN + 5000, number, center_frequency=tuned_to - 1e5)
        display.handle_result(pmt.to_pmt(late.to_dict()))
    assert [signal.result.center_frequency for signal in display.refresh().boxes()] == [199.9e6]


def test_the_axes_follow_the_radio_and_show_nothing_of_the_old_band():
    tags = [tag(0, "rx_rate", 1e5), tag(0, "rx_freq", 100e6), tag(SPAN * 7 // 8, "rx_freq", 200e6)]
    flowgraph, display = gr.top_block(), amrclassify.qt_display(seconds=SPAN / 1e5)
    flowgraph.connect(blocks.vector_source_c(SAMPLES, tags=tags), display)
    display.handle_result(pmt.to_pmt(BURST.to_dict()))
    flowgraph.run()
    waterfall = display.refresh()
    assert (waterfall.scale.sample_rate, waterfall.scale.center_frequency) == (1e5, 200e6)
    assert not waterfall.signals and waterfall.levels().any(1).sum() == pytest.approx(50, abs=1)
    display.handle_command(pmt.to_pmt({"freq": 300e6}))
    assert display.refresh().scale.center_frequency == 300e6


def test_the_module_and_the_block_need_no_qt():
    code = "import sys; sys.modules['PyQt5'] = None; from gnuradio import amrclassify; amrclassify.qt_display(1e6)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


@pytest.mark.parametrize(
    "arguments", [{"sample_rate": -1}, {"center_frequency": np.nan}, {"seconds": 0}, {"kept_samples": 1000}]
)
def test_bad_settings_are_refused(arguments):
    with pytest.raises(core.InputError):
        amrclassify.qt_display(**arguments)
