"""Metadata from older SigMF versions and lax writers, respelled as today's schema requires. No value is lost."""

import re
from typing import Any

from amrclassify.recordings.metadata import Metadata, number, whole

SIGMF_VERSION = "1.2.0"
_NUMBERS = {f"core:{key}" for key in ("sample_rate", "frequency", "freq_lower_edge", "freq_upper_edge")}
_COUNTS = {
    f"core:{key}"
    for key in (
        "sample_start",
        "sample_count",
        "global_index",
        "header_bytes",
        "trailing_bytes",
        "offset",
        "num_channels",
    )
}


def upgraded(metadata: Metadata) -> Metadata:
    """A copy. Metadata that is valid already comes back equal."""
    fields = _respelled(metadata["global"])
    version = str(fields.get("core:version")).removeprefix("v")
    extensions = fields.get("core:extensions")
    if isinstance(extensions, dict):  # before 1.0, each name stood for its version, or for the word `optional`
        extensions, version = [{"name": name, "version": value} for name, value in extensions.items()], SIGMF_VERSION
    if isinstance(extensions, list):
        fields["core:extensions"] = [_extension(entry) for entry in extensions]
    fields["core:version"] = version if re.match(r"\d+\.\d+\.\d", version) else SIGMF_VERSION
    if isinstance(datatype := fields.get("core:datatype"), str):
        fields["core:datatype"] = datatype.strip().lower()
    sections = {
        section: [_respelled(entry) | {"core:sample_start": whole(entry, "core:sample_start")} for entry in entries]
        for section, entries in metadata.items()
        if section in ("captures", "annotations")
    }
    return metadata | {"global": fields} | sections


def _respelled(entry: Metadata) -> Metadata:
    """Numbers lose their quotes, and a core field that is null is left out, as is a rate of 0."""
    fields = {key: value for key, value in entry.items() if value is not None or not key.startswith("core:")}
    for key, value in fields.items():
        if isinstance(value, str) and key in _NUMBERS | _COUNTS:
            fields[key] = number(entry, key) if key in _NUMBERS else whole(entry, key)
    if fields.get("core:sample_rate") == 0:
        del fields["core:sample_rate"]
    return fields


def _extension(entry: Any) -> Any:
    if not isinstance(entry, dict) or "optional" in entry:
        return entry
    is_optional = entry.get("version") == "optional"
    return entry | {"optional": is_optional} | ({"version": "0.0.0"} if is_optional else {})
