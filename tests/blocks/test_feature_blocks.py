import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from torch_geometric.data import Data
from torch_geometric.nn import GINEConv

import amrclassify as core
from scenes import noise, psk

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio import amrclassify, blocks, gr

pytestmark = pytest.mark.usefixtures("time_limit")
SAMPLES = 1e-5 * (psk(100_100) + noise(100_100))


@pytest.mark.parametrize(("order", "windows"), [(9, 32), (4, 1), (12, 300)])
def test_cumulant_vectors_are_the_functions(order, windows):
    block = amrclassify.cumulant_features(order, windows)
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c((order + 2) ** 2 // 4 - 2)
    flowgraph.connect(blocks.vector_source_c(SAMPLES), block, sink)
    flowgraph.run()
    vectors = np.reshape(sink.data(), (-1, len(block.layout)))
    assert len(vectors) == len(SAMPLES) // (128 * windows)
    expected = core.cumulants(SAMPLES[128 * windows : 256 * windows], order)
    assert block.layout == list(expected)
    np.testing.assert_allclose(vectors[1], list(expected.values()), rtol=1e-5, atol=1e-6)


def messages_of(block, samples):
    flowgraph, messages = gr.top_block(), blocks.message_debug()
    flowgraph.connect(blocks.vector_source_c(samples), block)
    flowgraph.msg_connect(block, "graph", messages, "store")
    flowgraph.run(100)
    return [pmt.to_python(messages.get_message(i)) for i in range(messages.num_messages())]


def graphs(block, samples):
    found = messages_of(block, samples)
    return [Data(**{name: torch.tensor(value) for name, value in message.items()}) for message in found]


@pytest.mark.parametrize("kind", ["temporal", "knn"])
def test_torch_geometric_takes_the_graphs_as_they_are(kind):
    found = graphs(amrclassify.graph_features(kind, every=2), SAMPLES[:700])
    assert [int(graph.offset) for graph in found] == [0, 256, 512]
    graph, window = found[1], SAMPLES[256:384]
    assert graph.validate()
    assert GINEConv(torch.nn.Linear(2, 5), edge_dim=1)(graph.x, graph.edge_index, graph.edge_attr).shape == (128, 5)
    nodes = np.c_[window.real, window.imag] / np.sqrt(np.mean(np.abs(window) ** 2))
    np.testing.assert_allclose(graph.x, nodes, atol=1e-5)
    if kind == "temporal":
        expected = {(s, t) for s in range(128) for t in range(128) if 0 < abs(s - t) <= 7}
    else:
        expected = {(s, t) for t, row in enumerate(KDTree(nodes).query(nodes, 9)[1]) for s in row[1:]}
    assert set(map(tuple, graph.edge_index.T.tolist())) == expected
    source, target = graph.edge_index.numpy()
    lengths = abs(source - target) / 7 if kind == "temporal" else np.linalg.norm(nodes[source] - nodes[target], axis=1)
    np.testing.assert_allclose(graph.edge_attr, lengths[:, None], atol=1e-5)


@pytest.mark.parametrize("kind", ["temporal", "knn"])
def test_uniform_vectors_hold_the_same_graphs(kind):
    samples = np.r_[SAMPLES[:128], np.round(3e5 * SAMPLES[:128]), SAMPLES[128:256]]  # ties give the second more edges
    nested, uniform = (messages_of(amrclassify.graph_features(kind, uniform=each), samples) for each in (False, True))
    assert len(nested) == 3
    for first, second in zip(nested, uniform, strict=True):
        assert first.keys() == second.keys() and second["x"].dtype == np.float32
        assert all(np.array_equal(np.ravel(first[key]), np.ravel(second[key])) for key in first)


def test_silence_and_nan_make_finite_graphs():
    (graph,) = graphs(amrclassify.graph_features("knn"), np.r_[np.nan, np.zeros(127)].astype(np.complex64))
    assert graph.x.isfinite().all() and graph.edge_attr.isfinite().all()


@pytest.mark.parametrize(
    ("block", "arguments"),
    [
        (amrclassify.cumulant_features, {"order": 1}),
        (amrclassify.cumulant_features, {"windows": 0}),
        (amrclassify.graph_features, {"kind": "visibility"}),
        (amrclassify.graph_features, {"k": 128}),
        (amrclassify.graph_features, {"every": 0}),
    ],
)
def test_bad_settings_are_refused(block, arguments):
    with pytest.raises(core.InputError):
        block(**arguments)
