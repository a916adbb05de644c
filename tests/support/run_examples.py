"""Runs the compiled examples in the current folder, all in one process because torch is slow to import.

It works the Qt ones as a user would, and its last line is what their displays showed.
"""

import importlib
import json
import runpy
import sys
import time
from contextlib import contextmanager

from PyQt5 import Qt


def wait_for(look):
    deadline = time.monotonic() + 60
    while not (seen := look()):
        assert time.monotonic() < deadline, "the display never showed it"
        Qt.QApplication.processEvents()
        time.sleep(0.02)
    return seen


@contextmanager
def running(name, speed_up=1):
    flowgraph = getattr(importlib.import_module(name), name)()
    flowgraph.throttle.set_sample_rate(speed_up * flowgraph.samp_rate)
    flowgraph.show()
    try:
        yield flowgraph
    finally:
        flowgraph.close()


def strongest(display, is_wanted=lambda result: True):
    return wait_for(lambda: (result := display.waterfall.strongest()) and is_wanted(result) and result)


def playground():
    with running("playground", speed_up=4) as flowgraph:
        flowgraph.start()
        first = strongest(flowgraph.display, lambda result: result.end_offset > 100_000)
        flowgraph.set_snr(14)
        next(button for button in flowgraph.findChildren(Qt.QRadioButton) if button.text() == "GFSK").click()
        flowgraph.set_offset(-60)
        second = strongest(
            flowgraph.display,
            lambda result: result.relative_frequency < 0 and result.end_offset - result.start_offset > 200_000,
        )
        return [first.to_dict(), second.to_dict()]


def receiver():
    with running("file_receiver") as flowgraph:
        flowgraph.start()
        display = flowgraph.display
        boxes = wait_for(lambda: len(boxes := display.waterfall.boxes()) >= 3 and boxes)
        return {"labels": [box.result.label for box in boxes], "title": display.title}


def papers():
    with running("papers") as flowgraph:
        flowgraph.start()
        flowgraph.set_modulation(0)
        displays, grid = [flowgraph.ahfn_display, flowgraph.kgnn_display, flowgraph.cumulant_display], []
        for display in displays:
            result, layout = strongest(display, lambda result: result.label == "BPSK"), flowgraph.top_grid_layout
            grid.append([result.model, layout.getItemPosition(layout.indexOf(display.qwidget()))[0]])
        return grid


if __name__ == "__main__":
    sys.path.insert(0, "")
    for command in (
        "classify_recording",
        "annotate --path capture.cf32 -r 2M",
        "demodulate",
        "bursts",
        "features",
        "scanner",
    ):
        sys.argv = command.split()
        runpy.run_path(f"{sys.argv[0]}.py", run_name="__main__")
    application = Qt.QApplication([])
    print(json.dumps({example.__name__: example() for example in (playground, receiver, papers)}))
