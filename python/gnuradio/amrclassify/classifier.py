"""The `classifier` block."""

import math
import os
import threading
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import numpy as np

from amrclassify import InputError, Result, load
from amrclassify.pipeline import DEFAULT_POOL, Band, Pipeline, make_pipeline
from amrclassify.pipeline.pace import Pace
from amrclassify.pipeline.rehearsal import rehearse
from amrclassify.pipeline.worker import LONGEST_LAG, Worker
from gnuradio.amrclassify.announcer import FREQ_PORT, RESULT_PORT, Announcer
from gnuradio.amrclassify.buffers import LargeBufferBlock
from gnuradio.amrclassify.lifetime import keep_alive, subscribers
from gnuradio.amrclassify.messages import LogOnce
from gnuradio.amrclassify.radio_tags import radio_tags
from gnuradio.amrclassify.result_sink import result_sink

if TYPE_CHECKING:
    from amrclassify.models.model import Model

_UNKNOWN_RATE = 1.0
_PACED_WAIT, _LONGEST_WAIT = 0.01, 0.1  # seconds in one call of `work`; the first lets it watch the source


class classifier(LargeBufferBlock):
    """Name the signals in a stream.

    Input: complex samples, at any gain. An `rx_freq` or `rx_rate` tag with a new value ends every signal and starts
    afresh at its sample; `rx_rate` replaces `sample_rate`. With `rx_freq` and `rx_time`, Results carry
    `center_frequency` and `rx_time`. A malformed tag is ignored. The tuning outlasts `lock()` and a restart.

    Output (optional): the same samples and tags, plus the tags `modulation` (the label) and `modulation_result` (its
    Result) where the strongest signal or its label changed. Another signal takes over once it is 2 dB stronger. When
    the last signal ends they say `noise`, with a `signal_id` of -1.

    Messages: on `result`, each Result as a dict. On `freq`, the strongest signal's offset as `("freq" . hertz)`, as
    Frequency Xlating FIR Filter takes it, whenever that has moved by 5% of the signal's bandwidth.

    Args:
        model: a shipped model's name, a model file, or a loaded model.
        sample_rate: samples per second, or 0 if unknown.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        band: the `(offset, width)` to watch, in the units of the sample rate, or None for all.
        live: True never holds up the stream: what has waited half a second for the model, or overfills a queue of
            2,097,152 samples, passes unclassified, and is counted and logged. False waits and skips nothing. `auto`
            takes a source for live if it needs about as long for its samples as they span, and skips only if it also
            keeps within 20% of the sample rate. Without a sample rate, `auto` is False.
        pool: windows per Result of a `*-rml` model.
        labels: the candidates, or None for all of the model's.
        threshold: the confidence under which the label is `unknown`, or None for the default.

    The setters work while running, from any thread. A bad value raises InputError and changes nothing.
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
    ) -> None:
        if live not in (True, False, "auto"):
            raise InputError(f"live is {live!r}: choose True, False or 'auto'")
        # Refuse bad settings and compile kernels now: an error in start() or work() would hang the flowgraph.
        self._pipeline = make_pipeline(load(model, device), sample_rate, pool=pool)
        super().__init__("classifier", _chunk_for(self._rate, live))
        self._live, self._pool = live, pool
        self._lock = threading.Lock()  # of the pipeline's intake, and of replacing the pipeline
        self.set_band(band)
        self.set_labels(labels)
        self.set_threshold(threshold)
        rehearse(self._pipeline.model)

        self._pace = Pace(self._rate, self.capacity, time.perf_counter())
        self._worker: Worker | None = None
        self._skipped_samples = 0
        self._last_results: list[Result] = []
        self._log = LogOnce(self)
        self.message_port_register_out(RESULT_PORT)
        self.message_port_register_out(FREQ_PORT)
        keep_alive(self)

    def set_sample_rate(self, sample_rate: float) -> None:
        """A new value ends every signal, and starts afresh."""
        with self._lock:
            self._tune(rx_rate=sample_rate or _UNKNOWN_RATE)

    def set_band(self, band: Band | None) -> None:
        with self._lock:
            self._pipeline.set_band(band)
            self._band = self._rate, None if band is None else (band[0], band[1])

    def set_labels(self, labels: Iterable[str] | str | None) -> None:
        labels = labels if labels is None or isinstance(labels, str) else list(labels)
        with self._lock:
            self._pipeline.set_labels(labels)
            self._labels = labels

    def set_threshold(self, threshold: float | None) -> None:
        with self._lock:
            self._pipeline.set_threshold(threshold)
            self._threshold = threshold

    def last_results(self) -> list[Result]:
        """The Results that were pending when the flowgraph last stopped, which a block can no longer publish.

        A `result_sink` on the port gets them all the same.
        """
        return list(self._last_results)

    def skipped_samples(self) -> int:
        """How many samples of a live stream passed through unclassified, because the model fell behind."""
        return self._skipped_samples

    def start(self) -> bool:
        model = self._pipeline.model
        tracked = model.spec.front_end is not None
        # The CPU's batches and such pools never straddle two steps, so joining steps changes no bit of a Result.
        joins = not tracked and model.device.type == "cpu" and DEFAULT_POOL % self._pool == 0
        with self._lock:
            self._worker = Worker(self._pipeline, self._log_failure, joins)
        self._announcer = Announcer(self, tracked)
        self._fed = self._passed = 0  # the worker may be given samples before they go out
        self._skipped_before = self._skipped_samples
        self._pace.resume(time.perf_counter())
        return super().start()

    def stop(self) -> bool:
        with self._lock:
            if worker := self._worker:
                if self._may_skip():
                    worker.wait(LONGEST_LAG / 2)
                    self._skipped_samples += worker.shed(0)
                self._last_results = worker.finish()
                self._worker, self._pipeline = None, self._next_pipeline()
                if skipped := self._skipped_samples - self._skipped_before:
                    LogOnce(self).warn(f"{skipped:,} of {self._passed:,} samples passed unclassified")
                for block in subscribers(self, RESULT_PORT):
                    if isinstance(block, result_sink):
                        block.take_last(self._last_results)
        return super().stop()

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        worker, samples, start = self._worker, input_items[0], self._passed
        assert worker, "the scheduler calls start() first"
        self._pace.look(time.perf_counter(), self.backlog)
        self._feed(worker, samples, start)

        end = start + len(samples)
        if self._may_skip():
            self._shed(worker)
        elif worker.is_full or not (self._goes_by_pace() and self._pace.is_live):
            # Holding back the sample that a step's tags belong on puts them there, however the stream is chunked.
            worker.wait(_PACED_WAIT if self._goes_by_pace() else _LONGEST_WAIT, share=0.5)
            if (held := worker.next_known_at()) is not None:
                end = max(start, min(held, end))
        for outcome in worker.outcomes():
            self._announcer.publish(outcome)
        self._announcer.tag(start, end, connected=bool(output_items))
        for output in output_items:
            output[: end - start] = samples[: end - start]
        self._passed = end
        self._pace.take(time.perf_counter(), end - start)
        return end - start

    @property
    def _rate(self) -> float:
        return self._pipeline.intake.tuning.sample_rate

    def _goes_by_pace(self) -> bool:
        return self._live == "auto" and self._rate != _UNKNOWN_RATE

    def _may_skip(self) -> bool:
        return self._pace.keeps_time if self._goes_by_pace() else self._live not in (False, "auto")

    def _feed(self, worker: Worker, samples: np.ndarray, start: int) -> None:
        end = start + len(samples)
        if end > self._fed:
            with self._lock:
                for offset, values in [*radio_tags(self, self._fed, end, self._log), (end, {})]:
                    worker.submit(self._pipeline.intake.push(samples[self._fed - start : offset - start]))
                    self._fed = offset
                    self._tune(**values)

    def _tune(self, rx_rate: float | None = None, rx_freq: float | None = None, rx_time: float | None = None) -> None:
        intake = self._pipeline.intake
        if rx_rate not in (None, self._rate) or rx_freq not in (None, intake.tuning.center_frequency):
            steps = intake.retune(rx_rate, rx_freq, rx_time)
            if self._worker:
                self._worker.submit(steps)
            self._pace.sample_rate = self._rate
        elif rx_time is not None:
            intake.set_time(rx_time)

    def _shed(self, worker: Worker) -> None:
        if skipped := worker.shed():
            self._skipped_samples += skipped
            self._log.warn(
                "the model cannot keep up, so some samples pass unclassified: choose a faster one, or a band"
            )

    def _next_pipeline(self) -> Pipeline:
        """The scheduler counts from 0 again in each run, and `unlock()` drops what was in its buffers."""
        model, tuning = self._pipeline.model, self._pipeline.intake.tuning
        pipeline = make_pipeline(model, *self._band, self._pool, labels=self._labels, threshold=self._threshold)
        pipeline.retune(tuning.sample_rate, tuning.center_frequency, tuning.time_at(self._fed))
        return pipeline

    def _log_failure(self, error: Exception) -> None:
        self._log.error("classification failed, and the samples pass on unclassified", error)


def _chunk_for(sample_rate: float, live: bool | str) -> int:
    """Large chunks are quicker, but delay a stream whose source fills them whole, or that is paced from downstream.

    A source that may be live gets just enough for its pace to show before the buffer is full.
    """
    if sample_rate == _UNKNOWN_RATE:
        return 2**16 if live is True else 2**18
    seconds, most = (0.025, 20) if live else (0.25, 18)
    return 2 ** min(max(math.ceil(math.log2(sample_rate * seconds)), 12), most)
