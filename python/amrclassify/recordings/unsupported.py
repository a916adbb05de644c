"""Formats that we know and do not read. Taken for raw samples, each would give a wrong answer."""

import re
from typing import NamedTuple


class _Format(NamedTuple):
    name: str
    cure: str
    signature: bytes | None  # a pattern for the file's first bytes
    extensions: str = ""


_EXPORT = "export the samples as WAV, SigMF or raw I/Q"
_FORMATS = (
    _Format("a MATLAB 7.3 file", "save it again with `save -v7`", rb"MATLAB 7\.3"),
    _Format("in Octave's own format", "save it again with `save -v7`", rb"# Created by Octave|Octave-1-[LB]"),
    _Format("an HDF5 or Digital RF file", _EXPORT, rb"\x89HDF\r\n", ".h5 .hdf5"),
    _Format("a SatDump ZIQ file", "convert it to cs16 or cf32 with SatDump", rb"ZIQ[_2]", ".ziq"),
    _Format("a Midas BLUE file", "convert it with the sigmf package's `sigmf_convert`", rb"BLUE(EEEI|IEEE)", ".blue"),
    _Format("a VITA 49 packet stream", _EXPORT, None, ".vrt .vita49 .v49"),
    _Format(
        "a capture of network packets", _EXPORT, rb"\xd4\xc3\xb2\xa1\x02\x00|\n\r\r\n....M<\+\x1a", ".pcap .pcapng"
    ),
    _Format("a Rohde & Schwarz file", _EXPORT, rb"\{TYPE: ?SMU-", ".iq.tar .iqw"),
    _Format("a Tektronix file", _EXPORT, rb"RSASIQHT|<DataFile offset=", ".tiq .siq .r3f"),
    _Format("a National Instruments TDMS file", _EXPORT, None, ".tdms"),
    _Format("an Aaronia RTSA file", _EXPORT, None, ".rtsa"),
    _Format("a list of pulse lengths", "record the I/Q samples", rb"Filetype: Flipper|;pulse data", ".sub .ook"),
    _Format("a header of GNU Radio's File Meta Sink", "give the file of samples beside it", None, ".hdr"),
    _Format(
        "a SigMF collection, which only lists recordings", "give their .sigmf-meta files", None, ".sigmf-collection"
    ),
    _Format("a NumPy archive of several arrays", "save the samples alone, with numpy.save", None, ".npz"),
    _Format("a Python pickle", "save the samples with numpy.save", None, ".pkl .pickle .pt"),
    _Format(
        "video, or sound in a codec that libsndfile lacks",
        "convert it to WAV, as with `ffmpeg -i FILE out.wav`",
        rb"....ftyp|\x1a\x45\xdf\xa3|wvpk",
        ".m4a .mp4 .aac .wma .webm .mkv .amr .wv",
    ),
    _Format(
        "compressed or an archive",
        "unpack it, and give the recording",
        rb"\x1f\x8b\x08[\0-\x1f]|PK\x03\x04|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
        ".gz .zip .xz .bz2 .zst .7z .rar .tar .tgz",
    ),
    _Format("a picture or a document", "give the recording itself", rb"\x89PNG|%PDF-", ".png .jpg .jpeg .svg .pdf"),
    _Format("text", "load the samples, and save them with numpy.save", None, ".csv .tsv .txt .json .xml"),
)


def refusal_by_content(head: bytes) -> str | None:
    """The message for a file that starts with these bytes, if it is in one of these formats."""
    return _message([format for format in _FORMATS if format.signature and re.match(format.signature, head, re.DOTALL)])


def refusal_by_name(name: str) -> str | None:
    """Likewise, by its extension."""
    return _message([format for format in _FORMATS if name.lower().endswith(tuple(format.extensions.split()))])


def _message(matches: list[_Format]) -> str | None:
    return f"it is {matches[0].name}, and cannot be read as samples: {matches[0].cure}" if matches else None
