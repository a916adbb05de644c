"""Reading and writing a model's file."""

import json
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from amrclassify.atomic import replacing
from amrclassify.errors import ModelError, brief
from amrclassify.file_kinds import Kind, kind_of
from amrclassify.frontend.settings import WINDOW
from amrclassify.models import limits
from amrclassify.models.catalogue import shipped_models
from amrclassify.models.encoders import BUILT_IN, stored_settings
from amrclassify.models.model import Model, choose_device
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec, read_spec


def load_file(path: Path, device: str) -> Model:
    return Model(path.stem, *read_network(path), choose_device(device))


def read_network(path: Path) -> tuple[ModelSpec, Network]:
    """A model file's network as it was trained, batch norms and all."""
    if (kind := kind_of(path)) not in (Kind.MODEL, None):
        raise ModelError(f"{path} is {kind.value}, not an amrclassify model: give a .safetensors that amrtrain wrote")
    spec = read_spec(path)
    spec = replace(spec, settings=stored_settings(spec.architecture, spec.settings))
    is_foreign = path not in shipped_models().values()  # the tests check ours, which spares each start the time
    try:
        weights = safetensors.torch.load_file(path)
        # Initial weights are drawn only to be overwritten, which must not disturb the caller's seeded generator.
        with torch.random.fork_rng([]):
            if is_foreign:
                _check_fit(spec, weights)
            network = Network(spec)
        network.load_state_dict(weights)
        is_sound = not is_foreign or _is_sound(network)
    except (SafetensorError, LookupError, TypeError, ValueError, ArithmeticError, RuntimeError) as error:
        raise ModelError(
            f"{path} holds no network that this release knows ({brief(error)}): upgrade, install it, or retrain"
        ) from error
    if not is_sound:
        raise ModelError(f"{path} has weights that give NaN or infinity: copy it again, or retrain at a lower rate")
    return spec, network


def check_storable(spec: ModelSpec, network: Network) -> None:
    """Raises, before a network is trained, what reading its file would raise afterwards."""
    limits.checked_labels(spec.labels)
    _check_fit(replace(spec, settings=json.loads(json.dumps(network.settings))), network.state_dict())


def _check_fit(spec: ModelSpec, weights: dict[str, Tensor]) -> None:
    """On a network without storage, so that no file makes us allocate much more than it holds."""
    if spec.architecture in BUILT_IN:
        limits.check_built_in_settings(spec.settings)
    with torch.device("meta"):
        wanted = {name: tuple(tensor.shape) for name, tensor in Network(spec).state_dict().items()}
    for name, shape in wanted.items():
        if name not in weights or weights[name].shape != shape or weights[name].is_complex():
            raise ValueError(f"its settings and labels call for {name} of shape {shape}, which it lacks")


def _is_sound(network: Network) -> bool:
    """Some settings, such as a stride, shape no weights, and show their faults only on a window."""
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        return False
    chirp = torch.exp(0.01j * torch.arange(WINDOW) ** 2)
    with torch.no_grad():
        logits = network.eval()(chirp[None, None])
    network.train()
    return bool(logits.isfinite().all())


def save_network(path: Path, spec: ModelSpec, network: Network) -> None:
    # Copies, since safetensors refuses tensors that share their memory.
    weights = {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}
    spec = replace(spec, settings=network.settings)
    with replacing(path) as stream:
        stream.write(safetensors.torch.save(weights, spec.to_metadata()))
