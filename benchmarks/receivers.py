"""Eight FM receivers at 48 kS/s behind 2.4 MS/s, in real time on two cores: python benchmarks/receivers.py

The band has eight calls and a strong control channel. The classifier may skip, and the display is drawn offscreen.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

import field_scenes  # noqa: F401  (puts examples/ on the path)
from gnuradio import amrclassify, analog, blocks, gr
from land_mobile import Transmission, control_channel, on_its_frequency, received, speech
from speeds.measure import cores

RATE, OUTPUT_RATE, RECEIVERS = 2_400_000, 48_000, 8
LOOP, SETTLING = 4, 3  # seconds
POLL = 20  # milliseconds


def band() -> np.ndarray:
    rng = np.random.default_rng(0)
    frequencies = (-910e3, -612.5e3, -600e3, -150e3, 62.5e3, 325e3, 350e3, 880e3)
    sent = [Transmission(2500 * speech(rng, LOOP), 0, each, rng.uniform(22, 32)) for each in frequencies]
    sent.append(Transmission(control_channel(rng, LOOP), 0, 50e3, 45))
    # Each has its seam elsewhere in the loop, since transmitters do not all key at one instant.
    alone = (np.roll(on_its_frequency(each, RATE), rng.integers(LOOP * RATE)) for each in sent)
    return sum(alone, received(rng, [], RATE, LOOP))


def measure(path: Path, seconds: int) -> dict[str, str]:
    from PyQt5.QtCore import QTimer
    from PyQt5.QtWidgets import QApplication

    application, flowgraph = QApplication([]), gr.top_block()
    classifier, display = amrclassify.classifier(sample_rate=RATE, device="cpu"), amrclassify.qt_display(RATE)
    router = amrclassify.router(["FM"] * RECEIVERS, output_rate=OUTPUT_RATE, fill=False)
    stream = blocks.file_source(8, str(path), True), blocks.head(8, RATE * seconds), blocks.throttle(8, RATE)
    flowgraph.connect(*stream, classifier, router)
    flowgraph.connect(classifier, display)
    flowgraph.msg_connect(classifier, "result", display, "result")
    sinks = [blocks.null_sink(4) for _ in range(RECEIVERS)]
    for output, sink in enumerate(sinks):
        flowgraph.connect((router, output), analog.nbfm_rx(OUTPUT_RATE // 3, OUTPUT_RATE), sink)
    display.qwidget().resize(1100, 720)
    display.qwidget().show()

    looks = []  # the time, the processor time, and the seconds of the stream that have passed the classifier

    def look() -> None:
        looks.append((time.perf_counter() - started, time.process_time(), classifier.nitems_written(0) / RATE))
        if looks[-1][2] >= seconds:
            application.quit()

    (timer := QTimer(timeout=look)).start(POLL)
    started = time.perf_counter()
    flowgraph.start()
    application.exec()
    timer.stop()
    flowgraph.wait()
    clock, used, passed = np.array([each for each in looks if each[2] > SETTLING]).T
    delivered = [sink.nitems_read(0) * 3 / OUTPUT_RATE / seconds for sink in sinks]
    return {
        "Samples skipped": f"{classifier.skipped_samples():,}",
        "Signals that found no output": str(router.missed_signals()),
        "Of the stream on the emptiest output": f"{min(delivered):.1%}",
        "The stream's worst delay, once it has settled": f"{1e3 * (clock - passed).max():.0f} ms",
        "Share of one core": f"{(used[-1] - used[0]) / (passed[-1] - passed[0]):.0%}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=40)
    seconds = parser.parse_args().seconds
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder, cores(2):
        band().tofile(path := Path(folder, "band.cf32"))
        figures = measure(path, seconds)
    print(f"| {RECEIVERS} receivers for {seconds} s | |\n|---|---|")
    print(*(f"| {name} | {figure} |" for name, figure in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
