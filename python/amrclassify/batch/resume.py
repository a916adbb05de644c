"""The Reports of a run's finished files, which are kept until the run is whole, so that it can be resumed."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from amrclassify.batch.source import Source
from amrclassify.models.catalogue import locate
from amrclassify.result import Report, Result
from amrclassify.systems.catalogue import own_file

_KEPT = 30 * 86_400  # seconds, for a run that nobody resumes


class FinishedFiles:
    """A Report is used again only for the same samples, tuning, options, model, systems and program.

    Resuming only saves time, so a cache that cannot be read or written stops nothing.
    """

    def __init__(self) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111, as Path's may raise
        self._folder = Path(home, "amrclassify", "finished")
        self._used: set[Path] = set()
        self._written: set[Path] = set()
        with suppress(OSError):
            for path in self._folder.glob("*.json"):
                if path.stat().st_mtime < time.time() - _KEPT:
                    path.unlink()

    def place_for(self, source: Source) -> Path:
        """It is asked before the file is read, so that a file which grows meanwhile is read again."""
        recording, model = source.recording, source.options.model
        samples = recording.storage.path if recording.storage else recording.meta_path or Path(source.name)
        weights = _version(locate(model)) if isinstance(model, str) else model.spec
        systems = _version(own_file()) if own_file().is_file() else None
        facts = _program(), systems, weights, replace(source.options, model="", device=""), _version(samples)
        key = repr(
            (
                *facts,
                recording.storage and replace(recording.storage, path=Path()),
                recording.sample_rate,
                recording.captures,
            )
        )
        self._used.add(path := self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json")
        return path

    def read(self, place: Path) -> Report | None:
        if place in self._written:  # the file was given twice
            return None
        try:
            fields = json.loads(place.read_bytes())
            return Report(fields["label"], fields["confidence"], [Result(**each) for each in fields["signals"]])
        except (OSError, ValueError, KeyError, TypeError):  # it is absent, or the interruption cut it short
            return None

    def write(self, place: Path, report: Report) -> None:
        self._written.add(place)
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            place.write_text(json.dumps(report.to_dict()), encoding="utf-8")

    def forget(self) -> None:
        """The run is whole."""
        for path in self._used:
            with suppress(OSError):
                path.unlink()


def _version(path: Path) -> tuple[str, int, int]:
    stat = path.stat()
    return str(path.resolve()), stat.st_size, stat.st_mtime_ns


@cache
def _program() -> list[tuple[str, int, int]]:
    """Any upgrade or edit changes this, whatever the version number says."""
    return sorted(map(_version, Path(__file__).parents[1].rglob("*.py")))
