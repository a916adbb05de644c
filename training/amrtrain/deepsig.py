"""DeepSig's RML2016 layout: a pickle of `{(label, snr): float32 (n, 2, 128)}`."""

import mmap
import pickle
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from amrclassify.errors import InputError, brief
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.limits import LONGEST_LABEL

SUFFIXES = (".pkl", ".pickle", ".dat")
_MOST_SHARING = 16  # a pickle can name one array any number of times


def read_pickle(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Windows, labels and SNRs, from a file of Python 2 or 3."""
    with path.open("rb") as stream:
        try:
            # A map gives only the bytes that it has, where a file would first reserve as many as were asked for.
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                stored = _ArrayUnpickler(mapped, encoding="latin1").load()
            if sum(planes.array.nbytes for planes in stored.values()) > _MOST_SHARING * path.stat().st_size:
                raise ValueError("it repeats its arrays to many times its own size")
            keyed = {(_text(label), float(snr)): _windows(planes.array) for (label, snr), planes in stored.items()}
            keys = sorted(keyed)
            windows = np.concatenate([keyed[key] for key in keys])
        except Exception as error:  # a damaged pickle can raise almost anything
            raise InputError(f"{path} is not an RML2016 pickle ({brief(error)}): give DeepSig's, unpacked") from error
    labels, snrs = (np.repeat(column, [len(keyed[key]) for key in keys]) for column in zip(*keys, strict=True))
    return windows, labels, snrs


def write_pickle(stream: BinaryIO, windows: np.ndarray, label: np.ndarray, snr: np.ndarray) -> None:
    keyed = {}
    for name in np.unique(label):
        rows = np.flatnonzero(label == name)
        for level in np.unique(snr[rows]):
            alike = windows[rows[snr[rows] == level]]
            keyed[str(name), int(level)] = np.stack([alike.real, alike.imag], 1)
    pickle.dump(keyed, stream, protocol=2)  # the newest that Python 2 reads


def _text(label: str | bytes) -> str:
    if not isinstance(label, str | bytes | int) or len(str(label)) > LONGEST_LABEL:
        raise ValueError("a label is too long, or not text")
    return label.decode() if isinstance(label, bytes) else str(label)


def _windows(planes: np.ndarray) -> np.ndarray:
    if planes.shape[1:] != (2, WINDOW):
        raise ValueError(f"an array has shape {planes.shape}, not (n, 2, {WINDOW})")
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(planes.transpose(0, 2, 1), np.float32).view(np.complex64)[..., 0]


class _StoredDtype:
    """Stands in for `numpy.dtype`, and admits plain numbers only."""

    def __init__(self, code: str, *flags: object) -> None:
        if code not in ("f2", "f4", "f8", "i4", "i8"):
            raise pickle.UnpicklingError(f"it holds values of type {code!r}, and only plain numbers are admitted")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])

    def values(self, data: str | bytes) -> np.ndarray:
        return np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, self.dtype)


class _StoredArray:
    """Stands in for `numpy.ndarray`, whose own constructor would take a file's bytes for object pointers."""

    def __init__(self) -> None:
        self.array = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, fortran, data = state
        self.array = dtype.values(data).reshape(shape, order="F" if fortran else "C")

    @classmethod
    def from_buffer(cls, data: bytes, dtype: _StoredDtype, shape: tuple[int, ...], order: str) -> "_StoredArray":
        stored = cls()
        stored.__setstate__((1, shape, dtype, order == "F", data))
        return stored


class _ArrayUnpickler(pickle._Unpickler):
    """Calls nothing that a file names: each of NumPy's few constructors is replaced by a stand-in.

    It builds on the unpickler in Python, because ten bytes can make the one in C fill gigabytes. So would a bytearray.
    """

    _usual = pickle._Unpickler.dispatch
    dispatch = _usual | {pickle.BYTEARRAY8[0]: _usual[pickle.BINBYTES8[0]]}  # type: ignore[assignment]

    def find_class(self, module: str, name: str) -> Any:
        stand_ins = {
            "numpy.dtype": lambda *arguments: _StoredDtype(*arguments),
            "numpy.ndarray": None,
            "numpy.core.multiarray._reconstruct": lambda *placeholders: _StoredArray(),
            "numpy.core.multiarray.scalar": lambda dtype, data: dtype.values(data).item(),
            "numpy.core.numeric._frombuffer": lambda *arguments: _StoredArray.from_buffer(*arguments),
            "_codecs.encode": lambda text, encoding: text.encode("latin1"),
        }
        wanted = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        if wanted not in stand_ins:
            raise pickle.UnpicklingError(f"it calls {module}.{name}, and only NumPy arrays are admitted")
        return stand_ins[wanted]
