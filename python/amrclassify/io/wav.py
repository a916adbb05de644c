"""WAV and RF64, with the faults that recorders leave in them. libsndfile shows neither `auxi` nor where samples lie."""

import re
import struct
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import BinaryIO

import numpy as np

from amrclassify.errors import InputError
from amrclassify.io.base import Recording, Storage, stored_recording
from amrclassify.io.encoding import Encoding, chosen_channel
from amrclassify.io.metadata import Capture

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_KINDS = {(_PCM, 1): "u", (_PCM, 2): "i", (_PCM, 3): "i", (_PCM, 4): "i", (_FLOAT, 4): "f", (_FLOAT, 8): "f"}
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_MOST_CHUNKS = 1000
_LONGEST_TAG = 4096  # bytes that a tagger may append without a chunk around them
_NO_HEADER = "it has no readable WAV header: if it is raw, name it with --format"


def open_wav(path: Path, channel: int | None) -> Recording:
    """Stereo is I/Q unless a `channel` is chosen, and a single channel is audio."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        if not re.fullmatch(rb"(RIFF|RF64|BW64)....WAVE", stream.read(12), re.DOTALL):
            return _open_coded(path, channel)
        chunks, start, end = _walk(stream, size)
    layout = chunks.get(b"fmt ", b"")
    if len(layout) < 16 or not start:
        raise InputError(_NO_HEADER)
    codec, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", layout)
    if codec == _EXTENSIBLE:
        codec = int.from_bytes(layout[24:26], "little")
    width = (bits + 7) // 8
    if (codec, width) not in _KINDS:
        return _open_coded(path, channel)
    encoding = Encoding(_KINDS[codec, width], width)
    if not _is_iq(channels, channel):
        encoding = replace(encoding, is_complex=False, channels=channels, channel=chosen_channel(channel, channels))
    recording = stored_recording(Storage(path, encoding, size, ((0, start),), size - end))
    capture = _auxiliary(chunks.get(b"auxi", b""))
    return replace(recording, sample_rate=float(rate) or None, read=_untwinned(recording.read), captures=(capture,))


def _is_iq(channels: int, channel: int | None) -> bool:
    return channels == 2 and channel is None


def _walk(stream: BinaryIO, size: int) -> tuple[dict[bytes, bytes], int, int]:
    """The beginning of each chunk by name, and the bytes at which the samples start and end."""
    chunks: dict[bytes, bytes] = {}
    position, start, end = 12, 0, 0
    for _ in range(_MOST_CHUNKS):
        stream.seek(position)
        head = stream.read(8)
        if len(head) < 8:
            break
        name, length = head[:4], int.from_bytes(head[4:], "little")
        position += 8
        if name == b"data" and not start:
            if b"ds64" in chunks:
                length = int.from_bytes(chunks[b"ds64"][8:16], "little")
            start, length = position, _data_length(stream, position, length, size)
            end = start + length
        elif name in (b"fmt ", b"auxi", b"ds64"):
            chunks.setdefault(name, stream.read(min(length, 64)))
        position += length
        if length % 2 and not _is_chunk(stream, position, size):  # not every writer pads to an even length
            position += 1
    return chunks, start, end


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
    """SpectraVue's chunk: Windows times of the start and the stop, then the frequency. Others put XML here."""
    try:
        year, month, _, day, hour, minute, second, millisecond, frequency = struct.unpack_from("<8H16xI", chunk)
        start = datetime(year, month, day, hour, minute, second, 1000 * millisecond, timezone.utc)
    except (struct.error, ValueError):
        return Capture()
    return Capture(0, float(frequency) or None, start.timestamp())


def _untwinned(read: Callable[[int, int], np.ndarray]) -> Callable[[int, int], np.ndarray]:
    """Some recorders save mono audio as two equal channels, which no I/Q recording has."""

    def read_once(first: int, count: int) -> np.ndarray:
        samples = read(first, count)
        return samples.real if np.array_equal(samples.real, samples.imag) else samples

    return read_once


def _open_coded(path: Path, channel: int | None) -> Recording:
    """A-law, ADPCM, Wave64 and whatever else libsndfile decodes."""
    import soundfile  # here, because machines that only train may lack it

    def read(first: int, count: int) -> np.ndarray:
        try:
            frames = soundfile.read(path, count, first, dtype="float32", always_2d=True)[0]
        except soundfile.SoundFileError as error:
            raise InputError("its samples cannot be decoded: convert it to PCM") from error
        return frames.view(np.complex64)[:, 0] if column is None else frames[:, column]

    try:
        header = soundfile.info(path)
    except soundfile.SoundFileError as error:
        raise InputError(_NO_HEADER) from error
    column = None if _is_iq(header.channels, channel) else chosen_channel(channel, header.channels)
    return Recording(header.frames, float(header.samplerate), _untwinned(read))
