"""A model's verdicts on labelled recordings, through the whole pipeline."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from amrclassify.api import classify
from amrclassify.errors import InputError
from amrclassify.models.model import Model
from amrclassify.pipeline import Band
from amrclassify.recordings import Recording
from amrclassify.result import NOISE, UNKNOWN, Result
from amrtrain.evaluation import Verdicts
from amrtrain.finetune.sources import Notify, Source


def judge_recordings(
    model: Model, sources: Sequence[Source], band: Band | None, only_present: bool, notify: Notify
) -> tuple[Verdicts, list[str]]:
    """The verdicts on `sources`, and the label that each was given. `only_present` makes their labels the candidates.

    A source whose label the model lacks is scored apart, as one that should come out `unknown`.
    """
    spellings = {label.casefold(): label for label in [NOISE, *model.labels]}
    truth = [spellings.get(source.label.casefold()) for source in sources]
    missing = ", ".join(sorted({source.label for source, true in zip(sources, truth, strict=True) if not true}))
    if not any(truth):
        raise InputError(f"{model.name} has none of the labels {missing}: use those of `amrclassify models --labels`")
    if missing:
        notify(f"{model.name} has no label {missing}, so those signals are scored apart")

    candidates = [label for label in model.labels if label in truth] if only_present else None
    named = []
    for _, in_file in groupby(sources, lambda source: source.path):
        named += _names(model, list(in_file), band, candidates)
    labels = list(dict.fromkeys([*model.labels, NOISE, UNKNOWN]))
    pairs = np.array(
        [[labels.index(true), labels.index(name)] for true, name in zip(truth, named, strict=True) if true]
    )
    rejected = [name == UNKNOWN for true, name in zip(truth, named, strict=True) if not true]
    return Verdicts(labels, pairs[:, 0], pairs[:, 1], np.full(len(pairs), np.nan), rejected), named


def _names(model: Model, sources: list[Source], band: Band | None, candidates: list[str] | None) -> list[str]:
    """Of one file's sources."""
    if model.spec.front_end is None:  # it finds no signals, so it is shown each stretch
        return [classify(_stretch(each), model=model, band=band, labels=candidates).label for each in sources]
    report = classify(sources[0].recording, model=model, band=band, labels=candidates)
    return _strongest_labels(report.signals, sources)


def _stretch(source: Source) -> Recording:
    def read(first: int, count: int) -> np.ndarray:
        return source.recording.read(source.start + first, count)

    return Recording(source.end - source.start, source.recording.sample_rate, read)


def _strongest_labels(signals: list[Result], sources: list[Source]) -> list[str]:
    """For each source, that of the signal with the most energy in its time, among those centred in its band.

    It is `noise` if there is none. The signals are in order of start.
    """
    rows = [(s.start_offset, s.end_offset, (s.relative_frequency or 0) / s.sample_rate, s.power) for s in signals]
    starts, ends, centres, powers = np.array(rows).reshape(-1, 4).T
    latest_ends = np.maximum.accumulate(ends)
    labels = []
    for source in sources:
        near = slice(np.searchsorted(latest_ends, source.start, "right"), np.searchsorted(starts, source.end))
        overlaps = np.minimum(ends[near], source.end) - np.maximum(starts[near], source.start)
        is_inside = (overlaps > 0) & (source.watched[0] <= centres[near]) & (centres[near] <= source.watched[1])
        energies = np.where(is_inside, powers[near] * overlaps, -1)
        labels.append(signals[near.start + energies.argmax()].label if is_inside.any() else NOISE)
    return labels
