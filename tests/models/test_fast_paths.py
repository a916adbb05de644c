"""Each fused kernel against the plain torch code that it stands in for."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import amrclassify
from amrclassify.features.lines import line_statistics, plain_line_shares
from amrclassify.features.planes import plain_field_planes, plain_unit_power, planes, unit_power
from amrclassify.models.catalogue import locate
from amrclassify.models.file import read_network
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import corpora
from scenes import fsk, noise, ook, psk

SIGNALS = np.stack([make(4096) + noise(4096) for make in (psk, fsk, ook, noise)] + [np.zeros(4096, np.complex64)])


def frozen(architecture, inputs, **settings):
    torch.manual_seed(0)
    return Network(ModelSpec(architecture, ("a", "b"), inputs, settings=settings)).freeze().encoder


@pytest.mark.parametrize("gain", [1e-42, 1e-30, 1, 1e30])
def test_unit_power_and_planes(gain):
    bags = torch.from_numpy(SIGNALS * np.float32(gain)).view(5, 32, 128)
    torch.testing.assert_close(unit_power(bags), plain_unit_power(bags))
    windows = unit_power(bags)[:, ::3].flatten(0, 1)
    torch.testing.assert_close(planes(windows, "field"), plain_field_planes(windows))


@pytest.mark.parametrize("windows", [1, 3, 17, 32])
def test_line_statistics(windows):
    samples = unit_power(torch.from_numpy(SIGNALS)[:, None, : 128 * windows])[:, 0]
    expected = (plain_line_shares(samples) + 1e-5).log() / 2 + 2
    torch.testing.assert_close(line_statistics(samples), expected, atol=1e-4, rtol=0)


layer = st.tuples(st.integers(1, 21), st.integers(1, 7), st.integers(1, 2))


@given(st.lists(layer, min_size=5, max_size=5), st.sampled_from([("iq", 1), ("field", 6)]), st.integers(1, 40))
def test_convolutions_of_any_shape(layers, inputs, windows):
    layers = [(channels, taps | (depth > 2), stride) for depth, (channels, taps, stride) in enumerate(layers)]
    encoder, batch = frozen("conv", inputs[0], layers=layers), torch.randn(windows, inputs[1], 128, 2)
    torch.testing.assert_close(encoder.fused(bfloat16=False)(batch), encoder(batch))
    torch.testing.assert_close(encoder.fused(bfloat16=True)(batch), encoder(batch), atol=0.01, rtol=0.01)


@pytest.mark.parametrize("layers", [[(4, 3, -1)], [(4, 3, 10**9)], [(4, 3, 128), (4, 4, 1)]])
def test_layers_that_would_leave_their_buffers_are_refused(layers):
    with pytest.raises(amrclassify.ModelError):
        frozen("conv", "iq", layers=layers).fused(bfloat16=False)


@pytest.mark.parametrize(
    "settings", [{}, {"neighbours": 1, "graph_width": 4, "ffn_width": 100}, {"neighbours": 9}, {"graph_width": 6}]
)
@pytest.mark.parametrize("aggregator", [True, False])
def test_kgnn_of_any_shape(settings, aggregator):
    encoder, batch = frozen("kgnn", "field", aggregator=aggregator, **settings), torch.randn(21, 6, 128, 2)
    errors = (encoder.fused(bfloat16=False)(batch) - encoder(batch)).abs().amax(1)
    # Rounding decides between two neighbours at nearly the same distance, in a few windows.
    assert errors.median() < 1e-5 and errors.max() < 0.01


def test_graph_blocks_of_unlike_widths_are_refused():
    encoder = frozen("kgnn", "iq")
    encoder.blocks[1] = frozen("kgnn", "iq", graph_width=32).blocks[1]
    with pytest.raises(amrclassify.InputError, match="graph_blocks"):
        encoder.fused(bfloat16=False)


@pytest.mark.parametrize("name", ["conv-rml", "conv-field", "kgnn-rml"])
def test_no_window_affects_another(name):
    network = amrclassify.load(name, "cpu").network
    batch = planes(torch.from_numpy(SIGNALS[:4]).view(-1, 128)[:50], network.inputs)
    assert torch.equal(network.encoder(batch)[19:22], network.encoder(batch[19:22]))


def test_bfloat16_moves_the_accuracy_by_under_two_tenths_of_a_point():
    examples, model = corpora.generate("rml2016a", 25, 1), amrclassify.load("conv-rml", "cpu")
    with torch.no_grad():
        exact = read_network(locate("conv-rml"))[1].eval()(torch.from_numpy(examples.windows)[:, None]).softmax(1)
    found = model.predict(examples.windows)
    accuracies = [(np.array(model.labels)[each.argmax(1)] == examples.label).mean() for each in (found, exact.numpy())]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=0.002)
    assert np.abs(found - exact.numpy()).mean() < 0.001


def test_a_cpu_without_wide_vectors_gives_the_same():
    code = "import test_fast_paths as t, torch; e, x = t.frozen('conv', 'iq'), torch.randn(3, 1, 128, 2);"
    code += "torch.testing.assert_close(e.fused(bfloat16=True)(x), e(x))"
    settings = {"NUMBA_CPU_NAME": "generic", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code], env=os.environ | settings, check=True)
