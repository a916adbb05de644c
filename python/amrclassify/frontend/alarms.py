"""The first look at the whole band: which boxes hold anything but noise, and deserve a search."""

import numpy as np

from amrclassify.frontend.boxes import Box
from amrclassify.frontend.cfar import alarms, runs_of, valleys
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.noise_floor import CELLS, NoiseFloor
from amrclassify.frontend.order_statistics import column_medians, group_means
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.jit import njit

_GROUP = 8  # brief bursts are looked for in single frames, in groups of this many, and in groups of those
_BURST_WIDTH = 16  # cells; a long narrow burst shows better in the fine spectrum
_WIDEST_FAINT = 16  # bins
_CROWDED_RUN, _SMOOTHED, _APART = 1024, 16, 3  # bins; the last keeps the margins of two boxes from touching
_CROWD, _GAP = 8, 0.04  # valleys, and their level over that of the peaks beside them
_NONE = np.zeros(0, bool)


class Alarms:
    """Tests a fine spectrum of the step for what is narrow, and short coarse frames for what is brief."""

    def __init__(self, scale: TimeScale) -> None:
        self._scale = scale
        size, steps = 2 * scale.hop, scale.history // scale.step
        # For each recent step: its frames, and its fine ratio, less whatever raised an alarm then.
        self._frames, self._unnoticed, self._steps = np.zeros(steps, np.float32), np.zeros((steps, size), np.float32), 0
        self._found = np.zeros(size, bool)
        self._floor: np.ndarray | None = None
        self._fine_weights, self._unit_weights = np.ones((2, size), np.float32)
        self._coarse_weights = np.zeros(CELLS, np.float32)
        self._known = np.zeros(CELLS, bool)

    def expect(self, bands: list[Edges]) -> None:
        """Those of the signals that are being followed."""
        self._known[:] = False
        for low, high in bands:
            self._known[max(int((low + 0.5) * CELLS), 0) : int((high + 0.5) * CELLS) + 2] = True

    def narrow(
        self, fine: np.ndarray, frames: float, floor: NoiseFloor, step: range, sigmas: float
    ) -> tuple[list[Box], list[Box]]:
        """What shows in `fine`, the mean of the step's `frames` spectra, and what shows only over the whole history."""
        size, row = len(fine), self._steps % len(self._frames)
        if floor.density is not self._floor:
            self._floor = floor.density
            _put_weights(floor.density, self._fine_weights)
        found = self._found = alarms(fine[None], self._fine_weights, frames, sigmas, size // 8, _NONE)[0]
        self._frames[row], self._steps = frames, self._steps + 1
        lasting = _remember(fine, self._fine_weights, found, self._unnoticed, row, self._frames)
        faint = alarms(lasting[None], self._unit_weights, float(self._frames.sum()), sigmas, _WIDEST_FAINT, _NONE)[0]
        channels = [
            part for first, end in runs_of(found, 2) for part in self._channels(fine, first, end, frames, sigmas)
        ]
        plain, slow = (
            [
                Box(step.start - 2 * self._scale.hop, step.stop, (first - 2.5) / size - 0.5, (end + 1.5) / size - 0.5)
                for first, end in runs
            ]
            for runs in (channels, runs_of(faint & ~found, 2))
        )
        return plain, slow

    def _channels(self, fine: np.ndarray, first: int, end: int, frames: float, sigmas: float) -> list[tuple[int, int]]:
        """A run of bins, divided at its valleys if it is a crowd. One search of it all could not resolve them."""
        if end - first < _CROWDED_RUN:
            return [(first, end)]
        end_of_cells = end - (end - first) % _SMOOTHED
        ratio = (fine[first:end_of_cells] * self._fine_weights[first:end_of_cells]).reshape(-1, _SMOOTHED).mean(1)
        averaged = max(frames * _SMOOTHED / 2, 1.0)
        cuts = valleys(ratio.astype(np.float64), np.full(len(ratio), averaged), averaged, sigmas)
        peaks = np.maximum.reduceat(ratio, [0, *cuts])
        cuts = [cut for cut, *rims in zip(cuts, peaks, peaks[1:], strict=False) if ratio[cut] < _GAP * min(rims)]
        middles = [first + cut * _SMOOTHED + _SMOOTHED // 2 for cut in cuts] if len(cuts) >= _CROWD else []
        starts, ends = [first, *(each + _APART for each in middles)], [*(each - _APART for each in middles), end]
        return list(zip(starts, ends, strict=True))

    def brief(self, coarse: np.ndarray, floor: NoiseFloor, start: int, sigmas: float) -> list[Box]:
        """`coarse` is the step's `(frames, CELLS)` density. What `narrow` has just found is left out."""
        steady = column_medians(coarse[:: max(len(coarse) // 31, 1)]) / np.log(2)
        self._coarse_weights = (1 / np.where(steady > 2 * floor.density, 2 * steady, floor.density)).astype(np.float32)
        grouped, size = group_means(coarse, _GROUP), len(self._found)
        return [
            box
            for rows, frames in ((coarse, 1), (grouped, _GROUP), (group_means(grouped, _GROUP), _GROUP**2))
            for box in self._bursts(rows, frames, start, sigmas)
            if box.width * CELLS > _BURST_WIDTH + 1.5
            or not self._found[int(max(box.low + 0.5, 0) * size) : int((box.high + 0.5) * size)].any()
        ]

    def early(self, coarse: np.ndarray, start: int, sigmas: float) -> list[Box]:
        """What plainly was not there in the last step, from a part of the present one."""
        return self._bursts(group_means(coarse, _GROUP), _GROUP, start, sigmas)

    def _bursts(self, rows: np.ndarray, frames: int, start: int, sigmas: float) -> list[Box]:
        hits, length = alarms(rows, self._coarse_weights, float(frames), sigmas, CELLS, self._known), frames * CELLS
        boxes = []
        for first, end in runs_of(hits.any(0), 1):
            earliest, latest = _rows_with_hits(hits, first, end)
            low, high = (first - 1.5) / CELLS - 0.5, (end + 0.5) / CELLS - 0.5
            boxes.append(Box(start + (earliest - 2) * length, start + (latest + 3) * length, low, high))
        return boxes


@njit()
def _put_weights(floor: np.ndarray, weights: np.ndarray) -> None:
    """One over the floor, at each of many more bins."""
    cells_per_bin = len(floor) / len(weights)
    for index in range(len(weights)):
        place = min(index * cells_per_bin, len(floor) - 1.0)
        cell = min(int(place), len(floor) - 2)
        weights[index] = 1 / (floor[cell] + (place - cell) * (floor[cell + 1] - floor[cell]))


@njit()
def _remember(
    fine: np.ndarray, weights: np.ndarray, found: np.ndarray, recent: np.ndarray, row: int, frames: np.ndarray
) -> np.ndarray:
    """Put the step's ratio in a row of `recent`, and give the mean of all rows by their `frames`."""
    ratio, mean = recent[row], np.zeros(len(fine), np.float32)
    for index in range(len(fine)):
        ratio[index] = np.float32(1) if found[index] else fine[index] * weights[index]
    for step in range(len(recent)):
        ratio, share = recent[step], frames[step] / frames.sum()
        for index in range(len(mean)):
            mean[index] += share * ratio[index]
    return mean


@njit()
def _rows_with_hits(hits: np.ndarray, first: int, end: int) -> tuple[int, int]:
    earliest, latest = 0, len(hits) - 1
    while not hits[earliest, first:end].any():
        earliest += 1
    while not hits[latest, first:end].any():
        latest -= 1
    return earliest, latest
