"""AHFN's Numba kernels and their plain torch twins, forward and backward."""

import sys
from collections.abc import Callable, Sequence
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor
from torch.nn import functional

from amrclassify import InputError
from amrclassify.features.temporal_graph import TemporalGraph
from amrclassify.models.ahfn.mamba import Mamba, plain_causal_conv
from amrclassify.models.ahfn.messages import plain_messages
from amrclassify.models.ahfn.scan import choose_cuda_scan, plain_scan
from amrclassify.models.kernels.band_messages import fused_messages
from amrclassify.models.kernels.causal_conv import fused_causal_conv
from amrclassify.models.kernels.selective_scan import fused_scan

Function = Callable[..., Tensor]
TOLERANCES = {torch.float32: 5e-5, torch.bfloat16: 1e-2}
MAMBA_SSM = "mamba_ssm.ops.selective_scan_interface"


def normal(*shapes: tuple[int, ...]) -> list[Tensor]:
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator) for shape in shapes]


def assert_agree(function: Function, reference: Function, inputs: Sequence[Tensor]) -> None:
    """The output and every gradient match a float64 reference, relative to their largest value."""
    ours = [tensor.clone().requires_grad_() for tensor in inputs]
    exact = [tensor.double().requires_grad_() for tensor in inputs]
    output, expected = function(*ours), reference(*exact)
    assert output.dtype == inputs[0].dtype
    upstream = normal(output.shape)[0].to(output.dtype)
    found = [output, *torch.autograd.grad(output, ours, upstream)]
    wanted = [expected, *torch.autograd.grad(expected, exact, upstream.double())]
    for value, target in zip(found, wanted, strict=True):
        assert (value - target).abs().max() <= TOLERANCES[output.dtype] * target.abs().max()


def sequential_scan(u: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor, d: Tensor, **options: Tensor) -> Tensor:
    """The recurrence a step at a time, with mamba-ssm's signature and layout: time last, A as (channels, states)."""
    assert options["delta_softplus"]
    state, outputs = u.new_zeros(len(u), *a.shape), []
    for t in range(u.shape[2]):
        step = functional.softplus(delta[..., t] + options["delta_bias"])
        state = torch.exp(step[..., None] * a) * state + torch.einsum("nd,ns->nds", step * u[..., t], b[..., t])
        outputs.append(torch.einsum("nds,ns->nd", state, c[..., t]) + d * u[..., t])
    return torch.stack(outputs, 2) * functional.silu(options["z"])


def reference_scan(*inputs: Tensor) -> Tensor:
    x, step, gate, coupling, rates, bias, skip = inputs
    b, c = coupling.permute(2, 0, 3, 1)
    return sequential_scan(x.mT, step.mT, rates.T, b, c, skip, z=gate.mT, delta_bias=bias, delta_softplus=True).mT


def scan_case(dtype: torch.dtype = torch.float32, scale: float = 1) -> list[Tensor]:
    *activations, coupling, rates, bias, skip = normal(*[(2, 128, 32)] * 3, (2, 128, 2, 5), (5, 32), (32,), (32,))
    return [*((scale * tensor).to(dtype) for tensor in activations), coupling, -rates.exp(), 3 * bias - 3, skip]


def messages_case(dtype: torch.dtype, reach: int, scale: float = 1) -> list[Tensor]:
    projected, *terms, scores = normal((2, 48, 4, 32), (48, 2, 32), (2 * reach, 32), (2, 32), (2 * reach, 48))
    terms[-1] /= 4 * scale
    return [(scale * projected).to(dtype), *terms, scores.masked_fill(~TemporalGraph(48, reach).occupied(), -1e30)]


@pytest.mark.parametrize("scan", [fused_scan, plain_scan], ids=["fused", "plain"])
@pytest.mark.parametrize(("dtype", "scale"), [(torch.float32, 1), (torch.float32, 100), (torch.bfloat16, 1)])
def test_scan_matches_the_sequential_recurrence(scan: Function, dtype: torch.dtype, scale: float) -> None:
    assert_agree(scan, reference_scan, scan_case(dtype, scale))


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(("reach", "scale"), [(1, 1), (7, 1), (7, 100), (20, 1)])
def test_fused_messages_match_plain_torch(dtype: torch.dtype, reach: int, scale: float) -> None:
    assert_agree(fused_messages, plain_messages, messages_case(dtype, reach, scale))


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("taps", [1, 4])
def test_fused_convolution_matches_torch(dtype: torch.dtype, taps: int) -> None:
    signal, *weights = normal((2, 20, 32), (taps, 32), (32,))
    assert_agree(fused_causal_conv, plain_causal_conv, [signal.to(dtype), *weights])


KERNEL_CASES = {
    "scan": (fused_scan, scan_case()),
    "messages": (fused_messages, messages_case(torch.float32, 3)),
    "convolution": (fused_causal_conv, normal((2, 20, 32), (4, 32), (32,))),
}


@pytest.mark.parametrize(("kernel", "case"), KERNEL_CASES.values(), ids=KERNEL_CASES)
@torch.no_grad()
def test_an_input_of_another_shape_or_type_never_reaches_a_kernel(kernel: Function, case: list[Tensor]) -> None:
    for position, tensor in enumerate(case):
        for wrong in (tensor[..., 1:], tensor[None], tensor.double(), tensor.to(torch.int16)):
            with pytest.raises(InputError, match="the kernel"):
                kernel(*case[:position], wrong, *case[position + 1 :])
    with pytest.raises(InputError, match="multiple of 16"):
        kernel(*(tensor[..., :24] if tensor.shape[-1] == 32 else tensor for tensor in case))


def test_mamba_uses_its_parameters_as_mamba_ssm_does() -> None:
    mamba, (features,) = Mamba(32, states=5, taps=4, expand=2), normal((2, 40, 32))
    assert {name: tuple(value.shape) for name, value in mamba.state_dict().items()} == {
        "A_log": (64, 5),
        "D": (64,),
        "in_proj.weight": (128, 32),
        "conv1d.weight": (64, 1, 4),
        "conv1d.bias": (64,),
        "x_proj.weight": (12, 64),
        "dt_proj.weight": (64, 2),
        "dt_proj.bias": (64,),
        "out_proj.weight": (32, 64),
    }
    x, z = mamba.in_proj(features).mT.chunk(2, 1)
    x = functional.silu(mamba.conv1d(functional.pad(x, (3, 0))))
    low_rank, b, c = mamba.x_proj(x.mT).mT.split([2, 5, 5], 1)
    delta, options = mamba.dt_proj.weight @ low_rank, {"z": z, "delta_bias": mamba.dt_proj.bias, "delta_softplus": True}
    expected = mamba.out_proj(sequential_scan(x, delta, -mamba.A_log.exp(), b, c, mamba.D, **options).mT)
    torch.testing.assert_close(mamba(features), expected)


def test_mamba_ssm_is_used_when_it_agrees(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, MAMBA_SSM, SimpleNamespace(selective_scan_fn=sequential_scan))
    scan = choose_cuda_scan(torch.device("cpu"))
    assert scan is not plain_scan
    assert_agree(scan, plain_scan, scan_case())


def test_mamba_ssm_is_passed_over_when_absent_or_wrong(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, MAMBA_SSM, None)
    assert choose_cuda_scan(torch.device("cpu")) is plain_scan
    monkeypatch.setitem(sys.modules, MAMBA_SSM, SimpleNamespace(selective_scan_fn=lambda u, *_, **__: u))
    with pytest.warns(UserWarning, match="wrong results"):
        assert choose_cuda_scan(torch.device("cpu")) is plain_scan


@pytest.mark.parametrize("error", [RuntimeError, AttributeError, ImportError])
def test_mamba_ssm_is_passed_over_without_its_extension(monkeypatch: pytest.MonkeyPatch, error: type) -> None:
    def without_extension(*arguments: Tensor, **options: Tensor) -> Tensor:
        raise error("selective_scan_cuda is not installed")

    monkeypatch.setitem(sys.modules, MAMBA_SSM, SimpleNamespace(selective_scan_fn=without_extension))
    with pytest.warns(UserWarning, match="selective_scan_cuda is not installed"):
        assert choose_cuda_scan(torch.device("cpu")) is plain_scan


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_scan_matches_the_sequential_recurrence() -> None:
    scan = choose_cuda_scan(torch.device("cuda"))
    assert_agree(lambda *inputs: scan(*(tensor.cuda() for tensor in inputs)).cpu(), reference_scan, scan_case())
