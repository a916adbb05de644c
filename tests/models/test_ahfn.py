"""The whole of AHFN: its settings, precisions and devices."""

import itertools
from typing import Any

import pytest
import torch
from torch import Tensor

from amrclassify.errors import InputError
from amrclassify.models.ahfn import Ahfn


def small(pairs: int = 1, **settings: Any) -> tuple[Ahfn, Tensor]:
    torch.manual_seed(0)
    network = Ahfn(pairs, hidden=32, width=24, graph_layers=1, mamba_layers=1, dropout=0, **settings)
    return network, torch.randn(4, pairs, 128, 2)


def gradient(network: Ahfn, embeddings: Tensor) -> Tensor:
    parts = torch.autograd.grad(embeddings.float().square().sum(), list(network.parameters()))
    return torch.cat([part.flatten() for part in parts])


def test_default_size_is_the_documented_one() -> None:
    network = Ahfn()
    assert sum(parameter.numel() for parameter in network.parameters()) == 791_570
    assert network(torch.randn(1, 1, 128, 2)).shape == (1, network.width)


@pytest.mark.parametrize(("mrnf", "astd", "tamsfn"), list(itertools.product([True, False], repeat=3)))
def test_every_ablation_trains_all_its_parameters(mrnf: bool, astd: bool, tamsfn: bool) -> None:
    network, planes = small(3, mrnf=mrnf, astd=astd, tamsfn=tamsfn)
    embeddings = network(planes)
    embeddings.square().sum().backward()
    assert embeddings.shape == (4, 24)
    assert [name for name, value in network.named_parameters() if not value.grad.abs().sum() > 0] == []
    modules = {type(module).__name__ for module in network.modules()}
    assert [name in modules for name in ("Mrnf", "Astd", "StructureAwareLayer", "Mamba")] == [mrnf, astd, *[tamsfn] * 2]


@pytest.mark.parametrize("per_window", [True, False])
def test_a_window_is_embedded_without_regard_to_its_batch(per_window: bool) -> None:
    network, planes = small(standardise_per_window=per_window)
    planes[0], planes[1] = 0, torch.nan
    together = network.eval()(planes)
    assert together[[0, 2, 3]].isfinite().all()
    torch.testing.assert_close(together[2:3], network(planes[2:3]))


def test_kernels_match_plain_torch_through_the_network() -> None:
    network, planes = small()
    torch.testing.assert_close(network(planes), network.double()(planes.double()).float())


def test_bfloat16_autocast_stays_close_to_float32() -> None:
    network, planes = small()
    with torch.autocast("cpu", torch.bfloat16):
        coarse = network(planes)
    exact = network(planes)
    torch.testing.assert_close(coarse.float(), exact, rtol=0, atol=0.02)
    assert torch.cosine_similarity(gradient(network, coarse), gradient(network, exact), 0) > 0.98


def test_compiles_to_one_graph() -> None:
    network, planes = small()
    compiled = torch.compile(network, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(gradient(network, compiled(planes)), gradient(network, network(planes)))


@pytest.mark.parametrize("settings", [{"hidden": 40}, {"hidden": 0}, {"reach": 0}, {"grids": []}, {"pool_ratios": [2]}])
def test_bad_settings_are_named(settings: dict[str, Any]) -> None:
    with pytest.raises(InputError, match=next(iter(settings))):
        Ahfn(**settings)


@pytest.mark.parametrize("shape", [(2, 1, 256, 2), (2, 2, 128, 2), (128, 2)])
def test_bad_shapes_are_refused(shape: tuple[int, ...]) -> None:
    with pytest.raises(InputError, match="shape"):
        small()[0](torch.zeros(shape))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_matches_the_cpu() -> None:
    network, planes = small()
    torch.testing.assert_close(network(planes), network.cuda()(planes.cuda()).cpu(), rtol=1e-2, atol=1e-3)
