"""KGNN: GraphSAGE on a k-nearest-neighbour graph that every block rebuilds from its own input."""

from torch import Tensor, nn

from amrclassify.models.kernels.knn import neighbour_weights


class Kgnn(nn.Module):
    """`(n, pairs, 128, 2)` planes to an `(n, 32)` embedding.

    The paper gives the parameter count but not the inner widths; the defaults come within 1% of it.
    docs/kgnn.md explains the settings.
    """

    width = 32

    def __init__(
        self,
        pairs: int = 1,
        blocks: int = 8,
        neighbours: int = 8,
        graph_width: int = 16,
        ffn_width: int = 44,
        aggregator: bool = True,
    ) -> None:
        super().__init__()
        self.patch_embedding = nn.Sequential(
            *_convolution(pairs, 8, stride=2),
            nn.GELU(),
            *_convolution(8, 16, stride=2),
            nn.GELU(),
            *_convolution(16, self.width, stride=1),
        )
        growing_k = [neighbours + depth * neighbours // max(blocks - 1, 1) for depth in range(blocks)]
        self.blocks = nn.Sequential(*(GraphBlock(self.width, graph_width, ffn_width, k, aggregator) for k in growing_k))

    def nodes(self, planes: Tensor) -> Tensor:
        """The first block's input, `(n, 64, 32)`: 32 time steps for each of the two planes of a pair."""
        return self.patch_embedding(planes).permute(0, 2, 3, 1).flatten(1, 2).contiguous()

    def forward(self, planes: Tensor) -> Tensor:
        return self.blocks(self.nodes(planes)).mean(1)

    def fused(self, bfloat16: bool) -> nn.Module:
        """The frozen encoder as kernels for the CPU, if they take its sizes."""
        from amrclassify.models.fused_kgnn import FusedKgnn

        return FusedKgnn(self.patch_embedding, self.blocks) if FusedKgnn.suits(self.blocks) else self


class GraphBlock(nn.Module):
    """Equations 3 to 7: the graph, GraphSAGE between two pointwise layers, and the FFN, each with a residual.

    With `aggregator`, the mean takes in the node itself and passes a layer of its own (eq. 4). Without, it is the
    neighbours' plain mean. Eq. 5's weight is stored as its two halves, `own` and `neighbours`.
    """

    def __init__(self, width: int, graph_width: int, ffn_width: int, k: int, aggregator: bool) -> None:
        super().__init__()
        self.k = k
        self.before = nn.Sequential(*_pointwise(width, graph_width))
        self.aggregator = nn.Sequential(nn.Linear(graph_width, graph_width), nn.GELU()) if aggregator else None
        self.own = nn.Linear(graph_width, graph_width, bias=False)
        self.neighbours = nn.Linear(graph_width, graph_width)
        self.after = nn.Sequential(nn.GELU(), *_pointwise(graph_width, width, gain=0.2))
        self.ffn = nn.Sequential(*_pointwise(width, ffn_width), nn.GELU(), *_pointwise(ffn_width, width, gain=0.2))

    def forward(self, nodes: Tensor) -> Tensor:
        rows = nodes.flatten(0, 1)
        inner = self.before(rows)
        weights = neighbour_weights(nodes, self.k, with_self=self.aggregator is not None)
        neighbourhood = (weights @ inner.unflatten(0, nodes.shape[:2])).flatten(0, 1)
        if self.aggregator is not None:
            neighbourhood = self.aggregator(neighbourhood)
        rows = rows + self.after(self.own(inner) + self.neighbours(neighbourhood))
        return (rows + self.ffn(rows)).view(nodes.shape)


def _convolution(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, (stride, 1), padding=1), nn.BatchNorm2d(outputs)]


def _pointwise(inputs: int, outputs: int, gain: float = 1.0) -> list[nn.Module]:
    # A small gain at the end of a residual branch lets the 16 stacked branches train from the first step.
    norm = nn.BatchNorm1d(outputs)
    nn.init.constant_(norm.weight, gain)
    return [nn.Linear(inputs, outputs), norm]
