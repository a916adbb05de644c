"""Writing a file whole or not at all."""

import os
import platform
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

import psutil

from amrclassify.errors import InputError

_NAME_KEPT = 50  # characters, so that the partial file's name stays within 255 bytes
_MACHINE = f"{zlib.crc32(os.fsencode(platform.node())):08x}"  # in a shared folder, another machine may be writing
_PARTIAL = re.compile(rf".*\.{_MACHINE}-(\d{{1,9}})-[0-9a-f]{{8}}\.partial", re.DOTALL)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` once the block ends without an error.

    A link still points to the file afterwards, and the file keeps its permissions. Until then the bytes are in a
    `.partial` file beside it. If this process is killed, the next one that writes in that folder removes that file.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise InputError(f"{path} is not a file that you may write: change its permissions, or choose another")
    partial = target.with_name(f"{target.name[:_NAME_KEPT]}.{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:8]}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(target.parent)
        with partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except (OSError, RuntimeError) as error:
        cause = error if isinstance(error, OSError) else error.__context__  # torch hides a full disk behind its own
        if isinstance(cause, OSError) and cause.errno and cause.filename in (None, str(partial)):
            raise OSError(cause.errno, cause.strerror, str(path)) from error  # the user never heard of the partial file
        raise
    finally:
        if os.path.lexists(partial):
            partial.unlink()


@cache  # once for each folder, which may hold thousands of recordings to annotate
def _remove_abandoned(folder: Path) -> None:
    for path in folder.glob("*.partial"):
        if (match := _PARTIAL.fullmatch(path.name)) and not psutil.pid_exists(int(match[1])):
            with suppress(OSError):  # it may be another user's
                path.unlink()
