"""Fit the detector's network that joins the lobes of one transmitter."""

import argparse
import os
from pathlib import Path

import safetensors.numpy
from rich.console import Console
from rich.progress import Progress

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrtrain.cli.output import add_force, claim

_SCENES, _FEWEST_SCENES = 12_000, 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scenes", type=int, default=_SCENES, metavar="N", help=f"default: {_SCENES}")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N", help="processes that make scenes")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.safetensors")
    add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    from amrtrain.grouping.fit import fit, gather_pairs  # torch is slow to import

    if arguments.scenes < _FEWEST_SCENES or arguments.jobs < 1 or arguments.seed < 0:
        raise InputError(f"give at least {_FEWEST_SCENES} scenes and one job, and a seed from 0 up")
    claim(arguments.output, arguments.force)
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("scenes", total=arguments.scenes)
        pairs = gather_pairs(
            arguments.scenes, arguments.seed, arguments.jobs, lambda done: bar.update(task, completed=done)
        )
    weights, (parted, joined) = fit(pairs, arguments.seed)
    with replacing(arguments.output) as stream:
        stream.write(safetensors.numpy.save(weights, {"scenes": str(arguments.scenes), "seed": str(arguments.seed)}))
    print(f"{arguments.output}: of held-out pairs, {parted:.1%} were wrongly parted and {joined:.1%} wrongly joined")
    return 0
