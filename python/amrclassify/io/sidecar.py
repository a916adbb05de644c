"""Where a recording's annotations go: into its own SigMF metadata, or into a file of metadata beside it."""

from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrclassify.io.annotations import annotated
from amrclassify.io.archive import Archive
from amrclassify.io.base import Recording, Storage
from amrclassify.io.metadata import Metadata, read_metadata
from amrclassify.io.sigmf_files import ARCHIVES, DATA, META, archived_metadata, dataset_names
from amrclassify.result import Result


def annotate_recording(
    recording: Recording, results: Iterable[Result], band: tuple[float, float] | None = None, channel: int | None = None
) -> Path:
    """Write the annotations whole or not at all, and return the file that holds them. The samples never change."""
    path = recording.meta_path
    if path and path.name.lower().endswith(ARCHIVES):
        archive = Archive(path)
        name, metadata = archived_metadata(archive)
        archive.rewrite(name, annotated(metadata, results, band, channel))
        return path
    path, metadata = (path, read_metadata(path)) if path else _sidecar(recording)
    content = annotated(metadata, results, band, channel)
    with replacing(path) as stream:
        stream.write(content)
    return path


def _sidecar(recording: Recording) -> tuple[Path, Metadata]:
    """SigMF calls this a non-conforming dataset. Where a.cs8 has taken a.sigmf-meta, a.cu8 gets a.cu8.sigmf-meta."""
    storage = recording.storage
    if storage is None or storage.encoding.width not in (1, 2, 4, 8):
        raise InputError("SigMF has no datatype for its samples: convert it to 16-bit, 32-bit or float to annotate it")
    fields, capture = _description(recording, storage)
    paths = storage.path.with_suffix(META), storage.path.with_name(storage.path.name + META)
    for path in filter(Path.exists, paths):
        metadata = read_metadata(path)
        if dataset_names(path.name, metadata)[0] == storage.path.name:
            metadata["captures"] = metadata["captures"] or [{}]
            _complete(metadata["global"], fields, path)
            _complete(metadata["captures"][0], capture, path)
            return path, metadata
    for path in paths:
        twin = path.with_suffix(DATA)
        if not path.exists() and (twin == storage.path or not twin.exists()):
            return path, {"global": fields, "captures": [capture], "annotations": []}
    raise InputError(f"{paths[1]} belongs to another recording: rename one of them")


def _description(recording: Recording, storage: Storage) -> tuple[Metadata, Metadata]:
    (capture,), encoding = recording.captures, storage.encoding
    moment = capture.time and datetime.fromtimestamp(capture.time, timezone.utc)
    fields = {
        "core:datatype": encoding.datatype,
        "core:dataset": storage.path.suffix != DATA and storage.path.name,
        "core:sample_rate": recording.sample_rate,
        "core:num_channels": encoding.channels > 1 and encoding.channels,
        # With the stump of a sample that was cut off, which other readers refuse.
        "core:trailing_bytes": storage.size - storage.headers[0][1] - recording.length * encoding.sample_bytes,
    }
    first = {
        "core:header_bytes": storage.headers[0][1],
        "core:frequency": capture.center_frequency,
        "core:datetime": moment and moment.isoformat().replace("+00:00", "Z"),
    }
    return _stated(fields), {"core:sample_start": 0} | _stated(first)


def _stated(fields: Metadata) -> Metadata:
    return {key: value for key, value in fields.items() if value}


def _complete(present: Metadata, wanted: Metadata, path: Path) -> None:
    for key, value in wanted.items():
        if present.setdefault(key, value) != value and key != "core:datetime":
            raise InputError(f"{path} has {key} {present[key]}, not {value}: correct that file, or remove it")
