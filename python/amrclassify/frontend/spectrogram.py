"""The short-time spectra that serve both to find signals and to cut them out of the stream."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import scipy.fft


@cache
def _centring_window(size: int) -> np.ndarray:
    """A Hann window, whose halves add up to one. Its alternating sign puts DC in the middle bin."""
    n = np.arange(size)
    return (np.sin(np.pi * n / size) ** 2 * (-1.0) ** n / size).astype(np.float32)


def short_time_spectra(samples: np.ndarray, size: int) -> np.ndarray:
    """`(frames, size)` from half-overlapping frames. Bin `i` is at `i / size - 1/2` cycles per sample."""
    frames = np.lib.stride_tricks.sliding_window_view(samples.view(np.float32), 2 * size)[::size]
    return scipy.fft.fft((frames * _centring_window(size).repeat(2)).view(np.complex64), overwrite_x=True)


def power_of(values: np.ndarray) -> np.ndarray:
    return values.real**2 + values.imag**2


def at_unit_power(samples: np.ndarray) -> np.ndarray:
    # Dividing by the peak first keeps the squares inside float32's range at any gain.
    samples = samples / np.abs(samples).max()
    return samples / np.sqrt(power_of(samples).mean())


def density_per_bin_power(size: int) -> float:
    """White noise that puts a power of one in each bin has this power per sample."""
    return 8 * size / 3


def band_of(spectra: np.ndarray, first: int, size: int, room: tuple[int, int]) -> np.ndarray:
    """`size` bins from `first` on, with zeros for those outside `room`."""
    band = np.zeros((*spectra.shape[:-1], size), np.complex64)
    low, high = max(first, room[0]), min(first + size, room[1])
    band[..., low - first : high - first] = spectra[..., low:high]
    return band


def overlap_add(spectra: np.ndarray) -> np.ndarray:
    """Undo `short_time_spectra` on a band around an even bin, from the first frame's middle to the last's."""
    frames = scipy.fft.ifft(scipy.fft.ifftshift(spectra, -1), norm="forward", overwrite_x=True)
    half = frames.shape[1] // 2
    return (frames[:-1, half:] + frames[1:, :half]).ravel()


def without_dc(spectra: np.ndarray, dc: complex | np.ndarray) -> None:
    """Subtract, in place, a constant whose middle bin is `dc`. The window spreads it over three bins."""
    middle = spectra.shape[1] // 2
    spectra[:, middle - 1 : middle + 2] -= np.asarray(dc, np.complex64) * np.array([-0.5, 1, -0.5], np.float32)


@contextmanager
def dc_restored(spectra: np.ndarray) -> Iterator[None]:
    """Undo any `without_dc` afterwards, which costs far less than a copy of the frames."""
    middle = spectra[:, spectra.shape[1] // 2 - 1 : spectra.shape[1] // 2 + 2]
    kept = middle.copy()
    yield
    middle[:] = kept


class Spectrogram:
    """Turns a stream into frames, and keeps the latest. Frame `t` is centred on sample `t * hop`."""

    def __init__(self, size: int, kept_frames: int) -> None:
        self.size = size
        self.hop = size // 2
        self.samples = 0
        self.frames = 0
        self._kept_frames = kept_frames
        self._blocks: deque[tuple[int, np.ndarray]] = deque()
        self._overlap = np.zeros(self.hop, np.complex64)

    def extend(self, samples: np.ndarray, last: bool) -> np.ndarray:
        """Add and give a frame for each hop in `samples`. The `last` ones may be any number, and are padded."""
        self.samples += len(samples)
        if last:
            samples = np.pad(samples, (0, -len(samples) % self.hop + self.hop))
        joined = np.concatenate([self._overlap, samples])
        self._overlap = joined[-self.hop :]
        self._blocks.append((self.frames, short_time_spectra(joined, self.size)))
        self.frames += len(samples) // self.hop
        while len(self._blocks) > 1 and self._blocks[1][0] <= self.frames - self._kept_frames:
            self._blocks.popleft()
        return self._blocks[-1][1]

    def start_of(self, frame: int) -> int:
        """The first sample that is nearer to this frame's centre than to the last's."""
        return min(max(int(frame) * self.hop - self.hop // 2, 0), self.samples)

    def read(self, first: int, end: int, bins: slice = slice(None)) -> np.ndarray:
        """A copy of frames `first` to `end`."""
        return np.concatenate([block[max(first - at, 0) : max(end - at, 0), bins] for at, block in self._blocks])
