"""What the classifier learns from, as the base model's statistics: the user's recordings, and replayed old labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.models.model import Model
from amrclassify.result import NOISE
from amrtrain import corpora
from amrtrain.batches import Signals, augmented
from amrtrain.finetune.segments import EmbeddedSegment, is_steady_carrier, labelled_segments, statistics_of
from amrtrain.finetune.sources import Notify, Source
from amrtrain.finetune.variants import excerpt_of, variant

Progress = Callable[[int, int], None]  # done, total
_VARIANTS_PER_EXCERPT = 4
_REPLAYED_LENGTHS = (32, 32, 12, 5)  # windows, of the bags that are cut from each signal
_BATCH_WINDOWS = 4096


@dataclass(frozen=True, eq=False)
class LabelledSignal:
    """One label's signal in one recording."""

    path: Path
    label: str
    segments: list[EmbeddedSegment]


@dataclass(frozen=True)
class Replay:
    statistics: np.ndarray  # (cuts, signals, statistics)
    labels: np.ndarray  # str, per signal


def labelled_signals(
    sources: Sequence[Source], base: Model, settings: FrontEndSettings, progress: Progress, notify: Notify
) -> list[LabelledSignal]:
    found: dict[tuple[Path, str], list[EmbeddedSegment]] = defaultdict(list)
    for number, source in enumerate(sources):
        found[source.path, source.label] += labelled_segments(source, base, settings)
        progress(number + 1, len(sources))
    # A label may well be a beacon, or so narrow that it is sometimes labelled as one.
    votes: Counter[str] = Counter()
    for (_, label), segments in found.items():
        if segments:
            votes[label] += -1 if is_steady_carrier(segments) else 1

    signals: dict[bytes, LabelledSignal] = {}
    for (path, label), segments in found.items():
        content = b"".join(segment.statistics.tobytes() for segment in segments)
        if not segments:
            cure = "it is taken for noise already" if label == NOISE else "check its format, tuning and gain"
            notify(f"skipped {path}: no signal was found in it for {label!r}: {cure}")
        elif votes[label] > 0 and is_steady_carrier(segments):
            notify(f"skipped {path}: no signal was found in it for {label!r} but a steady carrier, such as a spur")
        elif content in signals:  # validation would meet what it had trained on
            notify(f"skipped {path}: its {label!r} is a copy of {signals[content].label!r} in {signals[content].path}")
        else:
            signals[content] = LabelledSignal(path, label, segments)
    require_two_recordings(
        [label for _, label in found], [signal.label for signal in signals.values()], " with a signal"
    )
    return list(signals.values())


def require_two_recordings(labels: Sequence[str], of_each_recording: Sequence[str], kind: str = "") -> None:
    if set(labels) == {NOISE}:
        raise InputError(f"the only label is {NOISE!r}: add recordings of a signal")
    for label in dict.fromkeys(labels):
        if label != NOISE and (count := of_each_recording.count(label)) < 2:
            amount = "a single recording" if count else "no recording"
            raise InputError(
                f"the label {label!r} has {amount}{kind}: give at least two, since one is held out to test"
            )


def variants_of(
    rng: np.random.Generator, signal: LabelledSignal, count: int, base: Model, settings: FrontEndSettings
) -> np.ndarray:
    """Up to `count` rows of statistics."""
    rows = []
    for _ in range(0, count * (signal.label != NOISE), _VARIANTS_PER_EXCERPT):
        excerpt = excerpt_of(rng, signal.segments[rng.integers(len(signal.segments))])
        varied = [variant(rng, excerpt, settings) for _ in range(_VARIANTS_PER_EXCERPT)]
        rows += [rng.choice(statistics_of(segment, base)) for segment in varied if segment]
    return np.array(rows, np.float32).reshape(-1, len(signal.segments[0].statistics))


def replay(rng: np.random.Generator, base: Model, per_label: int, progress: Progress) -> Replay:
    examples = corpora.generate("field", per_label, int(rng.integers(2**62)), progress)
    signals = Signals(examples, np.unique(examples.label).tolist())
    cuts = []
    for longest in _REPLAYED_LENGTHS:
        groups = signals.groups(longest, _BATCH_WINDOWS)
        rows = [
            base.embed(
                augmented(rng, signals.bags(each, size, rng.random(len(each)))), signals.varied_expert(rng, each)
            )
            for each, size in groups
        ]
        cuts.append(np.concatenate(rows)[np.concatenate([chosen for chosen, _ in groups]).argsort()])
    return Replay(np.stack(cuts), examples.label[signals.first])
