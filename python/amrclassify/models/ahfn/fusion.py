"""Local-global fusion (eqs. 27 and 28)."""

from torch import Tensor, nn

from amrclassify.models.ahfn.blend import Blend
from amrclassify.models.ahfn.graph_layer import NodeNorm


class LocalGlobalFusion(nn.Module):
    """Blends the graph layers' output with what `global_path` makes of it."""

    def __init__(self, global_path: nn.Module, hidden: int, dropout: float) -> None:
        super().__init__()
        self.global_path = global_path
        self.blend = Blend(0.5)
        self.dropout = nn.Dropout(dropout)
        self.norm = NodeNorm(hidden)

    def forward(self, local: Tensor) -> Tensor:
        return self.norm(self.dropout(self.blend(local, self.global_path(local))))
