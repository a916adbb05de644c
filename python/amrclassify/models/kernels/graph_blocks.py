"""KGNN's graph blocks, fused for inference. Each lane is a node, and one window stays in the first-level cache."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from amrclassify.models.kernels.lane_math import accumulate, gelu, inlined, kernel, scratch
from amrclassify.models.kernels.lanes import LANES, is_above, load, spread, store, total
from amrclassify.models.kernels.products import COLUMNS, multiply
from amrclassify.models.kernels.ranking import RANKS, rank

_NODES = COLUMNS
_DENSE = (0, _NODES, LANES)


class Dense(NamedTuple):
    weights: ndarray  # (outputs, inputs)
    bias: ndarray


class Block(NamedTuple):
    k: int
    before: Dense
    aggregator: Dense  # without rows where the neighbours' plain mean stands in for eq. 4
    sage: Dense  # takes a node's own features, then its neighbourhood's
    after: Dense
    widen: Dense
    narrow: Dense


@inlined
def _apply(layer: Dense, features: ndarray, output: ndarray) -> None:
    multiply(layer.weights, layer.bias, features, _DENSE, output)


@inlined
def _activate(features: ndarray, channels: int) -> None:
    for channel in range(channels):
        for node in range(0, _NODES, LANES):
            store(features, (channel, node), gelu(load(features, (channel, node))))


@inlined
def _add(features: ndarray, update: ndarray) -> None:
    for channel in range(len(features)):
        for node in range(0, _NODES, LANES):
            accumulate(features, (channel, node), load(update, (channel, node)))


@inlined
def _connect(features: ndarray, k: int, with_self: bool, bias: ndarray, ranked: ndarray, graph: ndarray) -> None:
    """Fill `graph` (source, target) with 1 for each edge, and the first row of `ranked` with 1 / degree."""
    for node in range(0, _NODES, LANES):
        norm = spread(0.0)
        for channel in range(len(features)):
            norm += load(features, (channel, node)) * load(features, (channel, node))
        store(bias, (node,), norm * -0.5)
    multiply(features.T, bias, features, _DENSE, graph)
    for node in range(_NODES):
        graph[node, node] = -3e38
    for node in range(0, _NODES, LANES):
        rank(graph, node, ranked)
        last, degree = load(ranked, (k - 1, node)), spread(1.0 if with_self else 0.0)
        for source in range(_NODES):
            edge = 1.0 - is_above(last, load(graph, (source, node)))
            store(graph, (source, node), edge)
            degree += edge
        store(ranked, (0, node), 1.0 / degree)
    if with_self:
        for node in range(_NODES):
            graph[node, node] = 1


@kernel
def mean_after_blocks(nodes: ndarray, blocks: tuple[Block, ...], output: ndarray) -> None:
    """`nodes` (n, channels, 64) to `output` (n, channels)."""
    windows, channels, _ = nodes.shape
    inner_width, wide = len(blocks[0].before.bias), len(blocks[0].widen.bias)
    features, inner = scratch((channels, _NODES)), scratch((max(2 * inner_width, channels), _NODES))
    graph, ranked, bias = (
        scratch((max(_NODES, wide, inner_width), _NODES)),
        scratch((RANKS, _NODES)),
        scratch((_NODES,)),
    )
    own, theirs, no_bias = inner[:inner_width], inner[inner_width:], np.zeros(inner_width, np.float32)
    hidden = graph  # which is not needed by then
    aggregates = len(blocks[0].aggregator.bias) > 0
    mean = scratch((inner_width, _NODES)) if aggregates else theirs
    for window in range(windows):
        for channel in range(channels):
            for node in range(0, _NODES, LANES):
                store(features, (channel, node), load(nodes, (window, channel, node)))
        for block in blocks:
            _connect(features, block.k, aggregates, bias, ranked, graph)
            _apply(block.before, features, own)
            multiply(own, no_bias, graph, _DENSE, mean)
            for channel in range(inner_width):
                for node in range(0, _NODES, LANES):
                    store(mean, (channel, node), load(mean, (channel, node)) * load(ranked, (0, node)))
            if aggregates:
                _apply(block.aggregator, mean, theirs)
                _activate(theirs, inner_width)
            _apply(block.sage, inner, hidden)
            _activate(hidden, inner_width)
            _apply(block.after, hidden, inner)
            _add(features, inner)
            _apply(block.widen, features, hidden)
            _activate(hidden, wide)
            _apply(block.narrow, hidden, inner)
            _add(features, inner)
        for channel in range(channels):
            summed = spread(0.0)
            for node in range(0, _NODES, LANES):
                summed += load(features, (channel, node))
            output[window, channel] = total(summed) / _NODES
