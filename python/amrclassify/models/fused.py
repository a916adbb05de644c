"""Frozen encoders as single Numba kernels, for inference on a CPU. The torch modules are their reference."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from amrclassify.errors import InputError, ModelError
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.kernels.convolutions import GELU, LINEAR, RELU, Layer, convolve
from amrclassify.models.kernels.products import HAS_BFLOAT16, TILE

_ACTIVATIONS = {nn.ReLU: RELU, nn.GELU: GELU}


class Stage(NamedTuple):
    weight: Tensor  # (outputs, taps, inputs)
    bias: Tensor
    stride: int
    padding: int
    activation: nn.Module | None


class FusedConvolutions(nn.Module):
    """Planes `(n, pairs, 128, 2)` to `(n, channels, time)`, where time is 1 if `averaged`."""

    def __init__(self, stages: Iterable[Stage], averaged: bool, bfloat16: bool) -> None:
        super().__init__()
        self._averaged, self._paired = averaged, bfloat16 and HAS_BFLOAT16
        layers: list[Layer] = []
        length, spare, self._channels = WINDOW, 0, 0
        for weight, bias, stride, padding, following in stages:
            if padding < 0 or (layers and weight.shape[2] != self._channels):
                raise ModelError(f"a layer of shape {tuple(weight.shape)} does not fit the one before it: retrain")
            self._channels, taps, _ = weight.shape
            spare_inputs, spare = spare, -self._channels % TILE
            weight = nn.functional.pad(weight.detach(), (0, spare_inputs, 0, 0, 0, spare)).flatten(1).contiguous()
            words = weight.bfloat16().view(torch.int32).numpy().view(np.uint32) if self._paired else weight.numpy()
            # The kernel does not check bounds.
            if not (1 <= stride <= WINDOW and 1 <= taps <= length + 2 * padding):
                raise ModelError(f"a layer of {taps} taps and stride {stride} cannot take {length} steps: retrain")
            length = (length + 2 * padding - taps) // stride + 1
            activation = _ACTIVATIONS[type(following)] if following else LINEAR
            bias = nn.functional.pad(bias.detach(), (0, spare))
            layers.append(Layer(words, bias.numpy(), words.shape[1] // taps, stride, padding, length, activation))
        self._layers = tuple(layers)
        self._shape = layers[0].inputs // (1 if self._paired else 2), WINDOW, 2

    def forward(self, planes: Tensor) -> Tensor:
        if planes.shape[1:] != self._shape or planes.dtype != torch.float32:
            raise InputError(f"the network got {planes.dtype} planes {tuple(planes.shape)}: give float32 {self._shape}")
        # Torch's memory is always aligned alike, on which the rounding of the products that follow may depend.
        output = planes.new_empty(len(planes), self._channels, 1 if self._averaged else self._layers[-1].length)
        convolve(planes.contiguous().numpy(), self._layers, self._paired, self._averaged, output.numpy())
        return output
