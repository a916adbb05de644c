"""What the display costs behind 2.4 MS/s, in processor time: python benchmarks/display.py

Each case runs in real time, with its window drawn offscreen. The same flowgraph without the display is subtracted.
"""

import os
import time
from collections.abc import Callable

import numpy as np
import pmt

import field_scenes  # noqa: F401  (puts examples/ on the path)
from amrclassify import Result, load
from busy_band import Station, received
from gnuradio import amrclassify, blocks, gr
from gnuradio.amrclassify.messages import to_pmt

RATE, WINDOW = 2.4e6, (1100, 720)
SETTLING, TIMED = 11, 8  # seconds; the waterfall is full before the timing begins
RESULTS_PER_SECOND = 4  # of each signal, as the classifier sends them


def stations(count: int) -> list[Station]:
    return [Station("QPSK", (index - count / 2 + 0.5) * 2.2e6 / count, 11e3, 25, 0, 1) for index in range(count)]


def messages(band: list[Station], seconds: float, labels: list[str]) -> list["pmt.pmt_base"]:
    shares = dict.fromkeys(labels, 0.0) | {"QPSK": 1.0}
    usual = {"label": "QPSK", "confidence": 1.0, "probabilities": shares, "final": False, "model": "benchmark"}
    usual |= {"sample_rate": RATE, "start_offset": 0, "end_offset": int(seconds * RATE), "energy": seconds}
    usual |= {"bandwidth": 11e3, "snr_db": 25.0, "symbol_rate": 1e4, "power_dbfs": -30.0, "family": "PSK"}
    return [to_pmt(Result(signal_id=n, relative_frequency=each.frequency, **usual)) for n, each in enumerate(band)]


def share_of_a_core(count: int, prepare: Callable | None, labels: list[str]) -> float:
    """Without `prepare`, which is given the widget, there is no display."""
    from PyQt5.QtCore import QEventLoop, QTimer

    band = stations(count)
    seconds = SETTLING + TIMED if prepare else TIMED + 1
    batches = [messages(band, (n + 1) / RESULTS_PER_SECOND, labels) for n in range(RESULTS_PER_SECOND * seconds + 8)]
    source = blocks.vector_source_c(received(np.random.default_rng(0), band, RATE, 1), True)
    flowgraph, sink = gr.top_block(), amrclassify.qt_display(RATE, 433.92e6) if prepare else blocks.null_sink(8)
    flowgraph.connect(source, blocks.throttle(8, RATE), sink)

    def post() -> None:
        for message in batches.pop(0) if batches and prepare else ():
            sink.to_basic_block()._post(pmt.intern("result"), message)

    def wait(seconds: float) -> None:
        loop = QEventLoop()
        QTimer.singleShot(int(1000 * seconds), loop.quit)
        loop.exec()

    if prepare:
        sink.qwidget().resize(*WINDOW)
        sink.qwidget().show()
        prepare(sink.qwidget())
    timer = QTimer(timeout=post)
    timer.start(1000 // RESULTS_PER_SECOND)
    flowgraph.start()
    wait(seconds - TIMED)
    used, passed = time.process_time(), sink.nitems_read(0)
    wait(TIMED)
    share = (time.process_time() - used) / ((sink.nitems_read(0) - passed) / RATE)
    timer.stop()
    flowgraph.stop()
    flowgraph.wait()
    if prepare:
        assert len(sink.waterfall.signals) == count and sink.qwidget().picture.picture.kind == "constellation"
        sink.qwidget().timer.stop()
        sink.qwidget().close()
    return share


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PyQt5.QtWidgets import QApplication

    application, labels = QApplication([]), list(load(device="cpu").labels)
    baseline = share_of_a_core(3, None, labels)
    cases = {
        "3 signals": (3, lambda widget: None),
        "100 signals": (100, lambda widget: None),
        "100 signals, zoomed to a tenth of the band": (100, lambda widget: widget.band.view_box.scaleBy(x=0.1)),
    }
    print("| Behind 2.4 MS/s | Share of one core |\n|---|---|")
    for name, (count, prepare) in cases.items():
        print(f"| {name} | {share_of_a_core(count, prepare, labels) - baseline:.1%} |", flush=True)
    application.quit()


if __name__ == "__main__":
    main()
