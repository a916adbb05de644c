"""Reading and writing a model's file."""

from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch

from amrclassify.atomic import replacing
from amrclassify.errors import ModelError
from amrclassify.models.model import Model, choose_device
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec, read_spec


def load_file(path: Path, device: str) -> Model:
    return Model(path.stem, *read_network(path), choose_device(device))


def read_network(path: Path) -> tuple[ModelSpec, Network]:
    """A model file's network as it was trained, batch norms and all."""
    spec = read_spec(path)
    try:
        # Initial weights are drawn only to be overwritten, which must not disturb the caller's seeded generator.
        with torch.random.fork_rng([]):
            network = Network(spec)
        network.load_state_dict(safetensors.torch.load_file(path))
    except (KeyError, TypeError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:120]
        raise ModelError(f"{path} holds no network that this release knows ({cause}): upgrade or retrain") from error
    return spec, network


def save_network(path: Path, spec: ModelSpec, network: Network) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    spec = replace(spec, settings=network.settings)
    with replacing(path) as stream:
        stream.write(safetensors.torch.save(weights, spec.to_metadata()))
