"""The whole network (Algorithm 1), up to the last layer of the decision MLP."""

from collections.abc import Sequence

from torch import Tensor, nn

from amrclassify.errors import InputError
from amrclassify.features.temporal_graph import TemporalGraph
from amrclassify.models.ahfn.astd import Astd
from amrclassify.models.ahfn.fusion import LocalGlobalFusion
from amrclassify.models.ahfn.graph_layer import GatedLayer, StructureAwareLayer
from amrclassify.models.ahfn.mamba import MambaLayer
from amrclassify.models.ahfn.mrnf import Mrnf
from amrclassify.models.ahfn.pooling import MultiScalePooling
from amrclassify.models.ahfn.standardise import Standardise
from amrclassify.models.kernels.lanes import LANES


class Ahfn(nn.Module):
    """Planes (n, pairs, 128, 2) to embeddings (n, width). The defaults are Table 1's; docs/ahfn.md lists them."""

    def __init__(
        self,
        pairs: int = 1,
        *,
        hidden: int = 128,
        width: int = 128,
        graph_layers: int = 4,
        mamba_layers: int = 4,
        dropout: float = 0.4,
        mrnf: bool = True,
        astd: bool = True,
        tamsfn: bool = True,
        standardise_per_window: bool = True,
        reach: int = 7,
        grids: Sequence[int] = (3, 5, 7),
        spline_order: int = 2,
        threshold_scale: float = 0.2,
        pool_ratios: Sequence[float] = (0.4, 0.6, 0.8),
        states: int = 16,
        conv_taps: int = 4,
        expand: int = 1,
    ) -> None:
        super().__init__()
        if hidden < LANES or hidden % LANES:
            raise InputError(f"AHFN's hidden width is {hidden}; use a positive multiple of {LANES}")
        if min(pairs, width, reach, spline_order, states, conv_taps, expand, min(grids, default=0)) < 1:
            raise InputError("AHFN needs at least 1 for pairs, width, reach, grids, spline_order and Mamba's sizes")
        if not pool_ratios or not all(0 < ratio <= 1 for ratio in pool_ratios):
            raise InputError(f"AHFN's pool_ratios are {list(pool_ratios)}; give one or more, each in (0, 1]")
        graph = TemporalGraph(reach=reach)
        self.width = width
        self.input_shape = (pairs, graph.nodes, 2)

        self.standardise = Standardise(pairs, standardise_per_window)
        self.encode = Mrnf(2 * pairs, hidden, grids, spline_order) if mrnf else nn.Linear(2 * pairs, hidden)
        self.denoise = Astd(hidden, threshold_scale) if astd else nn.Identity()
        layer = StructureAwareLayer if tamsfn else GatedLayer
        self.graph_layers = nn.Sequential(*(layer(graph, hidden, dropout) for _ in range(graph_layers)))
        self.fuse: nn.Module = nn.Identity()
        if tamsfn:
            mamba = (MambaLayer(hidden, states, conv_taps, expand) for _ in range(mamba_layers))
            global_path = nn.Sequential(MultiScalePooling(hidden, pool_ratios), *mamba)
            self.fuse = LocalGlobalFusion(global_path, hidden, dropout)
        self.decide = nn.Sequential(nn.Linear(hidden, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())

    def forward(self, planes: Tensor) -> Tensor:
        # The kernels do not check bounds.
        if planes.shape[1:] != self.input_shape:
            raise InputError(f"AHFN got planes of shape {tuple(planes.shape)}; each must be {self.input_shape}")
        features = self.denoise(self.encode(self.standardise(planes)))
        return self.decide(self.fuse(self.graph_layers(features)).mean(1))
