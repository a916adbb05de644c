"""The `classifier` block."""

import math
import os
import threading
import time
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import numpy as np
import pmt

from amrclassify import DetectorSettings, InputError, Result, load
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline import DEFAULT_POOL, Band, make_pipeline
from amrclassify.pipeline.flow import FlowControl
from amrclassify.pipeline.intake import Step
from amrclassify.pipeline.radio_intake import DEFAULT_STALE_SAMPLES, RadioIntake
from amrclassify.pipeline.tuner import Tuner
from amrclassify.pipeline.warm_up import warm_up
from amrclassify.pipeline.worker import LONGEST_LAG, Worker
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.buffers import ComplexBlock, SampleQueue
from gnuradio.amrclassify.lifetime import has_ended, keep_alive
from gnuradio.amrclassify.messages import LogOnce
from gnuradio.amrclassify.publisher import FREQ_PORT, LOG_PORT, RESULT_PORT, Publisher
from gnuradio.amrclassify.radio_tags import COMMAND_PORT, commanded_frequency, radio_reports
from gnuradio.amrclassify.topology import flowgraphs_with, has_clock, has_router

if TYPE_CHECKING:
    from amrclassify.models.model import Model

_LIVE_CHUNK_SECONDS = 0.025
_SHORTEST_WAIT, _WAIT_FOR_SOURCE, _WAIT_FOR_MODEL = 2e-5, 2e-3, 0.01  # seconds in one call of `general_work`
_WAKE_PORT = pmt.intern("wake")  # the worker's way to have its Results published while no samples come


class classifier(ComplexBlock):
    """Name the signals in a stream.

    Input: complex samples, at any gain. A radio's tags give the tuning and the time: `rx_freq`, `rx_rate` and
    `rx_time`, or gr-sdrplay3's `freq` and `rate`. A retune, or a gap in the time, ends every signal at its sample.

    Output (optional): the same samples and tags, plus the tags `modulation` (the label) and `modulation_result` (its
    Result) where the strongest signal or its label changed. Another signal takes over once it is 2 dB stronger. When
    the last signal ends they say `noise`, with a `signal_id` of -1. For a router downstream, every Result and the
    sample rate travel as tags too.

    Messages: on `result`, each Result as a dict. On `freq`, the strongest signal's offset as `("freq" . hertz)`, as
    Frequency Xlating FIR Filter takes it, whenever that has moved by 5% of the signal's bandwidth. The input `command`
    takes the `freq` message that retunes a radio, as a pair or in a dict.

    Offsets and signal ids run on through `lock()` and `stop()`. They begin again at 0 once the stream has run out.

    Args:
        model: a shipped model's name, a model file, or a loaded model.
        sample_rate: samples per second at this block, or 0 to take the radio's tags. A change of the tag scales it.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        band: the `(offset, width)` to watch, or None for all. Given the tuning, the offset may be an RF frequency.
        live: True never holds up the stream: what has waited 0.8 s for the model, or overfills the queue,
            passes unclassified, and is counted and logged. False waits and skips nothing. `auto`
            skips only behind a Throttle or a source that has kept to the sample rate's clock, and never behind an
            unthrottled File Source. Without a sample rate, `auto` is False.
        pool: windows per Result of a `*-rml` model.
        labels: the candidates, or None for all of the model's.
        threshold: the confidence under which the label is `unknown`, or None for the default.
        center_frequency: the middle of the band at this block in hertz, or 0 to take the radio's tags. A change of the
            tag shifts it. Behind a decimator, Results have a frequency only if it is given.
        stale_samples: how many of the radio's samples after a retune may still be from the old band. A signal has no
            `center_frequency` until it has outlasted them. Give 0 for a radio whose tags are exact.
        detector: a `DetectorSettings`, which says what counts as a signal, or None for the defaults.

    The setters work while running, from any thread. A bad value raises InputError and changes nothing.

    Example:
        block = classifier(sample_rate=2.4e6, center_frequency=433.92e6)
        flowgraph.connect(source, block)
        flowgraph.msg_connect(block, "result", result_sink("band.jsonl"), "result")
    """

    def __init__(
        self,
        model: "str | os.PathLike[str] | Model" = "default",
        sample_rate: float = 0,
        device: str = "auto",
        band: Band | None = None,
        live: bool | Literal["auto"] = "auto",
        pool: int = DEFAULT_POOL,
        labels: Iterable[str] | str | None = None,
        threshold: float | None = None,
        center_frequency: float = 0,
        stale_samples: int = DEFAULT_STALE_SAMPLES,
        detector: DetectorSettings | None = None,
    ) -> None:
        if live not in (True, False, "auto"):
            raise InputError(f"live is {live!r}: choose True, False or 'auto'")
        # Refuse bad settings and compile kernels now: an error in start() or work() would hang the flowgraph.
        tuner = Tuner(sample_rate, center_frequency)
        pipeline = make_pipeline(load(model, device), sample_rate, pool=pool, labels=labels, threshold=threshold)
        radio = RadioIntake(pipeline.intake, tuner, stale_samples)
        pipeline.set_band(band)  # once the tuning is known
        pipeline.set_detector(detector)
        warm_up(pipeline.model)
        super().__init__("classifier", _live_chunk(tuner.sample_rate) if live and live != "auto" else 1)
        self._pipeline, self._radio = pipeline, radio
        self._live = live if live == "auto" else bool(live)
        self._log = LogOnce(self)
        self._lock = threading.Lock()  # of the radio's intake, which the setters share with the stream
        self._worker: Worker | None = None
        self._skipped_samples = 0
        self._last_results: list[Result] = []
        self.untagged: list[pmt.pmt_base] = []  # the Results that a router has yet to get, once the stream has run out
        self._flowgraphs: weakref.WeakSet[object] = weakref.WeakSet()
        self._scheduling: gr.block_detail | None = None
        self._begin_stream()
        self.stopped = threading.Event()
        self.stopped.set()

        self.set_tag_propagation_policy(gr.TPP_DONT)
        for port in (RESULT_PORT, FREQ_PORT, LOG_PORT):
            self.message_port_register_out(port)
        for port, handler in ((COMMAND_PORT, self.handle_command), (_WAKE_PORT, self.handle_wake)):
            self.message_port_register_in(port)
            self.set_msg_handler(port, handler)
        keep_alive(self)

    def set_sample_rate(self, sample_rate: float) -> None:
        """A new value ends every signal, and starts afresh."""
        with self._lock:
            self._radio.tuner.set_sample_rate(sample_rate)
            self._retuned(self._radio.follow_tuner())

    def set_center_frequency(self, center_frequency: float) -> None:
        """A new value ends every signal, and starts afresh."""
        with self._lock:
            self._radio.tuner.set_center_frequency(center_frequency)
            self._retuned(self._radio.follow_tuner())

    def set_band(self, band: Band | None) -> None:
        """Watch only this `(offset, width)` in hertz, or with None all of the stream."""
        self._pipeline.set_band(band)

    def set_detector(self, detector: DetectorSettings | None) -> None:
        """Say what counts as a signal, as in `DetectorSettings(min_snr_db=10)`; None for the defaults."""
        self._pipeline.set_detector(detector)

    def longest_delay(self) -> int:
        """The most samples that pass between a signal's start and the tag that names it."""
        return TimeScale.at(self._radio.tuner.sample_rate).longest_delay if self._pipeline.model.spec.front_end else 0

    def set_labels(self, labels: Iterable[str] | str | None) -> None:
        """Allow only these labels, as in `["FM", "FSK2"]`; None for all of the model's."""
        self._pipeline.set_labels(labels)

    def set_threshold(self, threshold: float | None) -> None:
        """The confidence, from 0 to 1, under which the label is `unknown`; None for the default."""
        self._pipeline.set_threshold(threshold)

    def last_results(self) -> list[Result]:
        """The Results that were pending when the flowgraph last stopped, which a block can no longer publish.

        A `result_sink` on the port gets them all the same, and after `unlock()` they are published.
        """
        return list(self._last_results)

    def skipped_samples(self) -> int:
        """How many samples of a live stream passed through unclassified, because the model fell behind."""
        return self._skipped_samples

    def handle_command(self, command: "pmt.pmt_base") -> None:
        if (frequency := commanded_frequency(command, self._log)) is not None:
            with self._lock:
                self._radio.tuner.command_frequency(frequency)
                self._retuned(self._radio.follow_tuner())

    def handle_wake(self, _: "pmt.pmt_base") -> None:
        self._publish()

    def start(self) -> bool:
        started_at = time.perf_counter()  # the source has begun already, and finding the flowgraph takes a while
        flowgraphs = flowgraphs_with(self)
        self._join(flowgraphs)
        is_clocked = has_clock(self, flowgraphs)
        with self._lock:
            self._flow = FlowControl(self._live, started_at, is_clocked)
            self._worker = Worker(self._pipeline, self._log_failure, self._wake)
            self._retuned([])
        # The scheduler counts from 0 in each run. Only `unlock()` keeps a block's detail.
        self._first_in, self._first_out = self._queue.taken, self._queue.sent
        is_unlock, self._scheduling = self.detail() is self._scheduling, self.detail()
        if is_unlock:
            self._last_results = []
        self._publisher.resume(self._queue.sent, publish_pending=is_unlock, has_router=has_router(self, flowgraphs))
        self._has_output = self._scheduling.noutputs() > 0
        self._unconsumed, self.untagged = 0, []
        self._wait = _SHORTEST_WAIT
        self._skipped_before = self._skipped_samples
        self.stopped.clear()
        return super().start()

    def stop(self) -> bool:
        with self._lock:
            if worker := self._worker:
                if self._flow.may_skip:
                    worker.wait(LONGEST_LAG / 2)
                    self._skipped_samples += worker.skip()
                worker.finish()
                self._worker, self._last_results = None, self._publisher.stop(worker.collect())
                if skipped := self._skipped_samples - self._skipped_before:
                    passed = self._queue.taken - self._first_in
                    LogOnce(self).warn(f"{skipped:,} of {passed:,} samples passed unclassified")
                if has_ended(self):
                    self.untagged = self._publisher.untagged()
                    self._begin_stream()
        self.stopped.set()
        return super().stop()

    def handle_forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # To ask for input while samples are held would lose them at the end of the stream.
        return [0 if self._has_output and self._queue.taken > self._queue.sent else 1]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        worker, queue, arrived = self._worker, self._queue, input_items[0][self._unconsumed :]
        assert worker, "the scheduler calls start() first"
        output, queued, now = output_items[0] if output_items else None, len(queue), time.perf_counter()
        room = queued + len(arrived) + 1 if output is None else len(output)

        ready = self._ready(worker)
        count = self._flow.admit(now, len(arrived), room - ready, queued - ready, worker.backlog)
        if count:
            self._take(worker, arrived[:count])
            self._wait = _SHORTEST_WAIT
        elif not ready:
            # The scheduler would call again at once. A source that has fallen silent is looked at less and less often.
            worker.wait(_WAIT_FOR_MODEL if len(arrived) else self._wait, share=0.5)
            self._wait = min(2 * self._wait, _WAIT_FOR_SOURCE)
            room = 0  # the readers may have been stopped meanwhile, and would never get what went out now
        if self._flow.may_skip and now >= worker.overdue_at and (skipped := worker.skip()):
            self._skipped_samples += skipped
            self._log.warn(
                "the model cannot keep up, so some samples pass unclassified: choose a faster one, or a band"
            )

        sent = min(self._ready(worker), room)
        if worker.has_results:
            self._publish()
        if sent:
            self._send(sent, output)
        # A block without an output is called only while it has input, so it leaves a sample there until it is done.
        seen = self._unconsumed + count
        self._unconsumed = 0 if output is not None else min(seen, len(queue), 1)
        self.gateway.consume(0, seen - self._unconsumed)
        return 0 if output is None else sent

    def _join(self, flowgraphs: list["gr.top_block"]) -> None:
        """Another flowgraph brings another stream."""
        for flowgraph in flowgraphs:
            if flowgraph._impl not in self._flowgraphs:
                self._begin_stream()
                self._flowgraphs.add(flowgraph._impl)
                weakref.finalize(flowgraph._impl, self._release_buffers).atexit = False

    def _release_buffers(self) -> None:
        """This block outlives its flowgraphs, and would keep their buffers. By now their threads have ended."""
        if not list(self._flowgraphs) and self.stopped.is_set() and self.detail() is self._scheduling:
            self._scheduling = None
            self.set_detail(None)
            self._begin_stream()

    def _begin_stream(self) -> None:
        self._pipeline.rewind()
        self._queue = SampleQueue()
        self._publisher = Publisher(self, tracked=self._pipeline.model.spec.front_end is not None)

    def _ready(self, worker: Worker) -> int:
        """How many samples may go out. Holding back the one that a step's tags belong on puts them there."""
        queue, known_at = self._queue, worker.next_known_at
        if known_at is None or not self._flow.waits:
            return queue.taken - queue.sent
        return max(min(known_at, queue.taken) - queue.sent, 0)

    def _take(self, worker: Worker, samples: np.ndarray) -> None:
        start = self._queue.taken
        tags = self.gateway.get_tags_in_range(0, start - self._first_in, start - self._first_in + len(samples))
        if tags:
            tags = sorted(((tag.offset + self._first_in, tag) for tag in tags), key=lambda placed: placed[0])
        self._queue.put(samples, tags)
        with self._lock:
            for offset, report in radio_reports(tags, self._log) if tags else ():
                worker.submit(self._radio.push(samples[: offset - start]))
                samples, start = samples[offset - start :], offset
                self._retuned(self._radio.report(report))
            worker.submit(self._radio.push(samples))
            for retune in self._radio.new_retunes():
                self._publisher.publish_retune(retune)

    def _send(self, count: int, output: np.ndarray | None) -> None:
        start = self._queue.sent
        theirs = self._queue.send(count, output)
        ours = (
            list(self._publisher.tags(start, start + count)) if self._publisher.has_tags(start, start + count) else ()
        )
        if output is not None:
            for offset, tag in theirs:
                self.add_item_tag(0, offset - self._first_out, tag.key, tag.value, tag.srcid)
            for offset, key, value in ours:
                self.add_item_tag(0, offset - self._first_out, key, value, self.alias_pmt())

    def _wake(self) -> None:
        """On the worker's thread. A radio's next samples may be 50 ms away; a block that waits is awake anyway."""
        if not self._flow.waits:
            self.to_basic_block()._post(_WAKE_PORT, pmt.PMT_NIL)

    def _publish(self) -> None:
        for step in self._worker.collect() if self._worker else ():
            self._publisher.publish(step)

    def _retuned(self, steps: list[Step]) -> None:
        if self._worker:
            self._worker.submit(steps)
            self._flow.set_sample_rate(self._radio.tuner.clock_rate, self._pipeline.intake.step_size)

    def _log_failure(self, error: Exception) -> None:
        self._log.error("classification failed, and the samples pass on unclassified", error)


def _live_chunk(sample_rate: float) -> int:
    """Only a stream that is known to be live gets large buffers: a radio leaves them empty, and a file fills them."""
    return 2 ** min(max(math.ceil(math.log2(sample_rate * _LIVE_CHUNK_SECONDS)), 12), 19)
