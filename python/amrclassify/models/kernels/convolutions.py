"""A stack of convolutions along time, fused for inference. Each lane is a window, so none affects another."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from amrclassify.models.kernels.lane_math import gelu, inlined, kernel, scratch
from amrclassify.models.kernels.lanes import LANES, bfloat16_pair, load, maximum, spread, store
from amrclassify.models.kernels.products import COLUMNS, TILE, multiply

LINEAR, RELU, GELU = range(3)


class Layer(NamedTuple):
    weights: ndarray  # (outputs, taps * inputs), where outputs is a multiple of TILE; uint32 for pairs of bfloat16
    bias: ndarray
    inputs: int  # in words, as the weights' columns are
    stride: int
    padding: int
    length: int  # of the output
    activation: int


@inlined
def _emit(sums: ndarray, channels: int, steps: int, activation: int, paired: bool, target: ndarray, row: int) -> None:
    """Activate up to TILE time steps of `sums`, and append them to `target` from `row` on."""
    for step in range(steps):
        for channel in range(0, channels, 2):
            first, second = load(sums, (channel, step * LANES)), load(sums, (channel + 1, step * LANES))
            if activation == RELU:
                first, second = maximum(0.0, first), maximum(0.0, second)
            elif activation == GELU:
                first, second = gelu(first), gelu(second)
            if paired:
                store(target, (row, 0), bfloat16_pair(first, second))
                row += 1
            else:
                store(target, (row, 0), first)
                store(target, (row + 1, 0), second)
                row += 2


@inlined
def _clear(target: ndarray, start: int, count: int) -> None:
    for row in range(start, start + count):
        store(target, (row, 0), spread(0.0))


@kernel
def convolve(planes: ndarray, layers: tuple[Layer, ...], paired: bool, averaged: bool, output: ndarray) -> None:
    """`planes` (n, pairs, time, 2) to `output` (n, channels, time), or (n, channels, 1) if `averaged` over time.

    `paired` says that the weights are in bfloat16. Between layers, rows run through channels and then time.
    """
    windows, pairs, length, _ = planes.shape
    rows = widest = 0
    for layer in layers:
        last_row = (layer.length + TILE) * layer.stride * layer.inputs + layer.weights.shape[1]
        rows, widest = max(rows, last_row, layer.length * len(layer.bias)), max(widest, len(layer.bias))
    source, target = scratch((rows, LANES)), scratch((rows, LANES))
    sums = scratch((max(widest, 2 * pairs), COLUMNS))

    for first in range(0, windows, LANES):
        count = min(LANES, windows - first)
        words, padding = layers[0].inputs, layers[0].padding
        for t in range(0, length, TILE):
            for lane in range(count):
                for pair in range(pairs):
                    for step in range(TILE):
                        for plane in range(2):
                            sums[2 * pair + plane, step * LANES + lane] = planes[first + lane, pair, t + step, plane]
            _emit(sums, 2 * pairs, TILE, LINEAR, paired, source, (padding + t) * words)

        filled = length
        for index in range(len(layers)):
            layer, is_last = layers[index], index == len(layers) - 1
            _clear(source, 0, padding * words)
            _clear(source, (padding + filled) * words, padding * words)
            hop, channels, filled = layer.stride * words, len(layer.bias), layer.length
            words, padding = (channels, 0) if is_last else (layers[index + 1].inputs, layers[index + 1].padding)
            for t in range(0, filled, TILE):
                multiply(layer.weights, layer.bias, source, (t * hop * LANES, LANES, hop * LANES), sums)
                steps, row = min(TILE, filled - t), (padding + t) * words
                _emit(sums, channels, steps, layer.activation, paired and not is_last, target, row)
            source, target = target, source

        if averaged:
            for channel in range(words):
                mean = spread(0.0)
                for t in range(filled):
                    mean += load(source, (t * words + channel, 0))
                store(source, (channel, 0), mean / np.float32(filled))
        for channel in range(output.shape[1]):
            for lane in range(count):
                for t in range(output.shape[2]):
                    output[first + lane, channel, t] = source[t * words + channel, lane]
