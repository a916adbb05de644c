"""The display's window, worked offscreen with the mouse and the keyboard."""

import itertools
import os

import numpy as np
import pytest

import amrclassify as core
from made_up import result
from scenes import fsk, noise, ook, placed, psk

pytest.importorskip("gnuradio.gr")
pytest.importorskip("PyQt5.QtTest")
pytest.importorskip("pyqtgraph")
import pmt
from PyQt5.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt5.QtGui import QMouseEvent, QWheelEvent
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QApplication, QLabel

from gnuradio import amrclassify, blocks, filter, gr

pytestmark = pytest.mark.usefixtures("time_limit")
RATE, CENTRE, SPAN = 1e5, 145e6, 200_000
AIR = (
    psk(SPAN, frequency=-0.3)
    + placed(fsk(SPAN // 2, 40, frequency=0.05) / 2, SPAN // 2, SPAN)
    + placed(ook(SPAN // 4, 200, frequency=0.3) / 2, SPAN // 4, SPAN)
    + noise(SPAN)
)


def heard(label, frequency, width, start=0, end=SPAN, number=0, **fields):
    place = {"sample_rate": RATE, "relative_frequency": frequency, "bandwidth": width, "final": end < SPAN}
    return result(label, start, end, number, **place | fields)


THREE = [
    heard("QPSK", -30e3, 12.5e3, snr_db=29.0, energy=1e6),
    heard("FSK2", 5e3, 6e3, SPAN // 2, number=1, snr_db=100.0, symbol_rate=2500.0, candidates=("POCSAG", "RTTY")),
    heard("OOK", 30e3, 2e3, SPAN // 4, SPAN // 2, number=2, snr_db=9.0, system="Morse", power_dbfs=-6.0),
]


@pytest.fixture(scope="module")
def application():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "QT_QPA_PLATFORM", "offscreen")
        return QApplication.instance() or QApplication([])


class Bench:
    """A display that has seen `AIR`. Its clock is stopped, and `settle` takes its place."""

    def __init__(self, results, size=(1100, 720), rate=RATE, centre=CENTRE, title="", samples=AIR):
        self.flowgraph, self.source = gr.top_block(), blocks.vector_source_c(samples)
        self.block = amrclassify.qt_display(rate, centre, title, SPAN / RATE)
        self.flowgraph.connect(self.source, self.block)
        self.post(*results)
        self.flowgraph.run()
        self.widget = self.block.qwidget()
        self.band, self.table, self.details = self.widget.band, self.widget.table, self.widget.details
        self.widget.timer.stop()
        self.widget.resize(*size)
        self.widget.show()
        self.settle()

    def post(self, *results):
        for each in results:
            self.block.handle_result(pmt.to_pmt(each.to_dict()))

    def listen(self, port):
        """A function that gives what the port has sent. Messages wait in the queue of a block that does not run."""
        listener, name = blocks.message_debug(), pmt.intern("store")
        self.block.message_port_sub(pmt.intern(port), pmt.cons(listener.alias_pmt(), name))
        return lambda: [listener.delete_head_nowait(name) for _ in range(listener.nmsgs(name))]

    def settle(self):
        for _ in range(4):
            self.widget.tick()
            QApplication.processEvents()

    def point(self, offset, seconds_ago):
        return self.band.mapFromScene(self.band.view_box.mapViewToScene(QPointF(CENTRE + offset, seconds_ago)))

    def click(self, point, twice=False, on=None):
        QTest.mouseClick(viewport := (on or self.band).viewport(), Qt.LeftButton, pos=point)
        if twice:
            QTest.mouseDClick(viewport, Qt.LeftButton, pos=point)
            QTest.mouseRelease(viewport, Qt.LeftButton, pos=point)
        self.settle()

    def wheel(self, point, notches, modifiers=Qt.NoModifier):
        place, turn = (point, self.band.mapToGlobal(point)), (QPoint(), QPoint(0, 120 * notches))
        event = QWheelEvent(*place, *turn, Qt.NoButton, modifiers, Qt.NoScrollPhase, False)
        QApplication.sendEvent(self.band.viewport(), event)
        self.settle()

    def column(self, column):
        return [self.table.item(row, column).text() for row in range(self.table.rowCount())]

    def cell(self, row):
        return self.table.visualItemRect(self.table.item(row, 0)).center()

    def pixels(self, widget=None):
        image = (widget or self.band).grab().toImage()
        bits = image.bits().asstring(image.byteCount())
        return np.frombuffer(bits, np.uint8).reshape(image.height(), image.width(), 4)[..., 2::-1].astype(int)


@pytest.fixture
def bench(application, monkeypatch):
    """The widget logs what goes wrong, and carries on. Here that is a failure."""
    made, errors = [], []
    monkeypatch.setattr("gnuradio.amrclassify.messages.LogOnce.error", lambda _, *said: errors.append(said))
    monkeypatch.setattr("sys.excepthook", lambda *said: errors.append(said))
    yield lambda *arguments, **settings: made.append(Bench(*arguments, **settings)) or made[-1]
    for each in made:
        each.widget.close()
    assert not errors


def test_at_first_it_shows_the_strongest_and_publishes_nothing(bench):
    rig = bench(THREE)
    sent = rig.listen("freq")
    rig.settle()
    assert rig.column(0) == ["QPSK", "FSK2", "OOK · Morse"]
    assert rig.column(1) == ["144.97 MHz", "145.005 MHz", "145.03 MHz"]
    assert rig.column(5) == ["now", "now", "1 s ago"]
    assert sorted(caption.text for caption in rig.band.boxes.captions) == sorted(rig.column(0))
    assert (rig.details.headline.text(), rig.widget.picture.picture.kind, sent()) == ("QPSK  90%", "constellation", [])


def test_the_signal_is_drawn_where_its_axes_and_its_box_say(bench):
    rig = bench(THREE)
    rig.click(point := rig.point(30e3, 1.25))
    pixels, (x, y) = rig.pixels(), (point.x(), point.y())
    assert pixels[y, x, 0] > 200 and pixels[rig.point(30e3, 0.5).y(), x, 0] < 120
    across, down = (np.flatnonzero((line > 245).all(1)) for line in (pixels[y], pixels[rig.point(0, 0).y() :, x - 8]))
    assert across[[0, -1]] == pytest.approx([rig.point(29e3, 0).x(), rig.point(31e3, 0).x()], abs=5)
    assert down[[0, -1]] + rig.point(0, 0).y() == pytest.approx([rig.point(0, 1).y(), rig.point(0, 1.5).y()], abs=4)
    hertz, decibels = rig.band.trace.getData()
    # Unit power over 12.5 kHz, and a hundredth of that over 100 kHz.
    assert np.interp([CENTRE - 30e3, CENTRE + 45e3], hertz, decibels) == pytest.approx([-41, -70], abs=3)


def test_a_click_on_a_box_selects_it_and_a_click_beside_lets_go(bench):
    rig = bench(THREE)
    sent = rig.listen("freq")
    rig.click(rig.point(5e3, 0.5))
    assert [pmt.to_python(message) for message in sent()] == [("freq", 5e3)]
    assert (rig.details.headline.text(), rig.details.systems.text()) == ("FSK2  90%", "May be POCSAG, RTTY")
    assert "2.5 kBd" in rig.details.values.text() and rig.details.bars[0][0].text() == "FSK2"
    assert (rig.table.currentRow(), rig.widget.picture.picture.kind) == (1, "frequency")

    rig.post(heard("FSK2", 5.1e3, 6e3, number=1))
    rig.settle()
    rig.post(heard("FSK2", 6e3, 6e3, number=1))
    rig.settle()
    assert [pmt.to_python(message) for message in sent()] == [("freq", 6e3)]

    rig.click(rig.point(45e3, 1.8))
    assert (rig.widget.selected, rig.table.selectedItems(), sent()) == (None, [], [])
    assert rig.details.headline.text() == "QPSK  90%"


def test_the_table_sorts_by_value_and_its_rows_select(bench):
    rig = bench(THREE)
    sent, header = rig.listen("freq"), rig.table.horizontalHeader()
    rig.click(rig.cell(2), on=rig.table)
    assert (rig.details.headline.text(), rig.widget.picture.picture.kind) == ("OOK · Morse  90%", "envelope")
    assert "-6 dBFS" in rig.details.values.text()
    snr = QPoint(header.sectionViewportPosition(3) + 15, 8)
    rig.click(snr, on=header)
    assert (rig.column(3), rig.table.currentRow()) == (["9 dB", "29 dB", "100 dB"], 0)
    rig.click(snr, on=header)
    assert (rig.column(3), rig.table.currentRow()) == (["100 dB", "29 dB", "9 dB"], 2)
    QTest.keyClick(rig.table, Qt.Key_Up)
    assert [pmt.to_python(message)[1] for message in sent()] == [30e3, -30e3]


def test_gnu_radios_filter_and_our_blocks_take_the_frequencies(bench):
    rig = bench(THREE)
    offsets, tunings = rig.listen("freq"), rig.listen("tune")
    rig.click(rig.point(30e3, 1.25))
    (offset,) = offsets()
    assert not tunings()
    rig.click(rig.point(30e3, 1.25), twice=True)
    (tuning,) = tunings()
    assert pmt.is_dict(tuning) and pmt.to_python(tuning) == {"freq": 145.03e6}
    assert pmt.to_python(offsets()[-1]) == ("freq", 0)  # where the retune puts the signal

    flowgraph, tuner = gr.top_block(), filter.freq_xlating_fir_filter_ccf(1, [1], 0, RATE)
    flowgraph.connect(blocks.vector_source_c(AIR[:100]), tuner, blocks.null_sink(8))
    tuner.to_basic_block()._post(pmt.intern("freq"), offset)
    flowgraph.run()
    assert tuner.center_freq() == 30e3

    rig.widget.tick()
    rig.block.handle_command(tuning)
    rig.widget.tick()
    assert rig.table.rowCount() == 0
    assert np.mean(rig.band.view_box.viewRange()[0]) == 145.03e6 and rig.widget.selected is None


def test_no_radio_is_retuned_to_a_mere_offset(bench):
    rig = bench(THREE, centre=0)
    sent = rig.listen("tune")
    rig.click(rig.cell(2), twice=True, on=rig.table)
    assert rig.column(1)[2] == "30 kHz" and not sent()


def test_the_wheel_zooms_about_the_pointer_and_gains_resolution(bench):
    rig = bench(THREE)
    spacing, point = np.diff(rig.band.trace.getData()[0])[0], rig.point(30e3, 1.25)
    rig.wheel(point, 10)
    view = rig.band.view
    assert view.width < 0.1 and view.duration == SPAN and (rig.point(30e3, 1.25) - point).manhattanLength() < 15
    assert np.diff(rig.band.trace.getData()[0])[0] < spacing / 2
    assert [mark.signal.name for mark in rig.band.boxes.marks] == ["OOK · Morse"]
    rig.wheel(point, 5, Qt.ControlModifier)
    assert rig.band.view[2:] == view[2:] and rig.band.view.duration < SPAN / 3

    rig.click(rig.cell(1), on=rig.table)
    assert [mark.signal.name for mark in rig.band.boxes.marks] == ["FSK2"]
    QTest.mouseClick(rig.widget.zoom_out_button, Qt.LeftButton)
    assert rig.band.view == (0, SPAN, -0.5, 0.5)
    for notches, modifiers in itertools.product((60, -90), (Qt.NoModifier, Qt.ControlModifier)):
        rig.wheel(point, notches, modifiers)
    assert rig.band.view == pytest.approx((0, SPAN, -0.5, 0.5))


def test_a_drag_pans_and_a_double_click_beside_the_signals_zooms_out(bench, monkeypatch):
    monkeypatch.setitem(pytest.importorskip("pyqtgraph").CONFIG_OPTIONS, "mouseRateLimit", 0)
    rig = bench(THREE)
    rig.wheel(start := rig.point(-10e3, 1), 5)
    before, viewport = rig.band.view, rig.band.viewport()
    QTest.mousePress(viewport, Qt.LeftButton, pos=start)
    for point in (start + QPoint(50, 0), end := start + QPoint(100, 0)):
        moved = point, viewport.mapToGlobal(point), Qt.NoButton, Qt.LeftButton, Qt.NoModifier
        QApplication.sendEvent(viewport, QMouseEvent(QEvent.MouseMove, *moved))
    QTest.mouseRelease(viewport, Qt.LeftButton, pos=end)
    assert before.low - rig.band.view.low == pytest.approx(before.width * 100 / rig.band.view_box.width(), rel=0.05)
    rig.click(end, twice=True)
    assert rig.band.view.width == 1


def test_a_pause_holds_everything_and_can_still_be_explored(bench):
    rig = bench(THREE)
    sent = rig.listen("freq")
    QTest.mouseClick(rig.widget.pause_button, Qt.LeftButton)
    before = rig.pixels()
    rig.block.set_center_frequency(CENTRE + 10e3)
    rig.source.set_data(noise(SPAN))
    rig.post(heard("FM", 0, 10e3, number=7))
    rig.flowgraph.run()
    rig.settle()
    assert (rig.pixels() == before).all() and len(rig.column(0)) == 3

    rig.wheel(rig.point(5e3, 0.5), 4)
    rig.click(rig.point(5e3, 0.5))
    assert np.nanpercentile(rig.widget.picture.picture.y, [20, 80]) == pytest.approx([-1625, 1625], rel=0.2)
    assert [pmt.to_python(message) for message in sent()] == [("freq", -5e3)]  # from where the radio is now
    QTest.mouseClick(rig.widget.pause_button, Qt.LeftButton)
    assert rig.column(0) == ["FM"] and rig.widget.selected is None


def test_a_pause_stays_while_the_stream_runs_on(bench):
    rig = bench(THREE)
    QTest.mouseClick(rig.widget.pause_button, Qt.LeftButton)
    before = rig.pixels()
    rig.block._record(noise(3 * SPAN))
    rig.settle()
    assert rig.block.waterfall.now == 4 * SPAN and (rig.pixels() == before).all()
    QTest.mouseClick(rig.widget.pause_button, Qt.LeftButton)
    assert rig.band.view.end == 4 * SPAN and not rig.band.boxes.marks


def test_with_a_hundred_signals_no_name_covers_anything_and_zoom_names_the_rest(bench):
    labels = itertools.cycle(["FM", "PI4-DQPSK", "FSK4"])
    rig = bench([heard(next(labels), (number - 49.5) * 950, 500, number=number) for number in range(100)])
    strip, boxes = rig.band.strip, rig.band.boxes

    def names():
        return [layer.mapRectToScene(caption.place) for layer in (strip, boxes) for caption in layer.captions]

    assert len(boxes.marks) == rig.table.rowCount() == len(names()) + rig.band.unnamed == 100 and len(names()) > 60
    assert f"zoom in to name {rig.band.unnamed} more" in rig.widget.status.text()
    outlines = [boxes.mapRectToScene(mark.outline.intersected(boxes.rect())) for mark in boxes.marks]
    assert not any(one.intersects(other) for one, other in itertools.combinations(names(), 2))
    assert not any(name.intersects(outline) for name in names() for outline in outlines)

    caption = strip.captions[20]
    rig.click(rig.band.mapFromScene(strip.mapToScene(caption.place.center())))
    assert rig.widget.selected.key == caption.mark.signal.key
    assert rig.table.viewport().rect().contains(rig.cell(rig.table.currentRow()))
    rig.wheel(rig.point(0, 1), 3)
    assert rig.band.unnamed == 0 and len(names()) == len(boxes.marks) > 30


def test_users_text_is_never_markup(bench):
    text = "<h1 style='color:#f00;background:#f00'>X</h1>"
    rig = bench([heard(text, 0, 5e3, system=text, candidates=(text, text + "!"))], title=text)
    assert sum(text in label.text() for label in rig.widget.findChildren(QLabel)) == 4 and text in rig.column(0)[0]
    assert not (rig.pixels(rig.widget) == (255, 0, 0)).all(2).any() and rig.widget.width() == 1100


def test_a_sign_shows_while_the_classifier_skips(bench, model):
    rig = bench([])
    block = amrclassify.classifier(model, RATE)
    rig.flowgraph.connect(rig.source, block)
    rig.flowgraph.msg_connect(block, "result", rig.block, "result")
    rig.flowgraph.run()
    rig.settle()
    assert not rig.widget.warning.text()
    block.skipped_samples = lambda: 12_345
    rig.settle()
    assert rig.widget.warning.text() == "⚠ The classifier is skipping samples: 12,345 so far"
    for _ in range(7):
        rig.settle()
    assert rig.widget.warning.text() == "12,345 samples were skipped"


@pytest.mark.parametrize("size", [(900, 220), (1100, 720)])
def test_without_a_rate_or_a_place_or_sane_values(bench, size):
    odd = [heard("FM", 1e300, 1e300, number=1), heard("QPSK", 0.1, 0.0, number=2, sample_rate=1.0, snr_db=None)]
    rig = bench([], size, rate=0, samples=np.append(AIR[:9000], [np.nan, np.inf, 1e38, *np.zeros(9000)]))
    assert rig.details.headline.text() == "No signal" and rig.table.isVisible() == (size[1] > 400)
    rig.post(result("BPSK", relative_frequency=None, bandwidth=None))
    rig.settle()
    assert rig.details.headline.text() == "BPSK  90%" and rig.details.isVisible()
    for each in odd:
        rig.post(each)
        rig.settle()
    assert len(rig.block.waterfall.signals) == 2


def test_without_an_application_there_is_an_error_and_no_crash(monkeypatch):
    monkeypatch.setattr(QApplication, "instance", lambda: None)
    with pytest.raises(core.InputError, match="QApplication"):
        amrclassify.qt_display().qwidget()
