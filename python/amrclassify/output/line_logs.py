"""Files of JSON Lines or CSV that grow by a line. Each goes to the system at once, so a kill loses none."""

import codecs
import errno
import json
import os
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from amrclassify.errors import InputError
from amrclassify.output.spreadsheet import csv_row
from amrclassify.result import Result

_JSON_START = b'{"logged_at": "'
LONGEST_LINE = 2**20
WATCHED = ".watched"  # added to a log's name, for the file of its dwells


class JsonLinesLog:
    """The file is opened for each line, so that it may be moved away or rotated at any time."""

    def __init__(self, path: Path, existing: str) -> None:
        self.path = path
        if path.is_file() and path.stat().st_size:
            if existing == "refuse":
                raise InputError(f"{path} exists: choose another name, or let the log append or overwrite")
            with path.open("r+b") as stream:
                first_line = stream.readline(LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
                if not (_is_log(first_line) if existing == "overwrite" else self._continue_from(first_line)):
                    raise InputError(f"{path} exists, and is not a log of this kind: choose another name")
                stream.seek(-1, os.SEEK_END)
                if stream.read() != b"\n":
                    stream.write(b"\n")
        with path.open("wb" if existing == "overwrite" else "ab"):
            pass

    def write(self, result: Result) -> None:
        self.write_fields(result.to_dict())

    def write_fields(self, fields: dict[str, Any]) -> None:
        line = self._line({"logged_at": time_stamp(), **fields})
        with self.path.open("ab", buffering=0) as stream:
            if stream.seekable() and not stream.tell():
                line = self._header() + line
            if (written := stream.write(line)) < len(line):
                stream.truncate(stream.tell() - written)  # half a line would spoil the next one too
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))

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


def watched_path(log: Path) -> Path:
    return log.with_name(log.name + WATCHED)


def time_stamp() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


def _is_log(first_line: bytes) -> bool:
    return first_line.startswith(_JSON_START) or bool(csv_columns(first_line.decode(errors="replace")))


def csv_columns(first_line: str) -> tuple[str, ...]:
    """Those of one of our logs, whichever release wrote it, and none for any other file."""
    columns = tuple(first_line.replace('"', "").strip().split(","))
    return columns if columns[0] == "logged_at" and {"label", "signal_id"} <= set(columns) else ()


class CsvLog(JsonLinesLog):
    """A log that is appended to keeps its own columns."""

    def __init__(self, path: Path, existing: str, columns: Sequence[str]) -> None:
        self._columns = ("logged_at", *columns)
        super().__init__(path, existing)

    def _header(self) -> bytes:
        return csv_row(self._columns).encode()

    def _line(self, fields: dict[str, Any]) -> bytes:
        return csv_row(fields.get(column) for column in self._columns).encode()

    def _continue_from(self, first_line: bytes) -> bool:
        self._columns = csv_columns(first_line.decode(errors="replace"))
        return bool(self._columns)
