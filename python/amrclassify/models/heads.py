"""Heads for any encoder. `embed` gives statistics that add up, and `decide` turns their mean into logits."""

import torch
from torch import Tensor, nn

from amrclassify.features.expert import EXPERT_FEATURES, HAS_PREFIX
from amrclassify.features.lines import LINE_STATISTICS, line_statistics


class WindowHead(nn.Module):
    """The papers' head: each window is classified alone, and log-probabilities are what adds up."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.classifier: nn.Module = nn.Linear(width, classes)

    def embed(self, embeddings: Tensor, bags: Tensor) -> Tensor:
        logits = self.classifier(embeddings.flatten(0, 1)).unflatten(0, embeddings.shape[:2])
        return logits.float().log_softmax(2).mean(1)

    def decide(self, statistics: Tensor) -> Tensor:
        return statistics


class DeepWindowHead(WindowHead):
    """The same behind two hidden layers, which relate what a convolutional encoder saw in different places."""

    def __init__(self, width: int, classes: int, hidden: int = 128) -> None:
        super().__init__(hidden, classes)
        first = [nn.Linear(width, hidden), nn.BatchNorm1d(hidden), nn.ReLU()]
        self.classifier = nn.Sequential(*first, nn.Linear(hidden, hidden), nn.ReLU(), self.classifier)


class PooledHead(nn.Module):
    """Classifies the mean and the spread of a bag's embeddings, beside the bag's spectral lines.

    One window cannot tell QAM16 from QAM64, or slow keying from a carrier; a bag can.
    """

    def __init__(self, width: int, classes: int, pooled: int = 96, hidden: int = 192, more_inputs: int = 0) -> None:
        super().__init__()
        self.pooled = pooled
        self.widen = nn.Sequential(nn.Linear(width, pooled), nn.GELU())
        self.classifier = nn.Sequential(
            nn.Linear(2 * pooled + LINE_STATISTICS + more_inputs, hidden),
            nn.GELU(),
            nn.Linear(hidden, hidden),
            nn.GELU(),
            nn.Linear(hidden, classes),
        )

    def embed(self, embeddings: Tensor, bags: Tensor) -> Tensor:
        widened = self.widen(embeddings).float()
        return torch.cat([widened.mean(1), widened.square().mean(1), line_statistics(bags.flatten(1))], 1)

    def embed_ragged(self, embeddings: Tensor, counts: list[int], groups: list[Tensor]) -> Tensor:
        """`embed` for groups of bags of different lengths. Each bag has so many of the `(n, width)` embeddings."""
        widened, lengths = self.widen(embeddings).float(), torch.tensor(counts, device=embeddings.device)
        means = torch.segment_reduce(torch.cat([widened, widened.square()], 1), "mean", lengths=lengths, unsafe=True)
        return torch.cat([means, line_statistics(*(bags.flatten(1) for bags in groups))], 1)

    def decide(self, statistics: Tensor) -> Tensor:
        return self.classifier(self._summary(statistics)).float()

    def _summary(self, statistics: Tensor) -> Tensor:
        mean, square, lines = statistics.split([self.pooled, self.pooled, LINE_STATISTICS], 1)
        spread = ((square - mean.square()).clamp_min(0) + 1e-3).sqrt()
        return torch.cat([mean, spread, lines], 1)


class OpenSetHead(PooledHead):
    """The same beside a segment's expert features, with one more output, for signals that are like no label.

    Its statistics end in those features and in a 1, or in zeros where there are none. A mean of such rows therefore
    knows how much of it had features.
    """

    def __init__(self, width: int, classes: int, pooled: int = 128, hidden: int = 256) -> None:
        super().__init__(width, classes + 1, pooled, hidden, hidden // 2)
        self.expert = nn.Sequential(
            nn.Linear(EXPERT_FEATURES, hidden), nn.GELU(), nn.Linear(hidden, hidden // 2), nn.GELU()
        )

    def decide(self, statistics: Tensor) -> Tensor:
        own, sums, share = statistics.split([2 * self.pooled + LINE_STATISTICS, EXPERT_FEATURES, 1], 1)
        features = (sums / share.clamp_min(1e-20)).clamp(-8, 8)
        is_prefix = torch.arange(EXPERT_FEATURES, device=sums.device) == HAS_PREFIX
        features = torch.where(is_prefix, 3.0 * (features > 0), features)  # once seen, it holds for good
        return self.classifier(torch.cat([self._summary(own), self.expert(features) * (share > 0)], 1)).float()
