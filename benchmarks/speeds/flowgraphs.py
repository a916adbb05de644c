"""The blocks in real flowgraphs."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pmt

from amrclassify import load
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.catalogue import DEFAULT
from gnuradio import amrclassify, blocks, gr
from gnuradio.amrclassify.lifetime import keep_alive
from speeds.bands import CROWDED, EMPTY, NARROW, RATE, WIDE, band, bands_for, bursts, one_burst
from speeds.measure import (
    Budget,
    Figures,
    cores,
    durations,
    figure,
    latency,
    megasamples,
    print_markdown,
    whole_process,
)
from speeds.predict import windows_per_second

_BANDS = (EMPTY, NARROW, CROWDED, WIDE)
_POLL = 0.005  # seconds


class passthrough(gr.sync_block):
    def __init__(self) -> None:
        super().__init__("passthrough", [np.complex64], [np.complex64])
        keep_alive(self)

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        output_items[0][:] = input_items[0]
        return len(output_items[0])


class stopwatch(gr.basic_block):
    """Notes when each final Result arrives, with its `end_offset`."""

    def __init__(self) -> None:
        super().__init__("stopwatch", None, None)
        self.arrivals: list[tuple[float, int]] = []
        self.message_port_register_in(pmt.intern("result"))
        self.set_msg_handler(pmt.intern("result"), self.note)
        keep_alive(self)

    def note(self, message: "pmt.pmt_base") -> None:
        final, end = (pmt.dict_ref(message, pmt.intern(key), pmt.PMT_NIL) for key in ("final", "end_offset"))
        if pmt.to_bool(final):
            self.arrivals.append((time.perf_counter(), pmt.to_long(end)))


def time_throughput(budget: Budget) -> Figures:
    figures, rows = {}, []
    with cores(2):
        for model in budget.models:
            cells = dict.fromkeys(_BANDS, "")
            for name in bands_for(model):
                block = _classifier(model)
                rate, is_cut_short = _rate(block, band(name), budget.samples, budget.seconds_for(model))
                cells[name] = megasamples(rate, is_cut_short)
                figures[f"{model}, {name}"] = rate / 1e6
            rows.append([f"`{model}`", *cells.values()])
        for name, make in _OTHER_BLOCKS.items():
            rows.append([name, "", "", "", megasamples(*_rate(make(), band(WIDE), budget.samples, budget.seconds / 2))])
    print_markdown("In a flowgraph with nothing skipped, two cores, MS/s", ["", *_BANDS], rows)
    if DEFAULT in budget.models:
        figures["narrow"] = figures[f"{DEFAULT}, {NARROW}"]
        figures["busy"] = min(figures[f"{DEFAULT}, {name}"] for name in (CROWDED, WIDE))
    return figures


def time_overhead(budget: Budget) -> Figures:
    figures, rows = {}, []
    with cores(1):
        for model in [name for name in budget.models if name.endswith("-rml")]:
            block, predict, seconds = _classifier(model), load(model, "cpu").predict, budget.seconds / 2
            rounds = [
                (windows_per_second(predict, seconds), _rate(block, band(WIDE), budget.samples, seconds)[0] / WINDOW)
                for _ in range(budget.repeats)
            ]
            bare, in_block = np.median(rounds, 0)
            figures[f"{model} in a flowgraph"] = 100 * in_block / bare
            rows.append([f"`{model}`", figure(bare), figure(in_block), f"{in_block / bare:.0%}"])
    print_markdown("The flowgraph's overhead, one core, windows/s", ["", "`predict`", "In a flowgraph", "Share"], rows)
    return figures


def time_start(budget: Budget) -> Figures:
    rows = []
    with cores(2):
        for model in budget.models:
            block = _classifier(model)
            runs = [_replay(block, samples, budget.seconds / 4) for samples in (one_burst()[:WINDOW], one_burst())]
            code = f"from gnuradio import amrclassify; amrclassify.classifier({model!r}, device='cpu')"
            seconds, peak = whole_process("-c", code)
            rows.append([f"`{model}`", figure(seconds), figure(peak / 1e6), *map(latency, runs)])
    header = ["", "Process that makes the block, s", "Its peak, MB", "A run of one window, ms", "Of one burst, ms"]
    print_markdown("Starting a flowgraph", header, rows)
    return {}


def time_live(budget: Budget) -> Figures:
    gr.logging().set_default_level(gr.log_levels.err)  # skipping is expected here, and is in the table
    figures, rows = {}, []
    with cores(2):
        for model in budget.models:
            block, watch = amrclassify.classifier(model, RATE, "cpu"), stopwatch()
            count = int(RATE * (budget.seconds + budget.seconds_for(model)))
            flowgraph = _flowgraph(bursts(), blocks.head(8, count), blocks.throttle(8, RATE), block)
            flowgraph.msg_connect(block, "result", watch, "result")
            started, delay = time.perf_counter(), 0.0
            flowgraph.start()
            while (passed := block.nitems_written(0)) < count:
                delay = max(delay, time.perf_counter() - started - passed / RATE)
                time.sleep(_POLL)
            flowgraph.wait()
            waits = [arrived - started - end / RATE for arrived, end in watch.arrivals]
            skipped = f"{block.skipped_samples() / count:.0%}"
            rows.append([f"`{model}`", str(len(waits)), latency(waits), skipped, figure(1e3 * delay)])
            figures[f"{model}'s delay"] = 1e3 * delay
            if model == DEFAULT and waits:
                figures["latency"] = 1e3 * np.percentile(waits, 99)
    header = ["", "Final Results", "From a signal's end to its Result, ms", "Skipped", "The stream's worst delay, ms"]
    print_markdown("Behind 32 bursts a second at 2.4 MS/s, two cores", header, rows)
    return figures


_OTHER_BLOCKS: dict[str, Callable[[], gr.basic_block]] = {
    "A Python block that only copies": passthrough,
    "`cumulant_features`": amrclassify.cumulant_features,
    "`graph_features`, `temporal`": amrclassify.graph_features,
    "`graph_features`, `knn`": partial(amrclassify.graph_features, "knn"),
}


def _classifier(model: str) -> amrclassify.classifier:
    return amrclassify.classifier(model, RATE, "cpu", live=False)


def _flowgraph(samples: np.ndarray, *chain: gr.basic_block, repeat: bool = True) -> gr.top_block:
    flowgraph, outputs = gr.top_block(), chain[-1].output_signature()
    flowgraph.source = blocks.vector_source_c(samples, repeat)
    sink = [blocks.null_sink(outputs.sizeof_stream_item(0))] if outputs.max_streams() else []
    flowgraph.connect(flowgraph.source, *chain, *sink)
    return flowgraph


def _rate(block: gr.basic_block, samples: np.ndarray, count: int, seconds: float) -> tuple[float, bool]:
    """Samples per second from the stream's first move to its last, and whether the time ran out."""
    flowgraph = _flowgraph(samples, block)
    if isinstance(block, amrclassify.classifier):
        flowgraph.msg_connect(block, "result", blocks.message_debug(), "store")
    flowgraph.start()
    moves = [(time.perf_counter(), 0)]
    while len(moves) < 3 or (moves[-1][1] < count and moves[-1][0] - moves[1][0] < seconds):
        time.sleep(_POLL)
        if (passed := block.nitems_read(0)) > moves[-1][1]:
            moves.append((time.perf_counter(), passed))
    flowgraph.stop()
    flowgraph.wait()
    flowgraph.disconnect_all()
    (started, first), (ended, last) = moves[1], moves[-1]
    return (last - first) / (ended - started), last < count


def _replay(block: gr.basic_block, samples: np.ndarray, seconds: float) -> list[float]:
    flowgraph = _flowgraph(samples, block, repeat=False)
    found = durations(lambda: (flowgraph.source.rewind(), flowgraph.run()), seconds)
    flowgraph.disconnect_all()
    return found
