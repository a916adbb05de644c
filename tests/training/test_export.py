"""`amrtrain export`, judged by ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import amrclassify
from amrclassify import ModelError
from amrclassify.models.file import save_network
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import corpora
from amrtrain.cli import main

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("onnxscript")


def exported(model, path):
    assert main(["export", str(model), "-o", str(path)]) == 0
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def predict(windows):
        return session.run(["probabilities"], {"windows": np.stack([windows.real, windows.imag], 2)})[0]

    return predict, json.loads(session.get_modelmeta().custom_metadata_map["labels"])


@pytest.mark.parametrize("name", ["conv-rml", "kgnn-rml", "ahfn-rml"])
def test_a_shipped_model_agrees_with_predict_at_any_scale(tmp_path, name):
    predict, labels = exported(name, tmp_path / "model.onnx")
    model, windows = amrclassify.load(name, "cpu"), corpora.generate("rml2016a", 3, seed=5).windows
    windows *= 10 ** np.random.default_rng(0).uniform(-25, 25, (len(windows), 1)).astype(np.float32)
    assert labels == model.labels
    assert np.mean(np.abs(predict(windows) - model.predict(windows)).max(1) <= 0.02) >= 0.99
    silence = np.zeros((1, 128), np.complex64)
    assert predict(silence).sum() == pytest.approx(1, abs=1e-5)
    assert str(Path(amrclassify.__file__).parent).encode() not in (tmp_path / "model.onnx").read_bytes()


def small(**changes):
    torch.manual_seed(0)
    spec = ModelSpec("conv", ("pager", "télémétrie"), settings={"layers": [[8, 4, 2]]}, **changes)
    return spec, Network(spec)


def test_a_users_model_keeps_its_labels_and_its_temperature(tmp_path):
    save_network(tmp_path / "own.safetensors", *small(temperature=0.1))
    predict, labels = exported(tmp_path / "own.safetensors", tmp_path / "own.onnx")
    windows = corpora.generate("rml2016a", 1, seed=5).windows
    assert labels == ["pager", "télémétrie"]
    np.testing.assert_allclose(predict(windows), amrclassify.load(tmp_path / "own.safetensors").predict(windows), 1e-3)


def test_a_network_that_exports_to_something_else_is_refused():
    from amrtrain.onnx_export import export

    spec, network = small()
    network.encoder.register_forward_hook(lambda _, __, embeddings: embeddings + 20 * torch.rand_like(embeddings))
    with pytest.raises(ModelError, match="agrees with own on only"):
        export("own", spec, network)


@pytest.mark.parametrize(("name", "cause"), [("conv-field", "front end"), ("pooled.safetensors", "head: window")])
def test_what_onnx_cannot_hold_is_refused(tmp_path, monkeypatch, capsys, name, cause):
    monkeypatch.chdir(tmp_path)
    save_network(Path("pooled.safetensors"), *small(head="pooled"))
    assert main(["export", name, "-o", "model.onnx"]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("model.onnx").exists()
