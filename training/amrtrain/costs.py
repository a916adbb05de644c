"""What a model costs to run on one window: the columns of the AHFN paper's Table 5."""

import statistics
import time

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from amrclassify.frontend.settings import WINDOW
from amrclassify.models.kernels.choice import plain_torch
from amrclassify.models.model import Model
from amrclassify.models.network import Network

_TIMED_CALLS = 21


def costs(network: Network, model: Model) -> dict[str, float | str]:
    """`network` is the model's as it was trained, on the CPU; `model` is timed on its own device.

    FLOPs are those of matrix products and convolutions, at two for each multiply-accumulate.
    """
    window = np.exp(0.01j * np.arange(WINDOW) ** 2).astype(np.complex64)[None]
    with torch.no_grad(), plain_torch(), FlopCounterMode(display=False) as counter:
        network.eval()(torch.from_numpy(window)[None])
    seconds = []
    for _ in range(_TIMED_CALLS):
        started = time.perf_counter()
        model.predict(window)  # which waits for a GPU's answer
        seconds.append(time.perf_counter() - started)
    return {
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "flops": counter.get_total_flops(),
        "latency_ms": 1e3 * statistics.median(seconds),
        "device": str(model.device),
    }
