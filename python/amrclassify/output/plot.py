"""A recording's spectrogram, with each signal boxed and labelled."""

from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from amrclassify import fourier
from amrclassify.atomic import replacing
from amrclassify.errors import printable
from amrclassify.frontend.detector_settings import WHOLE_BAND, Band, Edges, edges_of
from amrclassify.frontend.trace import DetectorTrace
from amrclassify.output.trace_plot import draw_trace
from amrclassify.recordings import Recording
from amrclassify.result import Report, Result
from amrclassify.selection import caption

_COLUMNS = 1200
_SAMPLES_AT_A_TIME = 2**18
_NARROWEST = 2**-12  # of the band: a narrower zoom gains no resolution
_MOST_BOXES = 1000  # the signals with the most energy
_MOST_LABELS = 100
_LEGEND_COLUMNS, _MOST_KEYS = 6, 24
_COLOURS = ["#ffd23f", "#3ee6c1", "#ff8fa3", "#7cc6ff", "#b5f44a", "#ffa552", "#d9a7ff", "#ffffff"]
_COLOURS += ["#ff5c5c", "#35c759", "#ff66e0", "#8c8cff", "#c9b27c", "#00b4d8", "#fff7ad", "#b8d8ba"]


def write_plot(
    path: Path,
    recording: Recording,
    report: Report,
    title: str,
    band: Band | None = None,
    trace: DetectorTrace | None = None,
) -> None:
    """The suffix of `path` chooses the format. The picture zooms to a `band`, and shows a `trace` if it is given."""
    with rc_context({"text.usetex": False}), replacing(path) as stream:
        plot_report(recording, report, title, band, trace).savefig(stream, format=path.suffix[1:].lower())


def spectrogram(recording: Recording, edges: Edges = WHOLE_BAND) -> tuple[np.ndarray, bool]:
    """dB by frequency, between the edges, and time, in a size that is bounded, and whether the samples are real.

    A column holds the peak of its frames, so that a short burst still shows in a long recording.
    """
    share = max(edges[1] - edges[0], _NARROWEST)
    size = 2 ** int(np.clip(round(np.log2(recording.length * share) / 2) + 1, 5, 10) - round(np.log2(share)))
    rows = np.arange(int(edges[0] * size), max(int(edges[1] * size), int(edges[0] * size) + 1))
    hop = int(np.clip(recording.length // _COLUMNS, 1 if share == 1 else size // 8, size // 2))
    frames = max(1, (recording.length - size) // hop + 1)
    peaks = np.zeros((min(frames, _COLUMNS), len(rows)), np.float32)
    taper, is_real = np.hanning(size).astype(np.float32) / np.float32(size), True
    for first in range(0, frames, at_a_time := max(_SAMPLES_AT_A_TIME // size, 1)):
        count = min(at_a_time, frames - first)
        span = (count - 1) * hop + size
        samples = np.nan_to_num(recording.read(first * hop, span), nan=0, posinf=0, neginf=0)
        samples = np.pad(samples, (0, span - len(samples)))
        is_real = is_real and not samples.imag.any()
        magnitudes = np.abs(
            fourier.fft(np.lib.stride_tricks.sliding_window_view(samples, size)[::hop] * taper)[:, rows]
        )
        columns, starts = np.unique((first + np.arange(count)) * len(peaks) // frames, return_index=True)
        for column, frames_in_it in zip(columns, np.split(magnitudes, starts[1:]), strict=True):
            np.fmax(peaks[column], frames_in_it.max(0), out=peaks[column])
    return 20 * np.log10(peaks.T.clip(1e-30, 1e30)), is_real


def plot_report(
    recording: Recording, report: Report, title: str, band: Band | None = None, trace: DetectorTrace | None = None
) -> Figure:
    rate = recording.sample_rate or 1.0
    low, high = edges_of(band, rate, recording.captures[0].center_frequency)
    low, high = max(low, -0.5), min(high, 0.5)
    levels, is_real = spectrogram(recording, (low, high))
    centre, scale, frequency_name = _frequency_axis(recording)
    figure = Figure(figsize=(13, 7), dpi=120, layout="constrained")
    if trace is None:
        axes = figure.subplots()
    else:
        axes, beside = figure.subplots(1, 2, sharey=True, width_ratios=(7, 1))
        draw_trace(axes, beside, trace, rate, lambda frequency: (centre + frequency * rate) / scale)
    lowest, highest = (centre + low * rate) / scale, (centre + high * rate) / scale
    half_bin = (highest - lowest) / len(levels) / 2
    top = float(levels.max())
    floor = max(float(np.percentile(levels, 20)), top - 90)
    extent = (0, recording.length / rate, lowest - half_bin, highest - half_bin)
    image = axes.imshow(levels, "gray", aspect="auto", vmin=floor, vmax=max(top, floor + 20), origin="lower")
    image.set_extent(extent)
    axes.set_xlim(extent[:2])
    axes.set(xlabel="time (s)" if recording.sample_rate else "sample", ylabel=frequency_name)
    axes.set_ylim(max(centre / scale, lowest) if is_real and high > 0 else lowest, highest)
    axes.ticklabel_format(axis="y", useOffset=False, style="plain")
    axes.set_title(printable(f"{title}: {report.label} {report.confidence:.2f}"), parse_math=False)
    figure.colorbar(image, label="dB", pad=0.01, aspect=40)
    signals = sorted(_joined(report.signals), key=lambda signal: -signal.energy)[:_MOST_BOXES]
    colours = dict(zip(dict.fromkeys(map(caption, signals)), cycle(_COLOURS)))
    _add_legend(axes, colours)
    figure.draw_without_rendering()  # settles the layout, so that labels can be kept apart
    figure.set_layout_engine("none")
    _mark(axes, signals, colours, centre, scale)
    return figure


def _frequency_axis(recording: Recording) -> tuple[float, float, str]:
    """The frequency of the band's middle, the hertz per unit, and the axis's name."""
    if not recording.sample_rate:
        return 0, 1, "cycles per sample"
    centres = {capture.center_frequency for capture in recording.captures}
    centre = (centres.pop() if len(centres) == 1 else 0) or 0
    scale, unit = (1e6, "MHz") if abs(centre) + recording.sample_rate / 2 >= 1e6 else (1e3, "kHz")
    return centre, scale, f"{'frequency' if centre else 'offset from the centre'} ({unit})"


def _joined(signals: list[Result]) -> list[Result]:
    """A `*-rml` model gives a Result for every few windows. A run of one label becomes one box."""
    joined: list[Result] = []
    for signal in signals:
        last = joined[-1] if joined and signal.bandwidth is None else None
        if last and (last.label, last.end_offset) == (signal.label, signal.start_offset):
            share = (signal.end_offset - signal.start_offset) / (signal.end_offset - last.start_offset)
            confidence = last.confidence + share * (signal.confidence - last.confidence)
            joined[-1] = replace(
                last, end_offset=signal.end_offset, energy=last.energy + signal.energy, confidence=confidence
            )
        else:
            joined.append(signal)
    return joined


def _add_legend(axes: Axes, colours: dict[str, str]) -> None:
    """Below the axes, where it covers no signal."""
    if len(colours) > 1:
        keys = [Rectangle((0, 0), 1, 1, facecolor=colour, edgecolor="0.3") for colour in colours.values()]
        names = [f" {printable(name)}" for name in colours]  # matplotlib leaves out a name that starts with _
        place = {"loc": "upper left", "bbox_to_anchor": (0, -0.08), "ncols": _LEGEND_COLUMNS}
        legend = axes.legend(keys[:_MOST_KEYS], names[:_MOST_KEYS], frameon=False, fontsize=9, **place)
        for entry in legend.get_texts():
            entry.set(parse_math=False)


def _mark(axes: Axes, signals: list[Result], colours: dict[str, str], centre: float, scale: float) -> None:
    """A label that would cover a stronger signal's is left out; the box's colour still tells it, by the legend."""
    covered: list[Bbox] = []
    for rank, signal in enumerate(signals):
        colour = colours[caption(signal)]
        start, end = signal.start_offset / signal.sample_rate, signal.end_offset / signal.sample_rate
        # A narrow signal would vanish under its own box.
        height = max((signal.bandwidth or 0.98 * signal.sample_rate) / scale, np.ptp(axes.get_ylim()) / 100)
        bottom = (centre + (signal.relative_frequency or 0)) / scale - height / 2
        box = Rectangle((start, bottom), end - start, height, fill=False, edgecolor=colour, linewidth=1.2)
        axes.add_artist(box)
        if rank >= _MOST_LABELS:
            continue
        is_near_top = bottom + height > np.interp(0.96, (0, 1), axes.get_ylim())
        is_near_end = start > 0.9 * axes.get_xlim()[1]
        text = axes.annotate(
            printable(f"{caption(signal)} {signal.confidence:.2f}"),
            (end if is_near_end else start, min(bottom + height, axes.get_ylim()[1])),
            (-2 if is_near_end else 2, -4 if is_near_top else 3),
            textcoords="offset points",
            horizontalalignment="right" if is_near_end else "left",
            verticalalignment="top" if is_near_top else "bottom",
            fontsize=9,
            color="black",
            bbox={"facecolor": colour, "edgecolor": "none", "pad": 1.5},
            parse_math=False,
            annotation_clip=False,
        )
        area = text.get_window_extent().padded(2)
        if area.count_overlaps(covered):
            text.remove()
        else:
            covered.append(area)
