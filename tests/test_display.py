"""The display: what it would show, and what Qt then draws."""

import os
import subprocess
import sys

import numpy as np
import pytest

import amrclassify as core
from made_up import result, tag
from scenes import noise, placed, tone

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, gr

pytestmark = pytest.mark.usefixtures("time_limit")
SPAN = 200 * 1024
SAMPLES = noise(SPAN) + placed(tone(SPAN // 4, 0.25), SPAN // 2, SPAN)
BURST = result("OOK", SPAN // 2, SPAN * 3 // 4, relative_frequency=25e3, bandwidth=10e3, sample_rate=1e5)


def shown(*results, most_items=10**7):
    flowgraph, display = gr.top_block(), amrclassify.qt_display(1e5, seconds=SPAN / 1e5, title="<b>Title")
    flowgraph.connect(blocks.vector_source_c(SAMPLES), display)
    for each in results:
        display.to_basic_block()._post(pmt.intern("result"), pmt.to_pmt(each.to_dict()))
    flowgraph.run(most_items)
    return display


@pytest.mark.parametrize("most_items", [333, 10**7])
def test_the_box_lies_on_its_signal(most_items):
    waterfall = shown(BURST, most_items=most_items).refresh()
    rows, columns = np.nonzero(waterfall.levels() > 240)
    assert (rows.min(), rows.max() + 1, np.median(columns)) == (50, 100, 768)
    (box,) = waterfall.boxes()
    assert (box.left, box.right, box.top, box.bottom) == pytest.approx((0.7, 0.8, 0.25, 0.5))


def test_the_strongest_is_one_that_is_on_and_boxes_follow_the_latest_result():
    weak = result("FM", 0, 1000, 1, energy=1.0, final=False)
    strong = result("BPSK", 0, 1000, 2, energy=2.0, final=False)
    waterfall = shown(BURST, result("FSK2", 0, 500, 2, final=False), strong, weak).refresh()
    assert waterfall.strongest() == strong
    assert [(box.result.label, box.top) for box in waterfall.boxes()] == [("FM", 0), ("BPSK", 0), ("OOK", 0.25)]


def test_a_papers_model_has_probabilities_and_no_box():
    pool = result(relative_frequency=None, bandwidth=None)
    waterfall = shown(pool).refresh()
    assert (waterfall.strongest(), waterfall.boxes()) == (pool, [])


def test_a_retune_clears_the_picture():
    display = shown(BURST)
    assert display.refresh().boxes()
    display.set_center_frequency(100e6)
    assert not display.refresh().boxes() and not display.refresh().levels().any()


def test_the_axes_follow_the_radio_and_show_nothing_of_the_old_band():
    tags = [tag(0, "rx_rate", 1e5), tag(0, "rx_freq", 100e6), tag(SPAN * 7 // 8, "rx_freq", 200e6)]
    flowgraph, display = gr.top_block(), amrclassify.qt_display(seconds=SPAN / 1e5)
    flowgraph.connect(blocks.vector_source_c(SAMPLES, tags=tags), display)
    display.handle_result(pmt.to_pmt(BURST.to_dict()))
    flowgraph.run()
    waterfall = display.refresh()
    assert (waterfall.scale.sample_rate, waterfall.scale.center_frequency) == (1e5, 200e6)
    assert not waterfall.boxes() and waterfall.levels().any(1).sum() == 25
    display.handle_command(pmt.to_pmt({"freq": 300e6}))
    assert display.refresh().scale.center_frequency == 300e6


def test_qt_draws_the_signal_and_its_box(monkeypatch):
    monkeypatch.setitem(os.environ, "QT_QPA_PLATFORM", "offscreen")
    widgets = pytest.importorskip("PyQt5.QtWidgets")
    display = shown(BURST)
    with pytest.raises(core.InputError, match="QApplication"):
        display.qwidget()
    application = widgets.QApplication([])
    image = display.qwidget().grab().toImage()
    bits = image.bits().asstring(image.byteCount())
    pixels = np.frombuffer(bits, np.uint8).reshape(image.height(), image.width(), 4)[..., 2::-1]
    rows, columns = np.nonzero((pixels[..., 0] > 170) & (pixels[..., 0] > pixels[..., 2]))  # the tone is warm
    row, column = int(np.median(rows)), int(np.median(columns))
    green = (pixels == (0x5E, 0xE6, 0xA8)).all(2)
    assert np.ptp(rows) > 0.1 * image.height()
    assert all(side.any() for side in (*np.split(green[row], [column]), *np.split(green[:, column], [row])))
    application.quit()


def test_the_module_and_the_block_need_no_qt():
    code = "import sys; sys.modules['PyQt5'] = None; from gnuradio import amrclassify; amrclassify.qt_display(1e6)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


@pytest.mark.parametrize("arguments", [{"sample_rate": -1}, {"center_frequency": np.nan}, {"seconds": 0}])
def test_bad_settings_are_refused(arguments):
    with pytest.raises(core.InputError):
        amrclassify.qt_display(**arguments)
