"""The `classifier` block."""

import os
import time
from typing import TYPE_CHECKING, Literal

import numpy as np
import pmt

from amrclassify import InputError, Result, load
from amrclassify.frontend.settings import WINDOW
from amrclassify.pipeline import DEFAULT_POOL, Band, Pipeline, make_pipeline
from amrclassify.pipeline.pace import Pace
from amrclassify.pipeline.worker import Worker
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.lifetime import keep_alive

if TYPE_CHECKING:
    from amrclassify.models.model import Model

_RESULT_PORT = pmt.intern("result")
_LABEL_TAG = pmt.intern("modulation")
_RESULT_TAG = pmt.intern("modulation_result")


class classifier(gr.sync_block):
    """Name the signals in a stream.

    Input: complex samples, at any gain.
    Output (optional): the same samples and tags, plus the tags `modulation` and `modulation_result`.
    Messages: each Result as a dict, on the port `result`.

    Args:
        model: a shipped model's name, a model file, or a loaded model.
        sample_rate: samples per second, or 0 if unknown.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        band: the `(offset, width)` to watch, in the units of the sample rate, or None for all.
        live: True never holds up the stream, and skips what the model cannot keep up with. False waits and skips
            nothing. `auto` tells a radio from a recording by its pace, for which it needs the sample rate.
        pool: windows per Result of a `*-rml` model.
    """

    def __init__(
        self,
        model: "str | os.PathLike[str] | Model" = "default",
        sample_rate: float = 0,
        device: str = "auto",
        band: Band | None = None,
        live: bool | Literal["auto"] = "auto",
        pool: int = DEFAULT_POOL,
    ) -> None:
        super().__init__("classifier", [np.complex64], gr.py_io_signature(0, 1, [np.complex64]))
        if live not in (True, False, "auto"):
            raise InputError(f"live is {live!r}: choose True, False or 'auto'")
        self._model = load(model, device)
        self._sample_rate, self._band, self._pool = sample_rate, band, pool
        self._live = live if sample_rate or live != "auto" else False
        # Refuse bad settings and compile kernels now: an error in start() or work() would hang the flowgraph.
        self._pipeline()
        self._model.predict(np.ones((1, WINDOW), np.complex64))

        self._worker: Worker | None = None
        self._skipped_samples = 0
        self._last_results: list[Result] = []
        self.message_port_register_out(_RESULT_PORT)
        keep_alive(self)

    def last_results(self) -> list[Result]:
        """The Results that were pending when the flowgraph last stopped, which a block can no longer publish."""
        return list(self._last_results)

    def skipped_samples(self) -> int:
        """How many samples of a live stream passed through unclassified, because the model fell behind."""
        return self._skipped_samples

    def start(self) -> bool:
        self._worker = Worker(self._pipeline(), self._log_failure)
        self._pace = Pace(self._sample_rate or 1.0)
        self._tagged: tuple[str, int | None] | None = None
        return True

    def stop(self) -> bool:
        if self._worker:
            self._last_results, self._worker = self._worker.finish(), None
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        worker = self._worker
        assert worker, "the scheduler calls start() first"
        # Stopping where a block ends puts that block's tags on its last sample, however the stream is chunked.
        samples = input_items[0][: worker.needed]
        ends_block = len(samples) == worker.needed
        for output in output_items:
            output[: len(samples)] = samples

        self._pace.arrive(len(samples), time.perf_counter())
        live = may_skip = bool(self._live)
        if self._live == "auto":
            live = self._pace.is_live
            may_skip = live and self._pace.keeps_time
        self._skipped_samples += worker.offer(samples, may_skip)
        if ends_block and not live:
            worker.wait()
        for results, strongest in worker.outcomes():
            for result in results:
                self.message_port_pub(_RESULT_PORT, pmt.to_pmt(result.to_dict()))
            if output_items:
                self._tag(strongest, self.nitems_written(0) + len(samples) - 1)
        self._pace.go_idle(time.perf_counter())
        return len(samples)

    def _pipeline(self) -> Pipeline:
        return make_pipeline(self._model, self._sample_rate, self._band, self._pool)

    def _tag(self, strongest: Result | None, offset: int) -> None:
        # Only a field model tells one signal from the next; the others number every pool.
        tracked = self._model.spec.front_end is not None
        known = (strongest.label, strongest.signal_id if tracked else None) if strongest else None
        if strongest and known != self._tagged:
            self.add_item_tag(0, offset, _LABEL_TAG, pmt.intern(strongest.label), self.alias_pmt())
            self.add_item_tag(0, offset, _RESULT_TAG, pmt.to_pmt(strongest.to_dict()), self.alias_pmt())
        self._tagged = known

    def _log_failure(self, error: Exception) -> None:
        gr.logger(self.alias()).error(f"classification failed, and the samples pass on unclassified: {error!r}")
