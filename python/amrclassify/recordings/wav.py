"""WAV and RF64, with the faults that recorders leave in them. libsndfile shows neither `auxi` nor where samples lie."""

import re
import struct
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import BinaryIO

from amrclassify.errors import InputError
from amrclassify.recordings.base import Recording, Storage, stored_recording
from amrclassify.recordings.encoding import Encoding
from amrclassify.recordings.metadata import Capture
from amrclassify.recordings.sound import is_sound, open_sound
from amrclassify.recordings.stereo import sound_recording

SIGNATURE = re.compile(rb"(RIFF|RF64|BW64)....WAVE", re.DOTALL)
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_KINDS = {(_PCM, 1): "u", (_PCM, 2): "i", (_PCM, 3): "i", (_PCM, 4): "i", (_FLOAT, 4): "f", (_FLOAT, 8): "f"}
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_MOST_CHUNKS = 1000  # in a row that hold no samples
_LONGEST_TAG = 4096  # bytes that a tagger may append without a chunk around them
_LONGEST_DESCRIPTION = 2**16  # bytes


def open_wav(path: Path, channel: int | None) -> Recording:
    """Stereo is I/Q or a receiver's audio, unless a `channel` is chosen."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        head = stream.read(12)
        if not SIGNATURE.match(head) and is_sound(path):
            return open_sound(path, channel)
        chunks, spans = _walk(stream, size) if SIGNATURE.match(head) else ({}, [])
    layout = chunks.get(b"fmt ", b"")
    if len(layout) < 16 or not spans:
        raise InputError("it has no readable WAV header: if it is raw, name it with --format")
    codec, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", layout)
    if codec == _EXTENSIBLE:
        codec = int.from_bytes(layout[24:26], "little")
    width = (bits + 7) // 8
    if (codec, width) not in _KINDS:
        return open_sound(path, channel)
    real = Encoding(_KINDS[codec, width], width, is_complex=False, channels=channels)
    headers = _headers(spans, real.sample_bytes)

    def open_channel(column: int | None) -> Recording:
        encoding = Encoding(real.kind, width) if column is None else replace(real, channel=column)
        return stored_recording(Storage(path, encoding, size, headers, size - spans[-1][1]))

    recording = sound_recording(open_channel, channels, channel)
    return replace(recording, sample_rate=float(rate) or None, captures=(_auxiliary(chunks.get(b"auxi", b"")),))


def _walk(stream: BinaryIO, size: int) -> tuple[dict[bytes, bytes], list[tuple[int, int]]]:
    """The beginning of each chunk that we use, by name, and the bytes at which each run of samples starts and ends.

    A KiwiSDR's file has many `data` chunks, with a time stamp before each.
    """
    chunks: dict[bytes, bytes] = {}
    spans: list[tuple[int, int]] = []
    position, others = 12, 0
    while others < _MOST_CHUNKS:
        stream.seek(position)
        head = stream.read(8)
        if len(head) < 8:
            break
        name, length = head[:4], int.from_bytes(head[4:], "little")
        position += 8
        others += 1
        if name == b"data":
            if b"ds64" in chunks and not spans:
                length = int.from_bytes(chunks[b"ds64"][8:16], "little")
            length = _data_length(stream, position, length, size)
            spans.append((position, position + length))
            others = 0 if length else others
        elif name in (b"fmt ", b"auxi", b"ds64"):
            chunks.setdefault(name, stream.read(min(length, _LONGEST_DESCRIPTION)))
        position += length
        if length % 2 and not _is_chunk(stream, position, size):  # not every writer pads to an even length
            position += 1
    return chunks, spans


def _headers(spans: list[tuple[int, int]], sample_bytes: int) -> tuple[tuple[int, int], ...]:
    """The first sample of each span, and the bytes between it and the sample before."""
    headers: dict[int, int] = {}
    sample, position = 0, 0
    for start, end in spans:
        headers[sample] = headers.get(sample, 0) + start - position
        count = (end - start) // sample_bytes
        sample, position = sample + count, start + count * sample_bytes
    return tuple(headers.items())


def _data_length(stream: BinaryIO, start: int, stated: int, size: int) -> int:
    """A recorder that was killed, or that ran past 4 GiB, states a wrong length. Then the samples fill the file."""
    end = start + stated
    if end > size:
        return size - start
    is_followed = _is_chunk(stream, end, size) or _is_chunk(stream, end + stated % 2, size)
    return stated if is_followed or (stated and size - end <= _LONGEST_TAG) else size - start


def _is_chunk(stream: BinaryIO, position: int, size: int) -> bool:
    stream.seek(position)
    head = stream.read(8)
    return bool(_CHUNK_NAME.match(head)) and int.from_bytes(head[4:], "little") <= size - position - 8


def _auxiliary(chunk: bytes) -> Capture:
    """SDR Console writes XML here. SpectraVue writes Windows times of the start and stop, then the frequency."""
    text = chunk.replace(b"\0", b"")  # which makes ASCII of UTF-16
    if b"<SDR-XML-Root" in text:
        found = (re.search(rb'\s%b="(\d{1,11})"' % key, text) for key in (b"RadioCenterFreq", b"UTCSeconds"))
        frequency, time = (float(match[1]) or None if match else None for match in found)
        return Capture(0, frequency, time)
    try:
        year, month, _, day, hour, minute, second, millisecond, hertz = struct.unpack_from("<8H16xI", chunk)
        start = datetime(year, month, day, hour, minute, second, 1000 * millisecond, timezone.utc)
    except (struct.error, ValueError):
        return Capture()
    return Capture(0, float(hertz) or None, start.timestamp())
