"""Fine-tune on five short recordings of each of three new families, then classify new recordings and the old labels.

The signals are made here, with none of the training code. Families that the base model also knows as a modulation,
such as `--families DMR`, show what a protocol's name costs that modulation.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import numpy as np
import scipy.signal

from amrclassify import classify, load
from amrclassify.tables import print_table
from amrtrain import corpora
from amrtrain.evaluation import judge

LENGTH = 65536
TRAINING_SNR_DB, TEST_SNR_DB = (15, 25), (8, 35)


def shaped(symbols, sps):
    return scipy.signal.resample_poly(symbols, sps, 1, window=("kaiser", 9))


def frequency_modulated(cycles_per_sample):
    return np.exp(2j * np.pi * np.cumsum(cycles_per_sample))


def qam8(rng, sps):
    count = LENGTH // sps + 1
    return shaped(rng.choice([-3, -1, 1, 3], count) + 1j * rng.choice([-1, 1], count), sps)


def afsk(rng, sps):
    """Bell 202 tones on an FM carrier, as in APRS: 1,200 baud, with 3 kHz of deviation."""
    bit = 8 * sps
    tones = rng.choice([1, 11 / 6], LENGTH // bit + 1).repeat(bit) / bit
    return frequency_modulated(2.5 / bit * frequency_modulated(tones).real)


def ppm(rng, sps):
    """One pulse in every four slots."""
    slots = np.eye(4)[rng.integers(4, size=LENGTH // sps // 4 + 1)].ravel()
    return np.convolve(slots.repeat(sps), np.hanning(sps // 2 + 2))


def dmr(rng, sps):
    """Four-level FSK with DMR's deviation."""
    return frequency_modulated(shaped(rng.choice([-3.0, -1, 1, 3], LENGTH // sps + 1), sps) * 0.135 / sps)


def psk3(rng, sps):
    return shaped(np.exp(2j * np.pi * rng.integers(3, size=LENGTH // sps + 1) / 3), sps)


def tones5(rng, sps):
    """Five BPSK carriers, side by side."""
    carriers = [shaped(rng.choice([-1.0, 1], LENGTH // sps // 6 + 1), 6 * sps)[:LENGTH] for _ in range(5)]
    return sum(each * frequency_modulated(np.full(LENGTH, (k - 2) / 5 / sps)) for k, each in enumerate(carriers))


FAMILIES = {"8-QAM": qam8, "AFSK": afsk, "PPM": ppm, "DMR": dmr, "PSK3": psk3, "five carriers": tones5}


def recording(rng, family, snr_range):
    """At a random rate, offset, gain and SNR (in a band of about the signal's width), with silence before it."""
    sps = int(rng.integers(6, 17))
    signal = FAMILIES[family](rng, sps)[:LENGTH] * frequency_modulated(np.full(LENGTH, rng.uniform(-0.25, 0.25)))
    signal /= np.sqrt(np.mean(np.abs(signal) ** 2))
    signal[: rng.integers(LENGTH // 3)] = 0
    noise = rng.standard_normal((LENGTH, 2)) @ [1, 1j] * np.sqrt(sps / 2) * 10 ** (-rng.uniform(*snr_range) / 20)
    return ((signal + noise) * 10 ** rng.uniform(-3, 1)).astype(np.complex64)


def write_recordings(rng, folder, families, count):
    for family in families:
        (folder / family).mkdir(parents=True)
        for number in range(count):
            recording(rng, family, TRAINING_SNR_DB).tofile(folder / family / f"{number}.cf32")


def label_counts(rng, model, family, trials):
    return Counter(classify(recording(rng, family, TEST_SNR_DB), model=model).label for _ in range(trials))


def old_accuracies(model, examples):
    """Of each of the base model's labels."""
    confusion = judge(model, examples).confusion()
    return {model.labels[row]: confusion[row, row] / confusion[row].sum() for row in np.flatnonzero(confusion.any(1))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=["8-QAM", "AFSK", "PPM"])
    parser.add_argument("--base", default="default")
    parser.add_argument("--trials", type=int, default=100, help="new recordings per family, and signals per old label")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, base = np.random.default_rng(arguments.seed), load(arguments.base)
    with tempfile.TemporaryDirectory() as scratch:
        data, output = Path(scratch, "data"), Path(scratch, "mine.safetensors")
        write_recordings(rng, data, arguments.families, 5)
        started = time.perf_counter()
        command = [sys.executable, "-m", "amrtrain", "finetune", data, "-o", output, "--base", arguments.base]
        subprocess.run(command, check=True)
        seconds, usage = time.perf_counter() - started, getrusage(RUSAGE_CHILDREN)
        model = load(output)
    print(f"\nIt took {seconds:.0f} s, and {usage.ru_utime + usage.ru_stime:.0f} s of CPU time.")

    rows = []
    for family in arguments.families:
        counts = label_counts(rng, model, family, arguments.trials)
        rows.append([family, f"{counts.pop(family, 0) / arguments.trials:.0%}", str(dict(counts) or "")])
    print_table(["new recordings", "right", "misses"], rows)
    examples = corpora.generate("field", arguments.trials, seed=404)
    before, after = old_accuracies(base, examples), old_accuracies(model, examples)
    worst = min(before, key=lambda label: after[label] - before[label])
    means = [f"{np.mean(list(each.values())):.1%}" for each in (before, after)]
    print_table(
        ["old labels", "before", "after"], [["all", *means], [worst, f"{before[worst]:.0%}", f"{after[worst]:.0%}"]]
    )


if __name__ == "__main__":
    main()
