"""TopK pooling at several ratios, and the fusion of those scales (section 3.4.2)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from amrclassify.features.temporal_graph import positions
from amrclassify.models.kernels.choice import without_autocast


class MultiScalePooling(nn.Module):
    """Kept nodes stay where they are and dropped nodes are zero, so the scales are aligned already."""

    def __init__(self, hidden: int, ratios: Sequence[float]) -> None:
        super().__init__()
        self.ratios = tuple(ratios)
        self.directions = nn.Parameter(torch.empty(len(ratios), hidden).uniform_(-1, 1) * hidden**-0.5)
        self.context = nn.Linear(len(ratios) * hidden, hidden)
        self.scorer = nn.Linear(hidden, 1, bias=False)

    def select(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Each node's score, and 1 where it is kept, both (n, nodes, scales)."""
        with without_autocast(features):
            scores = features.to(self.directions.dtype) @ nn.functional.normalize(self.directions).T
        kept = []
        for ratio, column in zip(self.ratios, scores.detach().unbind(2), strict=True):
            best = column.topk(math.ceil(ratio * column.shape[1]), sorted=False).indices
            kept.append(torch.zeros_like(column).scatter(1, best, 1.0))
        return scores.tanh(), torch.stack(kept, 2)

    def forward(self, features: Tensor) -> Tensor:
        scores, kept = self.select(features)
        gains = (kept * scores).to(features.dtype)
        times = (kept * positions(features)).to(features.dtype)
        scales = torch.addcmul(times[..., None], gains[..., None], features[:, :, None])
        context = self.context(scales.flatten(2)).sigmoid()
        # A scale is gain * features + time, so it can be scored and mixed through those two numbers.
        view = context * self.scorer.weight.to(context.dtype)
        logits = gains * (view * features).sum(2, keepdim=True) + times * view.sum(2, keepdim=True)
        shares = logits.mT.softmax(1).mT  # Softmax is slow along a short last axis.
        return (shares * gains).sum(2, keepdim=True) * features + (shares * times).sum(2, keepdim=True)
