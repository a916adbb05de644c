"""What the detector saw and decided, drawn over a spectrogram."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from amrclassify.frontend.trace import MOST_TRACED, DetectorTrace

_LOBE, _JOINED, _PARTED = "#00b7eb", "#2ee62e", "#ff4d4d"
_MOST_NUMBERS = 30


def draw_trace(
    axes: Axes, beside: Axes, trace: DetectorTrace, rate: float, height_of: Callable[[float], float]
) -> None:
    """Lobes and links go on `axes`, and the noise floor `beside` them. `height_of` takes cycles per sample."""
    corners = [
        [
            (start / rate, height_of(low)),
            (end / rate, height_of(low)),
            (end / rate, height_of(high)),
            (start / rate, height_of(high)),
        ]
        for start, end, low, high in trace.lobes
    ]
    name = "lobe above the noise floor" + ("" if trace.is_whole else f" (the first {MOST_TRACED:,})")
    axes.add_collection(PolyCollection(corners, facecolors="none", edgecolors=_LOBE, linewidths=0.5, label=name))

    lines = []
    for strong, weak, chance in trace.links:
        time = (max(strong.start, weak.start) + min(strong.end, weak.end)) / 2 / rate
        # Distant pairs that were plainly two signals would only cover the picture.
        if chance > 0.02 or abs(strong.centre - weak.centre) < 4 * (strong.width + weak.width):
            lines.append(([(time, height_of(strong.centre)), (time, height_of(weak.centre))], chance))
    for colour, is_joined, name in ((_JOINED, True, "joined"), (_PARTED, False, "kept apart")):
        own = [line for line, chance in lines if (chance > 0.5) == is_joined]
        axes.add_collection(
            LineCollection(own, colors=colour, linewidths=1, label=f"{name}, with the chance of one transmitter")
        )
    for (one, other), chance in sorted(lines, key=lambda line: abs(line[1] - 0.5))[:_MOST_NUMBERS]:
        colour = _JOINED if chance > 0.5 else _PARTED
        axes.annotate(f" {chance:.2f}", (one[0], (one[1] + other[1]) / 2), color=colour, fontsize=7, in_layout=False)
    axes.figure.supxlabel(" ")  # makes room for the legend
    axes.figure.legend(loc="lower center", ncols=3, frameon=False, borderaxespad=0)

    for floor in trace.floors:
        heights = [height_of(frequency) for frequency in np.arange(len(floor)) / len(floor) - 0.5]
        beside.plot(10 * np.log10(floor), heights, color=_LOBE, linewidth=0.5)
    beside.set_xlabel("noise floor (dB)")
    beside.grid(alpha=0.3)
