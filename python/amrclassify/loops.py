"""Small Numba loops that the kernels of several stages share.

They take dense float32 arrays. Complex values go in as their `parts`: I and Q in turn, which vectorises.
"""

import numpy as np
from numpy import float32, ndarray

from amrclassify.jit import njit

loop = njit(error_model="numpy")
# Only a loop that stores nothing may reorder: others pick their vector or scalar form by where their arrays lie.
summing_loop = njit(error_model="numpy", fastmath={"reassoc", "nsz"})

_SMALLEST_NORMAL = float(np.finfo(float32).tiny)


def single(values: ndarray) -> ndarray:
    """Dense and writable, as float32 or complex64. It is a copy only if it has to be."""
    dense = np.ascontiguousarray(values, np.complex64 if values.dtype.kind == "c" else float32)
    return dense if dense.flags.writeable else dense.copy()


def parts_of(values: ndarray) -> ndarray:
    """Real or complex values as a kernel takes them."""
    return single(values).view(float32)


def smoothed(values: ndarray, span: int) -> ndarray:
    """A centred moving average of real or complex values, which are mirrored at the ends."""
    if span <= 1:
        return values
    values = single(values)
    return moving_average(values.view(float32), int(span), values.itemsize // 4).view(values.dtype)


@loop
def moving_average(parts: ndarray, span: int, width: int) -> ndarray:
    """`width` is the number of parts in a value."""
    count, before = len(parts) // width, span // 2
    padded, means, share = np.empty((count + span) * width, float32), np.empty(len(parts), float32), 1 / span
    inner, entering = padded[before * width :], padded[span * width :]
    for index in range(count * width):
        inner[index] = parts[index]
    for part in range(width if count else 0):
        for edge in range(span):
            place = edge if edge < before else edge + count
            source = abs(2 * (place - before) + 1) // 2
            source = source if source < 2 * count else source % (2 * count)
            padded[place * width + part] = parts[min(source, 2 * count - 1 - source) * width + part]
        held = 0.0
        for index in range(span):
            held += padded[index * width + part]
        for index in range(count):
            at = np.uintp(index * width + part)
            means[at] = held * share
            held += np.float64(entering[at]) - padded[at]
    return means


@summing_loop
def total(values: ndarray) -> float32:
    summed = float32(0)
    for index in range(len(values)):
        summed += values[index]
    return summed


@summing_loop
def dot(one: ndarray, other: ndarray) -> float32:
    """`other` is at least as long as `one`."""
    summed = float32(0)
    for index in range(len(one)):
        summed += one[index] * other[index]
    return summed


@summing_loop
def energy(parts: ndarray) -> float:
    """In float64, where no gain that float32 can hold overflows."""
    summed = np.float64(0)
    for index in range(len(parts)):
        summed += np.float64(parts[index]) ** 2
    return float(summed)


@loop
def unit_gain(parts: ndarray, count: int) -> float:
    """What brings `count` values to a mean power of 1. Denormals are silence, whose gain is 0."""
    level = np.sqrt(energy(parts) / count)
    return 1 / level if level >= _SMALLEST_NORMAL else 0.0


@loop
def squared_magnitudes(parts: ndarray) -> ndarray:
    power = np.empty(len(parts) // 2, float32)
    for index in range(len(power)):
        power[index] = parts[2 * index] * parts[2 * index] + parts[2 * index + 1] * parts[2 * index + 1]
    return power


@loop
def remove_mean(values: ndarray) -> None:
    mean = total(values) / float32(len(values))
    for index in range(len(values)):
        values[index] -= mean


@loop
def largest(values: ndarray) -> float32:
    """Of values that are not negative. Those are in the order of their bits, and a maximum of integers vectorises."""
    bits, best = values.view(np.int32), np.int32(0)
    for index in range(len(bits)):
        best = max(best, bits[index])
    return np.int32(best).view(float32)  # type: ignore[return-value]


@loop
def place_of_largest(values: ndarray) -> int:
    """The first, among values that are not negative."""
    best, place = largest(values), 0
    while place < len(values) - 1 and values[place] != best:
        place += 1
    return place


@loop
def ranked(values: ndarray, rank: int) -> float32:
    """`sorted(values)[rank]`, found a bit at a time. Counting vectorises, where sorting would branch."""
    key = 0  # floats in rising order, from 0 to 2**32
    for bit in range(31, -1, -1):
        pivot, below = _float_of(key | 1 << bit), np.int32(0)
        for index in range(len(values)):
            below = np.int32(below + (values[index] < pivot))
        key |= int(below <= rank) << bit
    return _float_of(key)


@loop
def _float_of(key: int) -> float32:
    return np.uint32(key ^ 0x80000000 if key >> 31 else key ^ 0xFFFFFFFF).view(float32)  # type: ignore[return-value]


@loop
def invert(matrix: ndarray, loading: float) -> None:
    """A small covariance matrix, real or complex, in place, once `loading` has been added to its diagonal."""
    size = len(matrix)
    for row in range(size):
        matrix[row, row] += loading
    for pivot in range(size):  # Gauss and Jordan's elimination, which needs no exchanges on such a matrix
        scale, matrix[pivot, pivot] = 1 / matrix[pivot, pivot].real, 1
        for column in range(size):
            matrix[pivot, column] *= scale
        for row in range(size):
            if row != pivot:
                factor, matrix[row, pivot] = matrix[row, pivot], 0
                for column in range(size):
                    matrix[row, column] -= factor * matrix[pivot, column]


@njit(error_model="numpy", forceinline=True)
def phasor(cycles: float) -> tuple[float32, float32]:
    """The cosine and sine of so many turns, to within 1e-6. A loop over these polynomials vectorises."""
    x = float32(np.pi * (cycles - np.rint(cycles)))  # half of the angle
    s = x * x
    sine = float32(1 / 362880) - s * float32(1 / 39916800)
    sine = x * (float32(1) - s * (float32(1 / 6) - s * (float32(1 / 120) - s * (float32(1 / 5040) - s * sine))))
    cosine = float32(1 / 40320) - s * (float32(1 / 3628800) - s * float32(1 / 479001600))
    cosine = float32(1) - s * (float32(1 / 2) - s * (float32(1 / 24) - s * (float32(1 / 720) - s * cosine)))
    return cosine * cosine - sine * sine, float32(2) * sine * cosine


def resultants(values: ndarray, scales: ndarray) -> ndarray:
    """For each scale, the sum of `exp(2j * pi * scale * values)`, which is large if those products are near whole."""
    return _resultants(np.ascontiguousarray(values, np.float64), np.ascontiguousarray(scales, np.float64))


@loop
def _resultants(values: ndarray, scales: ndarray) -> ndarray:
    sums = np.empty(len(scales), np.complex128)
    for index in range(len(scales)):
        sums[index] = _resultant(values, scales[index])
    return sums


@summing_loop
def _resultant(values: ndarray, scale: float) -> complex:
    real = imaginary = float32(0)
    for index in range(len(values)):
        cosine, sine = phasor(scale * values[index])
        real, imaginary = real + cosine, imaginary + sine
    return complex(real, imaginary)


def mixed(samples: ndarray, frequency: float, phase: float = 0.0) -> ndarray:
    """Complex samples times an oscillator of `frequency` cycles per sample, which starts at `phase` cycles."""
    return _mixed(parts_of(samples), float(frequency), float(phase)).view(np.complex64)


@loop
def _mixed(parts: ndarray, frequency: float, phase: float) -> ndarray:
    output = np.empty(len(parts), float32)
    for index in range(len(parts) // 2):
        (cosine, sine), i, q = phasor(phase + frequency * index), parts[2 * index], parts[2 * index + 1]
        output[2 * index], output[2 * index + 1] = i * cosine - q * sine, i * sine + q * cosine
    return output
