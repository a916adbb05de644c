"""The field models on what no corpus holds: GNU Radio's modulators, crowds, idle receivers and unknown signals."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from amrclassify import Result, classify, load, make_pipeline
from amrclassify.pipeline import report_on
from amrclassify.result import UNKNOWN
from amrclassify.tables import print_table
from amrtrain.calibration import expected_calibration_error
from field_scenes import RELATIVES, Sent, crowd, idle_receiver, unknown_signal

LENGTH = 65536
SNRS = (0, 3, 6, 9, 12, 15, 20, 30)


def classify_modulators(names: list[str], trials: int) -> dict[str, list[tuple[str, int, str, float]]]:
    """For each model: the label sent, the SNR in band, the label given and its confidence."""
    from transmitters import TRANSMITTERS, on_air, run_chain

    models, rng, verdicts = [load(name) for name in names], np.random.default_rng(1), defaultdict(list)
    for transmitter, (label, _) in TRANSMITTERS.items():
        for snr_db in np.repeat(SNRS, trials).tolist():
            chain = on_air(transmitter, rng, LENGTH, int(rng.integers(4, 21)), snr_db, rng.uniform(-0.2, 0.2))
            samples = run_chain(chain, LENGTH) * 10 ** rng.uniform(-4, 4)
            for name, model in zip(names, models, strict=True):
                report = classify(samples, model=model)
                verdicts[name].append((label, snr_db, report.label, report.confidence))
    return verdicts


def score_modulators(verdicts: list[tuple[str, int, str, float]]) -> dict[str, float]:
    sent, snr_db, named, confidence = map(np.array, zip(*verdicts, strict=True))
    right = sent == named
    # A signal that is too weak to be found gives no label to calibrate.
    found = named != "noise"
    return {
        **{f"right at {level} dB": right[snr_db == level].mean() for level in (6, 15, 30)},
        "calibration error": expected_calibration_error(confidence[found], right[found]),
    }


def plot_modulators(verdicts: dict[str, list[tuple[str, int, str, float]]], path: Path) -> None:
    from matplotlib.figure import Figure

    labels = list(dict.fromkeys(row[0] for row in next(iter(verdicts.values()))))
    figure = Figure((10, 6.4), layout="constrained")
    axes = figure.subplots(4, 5, sharex=True, sharey=True).ravel()
    for label, panel in zip(labels, axes, strict=False):
        for name, rows in verdicts.items():
            right = [np.mean([row[2] == label for row in rows if row[:2] == (label, level)]) for level in SNRS]
            panel.plot(SNRS, 100 * np.array(right), ".-", label=name)
        panel.set_title(label, fontsize=10)
        panel.grid(alpha=0.3)
    axes[-1].axis("off")
    axes[-1].legend(*axes[0].get_legend_handles_labels(), loc="center")
    figure.supxlabel("SNR in band (dB)")
    figure.supylabel("right (%)")
    figure.savefig(path, dpi=90)


def _finding(sent: Sent, signals: list[Result]) -> Result | None:
    """A signal counts as found only if its centre is within 10% of its bandwidth."""
    near = [s for s in signals if abs(s.relative_frequency - sent.frequency) < 0.1 * sent.bandwidth]
    return max(near, key=lambda signal: signal.energy, default=None)


def score_crowds(name: str, scenes: int) -> dict[str, float]:
    model, rng, counts = load(name), np.random.default_rng(2), Counter[str]()
    for _ in range(scenes):
        samples, sent = crowd(rng)
        signals = classify(samples, model=model).signals
        for each in sent:
            if signal := _finding(each, signals):
                signals.remove(signal)
                counts.update({"found": 1, "found and named": signal.label == each.label})
                if signal.symbol_rate:
                    counts.update(
                        rates=1, exact=abs(signal.symbol_rate - (each.symbol_rate or 0)) < 0.02 * signal.symbol_rate
                    )
            counts["digital"] += bool(each.symbol_rate)
        counts["extra"] += len(signals)
    return {
        **{key: counts[key] / (5 * scenes) for key in ("found", "found and named", "extra")},
        "symbol rates given": counts["rates"] / counts["digital"],
        "of those, within 2%": counts["exact"] / counts["rates"],
    }


def false_signals(name: str, receivers: int = 20, length: int = 5_000_000) -> int:
    streams = (idle_receiver(np.random.default_rng([3, seed]), length) for seed in range(receivers))
    return sum(len(report_on(make_pipeline(load(name)), stream).signals) for stream in streams)


def score_unknown_signals(name: str, trials: int = 100) -> dict[str, float]:
    model, rng = load(name), np.random.default_rng(4)
    verdicts = {
        family: [classify(unknown_signal(rng, family), model=model).label for _ in range(trials)]
        for family in RELATIVES
    }
    return {
        f"{family}: unknown or a relative": np.isin(verdicts[family], [*RELATIVES[family], UNKNOWN]).mean()
        for family in verdicts
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["conv-field", "kgnn-field", "ahfn-field"])
    parser.add_argument("--trials", type=int, default=15, help="per modulator and SNR")
    parser.add_argument("--plot", type=Path, help="draw accuracy against SNR for each label to this file")
    arguments = parser.parse_args()
    verdicts, columns = classify_modulators(arguments.models, arguments.trials), []
    if arguments.plot:
        plot_modulators(verdicts, arguments.plot)
    for name in arguments.models:
        crowds = {f"crowds: {key}": share for key, share in score_crowds(name, 80).items()}
        shares = score_modulators(verdicts[name]) | crowds | score_unknown_signals(name)
        columns.append({key: f"{share:.1%}" for key, share in shares.items()})
        columns[-1]["false signals in 1e8 samples"] = str(false_signals(name))
    print_table(["", *arguments.models], [[key, *(column[key] for column in columns)] for key in columns[0]])


if __name__ == "__main__":
    main()
