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
from amrclassify.pipeline.rehearsal import rehearse
from amrclassify.result import NOISE, UNKNOWN
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.announcer import RESULT_TAG
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import LogOnce, result_from, to_pmt
from gnuradio.amrclassify.radio_tags import seconds_from

if TYPE_CHECKING:
    from amrclassify.models.model import Model

DEFAULT_BACKLOG = 2**26
_PORT = pmt.intern("pdus")
_VERDICT = ("label", "confidence", "probabilities", "model")
_ELEMENTS = (
    (pmt.is_c32vector, pmt.c32vector_elements),
    (pmt.is_c64vector, pmt.c64vector_elements),
    (pmt.is_f32vector, pmt.f32vector_elements),
)


class pdu_classifier(gr.basic_block):
    """Name the modulation of each burst.

    Input, `pdus`: PDUs of complex samples, or of a receiver's audio as floats.
    Output, `pdus`: the same PDUs, with the Result of the strongest signal in each added to its metadata. A key that
    was there keeps its value, unless it is `label`, `confidence`, `probabilities` or `model`; `modulation_result`
    holds the Result whole. Offsets count from the PDU's first sample. Anything else passes unchanged.

    Args:
        model: a shipped model's name, a model file, or a loaded model.
        sample_rate: for PDUs whose metadata has no `sample_rate`; 0 if unknown.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        labels: the candidates, or None for all of the model's.
        threshold: the confidence under which the label is `unknown`, or None for the default.
        backlog: while about this many samples are waiting, PDUs pass unclassified. Message queues have no limit.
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
        self.set_sample_rate(sample_rate)
        self.set_labels(labels)
        self.set_threshold(threshold)
        rehearse(self._model)
        self._ids = count()
        self._skipped_pdus = 0
        self._log = LogOnce(self)
        self.message_port_register_in(_PORT)
        self.message_port_register_out(_PORT)
        self.set_msg_handler(_PORT, self.handle_pdu)
        keep_alive(self)

    def set_sample_rate(self, sample_rate: float) -> None:
        make_pipeline(self._model, sample_rate)  # refuses a bad value, as in the setters below
        self._sample_rate = sample_rate

    def set_labels(self, labels: Iterable[str] | str | None) -> None:
        labels = labels if labels is None or isinstance(labels, str) else list(labels)
        make_pipeline(self._model, labels=labels)
        self._labels = labels

    def set_threshold(self, threshold: float | None) -> None:
        make_pipeline(self._model, threshold=threshold)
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
        self.message_port_pub(_PORT, message)

    def _labelled(self, pdu: "pmt.pmt_base") -> "pmt.pmt_base":
        if not pmt.is_pdu(pdu):
            raise InputError("it is not a PDU: send a dict paired with a vector of samples")
        metadata, vector = pmt.car(pdu), pmt.cdr(pdu)
        elements = next((read for fits, read in _ELEMENTS if fits(vector)), None)
        if elements is None:
            raise InputError("it holds bytes or integers: send complex samples")
        if self.nmsgs(_PORT) * max(pmt.length(vector), WINDOW) > self._backlog:
            self._skipped_pdus += 1
            self._log.warn("bursts come faster than the model names them, so some pass on unclassified")
            return pdu

        samples = np.array(elements(vector))
        fields = to_pmt(self._classify(samples, self._pipeline(metadata, len(samples)), metadata))
        metadata = pmt.dict_add(metadata, RESULT_TAG, fields)
        while pmt.is_pair(fields):
            key, value, fields = pmt.caar(fields), pmt.cdar(fields), pmt.cdr(fields)
            if pmt.symbol_to_string(key) in _VERDICT or not pmt.dict_has_key(metadata, key):
                metadata = pmt.dict_add(metadata, key, value)
        return pmt.cons(metadata, vector)

    def _pipeline(self, metadata: "pmt.pmt_base", length: int) -> Pipeline:
        return make_pipeline(
            self._model,
            self._rate(metadata),
            pool=max(length // WINDOW, 1),
            labels=self._labels,
            threshold=self._threshold,
            center_frequency=_number(metadata, "center_frequency"),
            rx_time=_number(metadata, "rx_time"),
        )

    def _rate(self, metadata: "pmt.pmt_base") -> float:
        stated = _number(metadata, "sample_rate") or 0
        return float(stated if stated > 0 else self._sample_rate or 1)

    def _classify(self, samples: np.ndarray, pipeline: Pipeline, metadata: "pmt.pmt_base") -> Result:
        label, confidence = UNKNOWN, 0.0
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
            sample_rate=self._rate(metadata),
            rx_time=_number(metadata, "rx_time"),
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
