import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

import amrclassify
from amrclassify.errors import InputError
from amrclassify.labels import among_labels
from amrclassify.models.catalogue import locate
from amrclassify.models.file import read_network
from amrclassify.models.kernels.knn import neighbour_weights, neighbours_by_topk
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from kgnn_reference import with_reference_blocks
from scenes import noise, psk


def kgnn(**settings):
    torch.manual_seed(0)
    return Network(ModelSpec("kgnn", tuple("0123456789"), settings=settings))


def test_the_shape_is_the_papers():
    network = kgnn()
    assert all(block.aggregator for block in network.encoder.blocks)
    assert sum(parameter.numel() for parameter in network.parameters()) == pytest.approx(46_714, rel=0.01)
    assert network.encoder.nodes(torch.randn(3, 1, 128, 2)).shape == (3, 64, 32)
    assert [block.k for block in network.encoder.blocks] == [8, 9, 10, 11, 12, 13, 14, 16]


@given(st.integers(0, 1000), st.integers(1, 20), st.booleans())
def test_neighbours_are_those_of_a_kd_tree(seed, k, with_self):
    points = np.random.default_rng(seed).standard_normal((64, 32), np.float32)
    expected = np.zeros((64, 64), np.float32)
    np.put_along_axis(expected, KDTree(points).query(points, k + 1)[1][:, 1 - with_self :], 1 / (k + with_self), 1)
    nodes = torch.from_numpy(points)[None]
    np.testing.assert_allclose(neighbour_weights(nodes, k, with_self)[0], expected)
    np.testing.assert_allclose(neighbours_by_topk(nodes @ nodes.mT, k, with_self)[0].T, expected)


def test_nodes_that_tie_are_all_neighbours():
    expected = (1 - torch.eye(64)) / 63
    torch.testing.assert_close(neighbour_weights(torch.ones(1, 64, 32), 8)[0], expected)


@pytest.mark.parametrize("aggregator", [True, False])
def test_logits_and_gradients_equal_torch_geometrics(aggregator):
    network = kgnn(aggregator=aggregator)
    reference, bags = with_reference_blocks(network), torch.randn(6, 1, 128, dtype=torch.complex64)
    ours, theirs = network(bags), reference(bags)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    gradients = []
    for each, logits in ((network, ours), (reference, theirs)):
        gradients.append(torch.autograd.grad(logits[:, 0].sum(), each.encoder.patch_embedding[0].weight)[0])
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["kgnn-field", "kgnn-rml"])
def test_the_shipped_models_predict_equals_torch_geometrics(name):
    windows = (psk(128 * 100, sps=3, frequency=0) + noise(128 * 100)).reshape(100, 128)
    spec, network = read_network(locate(name))
    reference = with_reference_blocks(network).eval()
    with torch.no_grad():
        expected = (reference(torch.from_numpy(windows)[:, None]) / spec.temperature).softmax(1).numpy()
    errors = np.abs(amrclassify.load(name, "cpu").predict(windows) - among_labels(expected, spec.labels)).max(1)
    # Rounding decides between two neighbours at nearly the same distance, in a few windows.
    assert np.quantile(errors, 0.9) < 1e-4
    assert errors.max() < 0.05


@pytest.mark.parametrize(("shape", "k"), [((1, 8, 8), 0), ((1, 8, 8), 9), ((1, 8, 7), 2)])
def test_the_neighbours_kernel_refuses_what_it_would_read_outside_of(shape, k):
    with pytest.raises(InputError):
        torch.ops.amrclassify.neighbours_of_gram(torch.ones(shape), k, False)
