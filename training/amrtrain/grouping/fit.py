"""The recipe for `amrclassify/frontend/grouping.safetensors`."""

import multiprocessing
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from amrtrain.grouping.pairs import Pairs, pairs_of

_HIDDEN = 128
_EPOCHS = 30
_BATCH = 512
_HELD_OUT = 0.05  # of the scenes


def gather_pairs(scenes: int, seed: int, jobs: int, progress: Callable[[int], None]) -> Pairs:
    """In the order of their scenes."""
    found = []
    with multiprocessing.get_context("spawn").Pool(jobs) as pool:
        for done, pairs in enumerate(pool.imap(pairs_of, ([seed, number] for number in range(scenes)), 16), 1):
            found += [pairs] if len(pairs.is_one) else []
            progress(done)
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def fit(pairs: Pairs, seed: int) -> tuple[dict[str, np.ndarray], tuple[float, float]]:
    """The weights of both networks, and the shares of held-out pairs that the second wrongly parts and joins."""
    torch.manual_seed(seed)
    by_boxes, _ = _fit("boxes", pairs.boxes, pairs.is_one)
    by_waveforms, errors = _fit("waveforms", np.hstack([pairs.boxes, pairs.waveforms]), pairs.is_one)
    return by_boxes | by_waveforms, errors


def _fit(name: str, features: np.ndarray, answers: np.ndarray) -> tuple[dict[str, np.ndarray], tuple[float, float]]:
    mean, spread = features.mean(0), features.std(0) + 1e-3
    inputs, targets = torch.from_numpy((features - mean) / spread), torch.from_numpy(answers).float()
    taught = len(inputs) - int(_HELD_OUT * len(inputs)) - 1
    layers = [nn.Linear(inputs.shape[1], _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, 1)]
    network = nn.Sequential(layers[0], nn.ReLU(), nn.Dropout(0.1), layers[1], nn.ReLU(), layers[2], nn.Flatten(0))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    batches = -(-taught // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=_EPOCHS * batches)
    for _ in range(_EPOCHS):
        for batch in torch.randperm(taught).split(_BATCH):
            # Real transmitters differ from ours, so no feature may be trusted to its last digit.
            blurred = inputs[batch] + 0.1 * torch.randn(len(batch), inputs.shape[1])
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(network(blurred), targets[batch]).backward()
            optimiser.step()
            schedule.step()
    joined, is_one = (network.eval()(inputs[taught:]) > 0).numpy(), answers[taught:]
    weights = {
        f"{name}.{index}.{kind}": value.detach().numpy().copy()
        for index, layer in enumerate(layers)
        for kind, value in layer.named_parameters()
    }
    weights[f"{name}.0.weight"] /= spread
    weights[f"{name}.0.bias"] -= weights[f"{name}.0.weight"] @ mean
    return weights, (
        float((~joined & is_one).sum() / max(is_one.sum(), 1)),
        float((joined & ~is_one).sum() / max((~is_one).sum(), 1)),
    )
