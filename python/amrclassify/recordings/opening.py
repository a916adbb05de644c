"""Opening a recording: which format a file has, and what its name adds."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from amrclassify.errors import InputError, naming
from amrclassify.recordings.arrays import open_mat, open_npy
from amrclassify.recordings.base import Recording
from amrclassify.recordings.file_meta import has_file_meta, open_file_meta
from amrclassify.recordings.names import hints_in
from amrclassify.recordings.raw import RAW_FORMATS, open_coco, open_raw, open_sdriq
from amrclassify.recordings.sigmf import open_sigmf
from amrclassify.recordings.sigmf_files import ARCHIVES, DATA, META, beside
from amrclassify.recordings.sound import open_sound
from amrclassify.recordings.unsupported import refusal_by_content, refusal_by_name
from amrclassify.recordings.wav import SIGNATURE, open_wav

FORMATS: dict[str, Callable[[Path, int | None], Recording]] = {
    **{name: partial(open_raw, encoding) for name, encoding in RAW_FORMATS.items()},
    "wav": open_wav,
    "sound": open_sound,
    "npy": open_npy,
    "mat": open_mat,
    "sigmf": open_sigmf,
    "gr-meta": open_file_meta,
    "sdriq": open_sdriq,
    "coco": open_coco,
}
# URH's names count the bits of I and Q together.
_SPELLINGS = {
    "cf32": ("fc32", "32fc", "cfile", "complex"),
    "cf64": ("fc64",),
    "cs16": ("sc16", "ci16", "complex32s", "c16"),
    "cu16": ("complex32u",),
    "cs8": ("sc8", "ci8", "complex16s", "c8"),
    "cu8": ("complex16u",),
    "wav": ("wave", "rf64", "w64"),
    "sound": ("flac", "ogg", "oga", "opus", "mp3", "au", "snd", "aif", "aiff", "aifc", "caf"),
    "sigmf": (META[1:], DATA[1:]),
}
_SIGNATURES = {
    "wav": SIGNATURE,
    "sound": re.compile(rb"fLaC[\0\x80]|OggS\0|\.snd\0|ID3[\2-\4]\0|FORM....AIF", re.DOTALL),
    "npy": re.compile(rb"\x93NUMPY"),
    "mat": re.compile(rb"MATLAB 5\.0"),
}
_HEAD = 32  # bytes that hold any signature
_KNOWN_BY_NAME = ("sigmf", "coco", "sdriq")  # which have no signature of their own
# SatDump means I/Q by these extensions, whereas SoX and rtl_433 mean real samples.
_COMPLEX_OR_REAL = {
    "s8": "cs8 for I/Q",
    "u8": "cu8 for I/Q",
    "s16": "cs16 for I/Q, or rs16 for audio",
    "f32": "cf32 for I/Q, or rf32 for audio",
}


def open_recording(path: str | os.PathLike[str], format: str | None = None, channel: int | None = None) -> Recording:
    """Open a file of samples, without reading them yet. Integers are scaled to about +/-1.

    Args:
        path: the file. A SigMF recording may be given without its extension.
        format: one of `FORMATS`, such as `cu8` or `wav`. Without it, the file's header or extension decides.
        channel: which of several channels to read, counted from 0.

    Raises:
        InputError: the file is missing, empty or damaged, or does not say what its samples are.

    Example:
        `recording = open_recording("g001_433.92M_250k.cu8"); print(recording.sample_rate, recording.read(0, 10))`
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
    return recording if format == "sigmf" else _with_hints(recording, file.name, is_raw=format not in ("wav", "sound"))


def format_name(spelling: str) -> str:
    """Our name for what another program calls a format. One that is not known comes back in lower case."""
    spelling = spelling.lower().removeprefix(".")
    return next((name for name, others in _SPELLINGS.items() if spelling in others), spelling)


def _format_of(path: Path, stated: str | None) -> str:
    """What the user states wins over the file's first bytes, and those over its name."""
    if stated:
        if format_name(stated) not in FORMATS:
            raise InputError(f"there is no format {stated!r}: choose from {', '.join(FORMATS)}")
        return format_name(stated)
    name = "sigmf" if path.name.lower().endswith(ARCHIVES) else format_name(path.suffix)
    if name in _KNOWN_BY_NAME:
        return name
    if name != "hdr" and has_file_meta(path):
        return "gr-meta"
    with path.open("rb") as stream:
        head = stream.read(_HEAD)
    if recognised := next((format for format, signature in _SIGNATURES.items() if signature.match(head)), None):
        return recognised
    if refusal := refusal_by_name(path.name) or refusal_by_content(head):
        raise InputError(refusal)
    if format := name if name in FORMATS else hints_in(path.name, is_raw=True).format:
        return format
    choices = "cu8 from rtl_sdr, cs8 from hackrf_transfer, cf32 from GNU Radio; --help lists all"
    raise InputError(f"{path} does not say what its samples are: give --format ({_COMPLEX_OR_REAL.get(name, choices)})")


def _with_hints(recording: Recording, name: str, is_raw: bool) -> Recording:
    """What a header states wins over the name, unless the frequency is too high for a WAV header's 32 bits."""
    hints, (first, *later) = hints_in(name, is_raw), recording.captures
    from_name = {}
    if hints.sample_rate and not recording.sample_rate:
        from_name["sample_rate"] = hints.sample_rate
    frequency, stated = hints.center_frequency, first.center_frequency
    if frequency is not None and (not stated or (not is_raw and stated < 2**32 <= frequency)):
        from_name["center_frequency"] = frequency
    first = replace(first, center_frequency=from_name.get("center_frequency", stated), time=first.time or hints.time)
    rate = from_name.get("sample_rate", recording.sample_rate)
    return replace(recording, sample_rate=rate, captures=(first, *later), from_name=from_name)
