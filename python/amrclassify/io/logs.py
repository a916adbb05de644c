"""Logs of Results as JSON Lines or CSV. Each line goes to the system at once, so killing the program loses none."""

import codecs
import csv
import dataclasses
import errno
import io
import json
import os
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Protocol

from amrclassify.errors import InputError
from amrclassify.io.metadata import Capture
from amrclassify.io.recording import FORMATS as RECORDING_FORMATS
from amrclassify.io.recording import format_name
from amrclassify.result import Result

FORMATS = ("auto", "jsonl", "csv", "sigmf")
POLICIES = ("append", "overwrite", "refuse")
_BY_EXTENSION = {".csv": "csv", ".sigmf-meta": "sigmf", ".sigmf-data": "sigmf"}
_LAST_COLUMN = "probabilities"
_COLUMNS = ("logged_at", *(f.name for f in dataclasses.fields(Result) if f.name != _LAST_COLUMN), _LAST_COLUMN)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_JSON_START = b'{"logged_at": "'
_LONGEST_LINE = 2**20


class Log(Protocol):
    def write(self, result: Result) -> None: ...

    def write_capture(self, capture: Capture, sample_rate: float) -> None:
        """Note how the radio was tuned from `capture.start` on."""

    def settle(self) -> None:
        """Leave the file as a finished log. More may be written later."""


def open_log(path: str | os.PathLike[str], format: str = "auto", existing: str = "append") -> Log:
    """`auto` goes by the extension. `existing` is what to do about a file that is there already."""
    if format not in FORMATS:
        raise InputError(f"the log's format is {format!r}: choose {', '.join(FORMATS)}")
    if existing not in POLICIES:
        raise InputError(f"cannot {existing!r} an existing log: choose {', '.join(POLICIES)}")
    file = Path(path).expanduser().absolute()
    if file.is_dir():
        raise InputError(f"{file} is a folder: give the log a file name, such as results.jsonl")
    if format == "auto":
        format = _BY_EXTENSION.get(file.suffix.lower(), "jsonl")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if format == "sigmf":
            from amrclassify.io.annotation_log import open_annotation_log  # which builds on this module

            return open_annotation_log(file, existing)
        # By its name too, because a File Sink may not have written to it yet.
        if format_name(file.suffix[1:]) in RECORDING_FORMATS:
            raise InputError(
                f"{file} is named like a recording: choose another name, or the format sigmf to annotate it"
            )
        return (CsvLog if format == "csv" else JsonLinesLog)(file, existing)
    except OSError as error:
        raise InputError(f"cannot write {file} ({error.strerror}): choose another place") from error


class JsonLinesLog:
    """The file is opened for each line, so that it may be moved away or rotated at any time."""

    def __init__(self, path: Path, existing: str) -> None:
        self.path = path
        if path.is_file() and path.stat().st_size:
            if existing == "refuse":
                raise InputError(f"{path} exists: choose another name, or let the log append or overwrite")
            with path.open("r+b") as stream:
                first_line = stream.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
                if not (_is_log(first_line) if existing == "overwrite" else self._continue_from(first_line)):
                    raise InputError(f"{path} exists, and is not a log of this kind: choose another name")
                stream.seek(-1, os.SEEK_END)
                if stream.read() != b"\n":
                    stream.write(b"\n")
        with path.open("wb" if existing == "overwrite" else "ab"):
            pass

    def write(self, result: Result) -> None:
        self.write_fields(result.to_dict())

    def write_capture(self, capture: Capture, sample_rate: float) -> None:
        """Each line carries its own frequency and time."""

    def write_fields(self, fields: dict[str, Any]) -> None:
        line = self._line({"logged_at": datetime.now(timezone.utc).isoformat(timespec="milliseconds"), **fields})
        with self.path.open("ab", buffering=0) as stream:
            if stream.seekable() and not stream.tell():
                line = self._header() + line
            if (written := stream.write(line)) < len(line):
                stream.truncate(stream.tell() - written)  # half a line would spoil the next one too
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))

    def settle(self) -> None:
        """Every line is complete as it is written."""

    def _header(self) -> bytes:
        return b""

    def _line(self, fields: dict[str, Any]) -> bytes:
        return json.dumps(fields).encode() + b"\n"

    def _continue_from(self, first_line: bytes) -> bool:
        """Prepare to append to a file that begins so, or say that we cannot."""
        try:
            return first_line.startswith(_JSON_START) or (
                first_line[:1] == b"{" and "signal_id" in json.loads(first_line)
            )
        except ValueError:
            return False


def _is_log(first_line: bytes) -> bool:
    return first_line.startswith(_JSON_START) or bool(_csv_columns(first_line))


def _csv_columns(first_line: bytes) -> tuple[str, ...]:
    """Those of one of our logs, whichever release wrote it, and none for any other file."""
    columns = tuple(first_line.decode(errors="replace").replace('"', "").strip().split(","))
    return columns if columns[0] == _COLUMNS[0] and {"label", "signal_id"} <= set(columns) else ()


def _csv_row(cells: Iterable[object]) -> bytes:
    """A spreadsheet takes text that starts like a formula for one, unless an apostrophe comes first."""
    text = io.StringIO()
    csv.writer(text).writerow(
        f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell for cell in cells
    )
    return text.getvalue().encode()


class CsvLog(JsonLinesLog):
    """A log that is appended to keeps its own columns."""

    _columns = _COLUMNS

    def _header(self) -> bytes:
        return _csv_row(self._columns)

    def _line(self, fields: dict[str, Any]) -> bytes:
        fields[_LAST_COLUMN] = json.dumps(fields[_LAST_COLUMN])
        return _csv_row(fields.get(column) for column in self._columns)

    def _continue_from(self, first_line: bytes) -> bool:
        self._columns = _csv_columns(first_line)
        return bool(self._columns)
