"""Logs of Results as JSON Lines or CSV. Each line goes to the system at once, so killing the program loses none."""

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
from amrclassify.result import Result

FORMATS = ("auto", "jsonl", "csv", "sigmf")
POLICIES = ("append", "overwrite", "refuse")
_BY_EXTENSION = {".csv": "csv", ".sigmf-meta": "sigmf", ".sigmf-data": "sigmf"}
_LAST_COLUMN = "probabilities"
_COLUMNS = ("logged_at", *(f.name for f in dataclasses.fields(Result) if f.name != _LAST_COLUMN), _LAST_COLUMN)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LONGEST_LINE = 2**20


class Log(Protocol):
    def write(self, result: Result) -> None: ...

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
            from amrclassify.io.annotation_log import AnnotationLog  # which builds on this module

            return AnnotationLog(file, existing)
        return (CsvLog if format == "csv" else JsonLinesLog)(file, existing)
    except OSError as error:
        raise InputError(f"cannot write {file} ({error.strerror}): choose another place") from error


class JsonLinesLog:
    """The file is opened for each line, so that it may be moved away or rotated at any time."""

    _header = b""

    def __init__(self, path: Path, existing: str) -> None:
        self.path = path
        if existing != "overwrite" and path.is_file() and path.stat().st_size:
            if existing == "refuse":
                raise InputError(f"{path} exists: choose another name, or let the log append or overwrite")
            self._prepare_to_append()
        with path.open("wb" if existing == "overwrite" else "ab"):
            pass

    def write(self, result: Result) -> None:
        logged_at = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        line = self._line({"logged_at": logged_at, **result.to_dict()})
        with self.path.open("ab", buffering=0) as stream:
            if stream.seekable() and not stream.tell():
                line = self._header + line
            if (written := stream.write(line)) < len(line):
                stream.truncate(stream.tell() - written)  # half a line would spoil the next one too
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))

    def settle(self) -> None:
        """Every line is complete as it is written."""

    def _line(self, fields: dict[str, Any]) -> bytes:
        return json.dumps(fields).encode() + b"\n"

    def _continues(self, first_line: bytes) -> bool:
        try:
            return "signal_id" in json.loads(first_line) and first_line.startswith(b"{")
        except (ValueError, TypeError):
            return False

    def _prepare_to_append(self) -> None:
        with self.path.open("r+b") as stream:
            if not self._continues(stream.readline(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")):
                raise InputError(f"{self.path} exists, and is not a log of this kind: choose another name")
            stream.seek(-1, os.SEEK_END)
            if stream.read() != b"\n":
                stream.write(b"\n")


def _csv_row(cells: Iterable[object]) -> bytes:
    """A spreadsheet takes text that starts like a formula for one, unless an apostrophe comes first."""
    text = io.StringIO()
    csv.writer(text).writerow(
        f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell for cell in cells
    )
    return text.getvalue().encode()


class CsvLog(JsonLinesLog):
    _header = _csv_row(_COLUMNS)

    def _line(self, fields: dict[str, Any]) -> bytes:
        fields[_LAST_COLUMN] = json.dumps(fields[_LAST_COLUMN])
        return _csv_row(fields.get(column) for column in _COLUMNS)

    def _continues(self, first_line: bytes) -> bool:
        return first_line.replace(b'"', b"").strip() == self._header.strip()
