"""A labelled set of windows, and its file."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from amrclassify.atomic import replacing
from amrclassify.errors import InputError, brief
from amrclassify.frontend.settings import WINDOW
from amrtrain import deepsig

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Examples:
    """One row per window. Rows that share a `signal` number are consecutive windows of one transmission."""

    windows: np.ndarray  # complex64 (n, 128)
    label: np.ndarray  # str
    snr: np.ndarray  # dB, as the corpus defines it
    signal: np.ndarray
    origin: dict[str, Any] = field(default_factory=dict)  # the corpus, size, seed and settings that made it

    def transmissions(self) -> tuple[np.ndarray, np.ndarray]:
        """The first row of each, and its number of rows."""
        first = np.flatnonzero(np.diff(self.signal, prepend=self.signal[0] - 1))
        return first, np.diff(first, append=len(self.signal))

    def rows(self, chosen: np.ndarray) -> "Examples":
        return Examples(self.windows[chosen], self.label[chosen], self.snr[chosen], self.signal[chosen], self.origin)

    def save(self, path: Path) -> None:
        """As an .npz, or in DeepSig's layout if the name ends as its files do."""
        origin = json.dumps({"format_version": FORMAT_VERSION, **self.origin})
        with replacing(path) as stream:
            if path.suffix.lower() not in deepsig.SUFFIXES:
                arrays = {name: getattr(self, name) for name in ("windows", "label", "snr", "signal")}
                np.savez(stream, **arrays, origin=origin)
            elif np.array_equal(self.snr, np.rint(self.snr)) and self.transmissions()[1].max() == 1:
                deepsig.write_pickle(stream, self.windows, self.label, self.snr)
            else:
                raise InputError(f"{path} would hold only lone windows at whole SNRs: write this set to an .npz")


def load_examples(path: Path) -> Examples:
    """Read DeepSig's pickle, or an .npz with `windows`, `label` and `snr`. Without `signal`, windows stand alone."""
    if path.suffix.lower() in deepsig.SUFFIXES:
        stored: dict[str, Any] = dict(zip(("windows", "label", "snr"), deepsig.read_pickle(path), strict=True))
    else:
        stored = _read_npz(path)
    windows, label, snr = stored["windows"], stored["label"], stored["snr"]
    signal = stored.get("signal", np.arange(label.size))
    if not label.size or windows.shape != (label.size, WINDOW) or not np.iscomplexobj(windows):
        raise InputError(f"{path} needs one complex window of {WINDOW} samples per label, not {windows.shape}")
    is_numeric = {snr.dtype.kind, signal.dtype.kind} <= {*"iuf"}
    if {label.shape, snr.shape, signal.shape} != {(len(windows),)} or not is_numeric or label.dtype.kind not in "USiu":
        raise InputError(f"{path} has arrays that do not match: give one label, numeric snr and signal per window")
    with np.errstate(over="ignore"):
        windows = windows.astype(np.complex64, copy=False)
    if not np.isfinite(windows).all() or not np.isfinite(signal).all():  # the SNR of noise is NaN
        raise InputError(f"{path} holds NaN or infinity: drop those windows")
    label = np.char.decode(label, errors="replace") if label.dtype.kind == "S" else label.astype(str, copy=False)
    origin = stored.get("origin") or {"file": path.name}
    return Examples(windows, label, snr, signal, origin)


def _read_npz(path: Path) -> dict[str, Any]:
    try:
        with np.load(path) as stored:  # which never unpickles
            if sum(member.file_size for member in stored.zip.infolist()) > psutil.virtual_memory().total:
                raise MemoryError("it unpacks to more than this machine's memory")
            contents = {
                name: np.asarray(stored[name]) for name in {"windows", "label", "snr"} | ({"signal"} & set(stored))
            }
            origin = json.loads(str(stored["origin"])) if "origin" in stored else {}
        is_newer = origin.pop("format_version", 1) > FORMAT_VERSION
    except Exception as error:  # a damaged archive can raise almost anything
        cause = brief(error)
        raise InputError(f"{path} is not a readable data set ({cause}): make one with `amrtrain generate`") from error
    if is_newer:
        raise InputError(f"{path} has a data set format newer than this release: upgrade gr-amrclassify")
    return contents | {"origin": origin}
