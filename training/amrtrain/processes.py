"""The processes that `torchrun` starts. Each takes its share of every batch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed, nn

from amrclassify.models.model import choose_device


@dataclass(frozen=True)
class Processes:
    device: torch.device  # this one's
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Only the first process writes and prints."""
        return self.rank == 0

    @property
    def share(self) -> slice:
        return slice(self.rank, None, self.count)

    def synchronised(self, network: nn.Module) -> nn.Module:
        """The network, with gradients that are averaged over all processes."""
        return network if self.count == 1 else nn.parallel.DistributedDataParallel(network)

    def total(self, value: float) -> float:
        if self.count == 1:
            return value
        summed = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.all_reduce(summed)
        return summed.item()


@contextmanager
def joined(device_name: str) -> Iterator[Processes]:
    """This process among those of its `torchrun`, each on its own GPU; or alone."""
    device = choose_device(device_name)
    if not distributed.is_torchelastic_launched():
        yield Processes(device)
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Processes(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
