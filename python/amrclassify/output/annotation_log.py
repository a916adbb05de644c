"""A running log as SigMF annotations: one for each signal, from its latest Result.

Metadata can only be rewritten whole. So Results go to a JSON Lines journal beside it, which is converted at the end.
A journal that a killed program left is converted when the log is next opened.
"""

import json
import threading
import weakref
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrclassify.output.annotations import GENERATOR, annotated
from amrclassify.output.line_logs import JsonLinesLog
from amrclassify.recordings.metadata import (
    Capture,
    Metadata,
    capture_index,
    captures_of,
    datetime_of,
    number,
    read_metadata,
)
from amrclassify.recordings.sigmf_files import DATA, META, dataset_names
from amrclassify.result import Result

_CF32 = (".cf32", ".fc32", ".cfile")

_OPEN_LOGS: "weakref.WeakValueDictionary[Path, AnnotationLog]" = weakref.WeakValueDictionary()


def open_annotation_log(path: Path, existing: str) -> "AnnotationLog":
    """`path` is either file of a SigMF recording, its base name, or a cf32 recording that is to get metadata.

    All who log to one file in this program share one log. Another program is refused until that has settled.
    """
    meta_path = _meta_path(path)
    log = _OPEN_LOGS.setdefault(meta_path.resolve(), AnnotationLog(meta_path))
    log.open(existing, path.name if path.suffix.lower() in _CF32 else None)
    return log


class AnnotationLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._journal_path = path.with_name(f"{path.name}.journal")
        self._journal: JsonLinesLog | None = None
        self._file_lock = FileLock(f"{path}.lock", timeout=0, thread_local=False)
        self._lock = threading.Lock()
        self._dataset: str | None = None
        self._contents = _Contents()
        weakref.finalize(self, _unlock, self._file_lock)

    def open(self, existing: str, dataset: str | None) -> None:
        with self._lock:
            self._dataset = dataset or self._dataset
            if self._file_lock.is_locked:
                return self._check(existing)
            self._claim()
            try:
                if self._journal_path.exists():
                    self._convert(_Contents.read(self._journal_path))
                    self._journal_path.unlink()
                self._check(existing)
            except BaseException:
                _unlock(self._file_lock)
                raise
            self._contents = _Contents()

    def write(self, result: Result) -> None:
        result = replace(result, probabilities={})
        with self._lock:
            try:
                self._open_journal().write(result)
            finally:
                self._contents.add(result)  # the disk may have room again by the end

    def write_capture(self, capture: Capture, sample_rate: float) -> None:
        with self._lock:
            try:
                self._open_journal().write_fields(_capture_fields(capture, sample_rate))
            finally:
                self._contents.add_capture(capture, sample_rate)

    def settle(self) -> None:
        with self._lock:
            if self._file_lock.is_locked:
                self._convert(self._contents)
                self._journal = None
                self._journal_path.unlink(missing_ok=True)
                _unlock(self._file_lock)

    def _claim(self) -> None:
        try:
            if not self._file_lock.is_locked:
                self._file_lock.acquire()
        except Timeout:
            raise InputError(f"another program is logging to {self.path}: stop it, or choose another name") from None

    def _check(self, existing: str) -> None:
        if not self.path.exists():
            return
        if existing == "refuse":
            raise InputError(f"{self.path} exists: choose another name, or let the log append or overwrite")
        metadata = read_metadata(self.path)
        if existing == "append" and any(entry.get("core:generator") == GENERATOR for entry in metadata["annotations"]):
            raise InputError(
                f"{self.path} has the annotations of an earlier run: choose another name, or let the log overwrite them"
            )

    def _open_journal(self) -> JsonLinesLog:
        """A journal replaces our annotations, so one that begins after `settle` repeats what was logged before."""
        if self._journal is None:
            self._claim()
            journal = JsonLinesLog(self._journal_path, "overwrite")
            for capture in self._contents.captures.values():
                journal.write_fields(_capture_fields(capture, self._contents.sample_rate))
            for result in self._contents.results():
                journal.write(result)
            self._journal = journal
        return self._journal

    def _convert(self, contents: "_Contents") -> None:
        results, captures = contents.results(), contents.sigmf_captures()
        if self.path.exists():
            metadata = read_metadata(self.path)
        elif captures:
            fields = {"core:datatype": "cf32_le", "core:recorder": GENERATOR, "core:dataset": self._dataset}
            metadata = {"global": _known(fields), "captures": captures[:1], "annotations": []}
        else:
            return
        # What another program or the user says about the recording stays as it is.
        if metadata["global"].get("core:recorder") == GENERATOR:
            if contents.sample_rate not in (None, 1):
                metadata["global"]["core:sample_rate"] = contents.sample_rate
            if any(len(capture) > 1 for capture in captures):
                metadata["captures"] = _merged(metadata["captures"], captures)
            described, rate = captures_of(metadata), number(metadata["global"], "core:sample_rate")
            results = [_placed(result, described, rate, contents.captures) for result in results]
        content = annotated(metadata, results)
        with replacing(self.path) as stream:
            stream.write(content)


class _Contents:
    """Each signal's latest Result, and each tuning."""

    def __init__(self) -> None:
        self.sample_rate: float | None = None  # SigMF has room for one only
        self.captures: dict[int, Capture] = {}
        self._open: dict[tuple, Result] = {}
        self._final: dict[tuple, Result] = {}

    @classmethod
    def read(cls, journal: Path) -> "_Contents":
        JsonLinesLog(journal, "append")  # refuses a file that is not ours
        contents = cls()
        with journal.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):  # a power cut can leave half a line
                    fields = json.loads(line)
                    del fields["logged_at"]
                    if "label" in fields:
                        contents.add(Result(**fields))
                    else:
                        sample_rate = fields.pop("sample_rate")
                        contents.add_capture(Capture(**fields), sample_rate)
        return contents

    def add(self, result: Result) -> None:
        self.sample_rate = self.sample_rate or result.sample_rate
        signal = result.model, result.signal_id, result.start_offset
        if result.final:
            self._open.pop(signal, None)
            self._final[(*signal, result.relative_frequency)] = result  # two classifiers may give the same id
        else:
            self._open[signal] = result

    def add_capture(self, capture: Capture, sample_rate: float) -> None:
        self.sample_rate = self.sample_rate or sample_rate
        self.captures[capture.start] = capture

    def results(self) -> list[Result]:
        return [*self._final.values(), *self._open.values()]

    def sigmf_captures(self) -> list[Metadata]:
        captures = sorted(self.captures.values(), key=lambda capture: capture.start) or self._captures_by_results()
        return [
            _known(
                {
                    "core:sample_start": each.start,
                    "core:frequency": each.center_frequency,
                    "core:datetime": datetime_of(each.time),
                }
            )
            for each in captures
        ]

    def _captures_by_results(self) -> list[Capture]:
        """Where no classifier has told of its retunes, each is put at the first signal that shows it."""
        captures: list[Capture] = []
        for result in sorted(self.results(), key=lambda result: result.start_offset):
            tuned_to = result.center_frequency and round(result.center_frequency - (result.relative_frequency or 0), 3)
            if not captures:
                time = result.rx_time and result.rx_time - result.start_offset / result.sample_rate
                captures.append(Capture(0, tuned_to, time))
            elif tuned_to not in (None, captures[-1].center_frequency) and result.start_offset > captures[-1].start:
                captures.append(Capture(result.start_offset, tuned_to, result.rx_time))
        return captures


def _placed(
    result: Result, captures: tuple[Capture, ...], sample_rate: float | None, told: dict[int, Capture]
) -> Result:
    """So that the signal's edges lie at its own frequency, or are left out if it may be from before a retune."""
    capture = captures[capture_index(captures, result.start_offset)]
    if capture.center_frequency is not None and result.relative_frequency is not None:
        if result.center_frequency is not None:
            result = replace(result, relative_frequency=result.center_frequency - capture.center_frequency)
        elif told.get(capture.start, Capture()).center_frequency is not None:
            result = replace(result, relative_frequency=None)
    return result if sample_rate is None or result.sample_rate == 1 else replace(result, sample_rate=sample_rate)


def _merged(old: list[Metadata], new: list[Metadata]) -> list[Metadata]:
    """The new captures, with whatever a user has added to an old one at the same sample."""
    added = {
        number(entry, "core:sample_start"): entry | {"core:frequency": None, "core:datetime": None} for entry in old
    }
    return [_known(added.get(entry["core:sample_start"], {}) | entry) for entry in new]


def _capture_fields(capture: Capture, sample_rate: float | None) -> Metadata:
    return _known(asdict(capture) | {"sample_rate": sample_rate})


def _known(fields: Metadata) -> Metadata:
    return {key: value for key, value in fields.items() if value is not None}


def _unlock(lock: FileLock) -> None:
    if lock.is_locked:
        lock.release()
        with suppress(OSError):  # on Windows, another program may have opened it by now
            Path(lock.lock_file).unlink()


def _meta_path(path: Path) -> Path:
    suffix, usual, longer = path.suffix.lower(), path.with_suffix(META), path.with_name(path.name + META)
    if suffix in (META, DATA):
        return path if suffix == META else usual
    if suffix not in _CF32:
        if path.exists():
            raise InputError(f"{path} is no SigMF or cf32 recording: give its {META} file, or another name")
        return longer
    # The usual name may be another recording's.
    if usual.exists():
        return usual if dataset_names(usual.name, read_metadata(usual))[0] == path.name else longer
    return longer if path.with_suffix(DATA).exists() else usual
