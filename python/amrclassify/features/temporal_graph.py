"""AHFN's fixed graph (eq. 10): each sample is a node, joined to those within `reach` samples of it."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class TemporalGraph:
    """The graph as a band: a node has one slot for each offset, and slots past either end are empty."""

    nodes: int = 128
    reach: int = 7

    def offsets(self) -> Tensor:
        """(slots,): -reach to reach, without 0."""
        return torch.cat([torch.arange(-self.reach, 0), torch.arange(1, self.reach + 1)])

    def distances(self) -> Tensor:
        """(slots,): the edge attribute, |t - t'| / reach."""
        return self.offsets().abs() / self.reach

    def occupied(self) -> Tensor:
        """(slots, nodes): whether the slot holds an edge."""
        neighbours = torch.arange(self.nodes) + self.offsets()[:, None]
        return (neighbours >= 0) & (neighbours < self.nodes)

    def degrees(self) -> Tensor:
        """(nodes,): the number of neighbours."""
        return self.occupied().sum(0)

    def edges(self) -> tuple[Tensor, Tensor]:
        """torch-geometric's `edge_index` (2, edges), source first, and `edge_attr` (edges, 1)."""
        slot, target = self.occupied().nonzero(as_tuple=True)
        return torch.stack([target + self.offsets()[slot], target]), self.distances()[slot, None]


def positions(features: Tensor) -> Tensor:
    """(nodes, 1): the time of each node of `features` (n, nodes, channels), from 0 to 1."""
    return torch.linspace(0, 1, features.shape[1], device=features.device)[:, None]
