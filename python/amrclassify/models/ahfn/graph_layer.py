"""The gated graph layers: the plain backbone, and TAMSFN's structure-aware form (eqs. 21-26)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from amrclassify.features.temporal_graph import TemporalGraph
from amrclassify.models.ahfn.messages import messages

_NO_EDGE = -1e30
_CHANNEL_REDUCTION = 4


class NodeNorm(nn.BatchNorm1d):
    """Batch normalisation over all nodes of all windows."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.flatten(0, 1)).view_as(features)


def _weights(*shape: int, fan_in: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-1, 1) * fan_in**-0.5)


class GatedLayer(nn.Module):
    """A node adds the mean of its neighbours' gated messages to itself; then norm, ReLU, dropout and a residual."""

    distances: Tensor
    empty_slots: Tensor

    def __init__(self, graph: TemporalGraph, hidden: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("distances", graph.distances()[:, None], persistent=False)
        self.register_buffer("empty_slots", ~graph.occupied() * _NO_EDGE, persistent=False)
        # A and B of eq. 23, then the gate's view of the target and of the source.
        self.projections = _weights(4, hidden, hidden, fan_in=hidden)
        self.edge_weight = _weights(hidden, fan_in=1)
        self.gate_bias = _weights(hidden, fan_in=1)
        self.norm = NodeNorm(hidden)
        self.dropout = nn.Dropout(dropout)

    def _gather(
        self, features: Tensor, projections: Tensor, node_bias: Tensor, scorer: Tensor, edge_scores: Tensor
    ) -> Tensor:
        projected = functional.linear(features, projections.flatten(0, 1)).unflatten(2, (4, -1))
        edge_bias = self.distances * self.edge_weight + self.gate_bias
        return messages(projected, node_bias, edge_bias, scorer, edge_scores)

    def aggregate(self, features: Tensor) -> Tensor:
        zeros = self.gate_bias.new_zeros(features.shape[1], 2, features.shape[2])
        return self._gather(features, self.projections, zeros, zeros[0], self.empty_slots)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.dropout(self.norm(self.aggregate(features)).relu())


class StructureAwareLayer(GatedLayer):
    """Adds attention, degrees and feature differences in the gate, and channel recalibration."""

    log_degrees: Tensor

    def __init__(self, graph: TemporalGraph, hidden: int, dropout: float) -> None:
        super().__init__(graph, hidden, dropout)
        self.register_buffer("log_degrees", graph.degrees().log()[:, None, None], persistent=False)
        self.difference = _weights(hidden, hidden, fan_in=hidden)
        self.degree_weight = _weights(2, hidden, fan_in=hidden)
        self.scorer = _weights(2, hidden, fan_in=2 * hidden)
        self.edge_score = _weights(2, fan_in=1)  # The slope and intercept of phi(e).
        self.edge_score_scale = nn.Parameter(torch.tensor(1.0))
        narrow = hidden // _CHANNEL_REDUCTION
        self.recalibrate = nn.Sequential(nn.Linear(hidden, narrow), nn.ReLU(), nn.Linear(narrow, hidden), nn.Sigmoid())

    def aggregate(self, features: Tensor) -> Tensor:
        # D (h_i - h_j) = D h_i - D h_j, so the difference needs no product per edge.
        own, value, target, source = self.projections.unbind()
        projections = torch.stack([own, value, target + self.difference, source - self.difference])
        edge_scores = self.edge_score_scale * (self.edge_score[0] * self.distances + self.edge_score[1])
        node_bias = self.log_degrees * self.degree_weight
        gathered = self._gather(features, projections, node_bias, self.scorer, edge_scores + self.empty_slots)
        return gathered * self.recalibrate(gathered.mean(1, keepdim=True))
