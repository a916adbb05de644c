"""Time every model through every interface, and print the Markdown tables of docs/performance.md.

Run it on an idle machine. It exits with 1 if a figure misses its "must".
"""

import argparse
import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from amrclassify.models.catalogue import DEFAULT
from speeds import command, flowgraphs, predict
from speeds.measure import Budget, Figures, figure, print_markdown

SECTIONS = {
    "predict": predict.time_predict,
    "throughput": flowgraphs.time_throughput,
    "overhead": flowgraphs.time_overhead,
    "live": flowgraphs.time_live,
    "start": flowgraphs.time_start,
    "command": command.time_command,
    "memory": command.time_memory,
    "generator": predict.time_generator,
}
QUICK = {"samples": 10**6, "seconds": 0.1, "repeats": 1, "large_file": 4 * 10**7, "generated_per_key": 5}


class Target(NamedTuple):
    what: str
    key: str
    unit: str
    must: float
    aim: float | None = None
    is_ceiling: bool = False

    def verdict(self, value: float) -> str:
        sign = -1 if self.is_ceiling else 1
        if sign * value < sign * self.must:
            return "missed"
        return "met" if self.aim is None else "aim met" if sign * value >= sign * self.aim else "must met"


TARGETS = [
    Target("`conv-rml` against AWN", "conv-rml against AWN", "x", 4, 10),
    Target("Its accuracy on RML2016.04C, less AWN's", "conv-rml's lead", " points", 0),
    Target("`kgnn-rml` against AWN", "kgnn-rml against AWN", "x", 1, 2),
    Target("`ahfn-rml` against AWN", "ahfn-rml against AWN", "x", 0.05, 0.1),
    *(
        Target(f"`{model}` in a flowgraph, against its `predict`", f"{model} in a flowgraph", "%", 80, 95)
        for model in ("conv-rml", "kgnn-rml", "ahfn-rml")
    ),
    Target("`default` in a flowgraph, one signal 1% wide", "narrow", " MS/s", 20, 60),
    Target("The slower of ten such signals, and one a third wide", "busy", " MS/s", 5, 20),
    Target("From a burst's end to its Result, 99th percentile", "latency", " ms", 100, 20, True),
    Target("`classify` on a small file, whole process", "small file", " s", 3, 1.5, True),
    Target("Peak memory for the large recording, over the small one's", "memory", "x", 1.2, 1.0, True),
    Target("The stream's worst delay behind `ahfn-rml` at 2.4 MS/s", "ahfn-rml's delay", " ms", 100, None, True),
    Target("Making `rml2016a`", "generator seconds", " s", 60, None, True),
]


def print_targets(figures: Figures) -> bool:
    rows = []
    for target in TARGETS:
        value = figures.get(target.key)
        cells = ["" if each is None else figure(each) + target.unit for each in (value, target.must, target.aim)]
        rows.append([target.what, *cells, "not measured" if value is None else target.verdict(value)])
    print_markdown("Against the targets", ["", "Measured", "Must", "Aim", ""], rows)
    return all(row[-1] != "missed" for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="these sections alone")
    parser.add_argument("--models", nargs="+", choices=Budget.models, default=Budget.models, help="these models alone")
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="holds peers/ and rml04c/")
    parser.add_argument("--quick", action="store_true", help="only check that it runs: the figures mean nothing")
    arguments = parser.parse_args()
    budget = replace(Budget(arguments.shared, arguments.models), **(QUICK if arguments.quick else {}))

    torch.set_num_threads(1)
    started, figures = time.perf_counter(), {}
    print(
        f"Cores available: {len(os.sched_getaffinity(0))}; torch {torch.__version__}; `default` is `{DEFAULT}`. "
        f"Times in ms are the median / the 99th percentile. A long run is {budget.samples:,} samples; † marks one cut "
        f"short at about {budget.seconds:g} s ({budget.seconds_for(DEFAULT):g} s for `default`). "
        f"`predict` is timed for {budget.seconds:g} s.\n"
    )
    for name in arguments.only:
        figures |= SECTIONS[name](budget)
    all_met = print_targets(figures)
    print(f"The run took {time.perf_counter() - started:.0f} s.")
    return int(not (all_met or arguments.quick))


if __name__ == "__main__":
    sys.exit(main())
