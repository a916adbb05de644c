"""The cumulant paper's experiments, and the shipped blind model beside the paper's method. About 15 minutes."""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from amrclassify import classify, load
from amrclassify.frontend.settings import WINDOW
from amrclassify.models.model import Model
from amrclassify.tables import print_table
from amrtrain.corpora import cumulant_paper, generate
from amrtrain.corpora.cumulant_blind import received
from amrtrain.corpora.cumulant_signals import LABELS, SYMBOLS, waveform
from amrtrain.evaluation import judge
from amrtrain.examples import Examples
from amrtrain.recipe import read_recipe
from amrtrain.signals import channel
from amrtrain.splits import held_out
from amrtrain.trainer import Trainer

SNRS = (-10, -5, -2.5, 0, 5, 10)
BLIND_RATE = 200e3
BLIND_OFFSETS = (0, 0.1, 0.3, 1, 10, 100, 2000)  # Hz
SYMMETRY = {"BPSK": 2, "QPSK": 4, "8PSK": 8, "QAM8": 2, "QAM16": 4, "QAM64": 4, "APSK16": 12, "APSK32": 16}


def paper_set(per_key: int, seed: int, **conditions: float) -> Examples:
    return cumulant_paper.make(cumulant_paper.ten_modulations(**conditions), per_key, seed, lambda done, total: None)


def trained(examples: Examples, recipe: str = "cumulant-paper", **changes: str) -> tuple[Model, Examples]:
    """A recipe's model for a set, and the set's test part."""
    with tempfile.TemporaryDirectory() as folder:
        data, weights = Path(folder, "set.npz"), Path(folder, "model.safetensors")
        examples.save(data)
        Trainer(read_recipe(recipe, {"data_file": str(data), **changes}), "cpu").run(weights)
        model = load(weights, "cpu")
        return model, held_out(model.spec.training)


def accuracy(model: Model, examples: Examples) -> float:
    verdicts = judge(model, examples)
    return float(np.mean(verdicts.truth == verdicts.named))


def sweeps(at_5_db: Model) -> None:
    conditions = [{"snr_db": snr_db} for snr_db in SNRS]
    conditions += [{"phase": phase} for phase in (0.02, 0.05, 0.09)]
    conditions += [{"frequency": hertz} for hertz in (500, 1000, 1500, 2000)]
    rows = []
    for condition in conditions:
        model, test = trained(paper_set(1000, 1, **condition))
        rows.append([str(condition), f"{accuracy(model, test):.1%}", f"{accuracy(at_5_db, test):.1%}"])
    print_table(["5 dB and no offset, but", "trained there", "trained at 5 dB with no offset"], rows)


def joint() -> None:
    rows = []
    for corpus in cumulant_paper.joint_hypotheses():
        verdicts = judge(*trained(generate(corpus, 800, 1), "cumulant-joint", corpus=corpus))
        modulation = np.array([label.split()[0] for label in verdicts.labels])
        right = modulation[verdicts.truth] == modulation[verdicts.named], verdicts.truth == verdicts.named
        rows.append([corpus, *(f"{np.mean(each):.1%}" for each in right)])
    print_table(["corpus", "modulation right", "modulation and offset right"], rows)


def by_the_paper(model: Model, samples: np.ndarray) -> str:
    statistics = model.embed(cumulant_paper.matched(samples).reshape(1, -1, WINDOW))
    return model.labels[model.decide(statistics).argmax()]


def blind(at_5_db: Model, trials: int) -> Figure:
    """The paper's method is told the timing, and its phase starts at zero. The shipped model is told nothing."""
    model, rng = load("cumulant", "cpu"), np.random.default_rng(2)
    conditions = [(5, hertz, hertz) for hertz in BLIND_OFFSETS] + [(snr_db, -2000, 2000) for snr_db in SNRS]
    scores, errors = np.zeros((len(conditions), 2)), defaultdict(list)
    for row, (snr_db, lowest, highest) in enumerate(conditions):
        headline = snr_db == 5 and lowest < 0
        labels = LABELS * trials * (5 if headline else 1)
        for label in labels:
            clean, hertz, phase = waveform(rng, label, SYMBOLS), rng.uniform(lowest, highest), rng.uniform(0, 2 * np.pi)
            report = classify(received(rng, clean, snr_db, hertz / BLIND_RATE, phase), BLIND_RATE, model)
            noise = channel.white_noise(rng, len(clean)) * 10 ** (-snr_db / 20)
            named = by_the_paper(at_5_db, channel.shifted(clean, hertz / BLIND_RATE) + noise)
            scores[row] += np.array([report.label == label, named == label]) / len(labels)
            if headline:
                signal = max(report.signals, key=lambda signal: signal.energy)
                step = 2 * np.pi / SYMMETRY.get(label, 1)
                # A missing estimate counts as an infinite error.
                off_by = np.inf if signal.frequency_offset is None else abs(signal.frequency_offset - hertz)
                turn = np.inf if signal.phase_offset is None else signal.phase_offset - phase
                turn = abs((turn + step / 2) % step - step / 2) if np.isfinite(turn) else turn
                errors[label].append((report.label == label, off_by, turn))
    rows = [
        [f"{c[0]} dB", f"{c[1]} to {c[2]} Hz", *(f"{s:.1%}" for s in row)]
        for c, row in zip(conditions, scores, strict=True)
    ]
    print_table(["SNR", "offset", "cumulant", "the paper's method"], rows)
    rows = []
    for label, found in errors.items():
        right, *columns = np.array(found).T
        spread = [f"{np.quantile(column, q, method='nearest'):.3f}" for column in columns for q in (0.5, 0.95)]
        rows.append([label, f"{right.mean():.0%}", *spread])
    print_table(["5 dB", "right", "Hz off, median", "95%", "rad off, median", "95%"], rows)
    return plot(100 * scores)


def plot(scores: np.ndarray) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    by_offset, by_snr = figure.subplots(1, 2, sharey=True)
    for column, name in enumerate(["cumulant (blind)", "the paper's method (known timing and phase)"]):
        by_offset.plot(BLIND_OFFSETS, scores[: len(BLIND_OFFSETS), column], "o-")
        by_snr.plot(SNRS, scores[len(BLIND_OFFSETS) :, column], "o-", label=name)
    by_offset.set_xscale("symlog", linthresh=0.1, linscale=0.5)
    by_offset.set(title="5 dB, 200 kS/s", xlabel="Frequency offset (Hz)", ylabel="Accuracy (%)", ylim=(0, 103))
    by_snr.set(title="Offsets up to 2 kHz", xlabel="SNR per sample (dB)")
    for axes in (by_offset, by_snr):
        axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--parts", nargs="+", choices=["sweeps", "joint", "blind"], default=["sweeps", "joint", "blind"]
    )
    parser.add_argument("--trials", type=int, default=20, help="blind: per label and point; five times it at 5 dB")
    parser.add_argument("--plot", type=Path, metavar="FILE.png")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    at_5_db, _ = trained(paper_set(1000, 0))
    if "sweeps" in arguments.parts:
        sweeps(at_5_db)
    if "joint" in arguments.parts:
        joint()
    if "blind" in arguments.parts:
        figure = blind(at_5_db, arguments.trials)
        if arguments.plot:
            figure.savefig(arguments.plot, dpi=100)


if __name__ == "__main__":
    main()
