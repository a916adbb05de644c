"""Seeded corpora by name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from amrclassify.errors import InputError
from amrclassify.frontend.settings import FrontEndSettings
from amrtrain.corpora import cumulant_blind, cumulant_paper, cumulant_signals, field, rml2016
from amrtrain.corpora.conditioned import gather
from amrtrain.examples import Examples

Progress = Callable[[int, int], None]  # done, total


@dataclass(frozen=True)
class Corpus:
    labels: tuple[str, ...]
    make: Callable[[int, int, Progress], Examples]  # per_key, seed
    per_key: int  # the size that `amrtrain generate` makes by default
    front_end: FrontEndSettings | None = None  # what its windows went through


def _of_hypotheses(hypotheses: list[cumulant_paper.Hypothesis], per_key: int) -> Corpus:
    return Corpus(tuple(each.label for each in hypotheses), partial(cumulant_paper.make, hypotheses), per_key)


CORPORA = {
    "field": Corpus(field.LABELS, partial(gather, field.KEYS, field.example), 100, field.FRONT_END),
    "rml2016a": Corpus(rml2016.LABELS_A, partial(rml2016.make, rml2016.LABELS_A), 1000),
    "rml2016b": Corpus(rml2016.LABELS_B, partial(rml2016.make, rml2016.LABELS_B), 6000),
    "cumulant": Corpus(
        cumulant_signals.LABELS,
        partial(gather, cumulant_signals.LABELS, cumulant_blind.example),
        100,
        cumulant_blind.FRONT_END,
    ),
    "cumulant-paper": _of_hypotheses(cumulant_paper.ten_modulations(), 1000),
    **{name: _of_hypotheses(hypotheses, 800) for name, hypotheses in cumulant_paper.joint_hypotheses().items()},
}


def corpus_named(name: str) -> Corpus:
    if name not in CORPORA:
        raise InputError(f"unknown corpus {name!r}: choose {', '.join(CORPORA)}")
    return CORPORA[name]


def generate(name: str, per_key: int, seed: int, progress: Progress = lambda done, total: None) -> Examples:
    if per_key < 1 or seed < 0:
        raise InputError(f"cannot generate {per_key} per key from seed {seed}: give at least 1, and a seed from 0 up")
    examples = corpus_named(name).make(per_key, seed, progress)
    return replace(examples, origin={"corpus": name, "per_key": per_key, "seed": seed})
