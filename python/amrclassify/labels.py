"""The label table: each label's family, and which measurements apply to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from amrclassify.result import CARRIER, NOISE

Measurements = Literal[
    "none",
    "linear",  # symbols on a constellation
    "staggered",  # the same, with Q half a symbol behind I
    "frequency-keying",
    "amplitude-keying",
    "pulse",
    "am",
    "ssb",
    "fm",
    "ofdm",
    "chirp",
]


@dataclass(frozen=True)
class LabelFacts:
    family: str
    measurements: Measurements = "none"
    parent: str | None = None  # the built-in label of which a fine-tuned one is a kind
    # What a fine-tuned label was taught, as the lowest and the highest in hertz, where the recordings had a rate.
    bandwidths: tuple[float, float] | None = None
    symbol_rates: tuple[float, float] | None = None

    def allows(self, bandwidth: float, symbol_rate: float | None) -> bool:
        pairs = ((bandwidth, self.bandwidths), (symbol_rate, self.symbol_rates))
        return all(limits[0] <= value <= limits[1] for value, limits in pairs if value and limits)


LABEL_TABLE: dict[str, LabelFacts] = {
    NOISE: LabelFacts(NOISE),
    CARRIER: LabelFacts(CARRIER),
    "OOK": LabelFacts("ASK", "amplitude-keying"),
    **dict.fromkeys(("PAM4", "PAM8"), LabelFacts("ASK", "linear")),
    **dict.fromkeys(("BPSK", "QPSK", "PI4-DQPSK", "8PSK", "16PSK"), LabelFacts("PSK", "linear")),
    "OQPSK": LabelFacts("PSK", "staggered"),
    **dict.fromkeys(
        ("APSK16", "APSK32", "QAM8", "QAM16", "QAM32", "QAM64", "QAM128", "QAM256"), LabelFacts("QAM", "linear")
    ),
    **dict.fromkeys(("FSK2", "FSK4", "MFSK"), LabelFacts("FSK", "frequency-keying")),
    "AM-DSB": LabelFacts("AM", "am"),
    "AM-SSB": LabelFacts("AM", "ssb"),
    "FM": LabelFacts("FM", "fm"),
    "OFDM": LabelFacts("OFDM", "ofdm"),
    "CHIRP": LabelFacts("CHIRP", "chirp"),
    "PULSE": LabelFacts("PULSE", "pulse"),
    # The papers' names.
    **dict.fromkeys(("GMSK", "GFSK", "CPFSK"), LabelFacts("FSK", "frequency-keying")),
    "WBFM": LabelFacts("FM", "fm"),
}


def facts_of(label: str) -> LabelFacts:
    """A label that the table lacks is a family of its own, with nothing to measure."""
    return LABEL_TABLE.get(label) or LabelFacts(label)


def among_labels(outputs: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """A model's outputs as probabilities of its labels alone, which still add up to 1.

    A signal that is like no label favours none of them, so each but `noise` takes an equal share of the open-set score.
    """
    if outputs.shape[-1] == len(labels):
        return outputs
    is_signal = np.array([label != NOISE for label in labels], outputs.dtype)
    return outputs[..., :-1] + outputs[..., -1:] * (is_signal / is_signal.sum())
