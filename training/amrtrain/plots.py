"""The papers' plots, from an evaluation's report."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def plot_report(report: dict[str, Any], title: str) -> Figure:
    """Accuracy against SNR, and the confusion matrices over all SNRs and, if the set has it, at 0 dB."""
    confusions = {"all SNRs": report["confusion"]}
    if "0" in report["by_snr"]:
        confusions["0 dB"] = report["by_snr"]["0"]["confusion"]
    side = max(5.5, 0.4 * len(report["labels"]))
    figure = Figure(figsize=(side * (1.2 + len(confusions)), side), layout="constrained")
    figure.suptitle(title, parse_math=False)
    curves, *matrices = figure.subplots(1, 1 + len(confusions), width_ratios=[1.1] + [1] * len(confusions))
    _accuracy_against_snr(curves, report)
    for axes, (scope, confusion) in zip(matrices, confusions.items(), strict=True):
        _confusion_matrix(axes, np.array(confusion), report["labels"])
        axes.set_title(f"Confusion, {scope} (% of each true label)")
    return figure


def _accuracy_against_snr(axes: Axes, report: dict[str, Any]) -> None:
    rows = report["by_snr"].values()
    snr = [int(level) for level in report["by_snr"]]
    for number, label in enumerate(report["by_class"]):
        index = report["labels"].index(label)
        counts = [row["confusion"][index] for row in rows]
        recall = [100 * named[index] / sum(named) if any(named) else np.nan for named in counts]
        axes.plot(snr, recall, "-" if number < 10 else "--", linewidth=1, label=label)
    axes.plot(snr, [100 * row["accuracy"] for row in rows], "ko-", linewidth=2.5, markersize=4, label="all")
    axes.set(title="Accuracy against SNR", xlabel="SNR label (dB)", ylabel="Accuracy (%)", ylim=(0, 101))
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small", frameon=False)


def _confusion_matrix(axes: Axes, confusion: np.ndarray, labels: list[str]) -> None:
    present = confusion.any(1)
    percent = 100 * confusion[present] / confusion[present].sum(1, keepdims=True)
    axes.imshow(percent, cmap="Blues", vmin=0, vmax=100)
    for row, column in np.argwhere(percent > 0.5):
        colour = "white" if percent[row, column] > 55 else "black"
        axes.text(column, row, f"{percent[row, column]:.0f}", ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(labels)), labels, rotation=60, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(percent)), np.array(labels)[present])
    axes.set(xlabel="Named", ylabel="True")
