"""Reading a Result Sink's logs, of this release or an earlier one, a line at a time."""

import codecs
import csv
import dataclasses
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, TextIO

import msgspec

from amrclassify.errors import InputError, brief
from amrclassify.output.line_logs import LONGEST_LINE, csv_columns, watched_path
from amrclassify.output.spreadsheet import original_text
from amrclassify.pipeline.dwells import Dwell
from amrclassify.result import Result

_COMPRESSED = ".gz"  # as logrotate leaves them
_SUFFIXES = (".jsonl", ".csv")
_ROTATED = re.compile(r"\.\d{8}T\d{6}Z(_\d+)?(?=(\.[^.]*)?$)")
_Offset = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
_Size, _Figure = (Annotated[float, msgspec.Meta(ge=least, le=1e15)] for least in (0, -1e15))
_CHECKED: dict[str, Any] = {
    "sample_rate": Annotated[float, msgspec.Meta(ge=1e-3, le=1e15)],
    "confidence": _Size,
    **dict.fromkeys(("start_offset", "end_offset"), _Offset),
    **dict.fromkeys(("bandwidth", "symbol_rate"), _Size | None),
    **dict.fromkeys(("relative_frequency", "center_frequency", "rx_time", "power_dbfs", "snr_db"), _Figure | None),
}
_FIELDS = [field for field in dataclasses.fields(Result) if field.name != "probabilities"]
_LISTS = {field.name for field in _FIELDS if "tuple" in str(field.type)}

# A Result's fields less the probabilities, which are most of a line and would take most of the time, and `logged_at`.
_LINE: list[Any] = [
    (each.name, _CHECKED.get(each.name, each.type), *[None] * (each.default is None)) for each in _FIELDS
]
Line: Any = msgspec.defstruct("Line", [("logged_at", datetime | None, None), *_LINE], kw_only=True, gc=False)


class DwellLine(msgspec.Struct):
    logged_at: datetime
    stream: datetime  # when the stream began, which tells it from others in the same log
    dwell: Dwell
    still_on: list[Line] = []

    def __post_init__(self) -> None:
        if not (self.dwell.sample_rate > 0 and self.dwell.start_offset < self.dwell.end_offset):
            raise ValueError("the dwell is empty")


def unrotated(part: Path) -> Path:
    """The log that this is, or is a part of."""
    return part.resolve().with_name(_ROTATED.sub("", part.name.removesuffix(_COMPRESSED)))


def is_log(path: Path) -> bool:
    """By its first line. The log of a silent band has none, and is known by its name."""
    try:
        if not path.is_file():  # reading a pipe would take its samples
            return False
        with _text(path) as text:
            first = text.readline(LONGEST_LINE).strip()
    except (InputError, OSError):
        return False
    if not first:
        return not path.stat().st_size and (path.suffix.lower() in _SUFFIXES or watched_path(path).exists())
    is_result = first.startswith("{") and '"signal_id"' in first and '"signals"' not in first and '"dwell"' not in first
    return is_result or first.lstrip('"').startswith("logged_at")


class LogReader:
    """A line that cannot be read, as after a power cut, is passed over and counted in `damaged`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = 0

    def results(self) -> Generator[Line, None, None]:
        with _text(self.path) as text:
            if columns := csv_columns(text.readline(LONGEST_LINE)):
                yield from self._decoded(text, _row_decoder(columns))
            else:
                text.seek(0)
                yield from self._decoded(text, msgspec.json.Decoder(Line).decode)

    def dwells(self) -> Iterator[DwellLine]:
        """Nothing for a log that has no file of them."""
        plain = watched_path(self.path.with_suffix("") if self.path.suffix == _COMPRESSED else self.path)
        if path := next(filter(Path.is_file, (plain, plain.with_name(plain.name + _COMPRESSED))), None):
            with _text(path) as text:
                yield from self._decoded(text, msgspec.json.Decoder(DwellLine).decode)

    def _decoded(self, text: TextIO, decode: Callable[[str], Any]) -> Iterator[Any]:
        for line in text:
            try:
                yield decode(line)
            except (ValueError, msgspec.MsgspecError, csv.Error, RecursionError):
                self.damaged += bool(line.strip(", \r\n")) and not csv_columns(line)  # joined logs repeat the header


def _row_decoder(columns: tuple[str, ...]) -> Callable[[str], Line]:
    """Line by line, since a quote that a power cut left open would swallow the rows after it."""
    lists, texts = _LISTS & set(columns), {"label", "family", "system", "model"} & set(columns)

    def decode(line: str) -> Line:
        row: dict[str, Any] = {name: cell for name, cell in zip(columns, next(csv.reader([line])), strict=True) if cell}
        for name in lists & row.keys():
            row[name] = json.loads(row[name])
        if "'" in line:
            row.update((name, original_text(row[name])) for name in texts & row.keys())
        return msgspec.convert(row, Line, strict=False)

    return decode


@contextmanager
def _text(path: Path) -> Iterator[TextIO]:
    try:
        with gzip.open(path) if path.suffix == _COMPRESSED else path.open("rb") as stream:
            is_wide = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # from PowerShell
            yield io.TextIOWrapper(stream, "utf-16" if is_wide else "utf-8-sig", errors="replace")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a whole gzip file ({brief(error)}): copy it again") from error
