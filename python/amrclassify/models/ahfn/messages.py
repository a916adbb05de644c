"""One round of attended, gated messages over the temporal graph (eqs. 21-23)."""

import torch
from torch import Tensor
from torch.nn import functional

from amrclassify.models.kernels.band_messages import NEGATIVE_SLOPE, fused_messages
from amrclassify.models.kernels.choice import suits_kernels


def _at_neighbours(features: Tensor, reach: int) -> Tensor:
    """(n, nodes, channels) to (n, slots, nodes, channels), with zeros past the ends."""
    shifts = functional.pad(features, (0, 0, reach, reach)).unfold(1, features.shape[1], 1).mT
    return torch.cat([shifts[:, :reach], shifts[:, reach + 1 :]], 1)


def plain_messages(
    projected: Tensor, node_bias: Tensor, edge_bias: Tensor, scorer: Tensor, edge_scores: Tensor
) -> Tensor:
    """own_i + sum_j attention_ij * sigmoid(target_i + source_j + edge_ij) * value_j, as (n, nodes, channels).

    projected (n, nodes, 4, channels): own, value, and the gate's target and source terms.
    node_bias (nodes, 2, channels): added to those two terms.
    edge_bias (slots, channels): the gate's edge term.
    scorer (2, channels): turns `own` into a node's attention score as target and as source.
    edge_scores (slots, nodes): the edge's attention score, hugely negative in an empty slot.
    """
    reach = len(edge_bias) // 2
    own, value, target, source = projected.unbind(2)
    as_target, as_source = (own[:, :, None] * scorer).sum(3).split(1, 2)
    scores = as_target[:, None] + _at_neighbours(as_source, reach) + edge_scores[..., None]
    attention = functional.leaky_relu(scores, NEGATIVE_SLOPE).softmax(1)
    logits = (target + node_bias[:, 0])[:, None] + _at_neighbours(source + node_bias[:, 1], reach) + edge_bias[:, None]
    return (own + (attention * logits.sigmoid() * _at_neighbours(value, reach)).sum(1)).to(projected.dtype)


def messages(projected: Tensor, *terms: Tensor) -> Tensor:
    """`plain_messages`, by the quickest means that the device has."""
    return (fused_messages if suits_kernels(projected) else plain_messages)(projected, *terms)
