"""Finding the recordings and logs among files and folders."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from amrclassify.errors import InputError
from amrclassify.output.line_logs import WATCHED
from amrclassify.recordings import FORMATS, format_name
from amrclassify.recordings.metadata import read_metadata
from amrclassify.recordings.sigmf_files import ARCHIVES, META, beside, dataset_names

# These could hold any samples, so one that cannot be read gets its line rather than being passed over.
_VAGUE = ("bin", "raw", "iq", "dat", "data", "s8", "u8", "s16", "f32")


def files_among(names: Iterable[str], is_log: Callable[[Path], bool] | None = None) -> tuple[list[str], list[str]]:
    """The names, with each folder replaced by its recordings at any depth; and a line for each folder that has none.

    With `is_log`, a folder also gives the files that pass that test.
    """
    files, errors = [], []
    for name in names:
        if not os.path.isdir(name):  # noqa: PTH112, as Path's may raise
            files.append(name)
        elif found := [path for path in _walked(name) if _is_recording(Path(path)) or (is_log and is_log(Path(path)))]:
            files += each_once(found)
        else:
            nor_a_log = "log, and no " if is_log else ""
            errors.append(f"{name} holds no {nor_a_log}file that is named like a recording: give the files")
    return files, errors


def each_once(names: Iterable[str]) -> list[str]:
    """Without a file's second name, the samples that SigMF metadata in the list describes, and a log's dwells."""
    names = list(names)
    by_path = {os.path.realpath(name): name for name in reversed(names)}
    for name in list(by_path.values()):
        by_path.pop(os.path.realpath(name + WATCHED), None)
        if name.lower().endswith(META):
            with suppress(InputError, OSError):  # which is reported when it is opened
                samples = beside(Path(name), dataset_names(Path(name).name, read_metadata(Path(name))))
                by_path.pop(os.path.realpath(samples) if samples and samples != Path(name) else "", None)
    kept = set(by_path.values())
    return list(dict.fromkeys(name for name in names if name in kept))


def _walked(folder: str) -> Iterator[str]:
    """Hidden files, such as macOS's ._ twins, are left out, and links to folders are not followed."""
    unreadable: list[str] = []
    for parent, folders, files in os.walk(folder, onerror=lambda error: unreadable.append(error.filename)):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (str(Path(parent, name)) for name in sorted(files) if not name.startswith("."))
    yield from unreadable


def _is_recording(path: Path) -> bool:
    """A folder that could not be read counts too, so that it gets its line."""
    is_named_so = format_name(path.suffix) in (*FORMATS, *_VAGUE) or path.name.lower().endswith(ARCHIVES)
    return is_named_so or os.path.isdir(path)  # noqa: PTH112, as Path's may raise
