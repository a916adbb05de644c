"""The default model's kernel against plain torch. It uses Numba's internals, which an upgrade may change."""

import torch

from amrclassify.features.planes import PAIRS
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.catalogue import locate
from amrclassify.models.file import read_network

_WINDOWS = 19  # the kernel takes sixteen at a time, so these are a full set and a part of one


def kernel_error() -> float:
    """The largest difference between the two embeddings of some noise, as a share of the largest value."""
    spec, network = read_network(locate("default"))
    plain = network.freeze().encoder
    planes = torch.randn(_WINDOWS, PAIRS[spec.inputs], WINDOW, 2, generator=torch.Generator().manual_seed(0))
    expected = plain(planes)
    return float((plain.fused(bfloat16=False)(planes) - expected).abs().max() / expected.abs().max())
