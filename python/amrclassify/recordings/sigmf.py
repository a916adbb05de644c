"""SigMF recordings, as a pair of files or an archive.

The sigmf package would refuse a capture that is cut off, and would hold a compressed archive in memory.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from amrclassify.errors import InputError
from amrclassify.recordings.archive import Archive
from amrclassify.recordings.base import ReadBytes, Recording, Storage, stored_recording
from amrclassify.recordings.encoding import chosen_channel, encoding_of
from amrclassify.recordings.metadata import (
    Metadata,
    annotations_of,
    captures_of,
    check_metadata_size,
    first_index,
    number,
    parse_metadata,
    read_metadata,
    whole,
)
from amrclassify.recordings.sigmf_files import ARCHIVES, DATA, META, beside, dataset_names


def open_sigmf(path: Path, channel: int | None) -> Recording:
    if path.name.lower().endswith(ARCHIVES):
        archive = Archive(path)
        meta_name, metadata = archived_metadata(archive)
        folder = PurePosixPath(meta_name).parent
        name = _first_of([str(folder / name) for name in dataset_names(meta_name, metadata)], archive.sizes)
        if name is None:
            raise InputError(f"{path} has no samples: pack it again with its {DATA} file")
        recording = _recording(path, archive.sizes[name], metadata, channel, archive.reader(name))
        return replace(recording, meta_path=path)
    meta_path = path if path.suffix.lower() == META else beside(path, [path.stem + META, path.name + META])
    if meta_path is None:
        raise InputError(f"{path} is not readable SigMF without its {META}: put that beside it, or give --format")
    metadata = read_metadata(meta_path)
    names = dataset_names(meta_path.name, metadata)
    data_path = beside(meta_path, names)
    if data_path is None:
        raise InputError(f"{path} has no samples: put {names[0]} beside it")
    return replace(_recording(data_path, data_path.stat().st_size, metadata, channel), meta_path=meta_path)


def archived_metadata(archive: Archive) -> tuple[str, Metadata]:
    names = [name for name in archive.sizes if name.lower().endswith(META)]
    if len(names) != 1:
        raise InputError(f"{archive.path} holds {len(names)} SigMF recordings: unpack it, and give its files")
    check_metadata_size(size := archive.sizes[names[0]], archive.path)
    return names[0], parse_metadata(archive.reader(names[0])(0, size).tobytes(), archive.path)


def _first_of(wanted: list[str], present: Iterable[str]) -> str | None:
    folded = {str(PurePosixPath(name)).lower(): name for name in present}
    return next((folded[name.lower()] for name in wanted if name.lower() in folded), None)


def _recording(
    path: Path, size: int, metadata: Metadata, channel: int | None, read_bytes: ReadBytes | None = None
) -> Recording:
    fields, first = metadata["global"], first_index(metadata)
    channels = whole(fields, "core:num_channels", 1)
    encoding = replace(encoding_of(fields.get("core:datatype")), channels=channels)
    encoding = replace(encoding, channel=chosen_channel(channel, channels))
    headers = {0: 0}
    for capture in metadata["captures"]:
        if count := whole(capture, "core:header_bytes"):
            headers[whole(capture, "core:sample_start") - first] = count
    storage = Storage(path, encoding, size, tuple(sorted(headers.items())), whole(fields, "core:trailing_bytes"))
    recording = stored_recording(storage, read_bytes)
    rate = number(fields, "core:sample_rate") or None
    if rate and rate < 0:
        raise InputError(f"core:sample_rate is {rate:g}: give a positive number")
    captures = tuple(capture for capture in captures_of(metadata) if capture.start < max(recording.length, 1))
    return replace(
        recording, sample_rate=rate, captures=captures, annotations=annotations_of(metadata, recording.length)
    )
