"""Opening a log of Results, and keeping one for weeks: compact, rotated, and with a record of what was watched."""

import math
import os
import time
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime, timezone
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from amrclassify.errors import InputError
from amrclassify.output.annotation_log import open_annotation_log
from amrclassify.output.line_logs import CsvLog, JsonLinesLog, time_stamp, watched_path
from amrclassify.output.spreadsheet import RESULT_COLUMNS
from amrclassify.pipeline.dwells import Dwell
from amrclassify.quantities import parse_quantity
from amrclassify.recordings import FORMATS as RECORDING_FORMATS
from amrclassify.recordings import format_name
from amrclassify.recordings.metadata import Capture
from amrclassify.result import Result

FORMATS = ("auto", "jsonl", "csv", "sigmf")
POLICIES = ("append", "overwrite", "refuse")
_BY_EXTENSION = {".csv": "csv", ".sigmf-meta": "sigmf", ".sigmf-data": "sigmf"}
_DAILY = "day"
_DAY = 86_400  # seconds
_SMALLEST_PART = 1000  # bytes; a smaller number was surely meant in another unit


class Log(Protocol):
    def write(self, result: Result) -> None: ...

    def write_capture(self, capture: Capture, sample_rate: float) -> None:
        """Note how the radio was tuned from `capture.start` on."""

    def settle(self) -> None:
        """Leave the file as a finished log. More may be written later."""


def open_log(
    path: str | os.PathLike[str],
    format: str = "auto",
    existing: str = "append",
    final_only: bool = False,
    probabilities: bool = True,
    rotate: str | float | None = None,
) -> Log:
    """The arguments are those of the block `result_sink`."""
    if format not in FORMATS:
        raise InputError(f"the log's format is {format!r}: choose {', '.join(FORMATS)}")
    if existing not in POLICIES:
        raise InputError(f"cannot {existing!r} an existing log: choose {', '.join(POLICIES)}")
    file, rotation = Path(path).expanduser().absolute(), _checked_rotation(rotate)
    if file.is_dir():
        raise InputError(f"{file} is a folder: give the log a file name, such as results.jsonl")
    if format == "auto":
        format = _BY_EXTENSION.get(file.suffix.lower(), "jsonl")
    if rotation and (format == "sigmf" or file.is_symlink() or (file.exists() and not file.is_file())):
        raise InputError(f"{file} cannot be rotated: give a plain .jsonl or .csv file")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if format == "sigmf":
            return open_annotation_log(file, existing)
        # By its name too, because a File Sink may not have written to it yet.
        if format_name(file.suffix[1:]) in RECORDING_FORMATS:
            raise InputError(
                f"{file} is named like a recording: choose another name, or the format sigmf to annotate it"
            )
        return ResultLog(file, format, existing, final_only, probabilities, rotation)
    except OSError as error:
        raise InputError(f"cannot write {file} ({error.strerror}): choose another place") from error


class ResultLog:
    """A line for each Result. The dwells go to a second file, so that the log holds nothing else."""

    def __init__(
        self, path: Path, format: str, existing: str, final_only: bool, probabilities: bool, rotate: str | float | None
    ) -> None:
        self.path, self._format = path, format
        self._final_only, self._has_probabilities, self._rotate = final_only, probabilities, rotate
        self._stream = time_stamp()
        self._open_signals: dict[int, Result] = {}  # whose Results were left out since the last dwell
        self._dwells: JsonLinesLog | None = None
        self._begin(existing)

    def begin_stream(self) -> None:
        """Offsets and signal ids count from 0 again."""
        self._stream, self._open_signals = time_stamp(), {}

    def write(self, result: Result) -> None:
        if self._final_only and not result.final:
            self._open_signals[result.signal_id] = result
            return
        self._open_signals.pop(result.signal_id, None)
        self._choose_file()
        self._lines.write_fields(result.to_dict() if self._has_probabilities else _compact(result))

    def write_dwell(self, dwell: Dwell) -> None:
        """With the signals that are still on, or else a station that never stops would be in no compact log."""
        still_on, self._open_signals = self._open_signals.values(), {}
        self._choose_file()
        if self.path.is_file() and not self.path.is_symlink():  # and so no pipe, device or /dev/stdout
            self._dwells = self._dwells or JsonLinesLog(watched_path(self.path), "append")
            self._dwells.write_fields(
                {"stream": self._stream, "dwell": asdict(dwell), "still_on": list(map(_compact, still_on))}
            )

    def write_capture(self, capture: Capture, sample_rate: float) -> None:
        """Each line carries its own frequency and time."""

    def settle(self) -> None:
        """Every line is complete as it is written."""

    def _begin(self, existing: str) -> None:
        is_new = existing == "overwrite" or not self.path.exists()
        self._lines = (
            CsvLog(self.path, existing, [*RESULT_COLUMNS, *["probabilities"] * self._has_probabilities])
            if self._format == "csv"
            else JsonLinesLog(self.path, existing)
        )
        self._dwells = None
        self._size = 0
        if is_new:
            self._forget_dwells()

    def _forget_dwells(self) -> None:
        """Without their Results, they would tell of a silent band."""
        if (path := watched_path(self.path)).is_file():
            JsonLinesLog(path, "overwrite")  # which refuses a file that is not ours
            path.unlink()

    def _choose_file(self) -> None:
        if not self.path.exists():  # another program has moved it away
            return self._begin("append")
        size = self.path.stat().st_size
        if size < self._size:  # or has emptied it
            self._forget_dwells()
        self._size = size
        if self._rotate:
            files = [path for path in (self.path, watched_path(self.path)) if path.exists()]
            sizes, times = zip(*((stat.st_size, stat.st_mtime) for stat in map(Path.stat, files)), strict=True)
            if isinstance(self._rotate, str):
                is_due = any(sizes) and max(times) // _DAY < time.time() // _DAY
            else:
                is_due = sum(sizes) >= self._rotate
            if is_due:
                with suppress(PermissionError):  # on Windows, while a reader has it open; the next line tries again
                    self._set_aside(max(times))

    def _set_aside(self, last_written: float) -> None:
        stamp = f"{datetime.fromtimestamp(last_written, timezone.utc):%Y%m%dT%H%M%SZ}"
        names = (f"{self.path.stem}.{stamp}{f'_{n:03}' if n else ''}{self.path.suffix}" for n in count())
        part = next(path for path in map(self.path.with_name, names) if not path.exists())
        self.path.rename(part)
        with suppress(FileNotFoundError):
            watched_path(self.path).replace(watched_path(part))
        self._begin("append")


def _compact(result: Result) -> dict[str, Any]:
    fields = result.to_dict()
    del fields["probabilities"]
    return fields


def _checked_rotation(rotate: str | float | None) -> str | float | None:
    """`day`, a number of bytes, or None."""
    if not rotate or (text := str(rotate).strip().lower()) == _DAILY:
        return _DAILY if rotate else None
    with suppress(ValueError):
        if _SMALLEST_PART <= (size := parse_quantity(text.removesuffix("b"))) < math.inf:
            return size
    raise InputError(
        f"cannot rotate the log at {rotate!r}: give 'day', or a size of 1,000 bytes or more, such as '100M'"
    )
