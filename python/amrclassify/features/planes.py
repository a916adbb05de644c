"""Per-sample inputs of the encoders, as pairs of real planes."""

import numpy as np
import torch
from torch import Tensor

from amrclassify.features.plane_kernels import fill_field_planes, scale_to_unit_power
from amrclassify.jit import check_shapes

PAIRS = {"iq": 1, "field": 6}


def squared_magnitude(values: Tensor) -> Tensor:
    return values.real.square() + values.imag.square()


def for_kernels(samples: Tensor) -> np.ndarray | None:
    """The samples as a dense array, if a kernel can stand in for the plain torch code, which is its reference."""
    suits = samples.is_cpu and samples.dtype == torch.complex64 and samples.numel() and not samples.requires_grad
    return np.ascontiguousarray(samples.numpy(force=True)) if suits else None


def unit_power(bags: Tensor) -> Tensor:
    """Scale each complex bag of `(bags, windows, samples)` to unit power. Denormals are silence, which is zero."""
    if (array := for_kernels(bags)) is None:
        return plain_unit_power(bags)
    scaled = np.empty_like(array)
    scale_to_unit_power(*(each.reshape(len(array), -1).view(np.float32) for each in (array, scaled)))
    return torch.from_numpy(scaled)


def plain_unit_power(bags: Tensor) -> Tensor:
    return torch.view_as_complex(real_unit_power(torch.view_as_real(bags)))


def real_unit_power(parts: Tensor) -> Tensor:
    """The same on real `(bags, windows, samples, 2)`, since ONNX has no complex arithmetic."""
    # Dividing by the peak first keeps the squares inside float32's range at any gain.
    peak = parts.abs().amax((1, 2, 3), keepdim=True)
    parts = parts / peak.masked_fill(peak < torch.finfo(parts.dtype).tiny, torch.inf)
    power = 2 * parts.square().mean((1, 2, 3), keepdim=True)
    return parts * power.clamp_min(1e-12).rsqrt()


def planes(windows: Tensor, kind: str) -> Tensor:
    """Complex `(n, samples)` near unit power to float32 `(n, PAIRS[kind], samples, 2)`.

    `iq` is I and Q alone. `field` adds what does not depend on the carrier's phase (magnitude, frequency and the
    products with the conjugate one and three samples back), and the phase doubled and quadrupled.
    """
    if kind == "iq":
        return torch.view_as_real(windows)[:, None]
    if (array := for_kernels(windows)) is None:
        return plain_field_planes(windows)
    check_shapes("planes", "n samples", [array])
    output = np.empty((len(array), PAIRS[kind], array.shape[1], 2), np.float32)
    fill_field_planes(array.view(np.float32), output.reshape(len(array), PAIRS[kind], -1))
    return torch.from_numpy(output)


def plain_field_planes(windows: Tensor) -> Tensor:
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
