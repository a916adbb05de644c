"""What a file is, so that one of the wrong kind is refused by its name."""

import re
from enum import Enum
from pathlib import Path

_HEAD_BYTES = 512


class Kind(Enum):
    """Each value completes "the file is ..."."""

    FOLDER = "a folder"
    EMPTY = "empty"
    MODEL = "a model file"
    ONNX = "an ONNX model"
    CHECKPOINT = "a PyTorch checkpoint"
    NPZ = "a NumPy .npz archive"
    NPY = "a single NumPy array"
    PICKLE = "a Python pickle"
    HDF5 = "an HDF5 file"
    MATLAB = "a MATLAB file"
    SIGMF = "a SigMF recording"
    WAV = "a WAV recording"
    ARCHIVE = "an archive that has not been unpacked"
    LFS_POINTER = "a Git LFS pointer whose content was not fetched"
    WEB_PAGE = "a web page"
    TEXT = "text"


# How each starts. The first that matches decides; a zip names its first member at byte 30.
_STARTS = {
    Kind.EMPTY: rb"\Z",
    Kind.MODEL: rb".{4}\0{4}\{\s*\"",
    Kind.CHECKPOINT: rb"PK\x03\x04.{26}[^\0]*/data\.pkl|\x80\x02\x8a\nl\xfc\x9c",
    Kind.NPZ: rb"PK\x03\x04.{26}[^\0]*\.npy",
    Kind.NPY: rb"\x93NUMPY",
    Kind.HDF5: rb"\x89HDF\r\n",
    Kind.MATLAB: rb"MATLAB \d",
    Kind.WAV: rb"(RIFF|RF64).{4}WAVE",
    Kind.ARCHIVE: rb"PK\x03\x04|\x1f\x8b\x08|BZh\d|\xfd7zXZ|7z\xbc\xaf|.{257}ustar",
    Kind.PICKLE: rb"\x80[\x02-\x05]|\(d[p(]|\}[q(]",
    Kind.ONNX: rb"\x08.\x12.(pytorch|tf2onnx|onnx)",
    Kind.LFS_POINTER: rb"version https://git-lfs",
    Kind.WEB_PAGE: rb"\s*<(?i:!doctype html|html)",
    Kind.TEXT: rb"(\xef\xbb\xbf)?[\t\r\n -~]{16}[^\0-\x08]*\Z",
}


def kind_of(path: Path) -> Kind | None:
    """Judged by the first bytes. Raw samples and damaged files have no mark, and give None."""
    if path.is_dir():
        return Kind.FOLDER
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    if any(suffix.lower().startswith(".sigmf") for suffix in path.suffixes[-2:]):
        return Kind.SIGMF
    return next((kind for kind, start in _STARTS.items() if re.match(start, head, re.DOTALL)), None)
