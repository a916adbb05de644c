"""Interleaved samples with little or nothing around them."""

import re
import struct
import zlib
from dataclasses import replace
from pathlib import Path

from amrclassify.errors import InputError, brief
from amrclassify.recordings.archive import Archive
from amrclassify.recordings.base import Recording, Storage, stored_recording
from amrclassify.recordings.encoding import Encoding, chosen_channel, encoding_of
from amrclassify.recordings.file_meta import has_file_meta, open_file_meta
from amrclassify.recordings.metadata import Capture
from amrclassify.recordings.sigmf_files import beside

RAW_FORMATS = {
    name: encoding_of(name.replace("s", "i"))
    for name in ("cf32", "cf64", "cs32", "cs16", "cu16", "cs8", "cu8", "rf32", "rs16")
} | {"sc16q11": Encoding("i", 2, bits=12)}

_SDRANGEL_HEADER = struct.Struct("<IQQIII")  # rate, frequency, time, bits, padding, and the CRC of those
_SDRANGEL_ENCODINGS = {16: Encoding("i", 2), 24: Encoding("i", 4, bits=24)}
_LATEST_SECOND = 1e11  # SDRangel once counted seconds, and now counts milliseconds
_PORTAPACK_SUFFIXES = (".c16", ".c8")
_LONGEST_NOTE = 4096  # bytes


def open_raw(encoding: Encoding, path: Path, channel: int | None) -> Recording:
    """Samples alone, unless GNU Radio or a PortaPack has described them."""
    if has_file_meta(path):
        return open_file_meta(path, channel, encoding)
    chosen_channel(channel, 1)
    recording = stored_recording(Storage(path, encoding, path.stat().st_size))
    if path.suffix.lower() in _PORTAPACK_SUFFIXES and (note := beside(path, [f"{path.stem}.txt"])):
        rate, frequency = _portapack_tuning(note)
        return replace(recording, sample_rate=rate, captures=(Capture(0, frequency),))
    return recording


def _portapack_tuning(note: Path) -> list[float | None]:
    """The rate and the frequency, from lines such as `sample_rate=500000`."""
    with note.open("rb") as stream:
        text = stream.read(_LONGEST_NOTE).replace(b"\0", b"")  # which makes ASCII of Notepad's UTF-16
    values = []
    for key in ("sample_rate", "center_frequency"):
        line = re.search(rb"(?<!\w)%b[ \t]*=([^\r\n]*)" % key.encode(), text, re.IGNORECASE)
        value = line[1].decode(errors="replace").strip() if line else "0"
        if not re.fullmatch(r"[0-9]{1,12}", value):
            raise InputError(f"{note.name} has {key}={brief(value)!r}: write it in hertz, with digits only")
        values.append(float(value) or None)
    return values


def open_sdriq(path: Path, channel: int | None) -> Recording:
    """SDRangel's format."""
    chosen_channel(channel, 1)
    with path.open("rb") as stream:
        header = stream.read(_SDRANGEL_HEADER.size).ljust(_SDRANGEL_HEADER.size)
    rate, frequency, time, bits, _, checksum = _SDRANGEL_HEADER.unpack(header)
    if checksum != zlib.crc32(header[:-4]) or bits not in _SDRANGEL_ENCODINGS:
        raise InputError("its SDRangel header is damaged, or of an early version: mend it with SDRangel's rescuesdriq")
    storage = Storage(path, _SDRANGEL_ENCODINGS[bits], path.stat().st_size, ((0, len(header)),))
    capture = Capture(0, float(frequency) or None, (time / 1000 if time > _LATEST_SECOND else float(time)) or None)
    return replace(stored_recording(storage), sample_rate=float(rate) or None, captures=(capture,))


def open_coco(path: Path, channel: int | None) -> Recording:
    """URH's compressed format: a tar of one cf32 file."""
    chosen_channel(channel, 1)
    archive = Archive(path)
    if len(archive.sizes) != 1:
        raise InputError(f"{path} holds {len(archive.sizes)} files: unpack it, and give the recording")
    ((name, size),) = archive.sizes.items()
    return replace(stored_recording(Storage(path, RAW_FORMATS["cf32"], size), archive.reader(name)), storage=None)
