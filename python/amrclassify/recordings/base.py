"""A recording as a stream of complex64 chunks, so that a file of any length takes the same memory."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from amrclassify.errors import InputError
from amrclassify.recordings.encoding import Encoding
from amrclassify.recordings.metadata import Annotation, Capture

_CHUNK = 2**17  # samples
_MOST_BYTES = 2**24  # at a time, however many channels there are

ReadBytes = Callable[[int, int], np.ndarray]  # first byte and count


@dataclass(frozen=True)
class Storage:
    """Where the samples lie in a file."""

    path: Path
    encoding: Encoding
    size: int  # bytes
    headers: tuple[tuple[int, int], ...] = ((0, 0),)  # a sample, and the bytes to skip before it; the first at sample 0
    trailing_bytes: int = 0


@dataclass(frozen=True)
class Recording:
    """Samples that are read on demand, with what their file says about them. `open_recording` makes one.

    Example:
        `energy = sum(numpy.vdot(chunk, chunk).real for chunk in open_recording("capture.cu8").chunks())`
    """

    length: int  # samples
    sample_rate: float | None  # None if the file does not say
    read: Callable[[int, int], np.ndarray]  # first sample and count, to complex samples or real audio
    captures: tuple[Capture, ...] = (Capture(),)  # in order, and the first at sample 0
    annotations: tuple[Annotation, ...] = ()  # those of a SigMF file that have a label
    storage: Storage | None = None  # None where the samples are compressed, or not interleaved
    meta_path: Path | None = None  # the SigMF metadata or archive that it was opened from
    # The `sample_rate` and `center_frequency` that only the file's name states.
    from_name: dict[str, float] = field(default_factory=dict)

    def chunks(self, start: int = 0, end: int | None = None, keep_real: bool = False) -> Iterator[np.ndarray]:
        """The samples in order, as complex64 arrays of a bounded size.

        Args:
            start: the first sample wanted.
            end: the sample after the last one wanted, or None for the recording's end.
            keep_real: give audio as float32, by which a pipeline knows that it is not I/Q.
        """
        end = self.length if end is None else end
        for first in range(start, end, _CHUNK):
            with np.errstate(over="ignore"):  # what is too large becomes infinite, which the pipeline takes as zero
                chunk = self.read(first, min(_CHUNK, end - first))
                chunk = chunk.astype(np.float32 if keep_real and np.isrealobj(chunk) else np.complex64, copy=False)
            yield chunk

    def tuned(self, sample_rate: float | None = None, center_frequency: float | None = None) -> "Recording":
        """The same, with these in place of what the file says. None keeps the file's own."""
        rate, captures = sample_rate or self.sample_rate, self.captures
        check_tuning(rate, center_frequency)
        if center_frequency is not None:
            if len({capture.center_frequency for capture in captures} - {None}) > 1:
                raise InputError("it was recorded at several frequencies: leave the centre frequency out")
            captures = tuple(replace(capture, center_frequency=center_frequency) for capture in captures)
        given = {"sample_rate": sample_rate or None, "center_frequency": center_frequency}
        from_name = {key: value for key, value in self.from_name.items() if given[key] is None}
        return replace(self, sample_rate=rate, captures=captures, from_name=from_name)


def check_tuning(sample_rate: float | None, center_frequency: float | None) -> None:
    if center_frequency is not None and not sample_rate:
        raise InputError("a centre frequency is of no use without a sample rate: give the rate too")


def file_reader(path: Path, offset: int = 0) -> ReadBytes:
    """Reads from `offset` on. It keeps no file open, because Windows could then neither replace nor delete that."""
    return lambda first, count: np.fromfile(path, np.uint8, count, offset=offset + first)


def stored_recording(storage: Storage, read_bytes: ReadBytes | None = None) -> Recording:
    """The samples alone. `read_bytes` stands in for the file when that is inside an archive."""
    sample_bytes = storage.encoding.sample_bytes
    starts = [start for start, _ in storage.headers]
    skipped = list(accumulate(count for _, count in storage.headers))
    # A capture that was cut off may lack its later headers.
    reached = [(storage.size - storage.trailing_bytes - total) // sample_bytes for total in skipped]
    length = max(0, *(min(end, limit) for end, limit in zip(reached, [*starts[1:], reached[-1]], strict=True)))

    read_bytes = read_bytes or file_reader(storage.path)

    def read(first: int, count: int) -> np.ndarray:
        decoded, end = [], min(first + count, length)
        while first < end:
            index = bisect_right(starts, first) - 1
            stop = min(end, first + _MOST_BYTES // sample_bytes, *starts[index + 1 : index + 2])
            data = read_bytes(skipped[index] + first * sample_bytes, (stop - first) * sample_bytes)
            decoded.append(storage.encoding.decode(data))
            first = stop
        return decoded[0] if len(decoded) == 1 else np.concatenate(decoded or [np.empty(0, np.float32)])

    return Recording(length, None, read, storage=storage)
