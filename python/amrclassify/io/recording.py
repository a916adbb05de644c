"""Recordings as streams of complex64 chunks, so that a file of any length takes the same memory."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from amrclassify.errors import InputError
from amrclassify.io.metadata import Annotation, Capture, annotations_of, captures_of

_CHUNK = 2**18  # samples


@dataclass(frozen=True)
class Recording:
    length: int
    sample_rate: float | None
    read: Callable[[int, int], np.ndarray]  # first sample and count, to complex samples or real audio
    captures: tuple[Capture, ...] = (Capture(),)  # in order, and the first at sample 0
    annotations: tuple[Annotation, ...] = ()  # those of a SigMF file that have a label

    def chunks(self) -> Iterator[np.ndarray]:
        for first in range(0, self.length, _CHUNK):
            yield self.read(first, min(_CHUNK, self.length - first)).astype(np.complex64, copy=False)


def open_recording(path: str | os.PathLike[str], format: str | None = None) -> Recording:
    """Open a file by its extension, or as `format`, one of `FORMATS`. Integer samples are scaled to about +/-1."""
    path = Path(path)
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}: give the path of a recording")
    format = (format or _EXTENSIONS.get(path.suffix.lower(), path.suffix[1:])).lower()
    if format not in FORMATS:
        raise InputError(f"{path} has no known format: name it with --format ({', '.join(FORMATS)})")
    try:
        with path.open("rb") as stream:
            recording = FORMATS[format](path) if stream.read(1) else None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror or error}): check its permissions") from error
    if recording is None or not recording.length:
        raise InputError(f"{path} is empty: give a recording that holds samples")
    return recording


def _open_raw(part: str, zero: float, full_scale: float, path: Path) -> Recording:
    sample_bytes = 2 * np.dtype(part).itemsize

    def read(first: int, count: int) -> np.ndarray:
        parts = np.fromfile(path, part, 2 * count, offset=first * sample_bytes).astype(np.float32, copy=False)
        return (parts if full_scale == 1 else (parts - zero) / full_scale).view(np.complex64)

    return Recording(path.stat().st_size // sample_bytes, None, read)


def _open_npy(path: Path) -> Recording:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise InputError(f"{path} is not a whole .npy array ({error}): save it again with numpy.save") from error
    if array.dtype.kind != "c" or array.squeeze().ndim > 1:
        raise InputError(f"{path} holds {array.dtype} of shape {array.shape}: save a 1-D complex array")
    dtype, start = array.dtype, array.offset
    return Recording(
        array.size, None, lambda first, count: np.fromfile(path, dtype, count, offset=start + first * dtype.itemsize)
    )


def _open_wav(path: Path) -> Recording:
    import soundfile  # here, because machines that only train may lack it

    def read(first: int, count: int) -> np.ndarray:
        frames = soundfile.read(path, count, first, dtype="float32", always_2d=True)[0]
        # Some recorders save mono audio as two equal channels, which no I/Q recording has.
        return frames[:, 0] if np.array_equal(frames[:, 0], frames[:, -1]) else frames.view(np.complex64)[:, 0]

    try:
        header = soundfile.info(path)
    except soundfile.SoundFileError as error:
        raise InputError(f"{path} has no readable WAV header: if it is raw, name it with --format") from error
    if header.channels > 2:
        raise InputError(f"{path} has {header.channels} channels: save I/Q as stereo, or receiver audio as mono")
    return Recording(header.frames, float(header.samplerate), read)


def _open_sigmf(path: Path) -> Recording:
    from sigmf import SigMFFile, error, sigmffile  # here, as above

    try:
        stored = sigmffile.fromfile(str(path), skip_checksum=True)
    except (error.SigMFError, ValueError, KeyError, TypeError, AttributeError) as cause:
        reason = " ".join(str(cause).split())
        raise InputError(f"{path} is not readable SigMF ({reason}): check its .sigmf-meta and .sigmf-data") from cause
    if not isinstance(stored, SigMFFile) or stored.get_global_field("core:num_channels", 1) != 1:
        raise InputError(f"{path} holds several channels: save the one that you want as a recording of its own")
    if stored.data_file is None and stored.data_buffer is None:
        raise InputError(f"{path} has no samples: put its .sigmf-data file beside it")
    metadata, length = stored.ordered_metadata(), stored.sample_count
    rate = stored.get_global_field("core:sample_rate")
    return Recording(length, rate, stored.read_samples, captures_of(metadata), annotations_of(metadata, length))


FORMATS: dict[str, Callable[[Path], Recording]] = {
    "cf32": partial(_open_raw, "<f4", 0, 1),
    "cs16": partial(_open_raw, "<i2", 0, 32768),
    "cs8": partial(_open_raw, "i1", 0, 128),
    "cu8": partial(_open_raw, "u1", 127.5, 128),
    "wav": _open_wav,
    "npy": _open_npy,
    "sigmf": _open_sigmf,
}
_EXTENSIONS = {".sigmf-meta": "sigmf", ".sigmf-data": "sigmf", ".cfile": "cf32", ".fc32": "cf32"}
