"""One long recording in one process, in two jobs and on a local Dask cluster, also with a worker ended midway."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
import scipy.signal
from distributed import LocalCluster

import field_scenes  # noqa: F401  (puts examples/ on the path)
from amrclassify.tables import print_table
from transmitters import TRANSMITTERS, run_chain

_LOOP = 2**21  # samples of each transmitter, which are sent over and over
_TRANSMITTERS = ("QPSK", "GFSK", "narrowband FM", "16-QAM", "on-off keying", "4-level CPM", "BPSK", "OFDM")
_SPANS = ((np.inf, 0), (4, 1), (2, 1), (1, 1), (0.3, 0.6), (0.3, 1), (0.1, 0.6), (0.05, 0.6))  # seconds on and off
_EXTENT = 0.1  # seconds


def write_recording(path: Path, length: int, rate: float, seed: int) -> None:
    """Eight channels. Transmissions of every length come at random, so some lie across any place where it is cut."""
    rng, channels = np.random.default_rng(seed), []
    noise = rng.standard_normal(4 * _LOOP, np.float32).view(np.complex64) * np.float32(0.5**0.5)
    for index, (name, (on, off)) in enumerate(zip(_TRANSMITTERS, _SPANS, strict=True)):
        own = round(_LOOP * 8 * rng.uniform(10e3, 25e3) / rate)
        chain, width = TRANSMITTERS[name][1](rng, own + 8192, 8)
        loop = scipy.signal.resample(run_chain(chain, own + 512)[-own:], _LOOP)
        loop *= (10 ** rng.uniform(2, 3) * width * own / _LOOP / np.mean(np.abs(loop) ** 2)) ** 0.5
        loop *= np.exp(2j * np.pi * round((index - 3.3) / 10 * _LOOP) / _LOOP * np.arange(_LOOP))
        steps = np.c_[off * rng.uniform(0.6, 2, 10_000), min(on, length / rate) * rng.uniform(1, 2, 10_000)]
        channels.append((loop.astype(np.complex64), (rate * steps.cumsum()).astype(int).reshape(-1, 2)))
    with path.open("wb") as file:
        for first in range(0, length, _LOOP):
            block = noise[rng.integers(_LOOP) :][: min(_LOOP, length - first)].copy()
            for loop, spans in channels:
                for start, end in (spans[(spans[:, 0] < first + _LOOP) & (spans[:, 1] > first)] - first).clip(
                    0, len(block)
                ):
                    block[start:end] += loop[start:end]
            file.write(block.data)


def classified(
    path: Path, rate: float, *options: object, midway: tuple[float, Callable] | None = None
) -> tuple[list, float]:
    """The signals and the seconds. After the seconds in `midway`, its function is given the command's process."""
    command = [
        sys.executable,
        "-m",
        "amrclassify",
        "classify",
        path,
        "--rate",
        rate,
        "--json",
        "--device",
        "cpu",
        *options,
    ]
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        if midway:
            time.sleep(midway[0])
            midway[1](psutil.Process(process.pid))
        report = json.loads(process.communicate()[0])
    return report["signals"], time.perf_counter() - started


def agreement(signals: list[dict], reference: list[dict]) -> tuple[int, int]:
    """How many pair off by frequency and extent, and how many of those have the same label too."""
    free, paired, named = list(signals), 0, 0
    for wanted in reference:
        for other in free:
            apart = max(abs(other[edge] - wanted[edge]) for edge in ("start_offset", "end_offset"))
            is_near = abs(other["relative_frequency"] - wanted["relative_frequency"]) < wanted["bandwidth"] / 2
            if is_near and apart <= _EXTENT * wanted["sample_rate"]:
                free.remove(other)
                paired, named = paired + 1, named + (other["label"] == wanted["label"])
                break
    return paired, named


def end_busiest(processes: list[psutil.Process]) -> None:
    max(processes, key=lambda process: process.cpu_times().user).kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=4000)
    parser.add_argument("--rate", type=float, default=10e6)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rate, runs = arguments.rate, {}
    with tempfile.TemporaryDirectory() as folder:
        write_recording(path := Path(folder, "band.cf32"), _LOOP, rate, arguments.seed)
        classified(path, rate)  # which fills the kernels' cache
        write_recording(path, int(arguments.megabytes * 1e6 / 8), rate, arguments.seed)
        runs["one process"] = classified(path, rate)
        runs["--jobs 2"] = classified(path, rate, "--jobs", 2)
        half = 0.4 * runs["--jobs 2"][1]
        runs["--jobs 2, one ended"] = classified(
            path, rate, "--jobs", 2, midway=(half, lambda run: end_busiest(run.children()))
        )
        with LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=50,
        ) as cluster:
            cluster_options = "--scheduler", cluster.scheduler_address
            runs["Dask"] = classified(path, rate, *cluster_options)
            workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
            runs["Dask, one ended"] = classified(
                path, rate, *cluster_options, midway=(half, lambda _: end_busiest(workers))
            )
    (reference, alone), rows = runs["one process"], []
    for name, (signals, seconds) in runs.items():
        shares = (f"{count / max(len(signals), len(reference)):.1%}" for count in agreement(signals, reference))
        rows.append([name, str(len(signals)), *shares, f"{seconds:.1f}", f"{alone / seconds:.2f}"])
    print_table(["", "signals", "same extent", "and same label", "seconds", "speed-up"], rows)


if __name__ == "__main__":
    main()
