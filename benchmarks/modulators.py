"""Accuracy on GNU Radio's own modulators and channel model, with random rate, offset and roll-off."""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from amrclassify import classify, load
from amrclassify.tables import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from transmitters import TRANSMITTERS, on_air, run_chain

LENGTH = 65536


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["default", "kgnn-field"])
    parser.add_argument("--snr", nargs="+", type=float, default=[6, 15, 30], help="in band, in dB")
    parser.add_argument("--trials", type=int, default=20, help="per modulator and SNR")
    arguments = parser.parse_args()
    models, rng = [load(name) for name in arguments.models], np.random.default_rng(1)
    columns = [(model, snr_db) for snr_db in arguments.snr for model in models]
    rows, totals = [], Counter[int]()
    for name, (label, _) in TRANSMITTERS.items():
        heard: list[Counter[str]] = [Counter() for _ in columns]
        for snr_db in np.repeat(arguments.snr, arguments.trials):
            chain = on_air(name, rng, LENGTH, int(rng.integers(4, 21)), snr_db, rng.uniform(-0.2, 0.2))
            samples = run_chain(chain, LENGTH)
            for model in models:
                heard[columns.index((model, snr_db))][classify(samples, model=model).label] += 1
        rows.append([name])
        for column, counts in enumerate(heard):
            right = counts.pop(label, 0)
            totals[column] += right
            rows[-1].append(" ".join([f"{right / arguments.trials:.0%}", *(n for n, _ in counts.most_common(1))]))
    rows.append(["all", *(f"{totals[c] / arguments.trials / len(TRANSMITTERS):.1%}" for c in range(len(columns)))])
    print_table(["right, and commonest miss", *(f"{model.name} {snr_db:g} dB" for model, snr_db in columns)], rows)


if __name__ == "__main__":
    main()
