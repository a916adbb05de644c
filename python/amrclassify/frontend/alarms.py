"""The first look at the whole band: which boxes hold anything but noise, and deserve a search."""

from collections import deque

import numpy as np

from amrclassify.frontend.boxes import Box
from amrclassify.frontend.cfar import alarms
from amrclassify.frontend.noise_floor import CELLS, NoiseFloor
from amrclassify.frontend.spectrum import runs
from amrclassify.frontend.time_scale import TimeScale

_FRAME_GROUPS = (1, 8, 64)  # each is eight of the last
_RESOLVED = 64  # the time-bandwidth product that a search is given, if the history allows
_MARGIN = 0.15  # of a box's width
_BURST_WIDTH = 16  # cells; a long narrow burst shows better in the fine spectrum


class Alarms:
    """Tests a fine spectrum of the step for what is narrow, and short coarse frames for what is brief."""

    def __init__(self, scale: TimeScale) -> None:
        self._scale = scale
        # For each recent step: its frames, and its fine ratio, less whatever raised an alarm then.
        self._unnoticed: deque[tuple[float, np.ndarray]] = deque(maxlen=scale.history // scale.step)

    def raise_on(
        self, coarse: np.ndarray, fine: np.ndarray, frames: float, floor: NoiseFloor, step: range, sigmas: float
    ) -> list[Box]:
        """`coarse` is the `(frames, CELLS)` density of the samples in `step`, and `fine` a mean of `frames` spectra."""
        size, hop = len(fine), self._scale.hop
        noise = floor.at(np.arange(size) / size - 0.5)
        found = alarms(fine[None], noise, frames, sigmas, size // 8)[0]
        self._unnoticed.append((frames, np.where(found, 1, fine / noise).astype(np.float32)))
        total = sum(count for count, _ in self._unnoticed)
        lasting = sum(np.float32(count / total) * each for count, each in self._unnoticed)
        faint = alarms(np.asarray(lasting)[None], np.ones(size), total, sigmas, 16)[0] & ~found
        boxes = [
            Box(start, step.stop, (first - 2.5) / size - 0.5, (end + 1.5) / size - 0.5)
            for mask, start in ((found, step.start - 2 * hop), (faint, step.stop - self._scale.history))
            for first, end in runs(mask, 2)
        ]

        # What is steady has been seen already, and more sharply.
        steady = np.median(coarse[:: max(len(coarse) // 31, 1)], 0) / np.log(2)
        usual, rows = np.where(steady > 2 * floor.density, 2 * steady, floor.density), coarse
        for group in _FRAME_GROUPS:
            rows = rows[: len(rows) // 8 * 8].reshape(-1, 8, CELLS).mean(1) if group > 1 else rows
            hits = alarms(rows, usual, float(group), sigmas, CELLS)
            for first, end in runs(hits.any(0), 1):
                low, high = (first - 1.5) / CELLS - 0.5, (end + 0.5) / CELLS - 0.5
                is_seen = (
                    end - first < _BURST_WIDTH and found[int(max(low + 0.5, 0) * size) : int((high + 0.5) * size)].any()
                )
                if not is_seen:
                    when = np.flatnonzero(hits[:, first:end].any(1))[[0, -1]] + [-2, 3]
                    start, stop = (step.start + when * group * CELLS).tolist()
                    boxes.append(Box(start, stop, low, high))
        return boxes


def search_boxes(boxes: list[Box], within: Box) -> list[Box]:
    """One box for each run that touches in frequency, with a margin, and long enough to resolve its width."""
    joined: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.low):
        if joined and box.low <= joined[-1].high:
            last = joined[-1]
            joined[-1] = Box(min(last.start, box.start), max(last.end, box.end), last.low, max(last.high, box.high))
        else:
            joined.append(box)
    searched = []
    for index, box in enumerate(joined):
        below = (joined[index - 1].high + box.low) / 2 if index else -0.5
        above = (joined[index + 1].low + box.high) / 2 if index + 1 < len(joined) else 0.5
        low = max(box.low - _MARGIN * box.width, below, within.low)
        high = min(box.high + _MARGIN * box.width, above, within.high)
        end = min(box.end, within.end)
        start = max(min(box.start, end - int(4 * _RESOLVED / box.width)), within.start)
        if low < high and start < end:
            searched.append(Box(start, end, low, high))
    return searched
