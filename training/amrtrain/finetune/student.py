"""Training a copy of the base model's classifier. The encoder stays, which is why a CPU needs only seconds."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from amrclassify.models.heads import PooledHead
from amrclassify.models.spec import ModelSpec
from amrclassify.result import NOISE, UNKNOWN

_LEARNING_RATE = 2e-3
_REPLAYED_ROWS, _OWN_ROWS = 160, 96  # of a batch
_WEIGHT = 1.5  # of a user's label against an old one; where the two look alike, it settles who gets the signal
_EXTRAPOLATION = (
    0.2  # how far replayed rows are pushed off the corpus, so that the old answers hold for real signals too
)
_SAME_MODULATION = 0.3  # the share of a user's label that an old label must have, for them to be one modulation


def distilled_head(
    rng: np.random.Generator,
    teacher: PooledHead,
    spec: ModelSpec,
    labels: Sequence[str],
    own: dict[str, np.ndarray],
    replayed: np.ndarray,
    steps: int,
    on_step: Callable[[], None],
) -> PooledHead:
    """A head for `labels` that names the rows of `own`, and answers as `teacher` does on those of `replayed`."""

    @torch.no_grad()
    def old_answers(rows: Tensor) -> Tensor:
        return (teacher.decide(rows) / spec.temperature).softmax(1)

    taken_for = {label: old_answers(torch.from_numpy(rows)).mean(0) for label, rows in own.items()}
    outputs = replace(spec, labels=tuple(labels)).outputs
    head = _with_labels(teacher, spec.outputs, outputs, taken_for)
    translation = _translation(spec.outputs, outputs, taken_for)
    own_weight = _WEIGHT * len(own) / len(spec.labels)
    per_label = -(-_OWN_ROWS // max(len(own), 1))
    targets = torch.tensor([labels.index(label) for label in own], dtype=torch.long).repeat_interleave(per_label)
    optimiser = torch.optim.Adam(head.classifier.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        old = _mixtures(rng, replayed, _REPLAYED_ROWS)
        old[::2] += _EXTRAPOLATION * (old[1::2] - old[1::2].roll(1, 0))
        rows = torch.cat([old, *(_mixtures(rng, each, per_label) for each in own.values())])
        old_logits, own_logits = (head.decide(rows) / spec.temperature).split([len(old), len(targets)])
        own_loss = F.cross_entropy(own_logits, targets, reduction="sum") / max(len(targets), 1)
        optimiser.zero_grad()
        (F.cross_entropy(old_logits, old_answers(old) @ translation) + own_weight * own_loss).backward()
        optimiser.step()
        schedule.step()
        on_step()
    return head.requires_grad_(False)


def _mixtures(rng: np.random.Generator, rows: np.ndarray, count: int) -> Tensor:
    """Half are blends of two rows, as the pipeline's running mean is."""
    first, second = rows[rng.integers(len(rows), size=(2, count))]
    share = np.maximum(rng.uniform(-0.5, 0.5, (count, 1)), 0).astype(np.float32)
    return torch.from_numpy(first + share * (second - first))


@torch.no_grad()
def _with_labels(
    teacher: PooledHead, old: Sequence[str], new: Sequence[str], taken_for: dict[str, Tensor]
) -> PooledHead:
    """A new label starts as the blend of the old ones that its signals were taken for."""
    head = copy.deepcopy(teacher)
    last = head.classifier[-1]
    assert isinstance(last, nn.Linear)
    blends = dict.fromkeys(new, torch.zeros(len(old))) | taken_for | dict(zip(old, torch.eye(len(old)), strict=True))
    blend = torch.stack([blends[label] for label in new])
    last.weight, last.bias = nn.Parameter(blend @ last.weight), nn.Parameter(blend @ last.bias)
    last.out_features = len(new)
    return head.requires_grad_()


def _translation(old: Sequence[str], new: Sequence[str], taken_for: dict[str, Tensor]) -> Tensor:
    """`(old, new)`: where each old label's probability goes.

    A dropped label goes to the open-set output. Where the head has none, it goes to `noise`, which comes out `unknown`
    for a proven signal. One that is the modulation of a user's label goes nowhere, and leaves its signals to that.
    """
    translation = torch.zeros(len(old), len(new))
    for row, label in enumerate(old):
        if label in new:
            translation[row, new.index(label)] = 1
        elif all(shares[row] < _SAME_MODULATION for shares in taken_for.values()):
            translation[row, new.index(UNKNOWN if UNKNOWN in new else NOISE)] = 1
    return translation
