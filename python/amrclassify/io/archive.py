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
from typing import IO

import numpy as np

from amrclassify.atomic import replacing
from amrclassify.errors import InputError, brief
from amrclassify.io.base import ReadBytes


class Archive:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._archive: tarfile.TarFile | zipfile.ZipFile
        with self._intact():
            if path.suffix.lower() == ".zip":
                self._archive = zipfile.ZipFile(path)
                sizes = {member.filename: member.file_size for member in self._archive.infolist()}
            else:
                self._archive = tarfile.open(path)  # noqa: SIM115
                sizes = {member.name: member.size for member in self._archive if member.isfile()}
        weakref.finalize(self, self._archive.close)
        # macOS adds a ._ twin of each file.
        self.sizes = {name: size for name, size in sizes.items() if not Path(name).name.startswith("._")}

    def reader(self, name: str) -> ReadBytes:
        with self._intact():
            stream = self._open(name)

        def read(first: int, count: int) -> np.ndarray:
            with self._intact():
                stream.seek(first)
                return np.frombuffer(bytearray(stream.read(count)), np.uint8)

        return read

    def rewrite(self, name: str, content: bytes) -> None:
        """Replace the archive by a copy in which one file has this content."""
        if not isinstance(self._archive, tarfile.TarFile) or not isinstance(self._archive.fileobj, io.BufferedReader):
            raise InputError("a compressed archive cannot be annotated: unpack it first")
        with self._intact(), replacing(self.path) as stream, tarfile.open(fileobj=stream, mode="w") as copy:
            for member in self._archive:
                if member.name == name:
                    member.size = len(content)
                    member.pax_headers = {key: value for key, value in member.pax_headers.items() if key != "size"}
                    copy.addfile(member, io.BytesIO(content))
                else:
                    copy.addfile(member, self._archive.extractfile(member) if member.isfile() else None)

    def _open(self, name: str) -> IO[bytes]:
        archive = self._archive
        stream = archive.open(name) if isinstance(archive, zipfile.ZipFile) else archive.extractfile(name)
        assert stream
        return stream

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
            raise InputError(f"{self.path} is not a whole archive ({brief(error)}): copy or pack it again") from error
