"""Spectral lines and repetition: evidence that builds up over a bag and that one window is too short to show."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from amrclassify.features.line_kernels import line_shares
from amrclassify.features.planes import for_kernels, squared_magnitude

LINE_STATISTICS = 22
_SHORTEST_REPEAT = 24  # samples; closer ones are correlated by the pulse shape alone


def line_statistics(*groups: Tensor) -> Tensor:
    """Complex `(bags, length)` at unit power to float32 `(bags, LINE_STATISTICS)`, each of order one.

    The M-th power of M-PSK holds a carrier line, and its staggered and rotating relatives hold two. The envelope of
    a linear mode, and the squared frequency of FSK, hold a line at the symbol rate. OFDM repeats its prefix.
    Several groups, each with its own length, give their rows in turn.
    """
    return (torch.cat([_line_shares(samples) for samples in groups]) + 1e-5).log() / 2 + 2


def _line_shares(samples: Tensor) -> Tensor:
    if (array := for_kernels(samples)) is None:
        return plain_line_shares(samples)
    line_shares(array, _SHORTEST_REPEAT, shares := np.empty((len(array), LINE_STATISTICS), np.float32))
    return torch.from_numpy(shares)


def plain_line_shares(samples: Tensor) -> Tensor:
    length = samples.shape[1]
    power = squared_magnitude(samples)
    second = samples * samples
    fourth = second * second
    eighth = fourth * fourth * (power + 1e-3).pow(-3)
    power_shares = _shares(torch.fft.fft(torch.stack([samples, second, fourth, eighth], 1)))

    frequency = (samples * samples.roll(1, 1).conj()).imag / (power + 0.25)
    frequency = frequency - frequency.mean(1, keepdim=True)
    rhythms = torch.stack([power, frequency.square()], 1)
    rhythm_shares = _shares(torch.fft.rfft(rhythms - rhythms.mean(2, keepdim=True)))
    slow = length // 16  # bins of fading and keying, below the symbol rate of a linear mode

    lagged = torch.fft.ifft(squared_magnitude(torch.fft.fft(samples, 2 * length)))[:, _SHORTEST_REPEAT:length]
    shares = [
        _strongest_lines(power_shares).flatten(1),
        _strongest_lines(rhythm_shares[..., slow:]).flatten(1),
        rhythm_shares[..., :slow].sum(2),
        squared_magnitude(lagged).amax(1, keepdim=True) / length**2,
        torch.full_like(power[:, :1], 1 / length),
    ]
    return torch.cat(shares, 1)


def _shares(spectra: Tensor) -> Tensor:
    power = squared_magnitude(spectra)
    return power / power.sum(-1, keepdim=True).clamp_min(1e-12)


def _strongest_lines(shares: Tensor) -> Tensor:
    """The share of the strongest line, of the next one apart from it, and of the strongest smeared by drift."""
    cells = F.avg_pool1d(shares, 2, 1) * 2
    first, position = cells.max(-1, keepdim=True)
    beside = (position + torch.arange(-4, 5, device=shares.device)) % cells.shape[-1]
    second = cells.scatter(-1, beside, 0.0).amax(-1, keepdim=True)
    smeared = F.avg_pool1d(shares, 12, 6).amax(-1, keepdim=True) * 12
    return torch.cat([first, second, smeared], -1)
