"""The learned mix of two paths in eqs. 16, 20 and 28."""

import torch
from torch import Tensor, nn


class Blend(nn.Module):
    """share * first + (1 - share) * second, with one share that is clamped to [0, 1]."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = nn.Parameter(torch.tensor(share))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        share = self.share.clamp(0, 1)
        return share * first + (1 - share) * second
