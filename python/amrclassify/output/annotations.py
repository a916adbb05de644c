"""Results as SigMF annotations."""

import json
import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from amrclassify.atomic import replacing
from amrclassify.errors import InputError, brief
from amrclassify.output.sigmf_upgrade import upgraded
from amrclassify.recordings.metadata import (
    Metadata,
    capture_index,
    captures_of,
    first_index,
    number,
    read_metadata,
    whole,
)
from amrclassify.result import Result

GENERATOR = "gr-amrclassify"
EXTENSION = {"name": "amrclassify", "version": "1.1.0", "optional": True}  # an entry of core:extensions
_FIRST_EXTENSION = EXTENSION | {"version": "1.0.0"}  # which had fewer keys

# The Result's fields that core SigMF has no key for. The label is repeated, which shows whether a user corrected it.
EXTENSION_FIELDS = (
    *("label", "confidence", "family", "novelty", "system", "candidates", "relative_frequency", "bandwidth", "snr_db"),
    *("symbol_rate", "power_dbfs", "deviation", "tones", "modulation_index", "gaussian", "modulation_depth"),
    *("suppressed_carrier", "pulse_widths", "pulse_interval", "subcarrier_spacing", "cyclic_prefix", "chirp_rate"),
    *("sideband", "subtone", "model"),
)
_CHANNEL = "amrclassify:channel"
_PLACE = ("core:sample_start", "core:sample_count", "core:freq_lower_edge", "core:freq_upper_edge", _CHANNEL)
_OUR_KEYS = {*_PLACE, "core:label", "core:generator", *(f"amrclassify:{name}" for name in EXTENSION_FIELDS)}


def annotation_of(result: Result) -> dict[str, Any]:
    """The edges are at RF where the centre frequency is known. They are in Hz, so without a rate there are none."""
    fields = result.to_dict()
    annotation: dict[str, Any] = {
        "core:sample_start": result.start_offset,
        "core:sample_count": result.end_offset - result.start_offset,
        "core:label": result.label,
        "core:generator": GENERATOR,
    }
    if result.relative_frequency is not None and result.bandwidth is not None and result.sample_rate != 1:
        middle = fields.get("center_frequency", result.relative_frequency)
        annotation["core:freq_lower_edge"] = middle - result.bandwidth / 2
        annotation["core:freq_upper_edge"] = middle + result.bandwidth / 2
    return annotation | {f"amrclassify:{name}": fields[name] for name in EXTENSION_FIELDS if name in fields}


def annotate(meta_path: str | os.PathLike[str], results: Iterable[Result]) -> None:
    """Add one annotation per Result to a .sigmf-meta file, whole or not at all.

    All that was there stays, except our own earlier annotations that nobody has edited.
    """
    path = Path(meta_path)
    content = annotated(read_metadata(path), results)
    with replacing(path) as stream:
        stream.write(content)


def annotated(
    metadata: Metadata, results: Iterable[Result], band: tuple[float, float] | None = None, channel: int | None = None
) -> bytes:
    """The valid content of a .sigmf-meta file. Our earlier annotations of another `band` or `channel` stay too."""
    metadata = upgraded(metadata)
    scope = {} if channel is None else {_CHANNEL: channel}
    kept = [entry for entry in metadata["annotations"] if not (_is_untouched(entry) and _is_in(entry, band, channel))]
    taken = {_place(entry) for entry in kept if entry.get("core:generator") == GENERATOR}
    added = [entry | scope for entry in _placed(results, metadata) if _place(entry | scope) not in taken]
    fields = dict(metadata["global"])
    extensions = fields.get("core:extensions") or []
    if isinstance(extensions, list) and EXTENSION not in extensions:
        fields["core:extensions"] = [*(entry for entry in extensions if entry != _FIRST_EXTENSION), EXTENSION]
    metadata = metadata | {"global": fields, "annotations": kept + added}
    for section in ("captures", "annotations"):
        metadata[section] = sorted(metadata[section], key=lambda entry: whole(entry, "core:sample_start"))
    _validate(metadata)
    return json.dumps(metadata, indent=4, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _placed(results: Iterable[Result], metadata: Metadata) -> Iterable[dict[str, Any]]:
    """By the file's own rate, frequencies and sample numbers, since those are what other tools draw it with."""
    first, captures = first_index(metadata), captures_of(metadata)
    rate = number(metadata["global"], "core:sample_rate")
    for result in results:
        result = result.at_rate(rate or result.sample_rate)
        centre = captures[capture_index(captures, result.start_offset)].center_frequency or 0
        placed = replace(
            result,
            start_offset=first + result.start_offset,
            end_offset=first + result.end_offset,
            center_frequency=centre + (result.relative_frequency or 0),
        )
        yield annotation_of(placed)


def _place(entry: Metadata) -> tuple[float | None, ...]:
    return tuple(number(entry, key) for key in _PLACE)


def _is_untouched(entry: Metadata) -> bool:
    is_ours = entry.get("core:generator") == GENERATOR and entry.keys() <= _OUR_KEYS
    return is_ours and entry.get("core:label") == entry.get("amrclassify:label")


def _is_in(entry: Metadata, band: tuple[float, float] | None, channel: int | None) -> bool:
    offset = number(entry, "amrclassify:relative_frequency") or 0
    frequency = (entry.get("core:freq_lower_edge", offset) + entry.get("core:freq_upper_edge", offset)) / 2
    is_inside = band is None or min(abs(offset - band[0]), abs(frequency - band[0])) <= band[1] / 2
    return entry.get(_CHANNEL) == channel and is_inside


def _validate(metadata: Metadata) -> None:
    from jsonschema import ValidationError  # both are slow to import
    from sigmf.validate import validate

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # about other tools' undeclared extensions
            validate(metadata)
    except ValidationError as error:
        where = "/".join(map(str, error.absolute_path))
        raise InputError(f"its metadata is not valid SigMF ({where}: {brief(error.message)}): mend it first") from error
