"""A labelled set of windows, and its file."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from amrclassify.atomic import replacing
from amrclassify.errors import InputError, brief
from amrclassify.features.expert import EXPERT_FEATURES
from amrclassify.file_kinds import Kind, kind_of
from amrclassify.frontend.settings import WINDOW
from amrtrain import deepsig, rml2018
from amrtrain.data_set import DataSet

FORMAT_VERSION = 2  # adds `expert`; a set without it is written as version 1
_ARRAYS = ("windows", "label", "snr", "signal")  # the first two are required
_DATA_SETS = "give an .npz with `windows` and `label`, or one of DeepSig's RML2016 or RML2018 files"


@dataclass(frozen=True)
class Examples:
    """A `DataSet` in memory. Rows that share a `signal` number are consecutive windows of one transmission."""

    windows: np.ndarray  # complex64 (n, 128)
    label: np.ndarray  # str
    snr: np.ndarray  # dB, as the corpus defines it
    signal: np.ndarray
    origin: dict[str, Any] = field(default_factory=dict)  # the corpus, size, seed and settings that made it
    expert: np.ndarray | None = None  # the expert features of each signal, by its number

    def transmissions(self) -> tuple[np.ndarray, np.ndarray]:
        first = np.flatnonzero(np.diff(self.signal, prepend=self.signal[0] - 1))
        return first, np.diff(first, append=len(self.signal))

    def truth(self) -> tuple[np.ndarray, np.ndarray]:
        first = self.transmissions()[0]
        return self.label[first], self.snr[first]

    def expert_features(self) -> np.ndarray | None:
        return None if self.expert is None else self.expert[self.signal[self.transmissions()[0]]]

    def samples(self, starts: np.ndarray, count: int) -> np.ndarray:
        return np.lib.stride_tricks.sliding_window_view(self.windows.reshape(-1), count)[starts]

    def subset(self, kept: np.ndarray) -> "Examples":
        return self.rows(np.repeat(kept, self.transmissions()[1]))

    def rows(self, chosen: np.ndarray) -> "Examples":
        return replace(self, **{name: getattr(self, name)[chosen] for name in _ARRAYS})

    def save(self, path: Path) -> None:
        """As an .npz, or in DeepSig's layout if the name ends as its files do."""
        origin = json.dumps({"format_version": 1 if self.expert is None else FORMAT_VERSION, **self.origin})
        with replacing(path) as stream:
            if path.suffix.lower() not in deepsig.SUFFIXES:
                arrays = {name: array for name in (*_ARRAYS, "expert") if (array := getattr(self, name)) is not None}
                np.savez(stream, **arrays, origin=origin)
            elif np.array_equal(self.snr, np.rint(self.snr)) and self.transmissions()[1].max() == 1:
                deepsig.write_pickle(stream, self.windows, self.label, self.snr)
            else:
                raise InputError(f"{path} would hold only lone windows at whole SNRs: write this set to an .npz")


def load_examples(path: Path) -> DataSet:
    """Read an .npz, DeepSig's RML2016 pickle, or RML2018's HDF5, whose samples stay in the file."""
    if not path.exists():
        raise InputError(f"{path} does not exist: {_DATA_SETS}")
    kind = kind_of(path)
    if kind is Kind.HDF5:
        return rml2018.open_frames(path)
    if kind is Kind.PICKLE:
        return _examples_of(path, dict(zip(_ARRAYS, deepsig.read_pickle(path), strict=False)))
    if kind is Kind.NPZ:
        return _examples_of(path, _read_npz(path))
    raise InputError(f"{path} is {kind.value if kind else 'raw samples or damaged'}, not a data set: {_DATA_SETS}")


def _examples_of(path: Path, stored: dict[str, Any]) -> Examples:
    """An example that is longer than a window becomes a run of windows, less the samples that fill no window."""
    samples, label = _complex_samples(path, stored["windows"]), stored["label"]
    count, per_example = len(samples), samples.shape[1] // WINDOW
    columns = [label, stored.get("snr", np.full(count, np.nan)), stored.get("signal", np.arange(count))]
    for name, column in zip(_ARRAYS[1:], columns, strict=True):
        kinds, wanted = ("USiu", "text or a whole number") if name == "label" else ("iuf", "a number")
        if column.shape not in ((count,), (count, 1)) or column.dtype.kind not in kinds:
            raise InputError(
                f"{path} has arrays that do not match (`{name}` is {column.dtype} of shape {column.shape}): "
                f"give {wanted} for each of the {count:,} examples"
            )
    windows = samples[:, : per_example * WINDOW].reshape(-1, WINDOW)
    if not np.isfinite(windows).all() or not np.isfinite(columns[2]).all():  # the SNR of noise is NaN
        raise InputError(f"{path} holds NaN or infinity: drop those examples")
    columns[0] = np.char.decode(label, errors="replace") if label.dtype.kind == "S" else label.astype(str, copy=False)
    label, snr, signal = (np.repeat(column, per_example) for column in columns)
    if (expert := stored.get("expert")) is not None and not _describes(expert, signal):
        raise InputError(f"{path} has an `expert` array that does not match its signals: generate the set again")
    return Examples(windows, label, snr, signal, stored.get("origin") or {"file": path.name}, expert)


def _describes(expert: np.ndarray, signal: np.ndarray) -> bool:
    is_table = expert.dtype.kind == "f" and expert.shape[1:] == (EXPERT_FEATURES,) and signal.dtype.kind in "iu"
    return bool(is_table and signal.min() >= 0 and signal.max() < len(expert))


def _complex_samples(path: Path, stored: np.ndarray) -> np.ndarray:
    """Complex64 `(n, samples)`, from that or from I and Q along either axis of each example."""
    samples = stored
    with np.errstate(over="ignore"):
        if stored.ndim == 3 and stored.dtype.kind in "fi" and 2 in stored.shape[1:]:
            parts = stored if stored.shape[2] == 2 else stored.transpose(0, 2, 1)
            samples = np.ascontiguousarray(parts, np.float32).view(np.complex64)[..., 0]
        if samples.ndim != 2 or samples.dtype.kind != "c" or not len(samples) or samples.shape[1] < WINDOW:
            raise InputError(
                f"{path} has `windows` of {stored.dtype} and shape {stored.shape}: give complex windows "
                f"(n, {WINDOW} or more), or real ones with I and Q along an axis of two"
            )
        return np.ascontiguousarray(samples, np.complex64)


def _read_npz(path: Path) -> dict[str, Any]:
    try:
        with np.load(path) as stored:  # which never unpickles
            if sum(member.file_size for member in stored.zip.infolist()) > psutil.virtual_memory().total:
                raise MemoryError("it unpacks to more than this machine's memory")
            if not {*_ARRAYS[:2]} <= {*stored}:
                raise LookupError(f"its arrays are {', '.join(stored)}")
            contents = {name: _plain_array(stored, name) for name in (*_ARRAYS, "expert") if name in stored.files}
            origin = json.loads(str(stored["origin"])) if "origin" in stored.files else {}
        is_newer = origin.pop("format_version", 1) > FORMAT_VERSION
    except Exception as error:  # a damaged archive can raise almost anything
        raise InputError(f"{path} is not a readable data set ({brief(error)}): {_DATA_SETS}") from error
    if is_newer:
        raise InputError(f"{path} has a data set format newer than this release: upgrade gr-amrclassify")
    return contents | {"origin": origin}


def _plain_array(stored: Any, name: str) -> np.ndarray:
    try:
        return np.asarray(stored[name])
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        cure = "convert it with .astype(str)" if name == "label" else "make it one numeric array"
        raise TypeError(f"`{name}` holds Python objects; {cure}") from error
