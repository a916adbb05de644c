"""A running log as SigMF annotations: one for each signal, from its latest Result.

Metadata can only be rewritten whole, which for every Result would take quadratic time. So Results go to a journal
beside it at once, and into the metadata at intervals while that is small, and always at the end. A journal that a
killed program left is folded in when the log is next opened.
"""

import json
import os
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from amrclassify.atomic import replacing
from amrclassify.errors import AmrError, InputError
from amrclassify.io.annotations import GENERATOR, annotate, annotated
from amrclassify.io.logs import JsonLinesLog
from amrclassify.io.metadata import Metadata, read_metadata
from amrclassify.io.sigmf_files import DATA, META, dataset_names
from amrclassify.result import Result

_CF32 = (".cf32", ".fc32", ".cfile")
_MOST_SIGNALS = 2000  # that are kept in memory, and folded in while the log runs
_SHORTEST_INTERVAL = 1.0  # seconds
_BUSY_SHARE = 0.05  # of the time, that folding may take

_Signals = dict[tuple[str, int, int], Result]


class AnnotationLog:
    """`path` is either file of a SigMF recording, its base name, or a cf32 recording that is to get metadata."""

    def __init__(self, path: Path, existing: str) -> None:
        self._dataset = path.name if path.suffix.lower() in _CF32 else None
        self.path = _meta_path(path)
        self._journal_path = self.path.with_name(f"{self.path.name}.journal")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"cannot write in {path.parent}: choose another place")

        self._first: Result | None = None  # says how the radio was tuned, once we have had to make the metadata
        if self._journal_path.exists():
            self._fold(_latest(_read(self._journal_path)))
            self._journal_path.unlink()
        self._is_stale = self.path.exists()
        if self._is_stale:
            self._check(existing)

        self._signals: _Signals | None = {}
        self._journal: JsonLinesLog | None = None
        self._settled_journal: BinaryIO | None = None
        self._interval = _SHORTEST_INTERVAL
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def write(self, result: Result) -> None:
        result = replace(result, probabilities={})
        with self._lock:
            self._is_stale = True
            if self._signals is not None:
                self._signals.update(_latest([result]))
                if len(self._signals) > _MOST_SIGNALS:
                    self._signals = None
                elif self._timer is None:
                    self._timer = threading.Timer(self._interval, self._catch_up)
                    self._timer.daemon = True
                    self._timer.start()
            self._open_journal().write(result)

    def settle(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._timer = None
            if self._is_stale:
                self._fold(_latest(_read(self._journal_path)) if self._signals is None else self._signals)
            if self._journal:
                # Out of sight, but still there if the flowgraph starts again.
                self._settled_journal, self._journal = self._journal_path.open("rb"), None
                self._journal_path.unlink()

    def _check(self, existing: str) -> None:
        if existing == "refuse":
            raise InputError(f"{self.path} exists: choose another name, or let the log append or overwrite")
        metadata = read_metadata(self.path)
        if existing == "append" and any(entry.get("core:generator") == GENERATOR for entry in metadata["annotations"]):
            raise InputError(
                f"{self.path} has the annotations of an earlier run: choose another name, or let the log overwrite them"
            )

    def _open_journal(self) -> JsonLinesLog:
        if self._journal is None:
            if self._settled_journal:
                with self._journal_path.open("wb") as stream:
                    self._settled_journal.seek(0)
                    shutil.copyfileobj(self._settled_journal, stream)
                self._settled_journal.close()
                self._settled_journal = None
            self._journal = JsonLinesLog(self._journal_path, "append")
        return self._journal

    def _catch_up(self) -> None:
        with self._lock:
            self._timer, began = None, time.perf_counter()
            if self._is_stale and self._signals is not None:
                with suppress(OSError, AmrError):  # the journal has it all, and `settle` raises if the trouble lasts
                    self._fold(self._signals)
            self._interval = max(_SHORTEST_INTERVAL, (time.perf_counter() - began) / _BUSY_SHARE)

    def _fold(self, signals: _Signals) -> None:
        results = list(signals.values())
        if results and not self.path.exists():
            self._first = results[0]
            with replacing(self.path) as stream:
                stream.write(annotated(self._metadata(results[0]), []))
        if self.path.exists():
            annotate(self.path, [_as_tuned(result, self._first) for result in results] if self._first else results)
        self._is_stale = False

    def _metadata(self, first: Result) -> Metadata:
        fields: Metadata = {"core:datatype": "cf32_le"}
        capture: Metadata = {"core:sample_start": 0}
        if first.sample_rate != 1:
            fields["core:sample_rate"] = first.sample_rate
        if self._dataset:
            fields["core:dataset"] = self._dataset
        if frequency := _tuning(first):
            capture["core:frequency"] = frequency
        return {"global": fields, "captures": [capture], "annotations": []}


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


def _tuning(result: Result) -> float | None:
    return None if result.center_frequency is None else result.center_frequency - (result.relative_frequency or 0)


def _as_tuned(result: Result, first: Result) -> Result:
    """Our metadata has the first tuning only. This keeps a signal's edges at its own frequency after a retune."""
    tuned_to = _tuning(first)
    if tuned_to is not None and result.center_frequency is not None and result.relative_frequency is not None:
        result = replace(result, relative_frequency=result.center_frequency - tuned_to)
    return result if first.sample_rate == 1 else replace(result, sample_rate=first.sample_rate)


def _latest(results: Iterable[Result]) -> _Signals:
    # Ids begin again when a flowgraph does.
    return {(result.model, result.signal_id, result.start_offset): result for result in results}


def _read(journal: Path) -> Iterator[Result]:
    with journal.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):  # a power cut can leave half a line
                fields = json.loads(line)
                del fields["logged_at"]
                yield Result(**fields)
