"""The selective scan: a Numba kernel on the CPU; on CUDA mamba-ssm's where it works, else plain torch."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from amrclassify.errors import brief
from amrclassify.models.kernels.choice import suits_kernels
from amrclassify.models.kernels.selective_scan import fused_scan

Scan = Callable[..., Tensor]

_cuda_scans: dict[torch.device, Scan] = {}


def plain_scan(
    signal: Tensor, raw_step: Tensor, gate: Tensor, coupling: Tensor, rates: Tensor, step_bias: Tensor, skip: Tensor
) -> Tensor:
    """h_t = exp(step_t A) h_(t-1) + step_t B_t x_t and y_t = (C_t . h_t + D x_t) silu(gate_t).

    signal (x), raw_step and gate are (n, nodes, channels), and step = softplus(raw_step + step_bias).
    coupling (n, nodes, 2, states) holds B and C; rates (A, negative) is (states, channels); skip is D.
    """
    step = functional.softplus(raw_step + step_bias)
    decays = (step[:, :, None] * rates).exp()
    drives = (step * signal)[:, :, None] * coupling[:, :, 0, :, None]
    states = [torch.zeros_like(drives[:, 0])]
    for decay, drive in zip(decays.unbind(1), drives.unbind(1), strict=True):
        states.append(torch.addcmul(drive, decay, states[-1]))
    read = (torch.stack(states[1:], 1) * coupling[:, :, 1, :, None]).sum(2)
    return ((read + skip * signal) * functional.silu(gate)).to(signal.dtype)


def _mamba_ssm_scan(
    signal: Tensor, raw_step: Tensor, gate: Tensor, coupling: Tensor, rates: Tensor, step_bias: Tensor, skip: Tensor
) -> Tensor:
    from mamba_ssm.ops.selective_scan_interface import selective_scan_fn

    b, c = (part.mT.to(signal.dtype) for part in coupling.unbind(2))
    return selective_scan_fn(
        signal.mT, raw_step.mT, rates.T.contiguous(), b, c, skip, z=gate.mT, delta_bias=step_bias, delta_softplus=True
    ).mT


def choose_cuda_scan(device: torch.device) -> Scan:
    """mamba-ssm's scan if it runs and agrees with ours on a small case, else ours."""
    generator = torch.Generator().manual_seed(0)
    shapes = [(2, 32, 16)] * 3 + [(2, 32, 2, 4), (4, 16), (16,), (16,)]
    case = [torch.rand(shape, generator=generator).to(device) - 1 for shape in shapes]
    try:
        theirs = _mamba_ssm_scan(*case)
    except ModuleNotFoundError:
        return plain_scan
    except Exception as error:  # it imports without its CUDA extension, and what it then raises depends on its release
        warnings.warn(f"mamba-ssm's scan does not run here ({brief(error)}), so it is not used", stacklevel=2)
        return plain_scan
    if torch.allclose(theirs, plain_scan(*case), rtol=1e-3, atol=1e-4):
        return _mamba_ssm_scan
    warnings.warn("mamba-ssm's scan gives wrong results here, so it is not used; reinstall it", stacklevel=2)
    return plain_scan


def selective_scan(signal: Tensor, *terms: Tensor) -> Tensor:
    """`plain_scan`, by the quickest means that the device has."""
    if signal.is_cuda:
        if signal.device not in _cuda_scans:
            _cuda_scans[signal.device] = choose_cuda_scan(signal.device)
        return _cuda_scans[signal.device](signal, *terms)
    return (fused_scan if suits_kernels(signal) else plain_scan)(signal, *terms)
