"""Adaptive soft-threshold denoising (eqs. 17-20)."""

from torch import Tensor, nn

from amrclassify.models.ahfn.blend import Blend


class Astd(nn.Module):
    """Shrinks each node and channel by its own threshold, gates the rest, and blends the input back in."""

    def __init__(self, hidden: int, threshold_scale: float) -> None:
        super().__init__()
        self.threshold_scale = threshold_scale
        self.threshold = nn.Linear(hidden, hidden)
        self.attention = nn.Linear(hidden, hidden)
        self.residual = nn.Linear(hidden, hidden)
        self.blend = Blend(0.7)

    def forward(self, features: Tensor) -> Tensor:
        size = features.abs()
        shrunk = features.detach().sign() * size.sub(self.threshold(size).sigmoid(), alpha=self.threshold_scale).relu()
        return self.blend(self.residual(features), self.attention(shrunk).sigmoid() * shrunk)
