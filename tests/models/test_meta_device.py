"""The code that a GPU runs, on torch's meta device, which checks devices, shapes and sizes but computes nothing."""

from functools import partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import amrclassify
from amrclassify.models.catalogue import locate, shipped_models
from amrclassify.models.file import read_network
from amrclassify.models.gpu import TensorMemory, fitting_batch
from amrclassify.models.model import Model
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import corpora
from amrtrain.evaluation import judge
from scenes import noise, psk

META = torch.device("meta")
GIB = 2**30


class ReadsOnes(TorchDispatchMode):
    """A copy to the CPU, which the meta device cannot make, gives ones."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        copies = operator.overloadpacket in (torch.ops.aten._to_copy, torch.ops.aten.to)
        if copies and args[0].is_meta and torch.device("cpu") in (kwargs.get("device"), *args[1:2]):
            return torch.ones(args[0].shape, dtype=kwargs.get("dtype") or args[0].dtype)
        return operator(*args, **kwargs)


def on_meta(architecture, **settings):
    spec = ModelSpec(architecture, corpora.CORPORA["rml2016a"].labels, settings=settings)
    return Model(architecture, spec, Network(spec), META)


def test_memory_is_counted_once_and_only_while_it_is_held():
    with TensorMemory() as memory:
        first = torch.empty(1000, device=META)
        view = first[:500].add_(1)
        del first
        second = view * 2  # the view still holds all 4,000 bytes
        del view, second
        torch.empty(1200, device=META)
    assert memory.peak == 4000 + 2000


@pytest.mark.parametrize(("size", "per_signal"), [(128, 1), (256, 1100)], ids=["lone windows", "one long signal"])
def test_evaluating_the_full_ahfn_takes_under_4_gib(size, per_signal):
    model, examples = on_meta("ahfn", hidden=size, width=size), corpora.generate("rml2016a", 5, seed=0)
    with ReadsOnes(), TensorMemory() as memory:
        if per_signal == 1:
            assert len(judge(model, examples).named) == 1100
        else:
            assert len(model.embed(examples.windows[None])) == 1
    assert GIB < memory.peak < 2.5 * GIB  # all 1,100 at once would take 6 and 12


@pytest.mark.parametrize("free", [GIB // 16, GIB])
def test_a_batch_takes_under_half_of_what_is_free(monkeypatch, free):
    network, ones = on_meta("ahfn", mamba_layers=1).network, torch.ones
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (free, 80 * GIB))
    monkeypatch.setattr(torch, "ones", lambda *shape, dtype, device: ones(*shape, dtype=dtype, device=META))
    batch = fitting_batch(network, torch.device("cuda"))
    with TensorMemory() as memory:
        network.embed(ones(batch, 1, 128, dtype=torch.complex64, device=META))
    assert 0.4 * free < memory.peak <= 0.5 * free


@pytest.mark.parametrize("name", shipped_models())
def test_each_shipped_model_runs_the_pipeline_off_the_cpu(name):
    with ReadsOnes():
        model = Model(name, *read_network(locate(name)), META)
        report = amrclassify.classify(psk(8000) + noise(8000), model=model, threshold=0)
        probabilities = model.predict(noise(256).reshape(2, 128))
    assert report.label in model.labels
    assert probabilities.shape == (2, len(model.labels))


@pytest.mark.parametrize("architecture", ["conv", "kgnn", "ahfn"])
def test_every_parameter_gets_a_gradient_off_the_cpu(architecture):
    settings = {"mamba_layers": 1} if architecture == "ahfn" else {}
    network = Network(ModelSpec(architecture, ("a", "b"), "field", "pooled", settings)).to(META)
    network(torch.ones(2, 4, 128, dtype=torch.complex64, device=META)).sum().backward()
    assert all(parameter.grad.is_meta for parameter in network.parameters())


@pytest.mark.skipif(not hasattr(torch.backends.cudnn, "conv"), reason="reads the switches of torch 2.9")
def test_tf32_is_off_while_a_model_runs_and_only_then(request):
    def precisions():
        return torch.backends.cudnn.conv.fp32_precision, torch.backends.cuda.matmul.fp32_precision

    request.addfinalizer(partial(setattr, torch.backends.cuda.matmul, "fp32_precision", precisions()[1]))
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    model, seen = on_meta("conv"), []
    model.network.encoder.register_forward_hook(lambda *_: seen.append(precisions()))
    with ReadsOnes():
        model.predict(noise(128)[None])
    assert seen == [("ieee", "ieee")]
    assert precisions() == ("tf32", "tf32")
