"""A model that classifies one window at a time, as ONNX, checked against ONNX Runtime."""

import json
import logging
import warnings
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from amrclassify.errors import ModelError, brief
from amrclassify.features.planes import real_unit_power
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.heads import WindowHead
from amrclassify.models.kernels.choice import plain_torch
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import corpora

TOLERANCE = 0.02  # of each probability
_LEAST_AGREEMENT = 0.99  # rounding can swap two nodes that nearly tie, in KGNN's graph or AHFN's pooling
_OPSET = 18  # the oldest that torch's exporter writes
_CHECKED_BATCH = 20  # windows; unlike the traced batch, so that a size that was frozen in shows


class Export(NamedTuple):
    content: bytes
    checked_windows: int
    agreement: float  # the share of them on which ONNX Runtime is within TOLERANCE of the network


class _Probabilities(nn.Module):
    """Float32 `(n, 128, 2)` at any scale to `(n, labels)`: `Model.predict` without complex numbers."""

    def __init__(self, network: Network, temperature: float) -> None:
        super().__init__()
        self.encoder, self.classifier, self.temperature = network.encoder, network.head.classifier, temperature

    def forward(self, windows: Tensor) -> Tensor:
        return (self.classifier(self.encoder(real_unit_power(windows[:, None]))) / self.temperature).softmax(1)


def export(name: str, spec: ModelSpec, network: Network) -> Export:
    """The ONNX file of what `read_network` gave. `name` is for messages, and `network` is frozen on the way."""
    if spec.front_end is not None:
        raise ModelError(f"{name} needs the front end, which ONNX cannot hold: export a *-rml model, or one like it")
    if spec.inputs != "iq" or not isinstance(network.head, WindowHead):
        raise ModelError(
            f"{name} needs complex arithmetic, which ONNX lacks: train with `inputs: iq` and `head: window`"
        )
    network.freeze()
    graph = _traced(name, _Probabilities(network, spec.temperature).eval())
    graph.doc_string = spec.description
    onnx.helper.set_model_props(graph, {"labels": json.dumps(spec.labels, ensure_ascii=False)})
    onnx.checker.check_model(graph)
    content = graph.SerializeToString()

    errors = _errors(content, network, spec.temperature)
    if (agreement := float(np.mean(errors <= TOLERANCE))) < _LEAST_AGREEMENT:
        raise ModelError(
            f"ONNX Runtime agrees with {name} on only {agreement:.0%} of windows, so nothing was written: "
            "keep randomness and Python's own numbers out of the encoder's forward"
        )
    return Export(content, len(errors), agreement)


def _traced(name: str, module: nn.Module) -> onnx.ModelProto:
    logging.disable(logging.WARNING)  # the exporter's notes are about torchvision and its own internals
    try:
        with plain_torch(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the check that follows is the judge
            program = torch.onnx.export(
                module,
                (torch.ones(3, WINDOW, 2),),
                input_names=["windows"],
                output_names=["probabilities"],
                dynamic_shapes=({0: torch.export.Dim("n")},),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = brief(error.__cause__ or error)
        raise ModelError(f"torch cannot export {name} ({cause}): use only operations that ONNX has") from error
    finally:
        logging.disable(logging.NOTSET)
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, which hold the paths of the user's files
    return graph


@torch.no_grad()
def _errors(content: bytes, network: Network, temperature: float) -> np.ndarray:
    """Each window's largest difference in probability, on synthetic windows whose gains span 240 dB."""
    windows = corpora.generate("rml2016a", 2, seed=0).windows
    windows = windows * np.geomspace(1e-6, 1e6, len(windows), dtype=np.float32)[:, None]
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    errors = []
    for batch in torch.from_numpy(windows).split(_CHECKED_BATCH):
        (found,) = session.run(None, {"windows": torch.view_as_real(batch).numpy()})
        expected = (network(batch[:, None]) / temperature).softmax(1).numpy()
        errors.append(np.abs(found - expected).max(1))
    return np.concatenate(errors)
