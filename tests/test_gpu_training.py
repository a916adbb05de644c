"""Skipped without a GPU. `scripts/train-papers` runs these before it trains."""

import copy

import numpy as np
import pytest
import torch

from amrclassify import load
from amrtrain import corpora
from amrtrain.checkpoints import checkpoint_path
from amrtrain.trainer import Trainer
from toy_training import TOY_AHFN, toy_recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
GPU = "cuda"
SETTINGS = {"conv": {}, "kgnn": {"blocks": 2}, "ahfn": TOY_AHFN | {"dropout": 0.0}}


@pytest.mark.parametrize("name", ["conv-rml", "kgnn-rml", "ahfn-rml"])
def test_shipped_models_name_the_same_labels_as_on_the_cpu(name):
    examples = corpora.generate("rml2016a", 2, seed=0)
    windows = examples.windows[examples.snr >= 0]
    on_cpu, on_gpu = (load(name, device).predict(windows).argmax(1) for device in ("cpu", GPU))
    assert np.mean(on_cpu == on_gpu) > 0.97  # rounding moves near ties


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
