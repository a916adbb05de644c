"""Multi-resolution neural fusion (eqs. 12-16)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from amrclassify.features.temporal_graph import positions
from amrclassify.models.ahfn.blend import Blend
from amrclassify.models.ahfn.kan import Kan


class Mrnf(nn.Module):
    """Gated KAN branches over each sample and its time, merged and blended with a projection of the sample."""

    def __init__(self, features: int, hidden: int, grids: Sequence[int], order: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(Kan(features + 1, hidden, grid, order) for grid in grids)
        self.gates = nn.Parameter(torch.ones(len(grids)))
        self.merge = nn.Linear(len(grids) * hidden, hidden, bias=False)
        self.residual = nn.Linear(features, hidden, bias=False)
        self.blend = Blend(0.5)

    def forward(self, samples: Tensor) -> Tensor:
        branches = [branch for branch in self.branches if isinstance(branch, Kan)]
        timed = torch.cat([samples.mT, positions(samples).T.expand(samples.shape[0], 1, -1)], 1)
        terms = torch.cat([*(branch.expand(timed) for branch in branches), samples.mT], 1)
        # Everything after the expansion is linear, so the weights are combined and applied once.
        gated = torch.block_diag(*(self.gates[index] * branch.matrix() for index, branch in enumerate(branches)))
        splines = functional.pad(self.merge.weight @ gated, (0, samples.shape[2]))
        residual = functional.pad(self.residual.weight, (gated.shape[1], 0))
        return functional.linear(terms.mT.contiguous(), self.blend(splines, residual))
