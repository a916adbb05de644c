"""Playing a band through Python, the command line and a flowgraph. Speeds are in MS/s."""

import functools
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pmt

from amrclassify import classify, load
from amrclassify.models.model import Model
from amrclassify.pipeline.warm_up import warm_up
from gnuradio import amrclassify, blocks, gr
from gnuradio.amrclassify.lifetime import keep_alive
from speeds.bands import Band
from speeds.measure import cores, whole_process

_POLL = 0.01  # seconds


class LiveRun(NamedTuple):
    skipped: float  # the share of the samples
    worst_delay: float  # seconds by which the block's output was behind the clock
    arrivals: list[tuple[float, int]]  # each final Result's seconds from the start, and its `end_offset`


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


@functools.cache
def warm(name: str = "default") -> Model:
    """The model, with every kernel compiled."""
    model = load(name, "cpu")
    warm_up(model)
    return model


def in_python(band: Band, model: str = "default", count: int | None = None) -> tuple[float, int]:
    """The speed of `classify` on one core, by processor time, and how many signals it reports."""
    loaded, samples = warm(model), band.samples()[:count]
    with cores(1):
        started = time.process_time()
        report = classify(samples, band.sample_rate, loaded)
        return len(samples) / (time.process_time() - started) / 1e6, len(report.signals)


def in_command(band: Band) -> tuple[float, float]:
    """The processor seconds and peak bytes of the whole command, on one core."""
    warm()
    with cores(1):
        return whole_process("-m", "amrclassify", "classify", band.path, "--rate", band.sample_rate, "--device", "cpu")


def in_flowgraph(
    band: Band, count: int, block: gr.basic_block | None = None, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The speed of a block, by default the classifier, behind a File Source that has no throttle. Two cores."""
    block = block or amrclassify.classifier(warm(), band.sample_rate)
    with cores(2):
        flowgraph = _flowgraph(band, count, block)
        if isinstance(block, amrclassify.classifier):
            flowgraph.msg_connect(block, "result", blocks.message_debug(), "store")
        flowgraph.start()
        started = clock()
        flowgraph.wait()
        seconds = clock() - started
    flowgraph.disconnect_all()
    return count / seconds / 1e6


def behind_throttle(band: Band, seconds: float, model: str = "default", **options: object) -> LiveRun:
    """The classifier behind a Throttle at the band's rate, which it takes for a radio. Two cores."""
    gr.logging().set_default_level(gr.log_levels.err)  # what is skipped is in the tables
    rate, count = band.sample_rate, int(band.sample_rate * seconds)
    block, watch = amrclassify.classifier(warm(model), rate, **options), stopwatch()
    with cores(2):
        flowgraph = _flowgraph(band, count, blocks.throttle(gr.sizeof_gr_complex, rate), block)
        flowgraph.msg_connect(block, "result", watch, "result")
        started, delay = time.perf_counter(), 0.0
        flowgraph.start()
        while (passed := block.nitems_written(0)) < count:
            delay = max(delay, time.perf_counter() - started - passed / rate)
            time.sleep(_POLL)
        flowgraph.wait()
    return LiveRun(block.skipped_samples() / count, delay, [(at - started, end) for at, end in watch.arrivals])


def _flowgraph(band: Band, count: int, *chain: gr.basic_block) -> gr.top_block:
    flowgraph, outputs, size = gr.top_block(), chain[-1].output_signature(), np.dtype(np.complex64).itemsize
    if count <= band.length:
        source = [blocks.file_source(size, str(band.path), False, 0, count)]
    else:
        source = [blocks.file_source(size, str(band.path), True), blocks.head(size, count)]
    sink = [blocks.null_sink(outputs.sizeof_stream_item(0))] if outputs.max_streams() else []
    flowgraph.connect(*source, *chain, *sink)
    return flowgraph
