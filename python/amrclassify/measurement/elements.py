"""The elements of a waveform with two levels: how long each lasts, and the unit that those lengths are made of."""

import cmath
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from amrclassify.loops import loop, ranked, resultants, single

SPANS = (1, 3, 9, 27)  # samples of smoothing. Slow keying needs more, to lift it out of the noise.

_HYSTERESIS = 0.12  # of the distance between the levels
_FEWEST = 16
_MOST = 256  # that the unit is searched on
_LONGEST = 6.5  # units; anything longer may be a pause
_TRIED_UNITS = np.geomspace(0.75, 1.6, 40)  # times a short element
_FINE_UNITS = np.geomspace(0.75, 1.6, 190)
_WORST_BIAS = 0.35  # of a unit, by which a slicer or a transmitter lengthens one level at the other's cost
_TOLERANCE = 0.22  # of a unit
_FITTING = 0.88  # of the elements
_CLUSTER_GAP = 1.15
_GROUP = 24  # pulses
_IN_TIME = 0.42  # by chance, a group reaches 0.18 on average


class Elements(NamedTuple):
    starts: np.ndarray
    lengths: np.ndarray
    is_high: np.ndarray

    @classmethod
    def of(cls, level: np.ndarray, is_valid: np.ndarray | None = None) -> "Elements":
        """`level` swings between -0.5 and 0.5. Elements that touch either end, or what is not valid, are left out."""
        return cls(*_elements(single(level), np.ones(len(level), bool) if is_valid is None else is_valid))


@loop
def _elements(level: np.ndarray, is_valid: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Lists are made without branches, which random data would mispredict.
    decided, changes, count, found = np.empty(len(level) + 1, np.intp), np.empty(len(level) + 1, np.intp), 0, 0
    invalid = np.zeros(len(level) + 1, np.intp)  # before each sample
    for index in range(len(level)):
        decided[count], invalid[index + 1] = index, invalid[index] + (not is_valid[index])
        count += abs(level[index]) > _HYSTERESIS
    for index in range(count - 1):
        changes[found] = index
        found += (level[decided[index]] > 0) != (level[decided[index + 1]] > 0)
    starts, lengths, is_high, kept, earlier = np.empty(found), np.empty(found), np.empty(found, np.bool_), 0, 0.0
    for index in range(found):
        before, after = decided[changes[index]], decided[changes[index] + 1]
        time = before + (after - before) * (level[before] / (level[before] - level[after]))
        if index and invalid[decided[changes[index - 1]]] == invalid[after + 1]:
            starts[kept], lengths[kept], is_high[kept], kept = earlier, time - earlier, level[before] > 0, kept + 1
        earlier = time
    return starts[:kept], lengths[:kept], is_high[:kept]


class Grid(NamedTuple):
    elements: Elements
    unit: float  # the shortest element's nominal length
    counts: np.ndarray  # of units in each element; 0 for one that does not fit
    is_sharp: bool  # whether they fit so closely that nothing else need prove it

    def symbol_edges(self) -> np.ndarray:
        """With each element cut into equal symbols, for keying that has no steady clock."""
        starts, lengths, _ = self.elements
        counts = np.maximum(np.rint(lengths / self.unit - 0.1), 1).astype(np.intp)
        within = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
        return starts.repeat(counts) + within * (lengths / counts).repeat(counts)


def grid_of(elements: Elements, span: int) -> Grid | None:
    """None unless most elements are whole numbers of a unit that is longer than their smoothing, `span`."""
    _, lengths, is_high = elements
    if len(lengths) < _FEWEST:
        return None
    unit, counts, is_sharp = _fitted_grid(lengths, is_high, *_rough_unit(lengths[:_MOST], is_high[:_MOST]))
    return Grid(elements, unit, counts, is_sharp) if unit > 1.8 * span else None


@loop
def _fitted_grid(lengths: np.ndarray, is_high: np.ndarray, unit: float, bias: float) -> tuple[float, np.ndarray, bool]:
    """The last three fields of a `Grid`, with a unit of 0 if there is none."""
    counts = np.zeros(len(lengths))
    for _ in range(2):
        # Each has a sum for the low elements, and one for the high.
        fits, fit_lengths, fit_counts, halves, short_time, time = np.zeros((6, 2))
        short = singles = misses = squares = 0.0
        for index in range(len(lengths)):
            level, length = int(is_high[index]), lengths[index]
            units = (length - (2 * level - 1) * bias) / unit
            count, is_short = np.rint(units), units < _LONGEST
            is_fit = is_short & (count > 0) & (abs(units - count) < _TOLERANCE)
            counts[index], miss = count * is_fit, (units - count) * is_fit
            fits[level] += is_fit
            fit_lengths[level] += length * is_fit
            fit_counts[level] += counts[index]
            halves[level] += is_short & (units > 1) & (abs(units - count) > 0.35)
            short_time[level] += length * is_short
            time[level] += length
            short, singles = short + is_short, singles + (counts[index] == 1)
            misses, squares = misses + miss, squares + miss * miss
        if min(fits[0], fits[1]) < _FEWEST / 3:
            return 0.0, counts, False
        # Means, and not least squares: an edge that comes late lengthens one element by what it takes from the next.
        high_length, high_count = fit_lengths[1] / fits[1], fit_counts[1] / fits[1]
        unit = (high_length + fit_lengths[0] / fits[0]) / (high_count + fit_counts[0] / fits[0])
        bias = high_length - unit * high_count
    # A teleprinter's stop bit adds half a unit, to elements of one level only.
    whole, stops = fits[0] + fits[1], max(halves[0], halves[1])
    fitting = whole + (stops if stops > 0.08 * short else 0)
    # Chatter on a slower signal's edges would fit too, but takes up little of the time.
    covered = max(short_time[0] / time[0], short_time[1] / time[1])
    # Lengths that lie anywhere fit half of the time. Among many, less of a majority rules that out.
    most = fitting >= max(_FITTING * short, _FEWEST) or whole > 0.72 * short > _MOST
    is_grid = most and abs(bias) < _WORST_BIAS * unit and covered > 0.4 and singles > 0.1 * whole
    return unit * is_grid, counts, fitting >= 0.93 * short and squares / whole - (misses / whole) ** 2 < 0.07**2


def _rough_unit(lengths: np.ndarray, is_high: np.ndarray) -> tuple[float, float]:
    """The unit and the bias at which the lengths, taken round a circle of one unit, gather best."""
    short = ranked(single(lengths), len(lengths) // 8)
    gathered = resultants(np.where(is_high, lengths, -lengths)[lengths < _LONGEST * short], 1 / (short * _TRIED_UNITS))
    best = (np.abs(gathered) + 0.3 * gathered.real).argmax()  # of two that fit, the one with less bias
    unit = float(short * _TRIED_UNITS[best])
    return unit, unit * cmath.phase(gathered[best]) / (2 * np.pi)


def unit_of_starts(elements: Elements) -> float | None:
    """Where the lengths are too blurred for a grid, many pulses still show one by when they start.

    They are taken a few at a time, since each burst has its own timing.
    """
    starts = elements.starts[elements.is_high][: 2 * _MOST]
    if len(starts) < _MOST / 2:
        return None
    units = np.quantile(elements.lengths, 1 / 8) * _FINE_UNITS
    groups = starts[: len(starts) // _GROUP * _GROUP].reshape(-1, _GROUP)

    def in_time_with(units: np.ndarray) -> np.ndarray:
        return np.abs([resultants(group, 1 / units) for group in groups]).sum(0) / groups.size

    unit = float(units[(in_time := in_time_with(units)).argmax()])
    if in_time_with(unit * np.array([2, 3])).max() > 0.8 * in_time.max():
        return None
    # Evenly spaced pulses keep the time of any fraction of their period.
    is_varied = np.unique(np.rint(np.diff(starts) / unit), return_counts=True)[1].max() < 0.7 * len(starts)
    return unit if is_varied and in_time.max() > max(_IN_TIME, 2.5 * np.median(in_time)) else None


def usual_lengths(lengths: np.ndarray, spread: float) -> list[float] | None:
    """The few lengths that most are close to, shortest first. `spread` is how close, as a relative deviation."""
    usual: list[float] = []
    ordered, members = np.sort(lengths).tolist(), 0
    # Comparing each with one a little further on, so that a stray length does not bridge two clusters.
    reach = 1 + len(ordered) // 30
    pairs = enumerate(zip(ordered, ordered[reach:], strict=False), (reach + 1) // 2)
    gaps = [place for place, (length, later) in pairs if later > _CLUSTER_GAP * length]
    for first, end in pairwise([0, *gaps, len(ordered)]):
        if (count := end - first) >= max(0.08 * len(ordered), 2):
            mean = sum(cluster := ordered[first:end]) / count
            if math.dist(cluster, [mean] * count) < spread * mean * count**0.5:
                usual, members = [*usual, mean], members + count
    return usual if members >= max(0.8 * len(ordered), 1) else None
