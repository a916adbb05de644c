"""Write a seeded corpus to an .npz file, or to a .pkl in DeepSig's layout."""

import argparse
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from amrtrain import corpora
from amrtrain.cli.output import add_force, claim


def configure(parser: argparse.ArgumentParser) -> None:
    sizes = ", ".join(f"{name} {corpus.per_key}" for name, corpus in corpora.CORPORA.items())
    parser.add_argument("corpus", choices=corpora.CORPORA)
    parser.add_argument("--per-key", type=int, metavar="N", help=f"signals per label (RML: and SNR); default: {sizes}")
    parser.add_argument("--seed", type=int, default=0, metavar="S")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.npz")
    add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    claim(arguments.output, arguments.force)
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(arguments.corpus)
        examples = corpora.generate(
            arguments.corpus,
            corpora.CORPORA[arguments.corpus].per_key if arguments.per_key is None else arguments.per_key,
            arguments.seed,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    examples.save(arguments.output)
    print(f"{arguments.output}: {len(examples.windows):,} windows")
    return 0
