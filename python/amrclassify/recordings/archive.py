"""Files inside a tar or zip archive, read where they lie: nothing is unpacked."""

import io
import lzma
import tarfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from amrclassify.errors import InputError, brief
from amrclassify.recordings.base import ReadBytes, file_reader


class Archive:
    """Only a compressed archive is kept open, since Windows cannot replace an open file with its annotated copy."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with intact(path), self._open() as archive:
            if isinstance(archive, zipfile.ZipFile):
                self.is_compressed = True
                sizes = {member.filename: member.file_size for member in archive.infolist()}
            else:
                self.is_compressed = not isinstance(archive.fileobj, io.BufferedReader)
                files = [member for member in archive if member.isfile()]
                self._members = {member.name: member for member in files}
                sizes = {member.name: member.size for member in files}
        # macOS adds a ._ twin of each file.
        self.sizes = {name: size for name, size in sizes.items() if not Path(name).name.startswith("._")}

    def reader(self, name: str) -> ReadBytes:
        if not self.is_compressed and not self._members[name].issparse():
            return file_reader(self.path, self._members[name].offset_data)

        def read(first: int, count: int) -> np.ndarray:
            assert stream
            with intact(self.path):
                stream.seek(first)
                return np.frombuffer(bytearray(stream.read(count)), np.uint8)

        with intact(self.path):
            archive = self._open()
            weakref.finalize(read, archive.close)
            stream = (
                archive.open(name) if isinstance(archive, zipfile.ZipFile) else archive.extractfile(self._members[name])
            )
        return read

    def _open(self) -> tarfile.TarFile | zipfile.ZipFile:
        return zipfile.ZipFile(self.path) if self.path.suffix.lower() == ".zip" else tarfile.open(self.path)


@contextmanager
def intact(path: Path) -> Iterator[None]:
    """Turns the many errors of a damaged archive into one."""
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is not a whole archive ({brief(error)}): copy or pack it again") from error
