"""Attention, edge gates and aggregation over a band graph, fused, so that no per-edge tensor reaches memory.

`ahfn.messages.plain_messages` gives the equations and the shapes. Attention runs on sixteen nodes at a time and the
gates on sixteen channels. Arrays that are read at a neighbour have `reach` rows of zeros at each end.
"""

from numpy import ndarray

from amrclassify.models.kernels.lane_math import LOG2_E, Lanes, accumulate, exp2, inlined, kernel, scratch, sigmoid
from amrclassify.models.kernels.lanes import LANES, is_above, load, maximum, spread, store, total
from amrclassify.models.kernels.torch_operator import torch_operator

# The four projections of a node.
OWN, VALUE, TARGET_GATE, SOURCE_GATE = range(4)
NEGATIVE_SLOPE = 0.2


@inlined
def _neighbour(node: int, slot: int, reach: int) -> int:
    """The padded row of a node's neighbour. The slots skip the node itself."""
    return node + slot + (slot >= reach)


@inlined
def _raw_score(scores: ndarray, edge_scores: ndarray, node: int, slot: int) -> Lanes:
    reach = len(edge_scores) // 2
    ends = load(scores, (0, node + reach)) + load(scores, (1, _neighbour(node, slot, reach)))
    return ends + load(edge_scores, (slot, node))


@kernel
def _prepare(
    projected: ndarray, node_bias: ndarray, scorer: ndarray, edge_scores: ndarray,
    sources: ndarray, scores: ndarray, attention: ndarray,
) -> None:  # fmt: skip
    """For one window, fill in what each node sends (value, gate term), its two scores, and the attention."""
    nodes, _, channels = projected.shape
    slots = len(edge_scores)
    for i in range(nodes):
        row = i + slots // 2
        as_target = as_source = spread(0.0)
        for c in range(0, channels, LANES):
            own = load(projected, (i, OWN, c))
            as_target += own * load(scorer, (0, c))
            as_source += own * load(scorer, (1, c))
            store(sources, (row, 0, c), load(projected, (i, VALUE, c)))
            store(sources, (row, 1, c), load(projected, (i, SOURCE_GATE, c)) + load(node_bias, (i, 1, c)))
        scores[0, row], scores[1, row] = total(as_target), total(as_source)

    for i in range(0, nodes, LANES):
        peak, mass = spread(-3e38), spread(0.0)
        for s in range(slots):
            raw = _raw_score(scores, edge_scores, i, s)
            score = maximum(raw * NEGATIVE_SLOPE, raw)
            store(attention, (s, i), score)
            peak = maximum(peak, score)
        for s in range(slots):
            weight = exp2((load(attention, (s, i)) - peak) * LOG2_E)
            store(attention, (s, i), weight)
            mass += weight
        for s in range(slots):
            store(attention, (s, i), load(attention, (s, i)) / mass)


@kernel
def _forward(
    projected: ndarray, node_bias: ndarray, edge_bias: ndarray, scorer: ndarray, edge_scores: ndarray, output: ndarray
) -> None:
    windows, nodes, _, channels = projected.shape
    slots = len(edge_scores)
    sources, scores = scratch((nodes + slots, 2, channels)), scratch((2, nodes + slots))
    attention = scratch((slots, nodes))
    for w in range(windows):
        _prepare(projected[w], node_bias, scorer, edge_scores, sources, scores, attention)
        for i in range(nodes):
            for c in range(0, channels, LANES):
                target = load(projected, (w, i, TARGET_GATE, c)) + load(node_bias, (i, 0, c))
                result = load(projected, (w, i, OWN, c))
                for s in range(slots):
                    j = _neighbour(i, s, slots // 2)
                    gate = sigmoid(target + load(sources, (j, 1, c)) + load(edge_bias, (s, c)))
                    result += gate * (attention[s, i] * load(sources, (j, 0, c)))
                store(output, (w, i, c), result)


@kernel
def _attention_backward(
    scores: ndarray, edge_scores: ndarray, attention: ndarray, d_attention: ndarray,
    d_scores: ndarray, d_edge_scores: ndarray,
) -> None:  # fmt: skip
    slots, nodes = attention.shape
    d_scores[:] = 0
    for i in range(0, nodes, LANES):
        expected = spread(0.0)
        for s in range(slots):
            expected += load(attention, (s, i)) * load(d_attention, (s, i))
        for s in range(slots):
            slope = NEGATIVE_SLOPE + (1 - NEGATIVE_SLOPE) * is_above(_raw_score(scores, edge_scores, i, s), 0.0)
            d_raw = load(attention, (s, i)) * (load(d_attention, (s, i)) - expected) * slope
            accumulate(d_edge_scores, (s, i), d_raw)
            accumulate(d_scores, (0, i + slots // 2), d_raw)
            accumulate(d_scores, (1, _neighbour(i, s, slots // 2)), d_raw)


@kernel
def _backward(
    projected: ndarray, node_bias: ndarray, edge_bias: ndarray, scorer: ndarray, edge_scores: ndarray,
    d_output: ndarray,
    d_projected: ndarray, d_node_bias: ndarray, d_edge_bias: ndarray, d_scorer: ndarray, d_edge_scores: ndarray,
) -> None:  # fmt: skip
    windows, nodes, _, channels = projected.shape
    slots = len(edge_scores)
    sources, d_sources = scratch((nodes + slots, 2, channels)), scratch((nodes + slots, 2, channels))
    scores, d_scores = scratch((2, nodes + slots)), scratch((2, nodes + slots))
    attention, d_attention = scratch((slots, nodes)), scratch((slots, nodes))
    d_attention_lanes = scratch((slots, LANES))
    d_node_bias[:] = d_edge_bias[:] = d_scorer[:] = d_edge_scores[:] = 0
    for w in range(windows):
        _prepare(projected[w], node_bias, scorer, edge_scores, sources, scores, attention)
        d_sources.fill(0)
        for i in range(nodes):
            for c in range(0, channels, LANES):
                target = load(projected, (w, i, TARGET_GATE, c)) + load(node_bias, (i, 0, c))
                d_result, d_target = load(d_output, (w, i, c)), spread(0.0)
                for s in range(slots):
                    j = _neighbour(i, s, slots // 2)
                    gate = sigmoid(target + load(sources, (j, 1, c)) + load(edge_bias, (s, c)))
                    value, passed = load(sources, (j, 0, c)), gate * d_result
                    d_value = passed * attention[s, i]
                    d_logit = d_value * (value - value * gate)
                    d_target += d_logit
                    accumulate(d_attention_lanes, (s, 0), passed * value)
                    accumulate(d_sources, (j, 0, c), d_value)
                    accumulate(d_sources, (j, 1, c), d_logit)
                    accumulate(d_edge_bias, (s, c), d_logit)
                store(d_projected, (w, i, TARGET_GATE, c), d_target)
                accumulate(d_node_bias, (i, 0, c), d_target)
            for s in range(slots):
                d_attention[s, i] = total(load(d_attention_lanes, (s, 0)))
                store(d_attention_lanes, (s, 0), spread(0.0))

        _attention_backward(scores, edge_scores, attention, d_attention, d_scores, d_edge_scores)
        for i in range(nodes):
            row = i + slots // 2
            for c in range(0, channels, LANES):
                own, d_own = load(projected, (w, i, OWN, c)), load(d_output, (w, i, c))
                for end in range(2):
                    d_own += d_scores[end, row] * load(scorer, (end, c))
                    accumulate(d_scorer, (end, c), d_scores[end, row] * own)
                store(d_projected, (w, i, OWN, c), d_own)
                store(d_projected, (w, i, VALUE, c), load(d_sources, (row, 0, c)))
                store(d_projected, (w, i, SOURCE_GATE, c), load(d_sources, (row, 1, c)))
                accumulate(d_node_bias, (i, 1, c), load(d_sources, (row, 1, c)))


fused_messages = torch_operator(
    "band_messages",
    _forward,
    _backward,
    "n nodes 4 channels, nodes 2 channels, slots channels, 2 channels, slots nodes",
    {"nodes": LANES, "channels": LANES, "slots": 2},
)
