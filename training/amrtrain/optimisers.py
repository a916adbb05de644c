"""The optimisers that a recipe can name."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from amrclassify.models.network import Network
from amrtrain.recipe import Recipe

_THINNEST = 8  # rows or columns; a thinner matrix is closer to a vector, and is left to AdamW


def optimisers_for(network: Network, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Optimisers that share the network's parameters between them, and take one learning rate."""
    hidden = _hidden_matrices(network) if recipe.optimiser == "muon" else []
    rest = [p for p in network.parameters() if not any(p is matrix for matrix in hidden)]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in rest if p.ndim > 1]},
        {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
    ]
    adamw = torch.optim.AdamW(groups, betas=(0.9, recipe.beta2), weight_decay=recipe.weight_decay, fused=True)
    return [adamw, Muon(hidden, recipe.weight_decay)] if hidden else [adamw]


def _hidden_matrices(network: Network) -> list[Tensor]:
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear | nn.Conv2d)]
    return [layer.weight for layer in layers[:-1] if min(layer.weight.flatten(1).shape) >= _THINNEST]


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose step is made nearly orthogonal, then scaled to the size of AdamW's.

    torch's own Muon needs release 2.9, and takes no convolution kernels.
    """

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "momentum": 0.9, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:  # another package's encoder may leave a layer unused, or frozen
                continue
            if not self.state[weight]:
                self.state[weight]["velocity"] = torch.zeros_like(weight)
            velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - group["momentum"])
            direction = orthogonalised(weight.grad.lerp(velocity, group["momentum"]).flatten(1))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(direction.reshape(weight.shape), alpha=group["lr"] * 0.2 * max(direction.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors with singular values near one, by five Newton-Schulz iterations."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / matrix.norm().clamp_min(1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
