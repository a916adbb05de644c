"""What inference on a GPU needs: batches that fit its memory, and arithmetic as exact as a CPU's."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from amrclassify.frontend.settings import WINDOW
from amrclassify.models.network import Network

_LARGEST_BATCH = 4096  # windows
_MOST_BYTES = 2 * 2**30  # a larger batch is no faster, and other programs share the GPU
_SHARE_OF_FREE = 0.5  # the rest is for cuDNN's workspaces and the allocator's slack
_TRIAL_WINDOWS = 4

_precision_lock = threading.RLock()


class TensorMemory(TorchDispatchMode):
    """Counts the bytes of the tensors that this thread makes inside the block, on any device. `peak` is their most."""

    def __init__(self) -> None:
        super().__init__()
        self.peak = self._live = 0

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        output = operator(*args, **(kwargs or {}))
        given = _storages((args, kwargs))  # a view, or a result in place, takes nothing new
        for key, storage in _storages(output).items():
            if key not in given:
                self._count(storage.nbytes())
                weakref.finalize(storage, self._count, -storage.nbytes())
        return output

    def _count(self, change: int) -> None:
        self._live += change
        self.peak = max(self.peak, self._live)


def _storages(values: Any) -> dict[int, torch.UntypedStorage]:
    storages = [value.untyped_storage() for value in tree_leaves(values) if isinstance(value, Tensor)]
    return {id(storage): storage for storage in storages}


@torch.no_grad()
def fitting_batch(network: Network, device: torch.device) -> int:
    """How many windows the frozen `network` may take at once, from a trial and the memory that is free on `device`."""
    free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else float("inf")
    with TensorMemory() as memory:
        network.embed(torch.ones(_TRIAL_WINDOWS, 1, WINDOW, dtype=torch.complex64, device=device))
    fitting = min(_SHARE_OF_FREE * free, _MOST_BYTES) * _TRIAL_WINDOWS / memory.peak
    return int(min(max(fitting, 1), _LARGEST_BATCH))


@contextmanager
def without_tf32() -> Iterator[None]:
    """TF32 keeps 10 bits of a float32's 23, and cuDNN uses it by default. The user's settings come back afterwards."""
    backends: Any = torch.backends
    switches: list[tuple[Any, str, Any]]
    if hasattr(backends.cudnn, "conv"):  # from torch 2.9, where reading the older switches can raise
        switches = [(owner, "fp32_precision", "ieee") for owner in (backends.cudnn.conv, backends.cuda.matmul)]
    else:
        switches = [(owner, "allow_tf32", False) for owner in (backends.cudnn, backends.cuda.matmul)]
    with _precision_lock:  # the switches are the whole process's, and each block has a thread of its own
        before = [getattr(owner, name) for owner, name, _ in switches]
        try:
            for owner, name, exact in switches:
                setattr(owner, name, exact)
            yield
        finally:
            for (owner, name, _), value in zip(switches, before, strict=True):
                setattr(owner, name, value)
