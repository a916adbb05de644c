"""The elements of a waveform with two levels: how long each lasts, and the unit that those lengths are made of."""

from typing import NamedTuple

import numpy as np

from amrclassify.dsp import phasors

SPANS = (1, 3, 9, 27)  # samples of smoothing. Slow keying needs more, to lift it out of the noise.

_HYSTERESIS = 0.12  # of the distance between the levels
_FEWEST = 16
_MOST = 256  # that the unit is searched on
_LONGEST = 6.5  # units; anything longer may be a pause
_TRIED_UNITS = np.geomspace(0.75, 1.6, 40, dtype=np.float32)[:, None]  # times a short element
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
        decided = np.flatnonzero(np.abs(level) > _HYSTERESIS)
        is_high = level[decided] > 0
        changes = np.flatnonzero(is_high[1:] != is_high[:-1])
        before, after = decided[changes], decided[changes + 1]
        times = before + (after - before) * (level[before] / (level[before] - level[after])).astype(np.float64)
        kept = np.ones(max(len(times) - 1, 0), bool)
        if is_valid is not None:
            gaps = np.flatnonzero(~is_valid)
            kept = np.searchsorted(gaps, before[:-1]) == np.searchsorted(gaps, after[1:], "right")
        return cls(times[:-1][kept], np.diff(times)[kept], is_high[changes[:-1] + 1][kept])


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
    signs = np.where(is_high, 1.0, -1.0)
    unit, bias = _rough_unit(lengths[:_MOST].astype(np.float32), signs[:_MOST].astype(np.float32))
    for _ in range(2):
        units = (lengths - signs * bias) / unit
        counts, is_short = np.rint(units), units < _LONGEST
        fits = is_short & (counts > 0) & (np.abs(units - counts) < _TOLERANCE)
        high, low = fits & is_high, fits & ~is_high
        if min(high.sum(), low.sum()) < _FEWEST / 3:
            return None
        # Means, and not least squares: an edge that comes late lengthens one element by what it takes from the next.
        unit = (lengths[high].mean() + lengths[low].mean()) / (counts[high].mean() + counts[low].mean())
        bias = lengths[high].mean() - unit * counts[high].mean()
    # A teleprinter's stop bit adds half a unit, to elements of one level only.
    has_half = is_short & (units > 1) & (np.abs(units % 1 - 0.5) < 0.15)
    stops = max((has_half & is_high).sum(), (has_half & ~is_high).sum())
    fitting = fits.sum() + (stops if stops > 0.08 * is_short.sum() else 0)
    # Chatter on a slower signal's edges would fit too, but takes up little of the time.
    covered = max(lengths[is_short & level].sum() / lengths[level].sum() for level in (is_high, ~is_high))
    # Lengths that lie anywhere fit half of the time. Among many, less of a majority rules that out.
    most = fitting >= max(_FITTING * is_short.sum(), _FEWEST) or fits.sum() > 0.72 * is_short.sum() > _MOST
    if not (most and abs(bias) < _WORST_BIAS * unit and covered > 0.4 and unit > 1.8 * span):
        return None
    is_sharp = fitting >= 0.93 * is_short.sum() and (units - counts)[fits].std() < 0.07
    return Grid(elements, float(unit), counts * fits, bool(is_sharp)) if (counts[fits] == 1).mean() > 0.1 else None


def _rough_unit(lengths: np.ndarray, signs: np.ndarray) -> tuple[float, float]:
    """The unit and the bias at which the lengths, taken round a circle of one unit, gather best."""
    short = np.sort(lengths)[len(lengths) // 8]
    kept = lengths < _LONGEST * short
    angles = (2 * np.pi / short) * (signs * lengths)[kept] / _TRIED_UNITS
    gathered = np.cos(angles).sum(1) + 1j * np.sin(angles).sum(1)
    best = (np.abs(gathered) + 0.3 * gathered.real).argmax()  # of two that fit, the one with less bias
    unit = float(short * _TRIED_UNITS[best, 0])
    return unit, unit * float(np.angle(gathered[best])) / (2 * np.pi)


def unit_of_starts(elements: Elements) -> float | None:
    """Where the lengths are too blurred for a grid, many pulses still show one by when they start.

    They are taken a few at a time, since each burst has its own timing.
    """
    starts = elements.starts[elements.is_high][: 2 * _MOST]
    if len(starts) < _MOST / 2:
        return None
    units = np.quantile(elements.lengths, 1 / 8) * np.geomspace(0.75, 1.6, 190)
    groups = starts[: len(starts) // _GROUP * _GROUP].reshape(-1, _GROUP)

    def in_time_with(units: np.ndarray) -> np.ndarray:
        return np.abs(phasors(groups / units[:, None, None]).mean(2)).mean(1)

    unit = float(units[(in_time := in_time_with(units)).argmax()])
    if in_time_with(unit * np.array([2, 3])).max() > 0.8 * in_time.max():
        return None
    # Evenly spaced pulses keep the time of any fraction of their period.
    is_varied = np.unique(np.rint(np.diff(starts) / unit), return_counts=True)[1].max() < 0.7 * len(starts)
    return unit if is_varied and in_time.max() > max(_IN_TIME, 2.5 * np.median(in_time)) else None


def usual_lengths(lengths: np.ndarray, spread: float) -> list[float] | None:
    """The few lengths that most are close to, shortest first. `spread` is how close, as a relative deviation."""
    ordered = np.sort(lengths)
    # Comparing each with one a little further on, so that a stray length does not bridge two clusters.
    reach = 1 + len(ordered) // 30
    is_gap = ordered[reach:] > _CLUSTER_GAP * ordered[:-reach]
    clusters = np.split(ordered, np.flatnonzero(is_gap) + (reach + 1) // 2)
    usual = [
        each for each in clusters if len(each) >= max(0.08 * len(ordered), 2) and each.std() < spread * each.mean()
    ]
    return [float(each.mean()) for each in usual] if sum(map(len, usual)) >= max(0.8 * len(ordered), 1) else None
