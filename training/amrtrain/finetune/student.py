"""Training a copy of the base model's classifier. The encoder stays, which is why a CPU needs only seconds."""

import copy
from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from amrclassify.models.heads import PooledHead
from amrclassify.models.spec import ModelSpec
from amrclassify.result import NOISE

_LEARNING_RATE = 2e-3
_REPLAYED_ROWS, _OWN_ROWS = 160, 96  # of a batch
_STRANGER_SHARE = 0.3  # the most that a label gets of a signal whose own label was dropped: under the threshold
# Of a user's label against an old one. Where the two look alike, this settles who gets the signal.
_WEIGHT, _WEIGHT_ALONE = 1.5, 4
_STRAY = 0.2  # how far replayed rows are pushed off the corpus, so that the old answers hold for real signals too


def taught_head(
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
    head = _with_labels(teacher, spec.labels, labels, own)
    translation = _translation(spec.labels, labels)
    own_weight = len(own) / len(spec.labels) * (_WEIGHT if set(spec.labels) <= set(labels) else _WEIGHT_ALONE)
    per_label = -(-_OWN_ROWS // max(len(own), 1))
    targets = torch.tensor([labels.index(label) for label in own], dtype=torch.long).repeat_interleave(per_label)
    optimiser = torch.optim.Adam(head.classifier.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        old = _mixtures(rng, replayed, _REPLAYED_ROWS)
        old[::2] += _STRAY * (old[1::2] - old[1::2].roll(1, 0))
        with torch.no_grad():
            answers = (teacher.decide(old) / spec.temperature).softmax(1) @ translation
        rows = torch.cat([old, *(_mixtures(rng, each, per_label) for each in own.values())])
        old_logits, own_logits = (head.decide(rows) / spec.temperature).split([len(old), len(targets)])
        own_loss = F.cross_entropy(own_logits, targets, reduction="sum") / max(len(targets), 1)
        optimiser.zero_grad()
        (F.cross_entropy(old_logits, answers) + own_weight * own_loss).backward()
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
def _with_labels(teacher: PooledHead, old: Sequence[str], new: Sequence[str], own: dict[str, np.ndarray]) -> PooledHead:
    """A new label starts as the blend of the old ones that its signals were taken for."""
    head = copy.deepcopy(teacher)
    last = head.classifier[-1]
    assert isinstance(last, nn.Linear)
    kept = torch.tensor([[label == other for other in old] for label in new]).float()
    for label in set(own) - set(old):
        kept[new.index(label)] = teacher.decide(torch.from_numpy(own[label])).softmax(1).mean(0)
    last.weight, last.bias, last.out_features = (
        nn.Parameter(kept @ last.weight),
        nn.Parameter(kept @ last.bias),
        len(new),
    )
    return head.requires_grad_()


def _translation(old: Sequence[str], new: Sequence[str]) -> Tensor:
    """`(old, new)`: where each old label's probability goes."""
    stranger = torch.full((len(new),), min(1 / len(new), _STRANGER_SHARE))
    stranger[new.index(NOISE)] += 1 - stranger.sum()
    return torch.stack([torch.eye(len(new))[new.index(label)] if label in new else stranger for label in old])
