"""A Kolmogorov-Arnold layer on a fixed, uniform grid over [-1, 1] (eq. 13)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

_SPLINE_NOISE = 0.05


def spline_bases(values: Tensor, grid: int, order: int) -> Tensor:
    """(..., nodes) to (..., grid + order, nodes): the B-splines of degree `order` on `grid` intervals.

    On uniform knots they are shifts of one even function, a short sum of truncated powers.
    """
    centres = torch.arange(grid + order, device=values.device) - (order - 1) / 2
    inside = (order + 1) / 2 - (((values + 1) * (grid / 2)).unsqueeze(-2) - centres[:, None]).abs()
    bases = inside.relu() ** order
    for term in range(1, order // 2 + 1):
        bases = bases.add((inside - term).relu() ** order, alpha=(-1) ** term * math.comb(order + 1, term))
    return bases / math.factorial(order)


class Kan(nn.Module):
    """Each output sums, over the inputs, a multiple of SiLU and a spline: `matrix()` times `expand(values)`."""

    def __init__(self, inputs: int, outputs: int, grid: int, order: int) -> None:
        super().__init__()
        self.grid, self.order = grid, order
        bound = inputs**-0.5
        self.base_weight = nn.Parameter(torch.empty(outputs, inputs, 1).uniform_(-bound, bound))
        self.spline_scale = nn.Parameter(torch.empty(outputs, inputs, 1).uniform_(-bound, bound))
        self.spline_weight = nn.Parameter((torch.rand(outputs, inputs, grid + order) - 0.5) * _SPLINE_NOISE / grid)

    def expand(self, values: Tensor) -> Tensor:
        """(n, inputs, nodes) to (n, terms, nodes). Time comes last because it is the only long axis."""
        splines = spline_bases(values, self.grid, self.order)
        return torch.cat([functional.silu(values).unsqueeze(2), splines], 2).flatten(1, 2)

    def matrix(self) -> Tensor:
        """(outputs, terms)."""
        return torch.cat([self.base_weight, self.spline_scale * self.spline_weight], 2).flatten(1)
