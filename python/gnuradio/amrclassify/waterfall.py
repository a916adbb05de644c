"""What the display shows, apart from how Qt draws it."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from amrclassify import InputError, Result
from amrclassify.frontend.time_scale import TimeScale

FRAME = 1024
_MOST_ROWS = 400
_FEWEST_ROWS = 16
_FRAMES_PER_ROW = 16
_UNKNOWN_RATE = 1e5  # only sets how many samples the waterfall spans
_MOST_SIGNALS = 200
_TAPER = np.blackman(FRAME)
_RANGE_DB = 35, 60  # the least and the most that the colours span


@dataclass(frozen=True)
class Scale:
    sample_rate: float  # 0 if unknown
    center_frequency: float
    seconds: float

    @classmethod
    def checked(cls, sample_rate: float, center_frequency: float, seconds: float) -> "Scale":
        for name, value in (("sample rate", sample_rate), ("centre frequency", center_frequency), ("span", seconds)):
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"the {name} is {value!r}: give a finite number")
        if sample_rate < 0 or seconds <= 0 or math.isinf(sample_rate * seconds):
            raise InputError(
                f"cannot show {seconds} seconds at {sample_rate} samples per second: give positive numbers"
            )
        return cls(float(sample_rate), float(center_frequency), float(seconds))

    @cached_property
    def row_samples(self) -> int:
        return max(math.ceil(self._samples / _MOST_ROWS), FRAME)

    @cached_property
    def rows(self) -> int:
        return max(round(self._samples / self.row_samples), _FEWEST_ROWS)

    @cached_property
    def stride(self) -> int:
        """From one frame that is drawn to the next."""
        return max(self.row_samples // _FRAMES_PER_ROW, FRAME)

    @property
    def _samples(self) -> float:
        return min(self.seconds * (self.sample_rate or _UNKNOWN_RATE), 2.0**63)


@dataclass(frozen=True)
class Box:
    """In shares of the waterfall's width and height. The newest samples are at the top."""

    left: float
    right: float
    top: float
    bottom: float
    result: Result


class Waterfall:
    """It shows nothing from before the offset `since`, where the radio was last retuned."""

    def __init__(self, scale: Scale, since: int = 0) -> None:
        self.scale, self._since = scale, since
        self._sums = np.zeros((scale.rows, FRAME))  # a ring of rows
        self._counts = np.zeros(scale.rows)
        self._decibels = np.full((scale.rows, FRAME), -np.inf, np.float32)
        self._newest_row = -1
        self._signals: dict[tuple[str, int], Result] = {}
        self._unplaced: Result | None = None

    def add_frames(self, frames: list[tuple[int, np.ndarray]]) -> None:
        """Each is an offset, and the samples from there."""
        if not (frames := [frame for frame in frames if frame[0] >= self._since]):
            return
        with np.errstate(all="ignore"):
            tapered = np.stack([samples for _, samples in frames]) * _TAPER
            powers = np.abs(np.fft.fftshift(np.fft.fft(tapered), axes=1)) ** 2
            touched = set()
            for (offset, _), power, finite in zip(frames, powers, np.isfinite(powers).all(1), strict=True):
                slot = self._scroll_to(offset // self.scale.row_samples)
                if finite:
                    self._sums[slot] += power
                    self._counts[slot] += 1
                    touched.add(slot)
            slots = [slot for slot in touched if self._counts[slot]]
            self._decibels[slots] = 10 * np.log10(self._sums[slots] / self._counts[slots, None])

    def add_result(self, result: Result, placed: bool) -> None:
        """A burst's offsets do not place it in the stream, and a `*-rml` model finds no frequency."""
        if not placed or result.bandwidth is None or result.relative_frequency is None:
            self._unplaced = result
            return
        if result.start_offset + result.end_offset < 2 * self._since:
            return
        self._signals[result.model, result.signal_id] = result
        if len(self._signals) > _MOST_SIGNALS:
            del self._signals[min(self._signals, key=lambda key: self._signals[key].end_offset)]

    def levels(self) -> np.ndarray:
        """`(rows, FRAME)` bytes, newest row first, stretched from just under the noise to the peaks."""
        rows = self._decibels[(self._newest_row - np.arange(self.scale.rows)) % self.scale.rows]
        some = rows[::7, ::3]
        some = some[np.isfinite(some)]
        if not len(some):
            return np.zeros(rows.shape, np.uint8)
        floor = float(np.percentile(some, 25)) - 3
        gain = 255 / float(np.clip(rows.max() - floor, *_RANGE_DB))
        return np.clip(np.rint((rows - floor) * gain), 0, 255).astype(np.uint8)

    def boxes(self) -> list[Box]:
        """The weakest first."""
        span, boxes = self.scale.rows * self.scale.row_samples, []
        for result in sorted(self._signals.values(), key=lambda result: result.power):
            middle = 0.5 + (result.relative_frequency or 0) / result.sample_rate
            half = (result.bandwidth or 0) / result.sample_rate / 2
            top = 0 if self._is_on(result) else (self._now - result.end_offset) / span
            edges = np.clip([middle - half, middle + half, top, (self._now - result.start_offset) / span], 0, 1)
            if top < 1:
                boxes.append(Box(*edges.tolist(), result))  # type: ignore[call-arg]
        return boxes

    def strongest(self) -> Result | None:
        """Of the signals that are on; without one, the last to end while it is in view."""
        shown = [box.result for box in self.boxes()]
        on = [result for result in shown if self._is_on(result)]
        return on[-1] if on else max(shown, key=lambda result: result.end_offset, default=self._unplaced)

    @property
    def _now(self) -> int:
        return (self._newest_row + 1) * self.scale.row_samples

    def _is_on(self, result: Result) -> bool:
        return not result.final and self._now - result.end_offset < TimeScale.at(result.sample_rate).longest_delay

    def _scroll_to(self, row: int) -> int:
        """An earlier row means that the stream has begun again."""
        rows = self.scale.rows
        if row != self._newest_row:
            fresh = row - self._newest_row if row > self._newest_row else rows
            slots = (row - np.arange(min(fresh, rows))) % rows
            self._sums[slots], self._counts[slots], self._decibels[slots] = 0, 0, -np.inf
            self._newest_row = row
        return row % rows
