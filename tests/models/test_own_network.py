"""The worked example of docs/own-networks.md, and what else a package's encoder may do."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import amrclassify
from amrclassify import ModelError
from amrclassify.models.encoders import ENTRY_POINTS, encoder_named
from amrclassify.models.spec import read_spec
from amrtrain import corpora
from amrtrain.cli import main
from amrtrain.trainer import Trainer
from paths import ROOT
from toy_training import toy_recipe

PAGE = (ROOT / "docs/own-networks.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves the metadata that pip would, without pip's need for a package index."""

    def install(package, group, entries):
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[{group}]\n{entries}\n")
        monkeypatch.syspath_prepend(tmp_path)
        return info / "entry_points.txt"

    monkeypatch.chdir(tmp_path)
    yield install
    sys.modules.pop("gru_encoder", None)


def test_the_worked_example(install):
    for name, text in FILES.items():
        Path(name).write_text(text)
    group, entries = re.search(r'entry-points\."(.+)"\]\n(.+)', FILES["pyproject.toml"]).groups()
    entry_points = install("gru_encoder", group, entries.replace('"', ""))
    assert main(re.search(r"^amrtrain (.*)", PAGE, re.MULTILINE)[1].split()) == 0

    assert read_spec(Path("runs/gru.safetensors")).settings == {"hidden": 48, "stride": 8}
    model, unseen = amrclassify.load("runs/gru.safetensors", "cpu"), corpora.generate("rml2016a", 5, seed=9)
    assert np.mean(np.array(model.labels)[model.predict(unseen.windows).argmax(1)] == unseen.label) > 0.3
    entry_points.unlink()
    with pytest.raises(ModelError, match="no installed package adds the architecture 'gru'"):
        amrclassify.load("runs/gru.safetensors")


class Unusual(nn.Module):
    """With settings that are no sizes, a layer that is never used, tied weights, and layers picked by index."""

    width = 16

    def __init__(self, pairs, mode="tanh", spare=None, padding=0, norm=nn.BatchNorm1d, **others):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(256, 16), norm(16), nn.Linear(16, 16), nn.Linear(16, 16))
        self.tied, self.mode = self.layers[2], mode

    def forward(self, planes):
        return self.layers[2](getattr(torch, self.mode)(self.layers[:2](planes.flatten(1))))


def test_an_unusual_encoder_gives_after_loading_what_it_gave_in_training(install, tmp_path):
    install("unusual", ENTRY_POINTS, f"unusual = {__name__}:Unusual")
    trainer = Trainer(toy_recipe(architecture="unusual", settings={"shift": -1.5}, optimiser="muon"), "cpu")
    trainer.run(tmp_path / "unusual.safetensors")
    windows = corpora.generate("rml2016a", 1, seed=0).windows
    expected = trainer.network.eval()(torch.from_numpy(windows)[:, None]).softmax(1).detach()
    np.testing.assert_allclose(amrclassify.load("unusual.safetensors", "cpu").predict(windows), expected, atol=1e-5)


def test_only_one_installed_package_can_answer_for_a_name(install):
    install("one", ENTRY_POINTS, "conv = absent:Conv\nbroken = absent:Broken\ntwice = absent:One")
    install("other", ENTRY_POINTS, "twice = absent:Other")
    assert encoder_named("conv").__module__ == "amrclassify.models.conv"
    causes = {"broken": "does not import from absent:Broken", "twice": "uninstall one", "torch.nn:GRU": "no installed"}
    for name, cause in causes.items():
        with pytest.raises(ModelError, match=cause):
            encoder_named(name)
