"""Each module of AHFN against the paper's equations, SciPy or torch-geometric."""

import numpy as np
import pytest
import torch
from scipy.interpolate import BSpline
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import MessagePassing, TopKPooling, global_mean_pool
from torch_geometric.utils import degree, softmax

from amrclassify.features.temporal_graph import TemporalGraph
from amrclassify.models.ahfn.astd import Astd
from amrclassify.models.ahfn.blend import Blend
from amrclassify.models.ahfn.fusion import LocalGlobalFusion
from amrclassify.models.ahfn.graph_layer import GatedLayer, StructureAwareLayer
from amrclassify.models.ahfn.kan import spline_bases
from amrclassify.models.ahfn.mrnf import Mrnf
from amrclassify.models.ahfn.pooling import MultiScalePooling
from amrclassify.models.ahfn.standardise import Standardise

WINDOWS, NODES, HIDDEN = 3, 128, 32
WINDOW_OF_NODE = torch.arange(WINDOWS).repeat_interleave(NODES)
TIMES = (torch.arange(NODES) / (NODES - 1)).expand(WINDOWS, -1)[..., None]


@pytest.fixture
def features() -> Tensor:
    torch.manual_seed(0)
    return torch.randn(WINDOWS, NODES, HIDDEN, requires_grad=True)


def assert_same_function(found: Tensor, expected: Tensor, module: nn.Module, *inputs: Tensor) -> None:
    """Equal values, and equal gradients for the inputs and every parameter."""
    leaves, upstream = [*inputs, *module.parameters()], torch.randn_like(found)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
    gradients = [torch.autograd.grad(output, leaves, upstream) for output in (found, expected)]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


def scipy_bases(values: Tensor, grid: int, order: int) -> Tensor:
    knots = -1 + 2 / grid * np.arange(-order, grid + order + 1)
    splines = [BSpline.basis_element(knots[m : m + order + 2], extrapolate=False) for m in range(grid + order)]
    return torch.tensor(np.nan_to_num([spline(values.numpy()) for spline in splines])).float().movedim(0, -1)


def test_graph_joins_every_pair_within_reach() -> None:
    index, attributes = TemporalGraph().edges()
    edges = {(j, i): value for (j, i), (value,) in zip(index.T.tolist(), attributes.tolist(), strict=True)}
    expected = {(j, i): abs(i - j) / 7 for i in range(128) for j in range(128) if 0 < abs(i - j) <= 7}
    assert len(attributes) == len(expected)
    assert edges == pytest.approx(expected)


def test_standardisation_uses_one_mean_and_deviation_per_window(features: Tensor) -> None:
    planes = 3 * features[:, None, :, :2] + torch.arange(WINDOWS * 2.0).view(-1, 1, 1, 2)
    expected = torch.stack([(window - window.mean()) / window.std(correction=0) for window in planes[:, 0]])
    torch.testing.assert_close(Standardise(1, per_window=True)(planes), expected)


def test_standardisation_by_training_statistics_is_per_feature(features: Tensor) -> None:
    raw = 3 * features[..., :4] + torch.arange(4)
    planes = torch.stack([raw[..., :2], raw[..., 2:]], 1)
    expected = (raw - raw.mean((0, 1))) / raw.std((0, 1), correction=0)
    torch.testing.assert_close(Standardise(2, per_window=False)(planes), expected)


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("grid", [3, 5, 7])
def test_spline_bases_match_scipy(grid: int, order: int) -> None:
    values = torch.linspace(-4, 4, 401)
    torch.testing.assert_close(spline_bases(values, grid, order).T, scipy_bases(values, grid, order))


def test_mrnf_follows_equations_12_to_16(features: Tensor) -> None:
    mrnf, samples = Mrnf(2, HIDDEN, (3, 5, 7), 2), features.detach()[..., :2]
    for parameter in mrnf.parameters():
        nn.init.uniform_(parameter, 0.1, 0.4)
    timed, branches = torch.cat([samples, TIMES], 2), []
    for gate, kan, grid in zip(mrnf.gates, mrnf.branches, (3, 5, 7), strict=True):
        splines = torch.einsum("ntib,oib->nto", scipy_bases(timed, grid, 2), kan.spline_weight * kan.spline_scale)
        branches.append(gate * (functional.silu(timed) @ kan.base_weight[..., 0].T + splines))
    alpha = mrnf.blend.share
    expected = alpha * mrnf.merge(torch.cat(branches, 2)) + (1 - alpha) * mrnf.residual(samples)
    assert_same_function(mrnf(samples), expected, mrnf)


def test_astd_follows_equations_17_to_20(features: Tensor) -> None:
    astd = Astd(HIDDEN, 0.2)
    limit = 0.2 * astd.threshold(features.abs()).sigmoid()
    shrunk = features - features.clamp(-limit, limit)
    expected = 0.7 * astd.residual(features) + 0.3 * astd.attention(shrunk).sigmoid() * shrunk
    torch.testing.assert_close(astd(features), expected)


@pytest.mark.parametrize(("share", "expected"), [(-0.5, 2.0), (0.25, 4.0), (1.5, 10.0)])
def test_blend_clamps_its_share(share: float, expected: float) -> None:
    assert Blend(share)(torch.tensor(10.0), torch.tensor(2.0)).item() == expected


class EdgeByEdge(MessagePassing):
    """Equations 21-26 on an explicit edge list, with a layer's parameters."""

    def __init__(self, layer: GatedLayer) -> None:
        self.aware = isinstance(layer, StructureAwareLayer)
        super().__init__(aggr="sum" if self.aware else "mean")
        self.layer = layer

    def forward(self, features: Tensor) -> Tensor:
        index, attributes = TemporalGraph().edges()
        index = torch.cat([index + window * NODES for window in range(WINDOWS)], 1)
        h, log_degree = features.flatten(0, 1), degree(index[1]).log()[:, None]
        new = self.propagate(index, h=h, d=log_degree, e=attributes.repeat(WINDOWS, 1))
        new = new + h @ self.layer.projections[0].T
        if self.aware:
            new = new * self.layer.recalibrate(global_mean_pool(new, WINDOW_OF_NODE))[WINDOW_OF_NODE]
        new = functional.batch_norm(new, None, None, self.layer.norm.weight, self.layer.norm.bias, training=True)
        return (h + new.relu()).view_as(features)

    def message(self, h_i: Tensor, h_j: Tensor, d_i: Tensor, d_j: Tensor, e: Tensor, index: Tensor) -> Tensor:
        layer = self.layer
        a, b, target, source = layer.projections.mT
        logits = h_i @ target + h_j @ source + e * layer.edge_weight + layer.gate_bias
        if not self.aware:
            return logits.sigmoid() * (h_j @ b)
        logits = logits + (h_i - h_j) @ layer.difference.T + torch.cat([d_i, d_j], 1) @ layer.degree_weight
        scores = torch.cat([h_i @ a, h_j @ a], 1) @ layer.scorer.view(-1, 1)
        scores = scores + layer.edge_score_scale * (layer.edge_score[0] * e + layer.edge_score[1])
        return softmax(functional.leaky_relu(scores, 0.2), index) * logits.sigmoid() * (h_j @ b)


@pytest.mark.parametrize("kind", [GatedLayer, StructureAwareLayer])
def test_graph_layer_matches_torch_geometric(kind: type[GatedLayer], features: Tensor) -> None:
    layer = kind(TemporalGraph(), HIDDEN, dropout=0)
    assert_same_function(layer(features), EdgeByEdge(layer)(features), layer, features)


def test_pooling_matches_torch_geometric(features: Tensor) -> None:
    pooling, nodes, scales = MultiScalePooling(HIDDEN, (0.4, 0.6, 0.8)), features.flatten(0, 1), []
    arguments = (nodes, torch.empty(2, 0, dtype=torch.long), None, WINDOW_OF_NODE)
    for ratio, direction in zip((0.4, 0.6, 0.8), pooling.directions, strict=True):
        weights = {"select.weight": direction[None]}
        pooled, *_, kept, _ = torch.func.functional_call(TopKPooling(HIDDEN, ratio), weights, arguments)
        scales.append(torch.zeros_like(nodes).index_copy(0, kept, pooled + TIMES.flatten(0, 1)[kept]))
    context, stacked = pooling.context(torch.cat(scales, 1)).sigmoid(), torch.stack(scales)
    expected = (pooling.scorer(context * stacked).softmax(0) * stacked).sum(0)
    assert_same_function(pooling(features), expected.view_as(features), pooling, features)


def test_fusion_follows_equation_28(features: Tensor) -> None:
    mixed = 0.5 * features + 0.5 * features.tanh()
    expected = (mixed - mixed.mean((0, 1))) / (mixed.var((0, 1), correction=0) + 1e-5).sqrt()
    torch.testing.assert_close(LocalGlobalFusion(nn.Tanh(), HIDDEN, dropout=0)(features), expected)
