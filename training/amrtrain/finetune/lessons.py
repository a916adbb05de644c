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
from amrtrain.finetune.pieces import Piece, is_steady_carrier, pieces_of, statistics_of
from amrtrain.finetune.sources import Notify, Source
from amrtrain.finetune.variants import excerpt_of, variant

Progress = Callable[[int, int], None]  # done, total
_VARIANTS_PER_EXCERPT = 4
_REPLAYED_LENGTHS = (32, 32, 12, 5)  # windows, of the bags that are cut from each signal
_BATCH_WINDOWS = 4096


@dataclass(frozen=True, eq=False)
class Take:
    """One label's signal in one recording."""

    path: Path
    label: str
    pieces: list[Piece]


@dataclass(frozen=True)
class Replay:
    statistics: np.ndarray  # (cuts, signals, statistics)
    labels: np.ndarray  # str, per signal


def takes_of(
    sources: Sequence[Source], base: Model, settings: FrontEndSettings, progress: Progress, notify: Notify
) -> list[Take]:
    found: dict[tuple[Path, str], list[Piece]] = defaultdict(list)
    for number, source in enumerate(sources):
        found[source.path, source.label] += pieces_of(source, base, settings)
        progress(number + 1, len(sources))
    # A label may well be a beacon, or so narrow that it is sometimes heard as one.
    votes: Counter[str] = Counter()
    for (_, label), pieces in found.items():
        if pieces:
            votes[label] += -1 if is_steady_carrier(pieces) else 1

    takes: dict[bytes, Take] = {}
    for (path, label), pieces in found.items():
        content = b"".join(piece.statistics.tobytes() for piece in pieces)
        if not pieces:
            cure = "it is taken for noise already" if label == NOISE else "check its format, tuning and gain"
            notify(f"skipped {path}: no signal was found in it for {label!r}: {cure}")
        elif votes[label] > 0 and is_steady_carrier(pieces):
            notify(f"skipped {path}: no signal was found in it for {label!r} but a steady carrier, such as a spur")
        elif content in takes:  # validation would meet what it had trained on
            notify(f"skipped {path}: its {label!r} is a copy of {takes[content].label!r} in {takes[content].path}")
        else:
            takes[content] = Take(path, label, pieces)
    require_two_recordings([label for _, label in found], [take.label for take in takes.values()], " with a signal")
    return list(takes.values())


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
    rng: np.random.Generator, take: Take, count: int, base: Model, settings: FrontEndSettings
) -> np.ndarray:
    """Up to `count` rows of statistics."""
    rows = []
    for _ in range(0, count * (take.label != NOISE), _VARIANTS_PER_EXCERPT):
        excerpt = excerpt_of(rng, take.pieces[rng.integers(len(take.pieces))])
        segments = [variant(rng, excerpt, settings) for _ in range(_VARIANTS_PER_EXCERPT)]
        rows += [rng.choice(statistics_of(segment, base)) for segment in segments if segment]
    return np.array(rows, np.float32).reshape(-1, len(take.pieces[0].statistics))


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
