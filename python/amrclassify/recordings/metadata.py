"""SigMF metadata: reading it as people save it, and finding its captures and annotations in the samples."""

import json
import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from amrclassify.errors import InputError, brief

Metadata = dict[str, Any]
_LARGEST_METADATA = 2**28  # bytes
_LARGEST_INDEX = 2**63 - 1
_CALENDAR_TIMES = 1e8, 1e10  # seconds since 1970. A radio whose clock was never set counts from its own start.


@dataclass(frozen=True)
class Capture:
    """A stretch of a recording that the radio made without retuning or losing samples."""

    start: int = 0  # samples from the recording's first
    center_frequency: float | None = None  # Hz
    time: float | None = None  # of its first sample, in seconds since 1970 UTC
    dropped: int = 0  # samples that were lost just before it; negative where the radio's count started again


@dataclass(frozen=True)
class Annotation:
    start: int  # samples from the recording's first
    length: int
    lower_edge: float | None  # Hz from the capture's centre; None where the file gives no edges
    upper_edge: float | None
    label: str


def read_metadata(path: Path) -> Metadata:
    check_metadata_size(path.stat().st_size, path)
    return parse_metadata(path.read_bytes(), path)


def check_metadata_size(size: int, source: object) -> None:
    if size > _LARGEST_METADATA:
        raise InputError(f"{source} has over {_LARGEST_METADATA >> 20} MiB of metadata: split the recording")


def parse_metadata(text: bytes, source: object) -> Metadata:
    """Checks the layout, and leaves each value to whoever needs it. `source` names the file in errors."""
    try:
        metadata = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not readable SigMF ({brief(error)}): mend it, as JSON in UTF-8") from error
    if not isinstance(metadata, dict) or not isinstance(metadata.get("global"), dict):
        raise InputError(f"{source} is not readable SigMF (it has no `global` object): add one, with core:datatype")
    for section in ("captures", "annotations"):
        entries = metadata[section] = metadata.get(section) or []
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise InputError(f"{source} is not readable SigMF: make `{section}` a list of objects")
    return metadata


def number(fields: Metadata, key: str) -> float | None:
    value = fields.get(key)
    if value is None:
        return None
    try:
        if not isinstance(value, bool) and math.isfinite(float(value)):  # some writers put numbers in quotes
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{key} is {brief(repr(value))}: give a number")


def whole(fields: Metadata, key: str, default: int = 0) -> int:
    value = number(fields, key)
    if value is None:
        return default
    if not (value.is_integer() and 0 <= value <= _LARGEST_INDEX):
        raise InputError(f"{key} is {value:g}: give a whole number from 0 up")
    return fields[key] if isinstance(fields[key], int) else int(value)


def first_index(metadata: Metadata) -> int:
    """What the metadata calls the file's first sample. Not every writer of core:offset counts from it."""
    offset = whole(metadata["global"], "core:offset")
    entries = metadata["captures"] + metadata["annotations"]
    return offset if all(whole(entry, "core:sample_start") >= offset for entry in entries) else 0


def captures_of(metadata: Metadata) -> tuple[Capture, ...]:
    """In order, and the first at sample 0."""
    first = first_index(metadata)
    by_start = {0: Capture()}
    lead = 0  # of the radio's count over the file's
    for index, entry in sorted({whole(entry, "core:sample_start"): entry for entry in metadata["captures"]}.items()):
        start = index - first
        dropped = whole(entry, "core:global_index", index + lead) - index - lead
        lead += dropped
        time = _time(entry.get("core:datetime"))
        by_start[start] = Capture(start, number(entry, "core:frequency"), time, dropped if start else 0)
    return tuple(by_start.values())


def capture_index(captures: Sequence[Capture], sample: int) -> int:
    return bisect_right(captures, sample, key=lambda capture: capture.start) - 1


def annotations_of(metadata: Metadata, length: int) -> tuple[Annotation, ...]:
    """Those with a label, cut to a recording of `length` samples."""
    first, captures = first_index(metadata), captures_of(metadata)
    ends = [*(capture.start for capture in captures[1:]), length]
    found = []
    for entry in metadata["annotations"]:
        label, start = entry.get("core:label"), whole(entry, "core:sample_start") - first
        index = capture_index(captures, start)
        count = min(whole(entry, "core:sample_count", ends[index] - start), length - start)
        if label not in (None, "") and count > 0:
            found.append(Annotation(start, count, *_edges(entry, captures[index]), str(label)))
    return tuple(sorted(found, key=lambda annotation: annotation.start))


def _edges(entry: Metadata, capture: Capture) -> tuple[float | None, float | None]:
    lower, upper = number(entry, "core:freq_lower_edge"), number(entry, "core:freq_upper_edge")
    if lower is None or upper is None:
        return None, None
    centre, middle = capture.center_frequency or 0.0, (lower + upper) / 2
    if abs(middle) < abs(middle - centre) / 10:  # SigMF only recommends edges at RF, and some tools write baseband
        centre = 0.0
    return min(lower, upper) - centre, max(lower, upper) - centre


def is_calendar(time: float | None) -> bool:
    return time is not None and _CALENDAR_TIMES[0] < time < _CALENDAR_TIMES[1]


def datetime_of(time: float | None) -> str | None:
    """A time as `core:datetime` has it, or None if it is no date."""
    if time is None or not is_calendar(time):
        return None
    return datetime.fromtimestamp(time, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _time(text: object) -> float | None:
    """The time only adorns the Results, so one that cannot be read is left out."""
    try:
        # Python 3.10 reads neither a Z nor nanoseconds.
        stamp, _, rest = str(text).upper().replace("Z", "+00:00").partition(".")
        zone = rest.lstrip("0123456789")
        moment = datetime.fromisoformat(stamp + zone)
        fraction = float(f"0.{rest.removesuffix(zone)}0")
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() + fraction
    except (ValueError, OverflowError):
        return None
