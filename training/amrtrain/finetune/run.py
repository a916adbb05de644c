"""Fine-tuning from start to end. Every recording is judged by a classifier that did not train on it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import torch

from amrclassify.errors import InputError
from amrclassify.labels import among_labels
from amrclassify.models.catalogue import locate
from amrclassify.models.file import load_file, read_network
from amrclassify.models.heads import PooledHead
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrclassify.pipeline import DEFAULT_THRESHOLD
from amrclassify.pipeline.verdicts import Judge
from amrclassify.result import NOISE
from amrtrain import corpora
from amrtrain.calibration import fit_temperature
from amrtrain.finetune.segments import facts_of_new_label
from amrtrain.finetune.sources import Notify, Source, check_labels, thinned
from amrtrain.finetune.student import distilled_head
from amrtrain.finetune.training_set import LabelledSignal, labelled_signals, replay, require_two_recordings, variants_of

_FOLDS = 3
# At an effort of 1:
_VARIANTS, _REPLAYED = 480, 70  # per label
_STEPS = 800
_MOST_SEGMENTS = 50  # of one signal, so that a long recording does not drown the others
_HELD_OUT = 0.2  # share of the replayed signals


@dataclass(frozen=True)
class FineTuned:
    spec: ModelSpec
    network: Network
    verdicts: dict[LabelledSignal, str]  # each from a classifier that had not seen its recording
    variant_accuracy: float  # likewise
    old_accuracy: tuple[float, float] | None  # before and after, on synthetic signals that were held out


def finetune(
    sources: Sequence[Source],
    base_name: str,
    only: bool,
    effort: float,
    progress: Callable[[str, int, int], None],
    notify: Notify,
) -> FineTuned:
    """`only` drops the base model's labels, but for `noise`. `progress` gets a stage, its work done and its total."""
    path = locate(base_name)
    spec, network = read_network(path)
    teacher, settings = network.head, spec.front_end
    if not isinstance(teacher, PooledHead) or settings is None or not set(spec.labels) <= set(corpora.field.LABELS):
        raise InputError(f"{base_name} is not a field model as shipped: start from one, and give all your recordings")
    kept = (NOISE,) if only else spec.labels
    recorded = [label for _, label in dict.fromkeys((source.path, source.label) for source in sources)]
    check_labels(recorded, kept)
    require_two_recordings(recorded, recorded)
    labels = tuple(dict.fromkeys([*kept, *recorded]))

    rng, base = np.random.default_rng(0), load_file(path, "cpu")
    signals = labelled_signals(thinned(sources), base, settings, partial(progress, "finding signals"), notify)
    recordings = Counter(signal.label for signal in signals)
    variants = {}
    for signal in signals:
        variants[signal] = variants_of(
            rng, signal, int(effort * _VARIANTS / recordings[signal.label]) + 1, base, settings
        )
        progress("varying them", len(variants), len(signals))
    old = replay(rng, base, max(int(effort * _REPLAYED), 2), partial(progress, "making the old labels"))
    is_held_out = rng.random(len(old.labels)) < _HELD_OUT
    replayed = np.concatenate(old.statistics[:, ~is_held_out])

    folds, steps, done = assign_folds(signals), max(int(effort * _STEPS), 20), count(1)

    def train(chosen: list[LabelledSignal]) -> PooledHead:
        rows: dict[str, list[np.ndarray]] = {}
        for signal in chosen:
            rows.setdefault(signal.label, []).extend(
                [rng.permutation(_statistics(signal))[:_MOST_SEGMENTS], variants[signal]]
            )
        own = {label: np.concatenate(parts) for label, parts in rows.items()}
        total = steps * (len(folds) + 1)
        return distilled_head(
            rng, teacher, spec, labels, own, replayed, steps, lambda: progress("training", next(done), total)
        )

    segment_logits: dict[LabelledSignal, np.ndarray] = {}
    variant_logits: dict[LabelledSignal, np.ndarray] = {}
    for fold in folds:
        head = train([signal for signal in signals if signal not in fold])
        segment_logits |= {signal: _logits(head, _statistics(signal)) for signal in fold}
        variant_logits |= {signal: _logits(head, variants[signal]) for signal in fold}
    network.head = head = train(signals)

    is_tested = is_held_out & np.isin(old.labels, kept)
    tested, truth = (
        old.statistics[0, is_tested],
        np.array([labels.index(label) for label in old.labels[is_tested]], int),
    )
    own_logits = np.concatenate([variant_logits[signal] for signal in signals])
    own_truth = np.repeat(
        [labels.index(signal.label) for signal in signals], [len(variants[signal]) for signal in signals]
    )
    old_logits = _logits(head, tested)
    # As many rows of each new label as of an old one, or a hard new label would lower every confidence.
    few = slice(None, None, round(_VARIANTS / (_REPLAYED * _HELD_OUT)))
    fitted = fit_temperature(np.concatenate([own_logits[few], old_logits]), np.concatenate([own_truth[few], truth]))
    # A few recordings that happen to be easy are no reason to be surer than the base model.
    temperature = max(fitted, spec.temperature)

    table = {label: spec.facts_of(label) for label in kept}
    for label in recordings.keys() - table.keys():
        segments = [segment for signal in signals if signal.label == label for segment in signal.segments]
        table[label] = facts_of_new_label(label, segments, spec)
    spec = replace(spec, labels=labels, label_table=table, temperature=temperature)
    verdicts = {signal: _verdict(segment_logits[signal] / temperature, signal, spec) for signal in signals}
    old_accuracy = None if only else (_accuracy(base.outputs(tested), truth), _accuracy(old_logits, truth))
    record = {"base": path.stem, "only": only, "effort": effort, "recordings": dict(recordings)}
    description = f"{path.stem}, fine-tuned on {', '.join(recordings)}"
    spec = replace(spec, description=description, training={"finetune": record})
    return FineTuned(spec, network, verdicts, _accuracy(own_logits, own_truth), old_accuracy)


def assign_folds(signals: Sequence[LabelledSignal]) -> list[list[LabelledSignal]]:
    """A file's signals stay together, and each label is spread over the folds, the rarest first."""
    recordings = Counter(signal.label for signal in signals)
    by_file: dict[Path, list[LabelledSignal]] = {}
    for signal in sorted(signals, key=lambda signal: (recordings[signal.label], signal.label)):
        by_file.setdefault(signal.path, []).append(signal)
    folds: list[list[LabelledSignal]] = [[] for _ in range(_FOLDS)]
    for together in by_file.values():
        labels = {signal.label for signal in together}
        crowding = [
            sum(recordings[signal.label] ** -2.0 for signal in fold if signal.label in labels) for fold in folds
        ]
        folds[int(np.argmin(crowding))] += together
    return [fold for fold in folds if fold]


def _statistics(signal: LabelledSignal) -> np.ndarray:
    return np.array([segment.statistics for segment in signal.segments])


def _logits(head: PooledHead, statistics: np.ndarray) -> np.ndarray:
    return head.decide(torch.from_numpy(statistics)).numpy()


def _verdict(logits: np.ndarray, signal: LabelledSignal, spec: ModelSpec) -> str:
    lengths = [segment.end - segment.start for segment in signal.segments]
    probabilities = np.average(torch.from_numpy(logits).softmax(1).numpy(), 0, lengths)
    return Judge(spec.labels, DEFAULT_THRESHOLD).verdict(among_labels(probabilities, spec.labels)).label


def _accuracy(scores: np.ndarray, truth: np.ndarray) -> float:
    return float((scores.argmax(1) == truth).sum() / max(len(truth), 1))
