"""DeepSig's RML2018.01A layout: HDF5 with frames `X` (n, samples, 2), one-hot labels `Y` and SNRs `Z`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from amrclassify.errors import InputError, brief
from amrclassify.frontend.settings import WINDOW
from amrtrain.extras import require

# The order of Y's columns. The classes.txt that comes with the set lists them in another order, which is wrong.
LABELS = (
    *("OOK", "4ASK", "8ASK", "BPSK", "QPSK", "8PSK", "16PSK", "32PSK", "16APSK", "32APSK", "64APSK", "128APSK"),
    *("16QAM", "32QAM", "64QAM", "128QAM", "256QAM", "AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC", "AM-DSB-SC"),
    *("FM", "GMSK", "OQPSK"),
)
_VALUES_AT_ONCE = 2**21  # of Y, which is half a gigabyte in the genuine file
_MOST_COMPRESSION = 1000  # of Y; a file can declare arrays that it does not hold
_LAYOUT = f"give X as (n, {WINDOW} or more samples, 2), Y as one-hot (n, labels), and Z as (n, 1)"


@dataclass(frozen=True)
class Frames:
    """A `DataSet` whose samples stay in the file until a batch needs them. Each frame is one transmission."""

    stored: Any  # h5py's X, which keeps its file open
    frame: np.ndarray  # each transmission's index in it
    label: np.ndarray
    snr: np.ndarray
    origin: dict[str, Any]

    @property
    def _rows_per_frame(self) -> int:
        return self.stored.shape[1] // WINDOW

    def transmissions(self) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(self.frame)) * self._rows_per_frame, np.full(len(self.frame), self._rows_per_frame)

    def truth(self) -> tuple[np.ndarray, np.ndarray]:
        return self.label, self.snr

    def expert_features(self) -> None:
        return None

    def samples(self, starts: np.ndarray, count: int) -> np.ndarray:
        transmission, offsets = np.divmod(starts, self._rows_per_frame * WINDOW)
        parts = np.empty((len(starts), count, 2), np.float32)
        with np.errstate(over="ignore"):
            for part, frame, offset in zip(parts, self.frame[transmission].tolist(), offsets.tolist(), strict=True):
                part[:] = self.stored[frame, offset : offset + count]
        if not (is_finite := np.isfinite(parts).all((1, 2))).all():
            frame = self.frame[transmission[is_finite.argmin()]]
            raise InputError(f"{self.origin['file']} holds NaN or infinity in frame {frame}: drop such frames")
        return parts.view(np.complex64)[..., 0]

    def subset(self, kept: np.ndarray) -> "Frames":
        return replace(self, frame=self.frame[kept], label=self.label[kept], snr=self.snr[kept])


def open_frames(path: Path) -> Frames:
    """Reads the labels and SNRs alone. Unless Y has RML2018's 24 columns, its labels are the columns' numbers."""
    require("rml2018", "h5py")
    import h5py

    try:
        file = h5py.File(path, "r")
        if missing := [name for name in "XY" if not isinstance(file.get(name), h5py.Dataset)]:
            raise ValueError(f"it lacks {' and '.join(missing)}")
        frames, one_hot = file["X"], file["Y"]
        if frames.shape[2:] != (2,) or frames.shape[1] < WINDOW or not len(frames) or frames.dtype.kind not in "fi":
            raise ValueError(f"X is {frames.dtype} of shape {frames.shape}")
        if one_hot.ndim != 2 or len(one_hot) != len(frames) or one_hot.size > _MOST_COMPRESSION * path.stat().st_size:
            raise ValueError(f"Y has shape {one_hot.shape}")
        if "Z" in file and file["Z"].size != len(frames):
            raise ValueError(f"Z has shape {file['Z'].shape}")
        snr = np.asarray(file["Z"], float).ravel() if "Z" in file else np.full(len(frames), np.nan)
        columns = _hot_columns(one_hot)
    except (OSError, ValueError, TypeError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} is HDF5, but not in RML2018's layout ({brief(error)}): {_LAYOUT}") from error
    label = np.array(LABELS)[columns] if one_hot.shape[1] == len(LABELS) else columns.astype("U8")
    return Frames(frames, np.arange(len(frames)), label, snr, {"file": path.name})


def _hot_columns(one_hot: Any) -> np.ndarray:
    columns, step = [], max(1, _VALUES_AT_ONCE // max(1, one_hot.shape[1]))
    for start in range(0, len(one_hot), step):
        is_hot = one_hot[start : start + step] != 0
        if (is_hot.sum(1) != 1).any() or is_hot.shape[1] < 2:
            raise ValueError("Y is not one-hot")
        columns.append(is_hot.argmax(1))
    return np.concatenate(columns)
