"""Mamba's causal depthwise convolution and SiLU, fused. `ahfn.mamba.plain_causal_conv` gives the shapes."""

from numpy import ndarray

from amrclassify.models.kernels.lane_math import Lanes, accumulate, inlined, kernel, scratch, sigmoid, silu_slope
from amrclassify.models.kernels.lanes import LANES, load, spread, store
from amrclassify.models.kernels.torch_operator import torch_operator


@inlined
def _filtered(signal: ndarray, taps: ndarray, bias: ndarray, w: int, t: int, c: int) -> Lanes:
    value = load(bias, (c,))
    for lag in range(min(len(taps), t + 1)):
        value += load(taps, (len(taps) - 1 - lag, c)) * load(signal, (w, t - lag, c))
    return value


@kernel
def _forward(signal: ndarray, taps: ndarray, bias: ndarray, output: ndarray) -> None:
    windows, length, channels = signal.shape
    for w in range(windows):
        for t in range(length):
            for c in range(0, channels, LANES):
                value = _filtered(signal, taps, bias, w, t, c)
                store(output, (w, t, c), value * sigmoid(value))


@kernel
def _backward(
    signal: ndarray, taps: ndarray, bias: ndarray, d_output: ndarray,
    d_signal: ndarray, d_taps: ndarray, d_bias: ndarray,
) -> None:  # fmt: skip
    windows, length, channels = signal.shape
    last = len(taps) - 1
    d_filtered = scratch((length + last, channels))
    d_taps[:] = d_bias[:] = 0
    for w in range(windows):
        for t in range(length):
            for c in range(0, channels, LANES):
                slope = silu_slope(_filtered(signal, taps, bias, w, t, c))
                store(d_filtered, (t, c), load(d_output, (w, t, c)) * slope)
        for t in range(length):
            for c in range(0, channels, LANES):
                x, d_x = load(signal, (w, t, c)), spread(0.0)
                for lag in range(last + 1):
                    later = load(d_filtered, (t + lag, c))
                    d_x += later * load(taps, (last - lag, c))
                    accumulate(d_taps, (last - lag, c), later * x)
                store(d_signal, (w, t, c), d_x)
                accumulate(d_bias, (c,), load(d_filtered, (t, c)))


fused_causal_conv = torch_operator(
    "causal_conv", _forward, _backward, "n nodes channels, taps channels, channels", {"channels": LANES, "taps": 1}
)
