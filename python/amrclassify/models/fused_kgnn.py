"""A frozen KGNN as two Numba kernels, for inference on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from amrclassify.jit import check_shapes
from amrclassify.models.fused import FusedConvolutions, Stage
from amrclassify.models.kernels.graph_blocks import Block, Dense, mean_after_blocks
from amrclassify.models.kernels.products import COLUMNS, TILE
from amrclassify.models.kernels.ranking import RANKS

_NO_LAYER = Dense(np.empty((0, 0), np.float32), np.empty(0, np.float32))
# The weights and the bias of each of a Block's layers.
_BLOCK_SHAPES = (
    "inner channels, inner, {aggregator}, inner both, inner, channels inner, channels, "
    "wide channels, wide, channels wide, channels"
)


class FusedKgnn(nn.Module):
    """In float32 always: a coarser rounding would pick other neighbours."""

    def __init__(self, patch_embedding: Any, blocks: Any) -> None:
        super().__init__()
        stages = map(_along_time, patch_embedding[::2], [*patch_embedding[1::2], None])
        self.patch_embedding = FusedConvolutions(stages, averaged=False, bfloat16=False)
        self._blocks = tuple(map(_block, blocks))
        layers = [array for block in self._blocks for layer in block[1:] for array in layer]
        shapes = _BLOCK_SHAPES.format(aggregator="inner inner, inner" if blocks[0].aggregator else "0 0, 0")
        sizes = check_shapes("graph_blocks", ", ".join([shapes] * len(blocks)), layers)
        self._shape = f"n {sizes['channels']} {COLUMNS}"

    @staticmethod
    def suits(blocks: Any) -> bool:
        return len(blocks) > 0 and all(
            1 <= block.k <= RANKS and block.own.in_features % TILE == block.ffn[0].out_features % TILE == 0
            for block in blocks
        )

    def forward(self, planes: Tensor) -> Tensor:
        nodes = self.patch_embedding(planes).unflatten(1, (-1, 2)).flatten(2)
        check_shapes("graph_blocks", self._shape, [nodes])
        output = nodes.new_empty(nodes.shape[:2])
        mean_after_blocks(nodes.numpy(), self._blocks, output.numpy())
        return output


def _along_time(layer: Any, activation: nn.Module | None) -> Stage:
    """A 3 by 3 convolution over two planes is one along time, in which each plane of a channel is a channel."""
    by_plane = torch.stack([layer.weight[..., 1:], layer.weight[..., :2]], 1)  # output, plane, input, tap, plane
    weight = by_plane.flatten(0, 1).transpose(1, 2).flatten(2)
    return Stage(weight, layer.bias.repeat_interleave(2), layer.stride[0], layer.padding[0], activation)


def _block(block: Any) -> Block:
    sage = _dense(torch.cat([block.own.weight, block.neighbours.weight], 1), block.neighbours.bias)
    layers = block.before[0], block.after[1], block.ffn[0], block.ffn[2]
    before, after, widen, narrow = (_dense(layer.weight, layer.bias) for layer in layers)
    aggregator = _dense(*block.aggregator[0].parameters()) if block.aggregator else _NO_LAYER
    return Block(block.k, before, aggregator, sage, after, widen, narrow)


def _dense(weight: Tensor, bias: Tensor) -> Dense:
    return Dense(weight.detach().contiguous().numpy(), bias.detach().numpy())
