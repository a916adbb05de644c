"""Opening a recording: which format a file has, and what its name adds."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from amrclassify.errors import InputError, brief, naming
from amrclassify.io.archive import Archive
from amrclassify.io.base import Recording, Storage, stored_recording
from amrclassify.io.encoding import Encoding, chosen_channel, encoding_of
from amrclassify.io.metadata import Capture
from amrclassify.io.names import hints_in
from amrclassify.io.sigmf_files import ARCHIVES, DATA, META, beside, open_sigmf
from amrclassify.io.wav import open_wav

RAW_FORMATS = {
    name: encoding_of(name.replace("s", "i"))
    for name in ("cf32", "cf64", "cs32", "cs16", "cu16", "cs8", "cu8", "rf32", "rs16")
}
# URH's names count the bits of I and Q together.
_SPELLINGS = {
    "cf32": ("fc32", "32fc", "cfile", "complex"),
    "cf64": ("fc64",),
    "cs16": ("sc16", "ci16", "complex32s"),
    "cu16": ("complex32u",),
    "cs8": ("sc8", "ci8", "complex16s"),
    "cu8": ("complex16u",),
    "wav": ("wave", "rf64", "w64"),
    "sigmf": (META[1:], DATA[1:]),
}


def open_recording(path: str | os.PathLike[str], format: str | None = None, channel: int | None = None) -> Recording:
    """Open a file by its extension, or as `format`, one of `FORMATS`. Integer samples are scaled to about +/-1.

    A file of several channels needs `channel`, counted from 0. A SigMF recording may be given without its extension.
    """
    given = Path(path)
    try:
        file = given if given.is_file() else beside(given, [given.name + suffix for suffix in (META, *ARCHIVES)])
        if file is None:
            cause = "is not a file" if given.exists() else "does not exist"
            raise InputError(f"{given} {cause}: give the path of a recording")
        format = _format_of(file, format)
        recording = FORMATS[format](file, channel) if file.stat().st_size else None
    except InputError as error:
        raise InputError(naming(given, error)) from error
    except OSError as error:
        raise InputError(f"{given} cannot be read ({error.strerror or error}): check the file") from error
    if recording is None or not recording.length:
        raise InputError(f"{given} is empty: give a recording that holds samples")
    return recording if format == "sigmf" else _with_hints(recording, file.name, is_raw=format != "wav")


def format_name(spelling: str) -> str:
    """Our name for what another program calls a format. One that is not known comes back in lower case."""
    spelling = spelling.lower().removeprefix(".")
    return next((name for name, others in _SPELLINGS.items() if spelling in others), spelling)


def _format_of(path: Path, stated: str | None) -> str:
    if stated and format_name(stated) not in FORMATS:
        raise InputError(f"there is no format {stated!r}: choose from {', '.join(FORMATS)}")
    if (name := format_name(stated or path.suffix)) in FORMATS:
        return name
    if path.name.lower().endswith(ARCHIVES):
        return "sigmf"
    if name == "sigmf-collection":
        raise InputError(f"{path} only lists recordings: give their {META} files")
    if name == "raw" and (hinted := hints_in(path.name, is_raw=True).format):
        return hinted
    raise InputError(
        f"{path} does not say what its samples are: give --format "
        "(cu8 from rtl_sdr, cs8 from hackrf_transfer, cf32 from GNU Radio; --help lists all)"
    )


def _with_hints(recording: Recording, name: str, is_raw: bool) -> Recording:
    """What a header states wins over the name, unless the frequency is too high for the header's 32 bits."""
    hints, (stated,) = hints_in(name, is_raw), recording.captures
    frequency = stated.center_frequency or hints.center_frequency
    if (hints.center_frequency or 0) >= 2**32:
        frequency = hints.center_frequency
    capture = Capture(0, frequency, stated.time or hints.time)
    return replace(recording, sample_rate=recording.sample_rate or hints.sample_rate, captures=(capture,))


def _open_raw(encoding: Encoding, path: Path, channel: int | None) -> Recording:
    chosen_channel(channel, 1)
    return stored_recording(Storage(path, encoding, path.stat().st_size))


def _open_coco(path: Path, channel: int | None) -> Recording:
    """URH's compressed format: a tar of one cf32 file."""
    chosen_channel(channel, 1)
    archive = Archive(path)
    if len(archive.sizes) != 1:
        raise InputError(f"{path} holds {len(archive.sizes)} files: unpack it, and give the recording")
    ((name, size),) = archive.sizes.items()
    return replace(stored_recording(Storage(path, RAW_FORMATS["cf32"], size), archive.reader(name)), storage=None)


def _open_npy(path: Path, channel: int | None) -> Recording:
    chosen_channel(channel, 1)
    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError:
        raise
    except Exception as error:  # NumPy parses the header as Python, which fails in many ways
        raise InputError(f"{path} is not a whole .npy array ({brief(error)}): save it again with numpy.save") from error
    if array.dtype.kind != "c" or array.squeeze().ndim > 1:
        raise InputError(f"{path} holds {array.dtype} of shape {array.shape}: save a 1-D complex array")
    encoding = Encoding("f", array.itemsize // 2, byte_order=array.dtype.str[0])
    size = path.stat().st_size
    return stored_recording(Storage(path, encoding, size, ((0, array.offset),), size - array.offset - array.nbytes))


FORMATS: dict[str, Callable[[Path, int | None], Recording]] = {
    **{name: partial(_open_raw, encoding) for name, encoding in RAW_FORMATS.items()},
    "wav": open_wav,
    "npy": _open_npy,
    "sigmf": open_sigmf,
    "coco": _open_coco,
}
