"""GNU Radio's File Meta Sink, which puts a header before each segment of samples, or all headers in a .hdr file."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from amrclassify.errors import InputError, brief
from amrclassify.recordings.base import Recording, Storage, stored_recording
from amrclassify.recordings.encoding import Encoding, chosen_channel
from amrclassify.recordings.metadata import Capture, number, whole
from amrclassify.recordings.serialized_pmt import read_dict

# A serialized dictionary, up to its first key.
_HEADER = re.compile(rb"[\x07\x09]\x07\x02\x00[\x04-\x07](strt|bytes|version|rx_rate|rx_time|size|type|cplx)")
_PEEK = 12  # bytes that hold it
_TYPES = {0: ("i", 1), 1: ("i", 2), 2: ("i", 4), 3: ("i", 4), 4: ("i", 8), 5: ("f", 4), 6: ("f", 8)}  # gr_file_types
_EARLIEST_DATE = 1e9  # seconds; a radio that was never told the time counts from 0
_LATEST_DATE = 1e11
_HIGHEST_RATE = 1e12


@dataclass(frozen=True)
class _Segment:
    header_bytes: int
    size: int  # bytes of samples
    encoding: Encoding
    sample_rate: float | None
    center_frequency: float | None
    seconds: int
    fraction: float  # of a second


def has_file_meta(path: Path) -> bool:
    return _header_file(path) is not None


def open_file_meta(path: Path, channel: int | None, encoding: Encoding | None = None) -> Recording:
    """`encoding` stands in for the headers' own, which is only what the sink was told."""
    chosen_channel(channel, 1)
    header_file, size = _header_file(path), path.stat().st_size
    if header_file is None:
        raise InputError(f"it has no header of GNU Radio's File Meta Sink, nor a {path.name}.hdr: check the format")
    try:
        with header_file.open("rb") as stream:
            segments = list(_segments(stream, size, is_inline=header_file == path))
    except (ValueError, LookupError, TypeError) as error:
        cause = f"its headers from GNU Radio's File Meta Sink are damaged ({brief(error)})"
        raise InputError(f"{cause}: copy {header_file.name} again") from error
    filled = [segment for segment in segments if segment.size]
    if not filled:
        raise InputError("it is empty but for its header: give a recording that holds samples")
    if len({segment.sample_rate for segment in filled}) > 1:
        raise InputError("its sample rate changes on the way: split it there, with GNU Radio's File Meta Source")
    encoding = encoding or filled[0].encoding
    headers: dict[int, int] = {}
    start = 0
    for segment in segments:
        if segment.header_bytes or not start:
            headers[start] = headers.get(start, 0) + segment.header_bytes
        start += segment.size // encoding.sample_bytes
    trailing = size - sum(segment.header_bytes + segment.size for segment in segments)
    recording = stored_recording(Storage(path, encoding, size, tuple(headers.items()), trailing))
    return replace(recording, sample_rate=filled[0].sample_rate, captures=tuple(_captures(filled, encoding)))


def _header_file(path: Path) -> Path | None:
    for candidate in filter(Path.is_file, (path, path.with_name(f"{path.name}.hdr"))):
        with candidate.open("rb") as stream:
            if _is_at_header(stream):
                return candidate
    return None


def _is_at_header(stream: BinaryIO) -> bool:
    head = stream.read(_PEEK)
    stream.seek(-len(head), io.SEEK_CUR)
    return bool(_HEADER.match(head))


def _segments(stream: BinaryIO, left: int, is_inline: bool) -> Iterator[_Segment]:
    """`left` counts down the bytes of the file of samples."""
    while left > 0 and _is_at_header(stream):
        position = stream.tell()
        try:
            fields = read_dict(stream)
            fields = read_dict(stream) | fields  # the second holds the other stream tags
        except ValueError:
            if is_inline and not stream.read(1):  # the file was cut off in a header
                return
            raise
        if stream.tell() - position != fields["strt"]:
            raise ValueError("it misstates its own length")
        header_bytes = fields["strt"] if is_inline else 0
        left -= header_bytes
        size = min(whole(fields, "bytes"), left)
        if not size and not _is_at_header(stream):  # a sink that was killed never wrote its last segment's length
            size = left
        seconds, fraction = fields["rx_time"]
        rate = number(fields, "rx_rate") or 0
        if not abs(seconds + fraction) < _LATEST_DATE or rate > _HIGHEST_RATE:
            raise ValueError("its time or rate is out of range")
        encoding = Encoding(*_TYPES[fields["type"]], is_complex=bool(fields["cplx"]))
        frequency = number(fields, "rx_freq")
        yield _Segment(header_bytes, size, encoding, rate if rate > 0 else None, frequency, seconds, fraction)
        left -= size
        stream.seek(size if is_inline else 0, io.SEEK_CUR)
    if left >= _PEEK:
        raise ValueError(f"the last {left} bytes have none")


def _captures(segments: list[_Segment], encoding: Encoding) -> Iterator[Capture]:
    """A new capture starts where the radio was retuned, or where its clock shows that samples were lost.

    The sink advances the time itself after a full segment, but repeats it after one that a tag has cut short. So only
    a time that is neither of these came from the radio.
    """
    first = segments[0]
    rate = first.sample_rate or math.nan
    yield Capture(0, first.center_frequency, _date(first))
    start, stamped, stamped_at = 0, first, 0
    for before, segment in pairwise(segments):
        length = before.size // encoding.sample_bytes
        start += length
        step = _seconds_between(before, segment) * rate
        time, dropped = None, 0
        if min(abs(step), abs(step - length)) > 0.5:
            time = _date(segment)
            dropped = round(_seconds_between(stamped, segment) * rate) - (start - stamped_at)
            stamped, stamped_at = segment, start
        if dropped or segment.center_frequency != before.center_frequency:
            yield Capture(start, segment.center_frequency, time, dropped)


def _seconds_between(earlier: _Segment, later: _Segment) -> float:
    return later.seconds - earlier.seconds + (later.fraction - earlier.fraction)


def _date(segment: _Segment) -> float | None:
    return segment.seconds + segment.fraction if segment.seconds > _EARLIEST_DATE else None
