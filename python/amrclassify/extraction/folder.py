"""A folder that signals are written to, each whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrclassify.extraction.excerpt import Excerpt
from amrclassify.extraction.formats import Format, SigMF, plain
from amrclassify.extraction.spool import Spool, SpooledSamples


class Folder:
    """It is made at once, so that a bad path is refused before any work is done."""

    def __init__(self, path: str | os.PathLike[str], format: Format, force: bool = False) -> None:
        self.path, self.format, self._force = Path(path), format, force
        if os.path.lexists(path) and not self.path.is_dir():
            raise InputError(f"{path} is not a folder: name one for the signals, which need not exist yet")
        with self._named_in_errors():
            self.path.mkdir(parents=True, exist_ok=True)
            self._spool = Spool(self.path)

    def new_samples(self) -> SpooledSamples:
        return SpooledSamples(self._spool)

    def append(self, samples: SpooledSamples, more: np.ndarray) -> None:
        with self._named_in_errors():
            samples.append(more)

    def paths(self, stem: str, excerpt: Excerpt) -> list[Path]:
        """Where a signal is to go. `stem` is plain text."""
        result = excerpt.result
        stem = f"{stem}_{result.signal_id:04}_{plain(result.system or result.label)}"
        return [self.path / name for name in self._format_for(excerpt).names(stem, excerpt)]

    def check(self, stem: str, excerpt: Excerpt) -> None:
        for path in () if self._force else self.paths(stem, excerpt):
            if os.path.lexists(path):
                raise InputError(f"{path} is there already: choose another folder, or replace it with --force")

    def write(self, stem: str, excerpt: Excerpt, samples: SpooledSamples) -> Path:
        self.check(stem, excerpt)
        paths = self.paths(stem, excerpt)
        with ExitStack() as stack:
            streams = [stack.enter_context(replacing(path)) for path in paths]
            self._format_for(excerpt).write(streams, excerpt, samples)
            for stream in streams:  # a full disk has to show before the first of a pair takes its place
                stream.flush()
        return paths[0]

    def close(self) -> None:
        with suppress(OSError):  # what a full disk left unwritten is no longer wanted
            self._spool.close()

    def _format_for(self, excerpt: Excerpt) -> Format:
        return self.format.for_signal(excerpt.result) if excerpt.has_rate else SigMF(None)

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        """The user never heard of the spool."""
        try:
            yield
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error
