"""Time the product on busy and quiet bands, and print the Markdown tables of docs/performance.md.

Run it on an idle Linux machine with two cores. The last table compares the figures with the project's targets, and
the exit status is 1 if one misses its floor. The first run takes longer, as it compiles the kernels, and then again
for `avx2`.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import torch

from amrclassify.models.catalogue import DEFAULT
from speeds import avx2, bands, command, flowgraphs, loads, predict
from speeds.measure import Figures, Settings, figure, print_markdown

SECTIONS = {
    "busy": loads.time_busy,
    "live": flowgraphs.time_live,
    "quiet": loads.time_quiet,
    "crowd": loads.time_crowd,
    "bursts": loads.time_bursts,
    "latency": flowgraphs.time_latency,
    "models": predict.time_models,
    "overhead": flowgraphs.time_overhead,
    "features": flowgraphs.time_features,
    "avx2": avx2.time_avx2,
    "processes": command.time_processes,
    "generator": predict.time_generator,
}
BUSY_BANDS = [*bands.SHARED_BUSY_BANDS, *bands.OWN_BUSY_BANDS]
FAST_BANDS = "channels-10M", "sparse-20M", "synthetic-10M"
QUICK_SCALE = 0.05

torch.set_num_threads(1)  # here, so that it holds in the child processes too


class Target(NamedTuple):
    what: str
    key: str
    unit: str
    floor: float
    aim: float | None = None
    less_is_better: bool = False

    def verdict(self, value: float) -> str:
        sign = -1 if self.less_is_better else 1
        if not sign * value >= sign * self.floor:
            return "missed"
        return "meets the aim" if self.aim is not None and sign * value >= sign * self.aim else "meets the floor"


TARGETS = [
    *(Target(f"`{name}`, one core", f"{name} in Python", " MS/s", 10, 20) for name in BUSY_BANDS),
    *(Target(f"`{name}` against AWN", f"{name} against AWN", "x", 7) for name in BUSY_BANDS),
    *(Target(f"`{name}` in a flowgraph, over real time", f"{name} in a flowgraph", "x", 1, 2) for name in FAST_BANDS),
    *(
        Target(f"`{name}` in real time, skipped", f"{name} skipped by default", "%", 0, None, True)
        for name in FAST_BANDS
    ),
    *(Target(f"`{name}`, stream's delay", f"{name} delayed by default", " ms", 100, None, True) for name in FAST_BANDS),
    Target("The stream's delay behind `ahfn-rml`", "synthetic-2.4M delayed by ahfn-rml", " ms", 100, None, True),
    *(Target(f"An empty band of {rate} MS/s, one core", f"empty at {rate}", " MS/s", 80, 160) for rate in (2.4, 20)),
    *(
        Target(f"One signal in {rate} MS/s, in a flowgraph", f"one signal at {rate}", " MS/s", 40, 61.44)
        for rate in (2.4, 61.44)
    ),
    Target("The time for 1,000 signals, over that for 100", "crowd's time", "x", 12, 10, True),
    Target("The peak memory for 1,000 signals", "crowd's memory", " MB", 2000, None, True),
    Target("2,000 bursts a second, over real time", "bursts", "x", 1, 2),
    Target("The wait for a final Result, 99th percentile", "latency", " ms", 50, 20, True),
    Target("`graph_features`, `knn`", "`graph_features`, `knn`", " MS/s", 0.3, 2.4),
    Target("The same with `uniform=True`", "`graph_features`, `knn`, `uniform=True`", " MS/s", 0.3, 2.4),
    Target("`conv-rml` against AWN", "conv-rml against AWN", "x", 4, 10),
    Target("Its accuracy on RML2016.04C, less AWN's", "conv-rml's lead", " points", 0),
    Target("`kgnn-rml` against AWN", "kgnn-rml against AWN", "x", 1, 2),
    Target("`ahfn-rml` against AWN", "ahfn-rml against AWN", "x", 0.05, 0.1),
    *(
        Target(f"`{model}` in a flowgraph, against its `predict`", f"{model}'s share", "%", 80, 95)
        for model in ("conv-rml", "kgnn-rml", "ahfn-rml")
    ),
    Target("`classify` on a small file, whole process", "small file", " s", 3, 1.5, True),
    Target("The peak memory for the large recording, over the small one's", "memory", "x", 1.2, 1.0, True),
    Target("Making `rml2016a`", "generator", " s", 60, None, True),
]


def print_targets(figures: Figures) -> bool:
    """Of those that were measured. Returns whether each meets its floor."""
    rows = []
    for target in (target for target in TARGETS if target.key in figures):
        value = figures[target.key]
        cells = ["" if each is None else figure(each) + target.unit for each in (value, target.floor, target.aim)]
        rows.append([target.what, *cells, target.verdict(value)])
    print_markdown("Against the targets", ["", "Measured", "Floor", "Aim", ""], rows)
    print(f"{len(rows)} of {len(TARGETS)} targets were measured.")
    return all(row[-1] != "missed" for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="these sections alone")
    add("--bands", nargs="+", choices=BUSY_BANDS, default=(), help="these busy bands alone")
    add("--models", nargs="+", choices=Settings.models, default=Settings.models, help="compare these models alone")
    add("--shared", type=Path, default=Path("../shared"), help="holds measure/bands.py, peers/ and rml04c/")
    add("--seed", type=int, default=Settings.seed, help="of every band")
    add("--quick", action="store_true", help="only check that it runs: the figures mean nothing")
    arguments = parser.parse_args()

    started, figures = time.perf_counter(), {}
    print(
        f"Cores available: {len(os.sched_getaffinity(0))}; torch {torch.__version__}; seed {arguments.seed}. "
        f"The model is `default`, which is `{DEFAULT}`, unless another is named. "
        "Figures on one core go by processor time, and the others by the wall clock.\n"
    )
    with tempfile.TemporaryDirectory() as scratch:
        scale, chosen = QUICK_SCALE if arguments.quick else 1.0, (tuple(arguments.models), tuple(arguments.bands))
        settings = Settings(arguments.shared, Path(scratch), arguments.seed, *chosen, scale)
        for name in arguments.only:
            figures |= SECTIONS[name](settings)
    all_met = print_targets(figures)
    print(f"The run took {time.perf_counter() - started:.0f} s.")
    return int(not (all_met or arguments.quick))


if __name__ == "__main__":
    sys.exit(main())
