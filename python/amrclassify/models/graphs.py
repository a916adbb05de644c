"""Each window's graph, in the form that torch-geometric takes."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
import torch

from amrclassify.errors import InputError
from amrclassify.features.planes import planes, unit_power
from amrclassify.features.temporal_graph import TemporalGraph
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.kernels.knn import neighbour_weights

_USUAL_K = {"temporal": 7, "knn": 8}  # AHFN's reach, and KGNN's first K
_BATCH = 8  # windows, whose matrices stay in the cache


class GraphMaker:
    """Nodes are the samples. `temporal` joins those within `k` samples; `knn` joins each to its `k` nearest in I/Q."""

    def __init__(self, kind: str = "temporal", k: int | None = None) -> None:
        if kind not in _USUAL_K:
            raise InputError(f"unknown graph {kind!r}: choose {' or '.join(_USUAL_K)}")
        self.k = _USUAL_K[kind] if k is None else k
        if self.k not in range(1, WINDOW):
            raise InputError(f"k is {k}: give a whole number from 1 to {WINDOW - 1}")
        self._fixed = [each.numpy() for each in TemporalGraph(WINDOW, self.k).edges()] if kind == "temporal" else None

    def __call__(self, windows: np.ndarray) -> Iterator[dict[str, np.ndarray]]:
        """Complex `(n, 128)` to `x` (128, 2), `edge_index` (2, edges), source first, and `edge_attr` (edges, 1)."""
        finite = torch.from_numpy(np.nan_to_num(windows.astype(np.complex64), posinf=0, neginf=0))
        for nodes in planes(unit_power(finite[:, None])[:, 0], "iq")[:, 0].split(_BATCH):
            edges = repeat(self._fixed, len(nodes)) if self._fixed else self._nearest(nodes)
            for x, (edge_index, edge_attr) in zip(nodes.numpy(), edges, strict=True):
                yield {"x": x, "edge_index": edge_index, "edge_attr": edge_attr}

    def _nearest(self, nodes: torch.Tensor) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each window's edges and their lengths, in order of target."""
        is_edge = neighbour_weights(nodes, int(self.k)).numpy() > 0
        target, source = np.divmod(np.flatnonzero(is_edge), WINDOW)  # the target counts on from window to window
        points, first_node = nodes.numpy().reshape(-1, 2), target // WINDOW * WINDOW
        lengths = torch.from_numpy(points.take(first_node + source, 0) - points.take(target, 0)).norm(dim=1)
        starts = np.searchsorted(target, WINDOW * np.arange(1, len(nodes)))
        edge_index = np.stack([source, target - first_node])
        return zip(np.split(edge_index, starts, 1), np.split(lengths.numpy()[:, None], starts), strict=True)
