"""A labelled set of windows, and its file."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrclassify.frontend.settings import WINDOW

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Examples:
    """One row per window. Rows that share a `signal` number are consecutive windows of one transmission."""

    windows: np.ndarray  # complex64 (n, 128)
    label: np.ndarray  # str
    snr: np.ndarray  # dB, as the corpus defines it
    signal: np.ndarray
    origin: dict[str, Any] = field(default_factory=dict)  # the corpus, size, seed and settings that made it

    def save(self, path: Path) -> None:
        origin = json.dumps({"format_version": FORMAT_VERSION, **self.origin})
        with replacing(path) as stream:
            np.savez(stream, windows=self.windows, label=self.label, snr=self.snr, signal=self.signal, origin=origin)


def load_examples(path: Path) -> Examples:
    """Read an .npz with `windows`, `label` and `snr`. Without `signal`, each window stands alone."""
    try:
        with np.load(path) as stored:
            windows, label, snr = stored["windows"], stored["label"], stored["snr"]
            signal = stored["signal"] if "signal" in stored else np.arange(len(label))
            origin = json.loads(str(stored["origin"])) if "origin" in stored else {}
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a readable data set ({error}): make one with `amrtrain generate`") from error
    if origin.pop("format_version", 1) > FORMAT_VERSION:
        raise InputError(f"{path} has a data set format newer than this release: upgrade gr-amrclassify")
    if not len(label) or windows.shape != (len(label), WINDOW) or not np.iscomplexobj(windows):
        raise InputError(f"{path} needs one complex window of {WINDOW} samples per label, not {windows.shape}")
    return Examples(windows.astype(np.complex64, copy=False), label.astype(str, copy=False), snr, signal, origin)
