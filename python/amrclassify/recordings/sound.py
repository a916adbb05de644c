"""FLAC, Ogg, MP3, AU, A-law, ADPCM and whatever else libsndfile decodes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from amrclassify.errors import InputError, brief
from amrclassify.recordings.base import Recording
from amrclassify.recordings.stereo import sound_recording

if TYPE_CHECKING:
    from soundfile import SoundFile

_BLOCK = 2**12  # frames; at most this many are lost before the break in a file that is cut off
_SEEKABLE = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")  # FLAC counts as PCM


def is_sound(path: Path) -> bool:
    try:
        with _decoding(), _stream(path):
            return True
    except InputError:
        return False


def open_sound(path: Path, channel: int | None) -> Recording:
    """Stereo is I/Q or a receiver's audio, unless a `channel` is chosen."""
    with _decoding():
        decoder = _Decoder(path)

    def open_channel(column: int | None) -> Recording:
        def read(first: int, count: int) -> np.ndarray:
            with _decoding():
                frames = decoder.read(first, count)
            return frames.view(np.complex64)[:, 0] if column is None else frames[:, column]

        return Recording(decoder.length, float(decoder.file.samplerate), read)

    return sound_recording(open_channel, decoder.file.channels, channel)


class _Decoder:
    """A seek in MP3 changes the samples after it, so a lossy codec is decoded from the start and straight on."""

    _position: int  # of the next frame to be decoded
    _latest: np.ndarray  # the frames just before it

    def __init__(self, path: Path) -> None:
        import soundfile  # here, because machines that only train may lack it

        self._path = path
        self._rewind()
        # The length that a compressed file states may be an estimate, absent, or past the point where it was cut off.
        self.length = 0
        with suppress(soundfile.SoundFileError):
            while count := len(self._next(_BLOCK)):
                self.length += count
        self._is_seekable = self.file.subtype.startswith(_SEEKABLE) and self.file.frames == self.length
        self._rewind()

    def read(self, first: int, count: int) -> np.ndarray:
        """Frames by channels. A read may overlap the one before it at no cost, as a spectrogram's do."""
        first, end = min(first, self.length), min(first + count, self.length)
        if first == end:
            return self._latest[:0]
        if self._is_seekable and not self._position - len(self._latest) <= first <= self._position:
            self._position, self._latest = self.file.seek(first), self._latest[:0]
        elif first < self._position - len(self._latest):
            self._rewind()
        while self._position < first and len(self._next(min(_BLOCK, first - self._position))):
            pass
        overlap = self._latest[len(self._latest) - (self._position - first) :]
        self._latest = np.concatenate([overlap, self._next(max(0, end - self._position))])
        return self._latest[: end - first].copy()

    def _rewind(self) -> None:
        self.file = _stream(self._path)
        self._position = 0
        self._latest = np.empty((0, self.file.channels), np.float32)

    def _next(self, count: int) -> np.ndarray:
        frames = self.file.read(count, "float32", always_2d=True)
        self._position += len(frames)
        return frames


def _stream(path: Path) -> "SoundFile":
    import soundfile

    class Stream(soundfile.SoundFile):
        def seekable(self) -> bool:  # or else soundfile seeks after every read
            return False

    return Stream(str(path) if os.name == "nt" else os.fsencode(path))  # a name need not be valid UTF-8


@contextmanager
def _decoding() -> Iterator[None]:
    import soundfile

    try:
        yield
    except soundfile.SoundFileError as error:
        cause = brief(getattr(error, "error_string", error)).rstrip(".")
        raise InputError(f"its sound cannot be decoded ({cause}): convert it to WAV") from error
