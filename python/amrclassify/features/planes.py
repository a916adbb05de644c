"""Per-sample inputs of the encoders, as pairs of real planes."""

import torch
from torch import Tensor

PAIRS = {"iq": 1, "field": 6}


def squared_magnitude(values: Tensor) -> Tensor:
    return values.real.square() + values.imag.square()


def unit_power(bags: Tensor) -> Tensor:
    """Scale each complex bag of `(bags, windows, samples)` to unit power. Silence stays zero."""
    parts = torch.view_as_real(bags)
    # Dividing by the peak first keeps the squares inside float32's range at any gain.
    parts = parts / parts.abs().amax((1, 2, 3), keepdim=True).clamp_min(torch.finfo(parts.dtype).tiny)
    power = 2 * parts.square().mean((1, 2, 3), keepdim=True)
    return torch.view_as_complex(parts * power.clamp_min(1e-12).rsqrt())


def planes(windows: Tensor, kind: str) -> Tensor:
    """Complex `(n, samples)` near unit power to float32 `(n, PAIRS[kind], samples, 2)`.

    `iq` is I and Q alone. `field` adds what does not depend on the carrier's phase (magnitude, frequency and the
    products with the conjugate one and three samples back), and the phase doubled and quadrupled.
    """
    if kind == "iq":
        return torch.view_as_real(windows)[:, None]
    magnitude = squared_magnitude(windows).sqrt()
    phasor = windows * (magnitude + 1e-6).reciprocal()
    step = windows * _delayed(phasor, 1).conj()
    leap = windows * _delayed(phasor, 3).conj()
    doubled = windows * phasor
    polar = torch.complex(2 * (magnitude - 1), 2 * step.imag / (magnitude + 0.25))
    stacked = torch.stack([windows, polar, step, leap, doubled, doubled * phasor * phasor], 1)
    return torch.view_as_real(stacked)


def _delayed(windows: Tensor, lag: int) -> Tensor:
    return torch.nn.functional.pad(windows[:, :-lag], (lag, 0))
