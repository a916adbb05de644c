"""The Mamba layers of eq. 27. `Mamba` has the parameter names and shapes of mamba-ssm's class."""

import math
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from amrclassify.models.ahfn.scan import selective_scan
from amrclassify.models.kernels.causal_conv import fused_causal_conv
from amrclassify.models.kernels.choice import suits_kernels

_INITIAL_STEPS = (1e-3, 1e-1)


def plain_causal_conv(signal: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
    """SiLU of each channel of (n, nodes, channels) filtered by `taps` (taps, channels); the last tap is the newest."""
    padded = functional.pad(signal.mT, (len(taps) - 1, 0))
    return functional.silu(functional.conv1d(padded, taps.T[:, None], bias, groups=len(bias))).mT


class Mamba(nn.Module):
    """One unidirectional selective state-space mixer."""

    def __init__(self, hidden: int, states: int, taps: int, expand: int) -> None:
        super().__init__()
        inner = expand * hidden
        self.rank = math.ceil(hidden / 16)
        self.in_proj = nn.Linear(hidden, 2 * inner, bias=False)
        self.conv1d = nn.Conv1d(inner, inner, taps, groups=inner)
        self.x_proj = nn.Linear(inner, self.rank + 2 * states, bias=False)
        self.dt_proj = nn.Linear(self.rank, inner)
        steps = torch.empty(inner).uniform_(*map(math.log, _INITIAL_STEPS)).exp()
        self.dt_proj.bias = nn.Parameter(steps.expm1().log())
        self.A_log = nn.Parameter(torch.arange(1.0, states + 1).log().repeat(inner, 1))
        self.D = nn.Parameter(torch.ones(inner))
        self.out_proj = nn.Linear(inner, hidden, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        # The weights are split, not their products, so that the kernels get dense arrays without a copy.
        signal, gate = (functional.linear(features, half) for half in self.in_proj.weight.chunk(2))
        convolve = fused_causal_conv if suits_kernels(signal) else plain_causal_conv
        signal = convolve(signal, self.conv1d.weight[:, 0].T, cast(Tensor, self.conv1d.bias))
        raw_step = functional.linear(signal, self.dt_proj.weight @ self.x_proj.weight[: self.rank])
        coupling = functional.linear(signal, self.x_proj.weight[self.rank :]).unflatten(2, (2, -1))
        rates = -self.A_log.exp().T
        scanned = selective_scan(signal, raw_step, gate, coupling.to(rates.dtype), rates, self.dt_proj.bias, self.D)
        return self.out_proj(scanned)


class MambaLayer(nn.Module):
    """Normalise, mix, and add to the input."""

    def __init__(self, hidden: int, states: int, taps: int, expand: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden)
        self.mixer = Mamba(hidden, states, taps, expand)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.mixer(self.norm(features))
