"""The `pdu_classifier` block."""

import dataclasses
import os
from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING

import numpy as np
import pmt

from amrclassify import InputError, Result, load
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.threads import use_one_core
from amrclassify.pipeline import Pipeline, make_pipeline, report_on
from amrclassify.pipeline.intake import UNKNOWN_RATE, checked_rate
from amrclassify.pipeline.tuner import Tuner
from amrclassify.pipeline.verdicts import Judge
from amrclassify.pipeline.warm_up import warm_up
from amrclassify.result import NOISE, UNKNOWN
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import LogOnce, result_from, to_pmt
from gnuradio.amrclassify.publisher import RESULT_TAG
from gnuradio.amrclassify.radio_tags import seconds_from

if TYPE_CHECKING:
    from amrclassify.models.model import Model

DEFAULT_BACKLOG = 2**26
PDU_PORT = pmt.intern("pdus")
_WHOLE_BURST = 2**40  # windows to pool
_VERDICT = ("label", "confidence", "probabilities", "model")
_ELEMENTS = (
    (pmt.is_c32vector, pmt.c32vector_elements),
    (pmt.is_c64vector, pmt.c64vector_elements),
    (pmt.is_f32vector, pmt.f32vector_elements),
)


class pdu_classifier(gr.basic_block):
    """Name the modulation of each burst.

    Input, `pdus`: PDUs of complex samples, or of a receiver's audio as floats. A PDU's `center_frequency` gives
    the middle of its band. So does its `rx_freq`, unless its `rx_rate` shows that a decimator came between.
    Output, `pdus`: the same PDUs, with the Result of the strongest signal in each added to its metadata. A key that
    was there keeps its value, unless it is `label`, `confidence`, `probabilities` or `model`; `modulation_result`
    holds the Result whole. Offsets count from the PDU's first sample. Anything else passes unchanged.

    Args:
        model: a shipped model's name, a model file, or a loaded model.
        sample_rate: for PDUs whose metadata has no `sample_rate`, or 0 to take their `rx_rate`.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        labels: the candidates, or None for all of the model's.
        threshold: the confidence under which the label is `unknown`, or None for the default.
        backlog: while about this many samples are waiting, PDUs pass unclassified. Message queues have no limit.

    Example:
        `flowgraph.msg_connect(tags_to_pdu, "pdus", pdu_classifier(sample_rate=250e3), "pdus")`
    """

    def __init__(
        self,
        model: "str | os.PathLike[str] | Model" = "default",
        sample_rate: float = 0,
        device: str = "auto",
        labels: Iterable[str] | str | None = None,
        threshold: float | None = None,
        backlog: int = DEFAULT_BACKLOG,
    ) -> None:
        super().__init__("pdu_classifier", None, None)
        if not backlog > 0:
            raise InputError(f"the backlog is {backlog}: give a positive number of samples")
        self._model, self._backlog = load(model, device), backlog
        self.set_labels(labels)
        self.set_threshold(threshold)
        self.set_sample_rate(sample_rate)
        warm_up(self._model)
        self._ids = count()
        self._skipped_pdus = 0
        self._log = LogOnce(self)
        self.message_port_register_in(PDU_PORT)
        self.message_port_register_out(PDU_PORT)
        self.set_msg_handler(PDU_PORT, self.handle_pdu)
        keep_alive(self)

    def set_sample_rate(self, sample_rate: float) -> None:
        """For PDUs whose metadata has no `sample_rate`, or 0 to take their `rx_rate`."""
        self._sample_rate = checked_rate(sample_rate)

    def set_labels(self, labels: Iterable[str] | str | None) -> None:
        """Allow only these labels, as in `["FM", "FSK2"]`; None for all of the model's."""
        labels = labels if labels is None or isinstance(labels, str) else list(labels)
        Judge(self._model.labels, 0).set_labels(labels)  # refuses them now, and not at the next burst
        self._labels = labels

    def set_threshold(self, threshold: float | None) -> None:
        """The confidence, from 0 to 1, under which the label is `unknown`; None for the default."""
        Judge(self._model.labels, 0).set_threshold(threshold)
        self._threshold = threshold

    def skipped_pdus(self) -> int:
        """How many PDUs passed unclassified, because the model fell behind."""
        return self._skipped_pdus

    def start(self) -> bool:
        use_one_core()
        return True

    def handle_pdu(self, message: "pmt.pmt_base") -> None:
        try:
            message = self._labelled(message)
        except InputError as error:
            self._log.error("a message passes on unclassified", error)
        except Exception as error:  # if the handler raised, the flowgraph would hang
            self._log.error("classification failed, and the PDU passes on unclassified", error)
        self.message_port_pub(PDU_PORT, message)

    def _labelled(self, pdu: "pmt.pmt_base") -> "pmt.pmt_base":
        if not pmt.is_pdu(pdu):
            raise InputError("it is not a PDU: send a dict paired with a vector of samples")
        metadata, vector = pmt.car(pdu), pmt.cdr(pdu)
        elements = next((read for fits, read in _ELEMENTS if fits(vector)), None)
        if elements is None:
            raise InputError("it holds bytes or integers: send complex samples")
        if self.nmsgs(PDU_PORT) * max(pmt.length(vector), WINDOW) > self._backlog:
            self._skipped_pdus += 1
            self._log.warn("bursts come faster than the model names them, so some pass on unclassified")
            return pdu

        samples = np.array(elements(vector))
        fields = to_pmt(self._classify(samples, self._pipeline(metadata)))
        metadata = pmt.dict_add(metadata, RESULT_TAG, fields)
        while pmt.is_pair(fields):
            key, value, fields = pmt.caar(fields), pmt.cdar(fields), pmt.cdr(fields)
            if pmt.symbol_to_string(key) in _VERDICT or not pmt.dict_has_key(metadata, key):
                metadata = pmt.dict_add(metadata, key, value)
        return pmt.cons(metadata, vector)

    def _pipeline(self, metadata: "pmt.pmt_base") -> Pipeline:
        rate, radios_rate = (max(_number(metadata, key) or 0, 0) for key in ("sample_rate", "rx_rate"))
        tuner = Tuner(rate or self._sample_rate, _number(metadata, "center_frequency") or 0)
        tuner.report(radios_rate or None, _number(metadata, "rx_freq"))
        return make_pipeline(
            self._model,
            tuner.sample_rate,
            center_frequency=tuner.center_frequency,
            rx_time=None if tuner.sample_rate == UNKNOWN_RATE else _number(metadata, "rx_time"),
            pool=_WHOLE_BURST,
            labels=self._labels,
            threshold=self._threshold,
        )

    def _classify(self, samples: np.ndarray, pipeline: Pipeline) -> Result:
        label, confidence, tuning = UNKNOWN, 0.0, pipeline.intake.tuning
        if len(samples) >= WINDOW:
            with np.errstate(over="ignore"):
                report = report_on(pipeline, [samples])
            if report.signals:
                strongest = max(report.signals, key=lambda signal: signal.energy)
                return dataclasses.replace(strongest, signal_id=next(self._ids))
            label, confidence = NOISE, report.confidence
        return Result(
            label=label,
            confidence=confidence,
            probabilities={NOISE: confidence} if label == NOISE else {},
            start_offset=0,
            end_offset=max(len(samples), 1),
            sample_rate=tuning.sample_rate,
            rx_time=tuning.time_at(0),
            energy=0.0,
            signal_id=next(self._ids),
            final=True,
            model=self._model.name,
        )


def result_in(message: "pmt.pmt_base") -> Result:
    """The Result that is the message, or that this block has added to a PDU."""
    return result_from(pmt.dict_ref(pmt.car(message), RESULT_TAG, message) if pmt.is_pdu(message) else message)


def _number(metadata: "pmt.pmt_base", key: str) -> float | None:
    return seconds_from(pmt.dict_ref(metadata, pmt.intern(key), pmt.PMT_NIL))  # only a time is ever a tuple
