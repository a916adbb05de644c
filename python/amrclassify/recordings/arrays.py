"""Arrays that NumPy or MATLAB saved."""

import math
import pickle
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from amrclassify.errors import InputError, brief
from amrclassify.recordings.base import Recording, Storage, stored_recording
from amrclassify.recordings.encoding import Encoding, chosen_channel, encoding_of
from amrclassify.recordings.metadata import Capture

_MOST_CHANNELS = 16  # more rows than this are a data set, and no recording
_SHORTEST_SIGNAL = 128  # values; a shorter variable is a setting
_MOST_VALUES = 2**28  # in a MAT file, which is read whole
# The names of variables, in lower case and without underscores. `fc` is as often a carrier within the samples.
_RATES = ("fs", "samplerate", "samplingrate", "samprate")
_INTERVAL = "xdelta"  # Keysight's and Tektronix's analysers write this, and InputCenter
_FREQUENCIES = ("centerfrequency", "centrefrequency", "centerfreq", "inputcenter")
_PARTS = (("i", "q"), ("re", "im"), ("real", "imag"))
_LOAD_MAT = f"""
import sys
sys.path = [entry for entry in sys.path if entry]  # without the working folder
import math, pickle, scipy.io
if sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(sys.stdin.buffer)) <= {_MOST_VALUES}:
    pickle.dump(scipy.io.loadmat(sys.stdin.buffer, simplify_cells=True), sys.stdout.buffer, 5)
"""


def open_npy(path: Path, channel: int | None) -> Recording:
    """A complex or real vector, I and Q as two rows or columns, or a few channels."""
    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError:
        raise
    except Exception as error:  # NumPy parses the header as Python, which fails in many ways
        raise InputError(f"{path} is not a whole .npy array ({brief(error)}): save it again with numpy.save") from error
    frames = _frames(array)
    encoding = _encoding(frames, channel)
    if not frames.flags.c_contiguous:
        return _in_memory(frames, encoding)
    size = path.stat().st_size
    return stored_recording(Storage(path, encoding, size, ((0, array.offset),), size - array.offset - array.nbytes))


def open_mat(path: Path, channel: int | None) -> Recording:
    """The file's only signal, with the rate and frequency of the variables beside it. `channel` picks among several."""
    variables = dict(_variables(_load_mat(path)))
    signals = {name: value for name, value in variables.items() if value.size >= _SHORTEST_SIGNAL}
    names = {_plain(name): name for name in signals}
    for real, imaginary in _PARTS:
        if real in names and imaginary in names and signals[names[real]].shape == signals[names[imaginary]].shape:
            parts = signals.pop(names[real]), signals.pop(names[imaginary])
            signals[f"{names[real]} and {names[imaginary]}"] = parts[0] + np.complex64(1j) * parts[1]
    # Beside a complex signal, a real vector is its time axis or its bits.
    signals = {name: value for name, value in signals.items() if value.dtype.kind == "c"} or signals
    if not signals:
        raise InputError(f"it holds no numeric array of {_SHORTEST_SIGNAL} values or more: save the samples as one")
    if len(signals) > 1 and channel is None:
        listed = brief(", ".join(f"{index} for {name}" for index, name in enumerate(signals)))
        raise InputError(f"it holds {len(signals)} arrays: choose one with --channel ({listed})")
    index, channel = (chosen_channel(channel, len(signals)), None) if len(signals) > 1 else (0, channel)
    frames = _frames(list(signals.values())[index])
    interval = _setting(variables, (_INTERVAL,))
    return replace(
        _in_memory(frames, _encoding(frames, channel)),
        sample_rate=_setting(variables, _RATES) or (interval and 1 / interval),
        captures=(Capture(0, _setting(variables, _FREQUENCIES)),),
    )


def _load_mat(path: Path) -> dict[str, Any]:
    """In another process, because one damaged byte can make SciPy's reader crash the interpreter."""
    with path.open("rb") as stream:
        loader = subprocess.run([sys.executable, "-c", _LOAD_MAT], stdin=stream, capture_output=True)
    if loader.returncode:
        cause = brief((loader.stderr.decode(errors="replace").splitlines() or ["it is damaged"])[-1])
        raise InputError(f"it is not a readable MAT file ({cause}): save it again with `save -v7`")
    if not loader.stdout:
        raise InputError(f"it holds over {_MOST_VALUES:,} values: write the samples with fwrite, as a raw file")
    return pickle.loads(loader.stdout)


def _variables(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """The numeric ones, with those inside structs."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _variables(value, f"{prefix}{name}.")
        elif (
            isinstance(value, np.ndarray | int | float) and name[:2] != "__" and np.asarray(value).dtype.kind in "cfiu"
        ):
            yield prefix + name, np.asarray(value)


def _plain(name: str) -> str:
    return name.rpartition(".")[2].lower().replace("_", "")


def _setting(variables: dict[str, np.ndarray], names: tuple[str, ...]) -> float | None:
    """Two variables that disagree give nothing."""
    scalars = [value.item() for name, value in variables.items() if _plain(name) in names and value.size == 1]
    values = {float(value) for value in scalars if not isinstance(value, complex) and 0 < value < math.inf}
    return values.pop() if len(values) == 1 else None


def _frames(array: np.ndarray) -> np.ndarray:
    """A view of shape (samples, channels)."""
    frames = np.atleast_2d(np.asarray(array).squeeze())
    if array.dtype.kind not in "cfiu" or frames.ndim > 2 or min(frames.shape) > _MOST_CHANNELS:
        raise InputError(f"it holds {brief(array.dtype)} of shape {array.shape}: save one signal, as a complex vector")
    if not frames.size:
        raise InputError("it is empty: give a recording that holds samples")
    return frames.T if frames.shape[0] < frames.shape[1] else frames


def _encoding(frames: np.ndarray, channel: int | None) -> Encoding:
    dtype, channels = frames.dtype, frames.shape[1]
    kind, width = ("f", dtype.itemsize // 2) if dtype.kind == "c" else (dtype.kind, dtype.itemsize)
    encoding = Encoding(kind, width, byte_order=">" if dtype.str[0] == ">" else "<")
    if f"{kind}{width}" in ("i8", "u8", "u4"):  # against their own full scale, an ADC's counts would vanish
        encoding = replace(encoding, bits=16, zero=0.0)
    if dtype.kind != "c" and channels == 2 and channel is None:
        return encoding_of("cu8") if dtype == np.uint8 else encoding
    return replace(encoding, is_complex=dtype.kind == "c", channels=channels, channel=chosen_channel(channel, channels))


def _in_memory(frames: np.ndarray, encoding: Encoding) -> Recording:
    def read(first: int, count: int) -> np.ndarray:
        return encoding.decode(frames[first : first + count].flatten().view(np.uint8))

    return Recording(len(frames), None, read)
