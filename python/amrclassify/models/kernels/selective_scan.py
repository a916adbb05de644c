"""Mamba's gated selective scan, fused. `ahfn.scan.plain_scan` gives the equations and the shapes.

Sixteen channels go through time together. The backward pass recomputes their states, which then stay in the cache.
"""

from numpy import ndarray

from amrclassify.models.kernels.lane_math import (
    LOG2_E,
    accumulate,
    exp2,
    kernel,
    scratch,
    sigmoid,
    silu_slope,
    softplus,
)
from amrclassify.models.kernels.lanes import LANES, load, spread, store, total
from amrclassify.models.kernels.torch_operator import torch_operator


@kernel
def _forward(
    signal: ndarray, raw_step: ndarray, gate: ndarray, coupling: ndarray,
    rates: ndarray, step_bias: ndarray, skip: ndarray, output: ndarray,
) -> None:  # fmt: skip
    windows, length, channels = signal.shape
    states = len(rates)
    state = scratch((states, LANES))
    steps = scratch((length, LANES))
    for w in range(windows):
        for c in range(0, channels, LANES):
            state[:] = 0
            for t in range(length):
                store(steps, (t, 0), softplus(load(raw_step, (w, t, c)) + load(step_bias, (c,))))
            for t in range(length):
                x, step, z = load(signal, (w, t, c)), load(steps, (t, 0)), load(gate, (w, t, c))
                drive, step_log2 = step * x, step * LOG2_E
                y = load(skip, (c,)) * x
                for s in range(states):
                    decay = exp2(step_log2 * load(rates, (s, c)))
                    h = decay * load(state, (s, 0)) + drive * coupling[w, t, 0, s]
                    store(state, (s, 0), h)
                    y += h * coupling[w, t, 1, s]
                store(output, (w, t, c), y * z * sigmoid(z))


@kernel
def _backward(
    signal: ndarray, raw_step: ndarray, gate: ndarray, coupling: ndarray,
    rates: ndarray, step_bias: ndarray, skip: ndarray, d_output: ndarray,
    d_signal: ndarray, d_raw_step: ndarray, d_gate: ndarray, d_coupling: ndarray,
    d_rates: ndarray, d_step_bias: ndarray, d_skip: ndarray,
) -> None:  # fmt: skip
    windows, length, channels = signal.shape
    states = len(rates)
    history = scratch((length + 1, states, LANES))
    decays = scratch((length, states, LANES))
    steps = scratch((length, LANES))
    d_ungated = scratch((length, LANES))
    d_state = scratch((states, LANES))
    d_coupling.fill(0)
    d_rates[:] = d_step_bias[:] = d_skip[:] = 0
    for w in range(windows):
        for c in range(0, channels, LANES):
            for t in range(length):
                store(steps, (t, 0), softplus(load(raw_step, (w, t, c)) + load(step_bias, (c,))))
                z = load(gate, (w, t, c))
                store(d_ungated, (t, 0), load(d_output, (w, t, c)) * z * sigmoid(z))

            for t in range(length):
                x, step = load(signal, (w, t, c)), load(steps, (t, 0))
                drive, step_log2 = step * x, step * LOG2_E
                y = load(skip, (c,)) * x
                for s in range(states):
                    decay = exp2(step_log2 * load(rates, (s, c)))
                    h = decay * load(history, (t, s, 0)) + drive * coupling[w, t, 0, s]
                    store(decays, (t, s, 0), decay)
                    store(history, (t + 1, s, 0), h)
                    y += h * coupling[w, t, 1, s]
                store(d_gate, (w, t, c), load(d_output, (w, t, c)) * y * silu_slope(load(gate, (w, t, c))))

            d_state[:] = 0
            for t in range(length - 1, -1, -1):
                x, step, d_y = load(signal, (w, t, c)), load(steps, (t, 0)), load(d_ungated, (t, 0))
                drive = step * x
                d_drive = d_step = spread(0.0)
                for s in range(states):
                    d_h = load(d_state, (s, 0)) + d_y * coupling[w, t, 1, s]
                    d_drive += d_h * coupling[w, t, 0, s]
                    d_coupling[w, t, 0, s] += total(d_h * drive)
                    d_coupling[w, t, 1, s] += total(d_y * load(history, (t + 1, s, 0)))
                    d_previous = d_h * load(decays, (t, s, 0))
                    store(d_state, (s, 0), d_previous)
                    d_exponent = d_previous * load(history, (t, s, 0))
                    d_step += d_exponent * load(rates, (s, c))
                    accumulate(d_rates, (s, c), d_exponent * step)
                d_raw = (d_step + d_drive * x) * sigmoid(load(raw_step, (w, t, c)) + load(step_bias, (c,)))
                store(d_raw_step, (w, t, c), d_raw)
                store(d_signal, (w, t, c), d_drive * step + d_y * load(skip, (c,)))
                accumulate(d_step_bias, (c,), d_raw)
                accumulate(d_skip, (c,), d_y * x)


fused_scan = torch_operator(
    "selective_scan",
    _forward,
    _backward,
    "n nodes channels, " * 3 + "n nodes 2 states, states channels, channels, channels",
    {"channels": LANES},
    float32_inputs=(3,),
)
