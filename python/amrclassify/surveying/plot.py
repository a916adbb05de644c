"""A picture of a survey: occupancy over frequency and time, with the emitters named beside it."""

from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from amrclassify.atomic import replacing
from amrclassify.errors import InputError, printable
from amrclassify.recordings.metadata import is_calendar
from amrclassify.selection import caption
from amrclassify.surveying.emitters import Emitter
from amrclassify.surveying.intervals import Intervals
from amrclassify.surveying.observations import Scale
from amrclassify.surveying.occupancy import Occupancy

_FAINTEST = 0.01  # per cent; less is drawn as this, so that one burst in a week still shows
_NAMES = 45  # that fit beside the plot
_MOST_RANGES = 8  # of an axis that get ticks of their own
_CHANGES = {"new": "#00753a", "gone": "#c01c28", "changed": "#a35a00"}


def write_occupancy(path: Path, occupancy: Sequence[Occupancy], emitters: Sequence[Emitter]) -> None:
    if not occupancy:
        raise InputError("nothing was watched, so there is nothing to draw")
    with rc_context({"text.usetex": False, "text.parse_math": False}), replacing(path) as stream:
        plot_occupancy(occupancy, emitters).savefig(stream, format=path.suffix[1:].lower())


def plot_occupancy(occupancy: Sequence[Occupancy], emitters: Sequence[Emitter]) -> Figure:
    figure = Figure(figsize=(13, 7.5 * len(occupancy)), dpi=120, layout="constrained")
    for panel, each in zip(figure.subfigures(len(occupancy), squeeze=False)[:, 0], occupancy, strict=True):
        _draw(panel, each, [emitter for emitter in emitters if emitter.scale == each.scale])
    return figure


def _draw(panel: SubFigure, occupancy: Occupancy, emitters: list[Emitter]) -> None:
    scale, frequencies, times, busy, watched = occupancy
    axes, mean, names = panel.subplots(1, 3, sharey=True, width_ratios=(7, 1.3, 1.7))
    extent = (0, times.total, 0, frequencies.total)
    is_watched = watched > 1e-6
    shown = {"aspect": "auto", "origin": "lower", "extent": extent, "interpolation": "nearest"}
    axes.imshow(is_watched, "gray", vmin=-4, vmax=1, **shown)
    percent = np.ma.masked_where(busy < 1e-9, (100 * busy / watched.clip(1e-9)).clip(_FAINTEST))
    norm = LogNorm(min(10 ** np.floor(np.log10(percent.filled(1).min())), 1), 100)
    image = axes.imshow(percent, colormaps["plasma_r"], norm=norm, **shown)
    label = "share of the watched time with a signal (%)" + "; grey was not watched" * (not is_watched.all())
    panel.colorbar(image, ax=axes, location="bottom", label=label, aspect=60, pad=0.01, format="%g")
    rows = np.linspace(0, frequencies.total, len(busy) + 1)
    mean.stairs(100 * busy.sum(1) / watched.sum(1).clip(1e-9), rows, orientation="horizontal", fill=True)
    mean.set(xlabel="occupancy (%)", xlim=(0, 100), ylim=extent[2:])
    _frequency_axis(axes, frequencies, scale)
    _time_axis(axes, times, scale)
    _name(names, emitters, frequencies)


def _frequency_axis(axes: Axes, frequencies: Intervals, scale: Scale) -> None:
    hertz, unit = (1e6, "MHz") if np.abs(frequencies.ends).max() >= 1e6 else (1e3, "kHz")
    names = {Scale.RF: f"frequency ({unit})", Scale.OFFSET: f"offset from the centre ({unit})"}
    ticks = _ticks(frequencies, 12)
    labels = [f"{tick / (hertz if scale in names else 1):.9g}" for tick in ticks]
    axes.set_yticks(frequencies.covered_before(ticks), labels)
    axes.set_ylabel(names.get(scale, "cycles per sample"))
    for edge in frequencies.covered_before(frequencies.starts[1:_MOST_RANGES]):
        axes.axhline(edge, color="black", linewidth=0.8)


def _time_axis(axes: Axes, times: Intervals, scale: Scale) -> None:
    if scale != Scale.PER_SAMPLE and is_calendar(times.ends[-1]):
        ticks = times.point_at(np.linspace(0, times.total, 7))
        labels = [
            datetime.fromtimestamp(tick, timezone.utc).isoformat(
                "\n", "seconds" if times.total > 20 else "milliseconds"
            )[:-6]
            if is_calendar(tick)
            else f"{tick:.6g} s"
            for tick in ticks
        ]
        name = "time (UTC)"
    else:
        ticks = _ticks(times, 8)
        labels, name = [f"{tick:.6g}" for tick in ticks], "sample" if scale == Scale.PER_SAMPLE else "time (s)"
    axes.set_xticks(times.covered_before(ticks), labels)
    has_gaps = times.total < 0.99 * (times.ends[-1] - times.starts[0])
    axes.set_xlabel(name + ", less the times when nothing was watched" * bool(has_gaps))


def _ticks(axis: Intervals, count: int) -> np.ndarray:
    """Round values within each range of the axis, or evenly spaced ones if it has many."""
    if len(axis) > _MOST_RANGES:
        return axis.point_at(np.linspace(0, axis.total, count))
    ticks = []
    for low, high in zip(axis.starts, axis.ends, strict=True):
        margin = 0.015 * axis.total * (len(axis) > 1)
        values = MaxNLocator(max(round(count * (high - low) / axis.total), 2), steps=[1, 2, 5, 10]).tick_values(
            low, high
        )
        ticks += [value for value in values if low + margin <= value <= high - margin] or [(low + high) / 2]
    return np.array(ticks)


def _name(axes: Axes, emitters: list[Emitter], frequencies: Intervals) -> None:
    """Those that changed and the busiest, each at its frequency or as near as the others allow."""
    axes.set_axis_off()
    named = sorted(emitters, key=lambda each: (not each.change, -each.airtime))[:_NAMES]
    named.sort(key=lambda each: each.frequency)
    places = frequencies.covered_before([each.frequency for each in named])
    steps = np.arange(len(named)) * frequencies.total / _NAMES
    heights = np.minimum(np.maximum.accumulate(places - steps), frequencies.total - steps[-1:]) + steps
    for emitter, place, height in zip(named, places, heights, strict=True):
        words = [caption(emitter)[:24], "hopper" * bool(emitter.hop_span), emitter.change]
        colour = _CHANGES.get(emitter.change or "", "black")
        axes.plot([0, 0.15], [place, height], color=colour, linewidth=0.6, scalex=False, scaley=False)
        axes.text(0.17, height, printable(", ".join(filter(None, words))), color=colour, fontsize=8, va="center")
