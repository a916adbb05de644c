"""A progress bar, for long work on a terminal."""

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_LONG_WORK = 1.0  # seconds
_REFRESH = 0.1


class ProgressBar:
    def __init__(self) -> None:
        self._due: float | None = None
        self._progress: Progress | None = None

    def show(self, files_done: float, files: int) -> None:
        now = time.monotonic()
        self._due = self._due or now + _LONG_WORK
        if now < self._due or not sys.stderr.isatty():
            return
        self._due = now + _REFRESH
        if self._progress is None:
            from rich.console import Console
            from rich.progress import Progress

            self._progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = self._progress.add_task("", total=files)
        self._progress.update(self._task, completed=files_done, description=f"{int(files_done)} of {files} files")
        self._progress.start()

    def hide(self) -> None:
        if self._progress and self._progress.live.is_started:
            self._progress.stop()
