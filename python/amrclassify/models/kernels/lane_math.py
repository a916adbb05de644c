"""Elementary functions on lanes, good to a few parts in a million."""

import math
from typing import Any

import numba
import numpy as np

from amrclassify.jit import njit
from amrclassify.models.kernels.lanes import LANES, ROUNDER, load, maximum, minimum, store, times_power_of_two

Lanes = Any

LOG2_E = math.log2(math.e)
# Far below float32's precision, yet a product of two such values is not subnormal, which is slow.
_LEAST_EXPONENT = -60.0

kernel = njit(error_model="numpy")
inlined = numba.njit(forceinline=True, error_model="numpy")


@inlined
def exp2(x: Lanes) -> Lanes:
    """2**x for x below 128."""
    x = maximum(_LEAST_EXPONENT, x)
    rounded = x + ROUNDER
    f = x - (rounded - ROUNDER)
    # Exact at 0, so that a slow decay does not drift over a long scan.
    fraction = 1.0 + f * (0.69314700 + f * (0.24022242 + f * (0.05550734 + f * (0.00967151 + f * 0.00132647))))
    return times_power_of_two(fraction, rounded)


@inlined
def sigmoid(x: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp2(minimum(-_LEAST_EXPONENT, x * -LOG2_E)))


@inlined
def silu_slope(x: Lanes) -> Lanes:
    gate = sigmoid(x)
    return gate * (1.0 + x * (1.0 - gate))


@inlined
def softplus(x: Lanes) -> Lanes:
    """max(x, 0) + log(1 + e), where e = exp(-|x|) and log(1 + e) = 2 atanh(e / (2 + e))."""
    e = exp2(minimum(x, 0.0 - x) * LOG2_E)
    ratio = e / (2.0 + e)
    r2 = ratio * ratio
    return maximum(0.0, x) + ratio * (2.0 + r2 * (2 / 3 + r2 * (2 / 5 + r2 * (2 / 7 + r2 * (2 / 9 + r2 * (2 / 11))))))


@inlined
def gelu(x: Lanes) -> Lanes:
    """max(x, 0) - |x| Q(|x|), with a polynomial fitted to the logarithm of the normal distribution's tail Q."""
    a = maximum(x, 0.0 - x)
    tail = -1.00003762 + a * (
        -1.15078785 + a * (-0.459992446 + a * (-0.051827378 + a * (0.007084556 - a * 4.733092e-4)))
    )
    return maximum(0.0, x) - a * exp2(tail)


@inlined
def accumulate(array: np.ndarray, index: tuple[int, ...], value: Lanes) -> None:
    store(array, index, load(array, index) + value)


@inlined
def scratch(shape: tuple[int, ...]) -> np.ndarray:
    """Float32 zeros that start on a cache line: a store that straddles two lines costs double."""
    size = 1
    for extent in shape:
        size *= extent
    memory = np.zeros(size + LANES, np.float32)
    start = -np.int64(memory.ctypes.data // 4) % LANES
    return memory[start : start + size].reshape(shape)
