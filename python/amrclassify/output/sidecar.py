"""Where a recording's annotations go: into its own SigMF metadata, or into a file of metadata beside it."""

import io
import tarfile
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrclassify.output.annotations import annotated
from amrclassify.recordings.archive import Archive, intact
from amrclassify.recordings.base import Recording, Storage
from amrclassify.recordings.metadata import Capture, Metadata, read_metadata, whole
from amrclassify.recordings.sigmf import archived_metadata
from amrclassify.recordings.sigmf_files import ARCHIVES, DATA, META, dataset_names
from amrclassify.result import Result

_SIGMF_NUMBERS = ("f64", "f32", "i32", "u32", "i16", "u16", "i8", "u8")


def annotate_recording(
    recording: Recording, results: Iterable[Result], band: tuple[float, float] | None = None, channel: int | None = None
) -> Path:
    """Write Results as a recording's SigMF annotations, whole or not at all. The samples never change.

    Our own earlier annotations are replaced, unless someone has edited them. All other metadata stays.

    Args:
        recording: one from `open_recording`. A file that is not SigMF gets a `.sigmf-meta` beside it.
        results: one for each annotation, such as a Report's `signals`.
        band: the `(offset, width)` that was watched, so that our annotations outside it stay.
        channel: the one that was read, so that our annotations of other channels stay.

    Returns:
        The file that holds the annotations.

    Example:
        `recording = open_recording("capture.cf32"); annotate_recording(recording, classify(recording).signals)`
    """
    path = recording.meta_path
    if path and path.name.lower().endswith(ARCHIVES):
        archive = Archive(path)
        if archive.is_compressed:
            raise InputError("a compressed archive cannot be annotated: unpack it first")
        name, metadata = archived_metadata(archive)
        _rewrite_archive(path, name, annotated(metadata, results, band, channel))
        return path
    path, metadata = (path, read_metadata(path)) if path else _sidecar(recording)
    content = annotated(metadata, results, band, channel)
    with replacing(path) as stream:
        stream.write(content)
    return path


def _rewrite_archive(path: Path, name: str, content: bytes) -> None:
    """Replace a tar file by a copy in which the member `name` has this content."""
    # The original is closed before it is replaced, as Windows requires.
    with (
        intact(path),
        replacing(path) as stream,
        tarfile.open(path) as original,
        tarfile.open(None, "w", stream) as copy,
    ):
        for member in original:
            if member.name == name:
                member.size = len(content)
                member.pax_headers = {key: value for key, value in member.pax_headers.items() if key != "size"}
                copy.addfile(member, io.BytesIO(content))
            else:
                copy.addfile(member, original.extractfile(member) if member.isfile() else None)


def _sidecar(recording: Recording) -> tuple[Path, Metadata]:
    """SigMF calls this a non-conforming dataset. Where a.cs8 has taken a.sigmf-meta, a.cu8 gets a.cu8.sigmf-meta."""
    storage = recording.storage
    if storage is None or f"{storage.encoding.kind}{8 * storage.encoding.width}" not in _SIGMF_NUMBERS:
        raise InputError("SigMF has no datatype for its samples as they are stored: to annotate it, convert it to cf32")
    fields, captures = _description(recording, storage)
    paths = storage.path.with_suffix(META), storage.path.with_name(storage.path.name + META)
    for path in filter(Path.exists, paths):
        metadata = read_metadata(path)
        if dataset_names(path.name, metadata)[0] == storage.path.name:
            _complete(metadata["global"], fields, path)
            present = {whole(capture, "core:sample_start"): capture for capture in metadata["captures"]}
            for capture in captures:
                if (start := capture["core:sample_start"]) in present:
                    _complete(present[start], capture, path)
                else:
                    metadata["captures"].append(capture)
            return path, metadata
    for path in paths:
        samples = path.with_suffix(DATA)
        if not path.exists() and (samples == storage.path or not samples.exists()):
            return path, {"global": _stated(fields), "captures": captures, "annotations": []}
    raise InputError(f"{paths[1]} belongs to another recording: rename one of them")


def _description(recording: Recording, storage: Storage) -> tuple[Metadata, list[Metadata]]:
    """The global fields, and the captures. SigMF needs a capture wherever a header lies between the samples."""
    encoding = storage.encoding
    headers = {start: count for start, count in storage.headers if start < recording.length}
    fields = {
        "core:datatype": encoding.datatype,
        "core:dataset": storage.path.name if storage.path.suffix != DATA else None,
        "core:sample_rate": recording.sample_rate,
        "core:num_channels": encoding.channels if encoding.channels > 1 else None,
        # With the stump of a sample that was cut off, which other readers refuse.
        "core:trailing_bytes": storage.size - sum(headers.values()) - recording.length * encoding.sample_bytes,
    }
    by_start = {capture.start: capture for capture in recording.captures}
    captures, frequency, lead = [], None, 0
    for start in sorted(by_start | headers):
        capture = by_start.get(start, Capture(start, frequency))
        frequency, lead = capture.center_frequency, max(-start, lead + capture.dropped)
        moment = capture.time and datetime.fromtimestamp(capture.time, timezone.utc)
        entry = {
            "core:header_bytes": headers.get(start),
            "core:frequency": frequency,
            "core:datetime": moment and moment.isoformat().replace("+00:00", "Z"),
        }
        index = {"core:global_index": start + lead} if lead or capture.dropped else {}
        captures.append({"core:sample_start": start} | _stated(entry) | index)
    return fields, captures


def _stated(fields: Metadata) -> Metadata:
    return {key: value for key, value in fields.items() if value}


def _complete(present: Metadata, wanted: Metadata, path: Path) -> None:
    """Adds what is missing, and refuses to contradict what is there. None wants nothing, and 0 needs no stating."""
    for key, value in wanted.items():
        if value is not None and present.get(key, value) != value and key != "core:datetime":
            raise InputError(f"{path} has {key} {present[key]}, not {value}: correct that file, or remove it")
        if value:
            present.setdefault(key, value)
