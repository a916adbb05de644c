"""The k-nearest-neighbour graph of each window's nodes, as a dense averaging matrix."""

import numpy as np
import torch
from torch import Tensor

from amrclassify.errors import InputError
from amrclassify.jit import check_shapes, njit
from amrclassify.models.kernels.choice import suits_kernels, without_autocast


def neighbour_weights(nodes: Tensor, k: int, with_self: bool = False) -> Tensor:
    """`(n, nodes, features)` to `(n, target, source)`, whose rows average each node's `k` nearest other nodes.

    `with_self` takes the node itself into that mean.
    Nodes that tie for the last place are all taken, so the graph does not depend on the order of the nodes.
    """
    with without_autocast(nodes):
        points = nodes.detach().float()
        gram = points @ points.mT
    choose = torch.ops.amrclassify.neighbours_of_gram if suits_kernels(gram) else neighbours_by_topk
    return choose(gram, k, with_self).mT


def neighbours_by_topk(gram: Tensor, k: int, with_self: bool) -> Tensor:
    """Gram matrices to `(n, source, target)` weights, in plain torch: the path on a GPU."""
    itself = torch.eye(gram.shape[1], device=gram.device)
    closeness = (gram - (gram * itself).sum(2, keepdim=True) / 2).masked_fill(itself > 0, -torch.inf)
    chosen = (closeness >= closeness.topk(k, dim=1).values[:, -1:]).float() + with_self * itself
    return chosen / chosen.sum(1, keepdim=True)


def _neighbours_by_kernel(gram: Tensor, k: int, with_self: bool) -> Tensor:
    nodes = check_shapes("neighbours", "n nodes nodes", [gram])["nodes"]
    if gram.dtype != torch.float32 or not 1 <= k <= nodes:
        raise InputError(f"cannot take {k} of {nodes} nodes in {gram.dtype}: give float32, and from 1 to {nodes}")
    weights = torch.empty_like(gram)
    _select(gram.numpy(), k, with_self, weights.numpy())
    return weights


@njit(fastmath=True, error_model="numpy")
def _select(gram: np.ndarray, k: int, with_self: bool, weights: np.ndarray) -> None:
    # Each target keeps its k best scores in order. Every inner loop runs across the targets without a branch, so it
    # vectorises, which `topk` on 64 values does not.
    size = gram.shape[1]
    lowest = np.float32(-3e38)
    best = np.empty((k, size), np.float32)
    carried = np.empty(size, np.float32)
    count = np.empty(size, np.float32)
    for graph in range(len(gram)):
        closeness = weights[graph]
        best[:] = lowest
        for source in range(size):
            half_norm = gram[graph, source, source] * np.float32(0.5)
            for target in range(size):
                closeness[source, target] = gram[graph, source, target] - half_norm
            closeness[source, source] = lowest
            for target in range(size):
                carried[target] = closeness[source, target]
            for rank in range(k):
                for target in range(size):
                    held, offered = best[rank, target], carried[target]
                    best[rank, target] = held if held > offered else offered
                    carried[target] = offered if held > offered else held
        count[:] = 0
        for source in range(size):
            for target in range(size):
                chosen = np.float32(closeness[source, target] >= best[k - 1, target])
                closeness[source, target] = chosen
                count[target] += chosen
        for target in range(size):
            closeness[target, target] = np.float32(with_self)
            count[target] = np.float32(1) / (count[target] + np.float32(with_self))
        for source in range(size):
            for target in range(size):
                closeness[source, target] *= count[target]


# As an operator, the kernel is a step of the graph that `torch.compile` traces.
_OPERATOR = "amrclassify::neighbours_of_gram"
torch.library.define(_OPERATOR, "(Tensor gram, int k, bool with_self) -> Tensor")
torch.library.impl(_OPERATOR, "cpu", _neighbours_by_kernel)
torch.library.impl(_OPERATOR, "default", neighbours_by_topk)
