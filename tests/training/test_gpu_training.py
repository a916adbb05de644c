"""Skipped without a GPU. `scripts/train-papers` runs these before it trains, on the CPU with --device cpu."""

import copy
import os

import numpy as np
import pytest
import torch

from amrclassify import classify, load
from amrclassify.models.catalogue import locate, shipped_models
from amrclassify.models.file import read_network
from amrclassify.models.model import Model, choose_device
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import corpora
from amrtrain.checkpoints import checkpoint_path
from amrtrain.trainer import Trainer
from scenes import fsk, noise, psk
from toy_training import TOY_AHFN, toy_recipe

ASKED = os.environ.get("AMRCLASSIFY_TEST_DEVICE", "auto")
pytestmark = pytest.mark.skipif(ASKED == "auto" and not torch.cuda.is_available(), reason="needs a CUDA GPU")
GPU = "cuda" if ASKED == "auto" else ASKED
SETTINGS = {"conv": {}, "kgnn": {"blocks": 2}, "ahfn": TOY_AHFN | {"dropout": 0.0}}


@pytest.mark.parametrize("name", shipped_models())
def test_shipped_models_give_the_probabilities_of_float32_on_the_cpu(name):
    windows = corpora.generate("rml2016a", 1, seed=0).windows
    spec, network = read_network(locate(name))
    with torch.no_grad():
        expected = (network.eval()(torch.from_numpy(windows)[:, None]) / spec.temperature).softmax(1).numpy()
    model = load(name, GPU)
    assert {parameter.device.type for parameter in model.network.parameters()} == {choose_device(GPU).type}
    errors = np.abs(model.predict(windows) - expected).max(1)
    # Rounding swaps nodes that nearly tie, in a few windows. On a CPU, conv-rml may run in bfloat16.
    assert np.quantile(errors, 0.9) < (0.02 if (name, GPU) == ("conv-rml", "cpu") else 2e-4)


@pytest.mark.parametrize("name", shipped_models())
def test_the_pipeline_gives_the_results_that_it_gives_on_the_cpu(name):
    samples = psk(40_000, frequency=0.2) + fsk(40_000, frequency=-0.2) + noise(40_000)
    on_cpu, on_gpu = (classify(samples, model=name, device=device).signals for device in ("cpu", GPU))
    assert len(on_gpu) == len(on_cpu) > 0
    for expected, found in zip(on_cpu, on_gpu, strict=True):
        assert found.probabilities == pytest.approx(expected.probabilities, abs=0.02)


@pytest.mark.skipif(GPU == "cpu", reason="tests/test_meta_device.py counts it without a GPU")
def test_the_widest_ahfn_takes_under_4_gib():
    spec, device = ModelSpec("ahfn", ("a", "b"), settings={"hidden": 256, "width": 256}), choose_device(GPU)
    model = Model("wide", spec, Network(spec), device)
    torch.cuda.reset_peak_memory_stats(device)
    assert np.isfinite(model.predict(noise(128 * 5000).reshape(-1, 128))).all()
    assert torch.cuda.max_memory_allocated(device) < 4 * 2**30


@pytest.mark.parametrize("architecture", SETTINGS)
def test_gradients_point_the_same_way_as_on_the_cpu(architecture):
    network = Trainer(toy_recipe(architecture=architecture, settings=SETTINGS[architecture]), "cpu").network
    bags = torch.from_numpy(corpora.generate("rml2016a", 1, seed=0).windows[:, None])
    gradients = []
    for device in ("cpu", GPU):
        moved = copy.deepcopy(network).to(device)
        moved(bags.to(device))[:, 0].mean().backward()
        gradients.append(torch.cat([parameter.grad.flatten().cpu() for parameter in moved.parameters()]))
    assert torch.cosine_similarity(*gradients, dim=0) > 0.99


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("architecture", SETTINGS)
def test_a_run_pauses_resumes_and_learns(tmp_path, architecture, bfloat16):
    changes = {"architecture": architecture, "settings": SETTINGS[architecture], "bfloat16": bfloat16}
    recipe = toy_recipe(**changes, per_key=20, steps=None, epochs=5, learning_rate=0.005)
    output = tmp_path / "toy.safetensors"
    assert Trainer(recipe, GPU).run(output, pause_after=1e-6) is None
    resumed = Trainer(recipe, GPU)
    resumed.resume(checkpoint_path(output))
    assert resumed.run(output) > 0.2  # chance is 0.09
