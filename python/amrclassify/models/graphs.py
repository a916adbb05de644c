"""Each window's graph, in the form that torch-geometric takes."""

from collections.abc import Iterator

import numpy as np
import torch

from amrclassify.errors import InputError
from amrclassify.features.planes import planes, unit_power
from amrclassify.features.temporal_graph import TemporalGraph
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.kernels.knn import neighbour_weights

_USUAL_K = {"temporal": 7, "knn": 8}  # AHFN's reach, and KGNN's first K


class GraphMaker:
    """Nodes are the samples. `temporal` joins those within `k` samples; `knn` joins each to its `k` nearest in I/Q."""

    def __init__(self, kind: str = "temporal", k: int | None = None) -> None:
        if kind not in _USUAL_K:
            raise InputError(f"unknown graph {kind!r}: choose {' or '.join(_USUAL_K)}")
        self.k = _USUAL_K[kind] if k is None else k
        if self.k not in range(1, WINDOW):
            raise InputError(f"k is {k}: give a whole number from 1 to {WINDOW - 1}")
        self._fixed = TemporalGraph(WINDOW, self.k).edges() if kind == "temporal" else None

    def __call__(self, windows: np.ndarray) -> Iterator[dict[str, np.ndarray]]:
        """Complex `(n, 128)` to `x` (128, 2), `edge_index` (2, edges), source first, and `edge_attr` (edges, 1)."""
        finite = torch.from_numpy(np.nan_to_num(windows.astype(np.complex64), posinf=0, neginf=0))
        for nodes in planes(unit_power(finite[:, None])[:, 0], "iq")[:, 0]:
            edge_index, edge_attr = self._fixed or self._nearest(nodes)
            yield {"x": nodes.numpy(), "edge_index": edge_index.numpy(), "edge_attr": edge_attr.numpy()}

    def _nearest(self, nodes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        target, source = neighbour_weights(nodes[None], int(self.k))[0].nonzero(as_tuple=True)
        return torch.stack([source, target]), (nodes[source] - nodes[target]).norm(dim=1, keepdim=True)
