"""Teach a field model your own signals, from a few recordings of each."""

import argparse
import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress, TaskID

from amrclassify.errors import InputError, printable
from amrclassify.tables import print_table
from amrtrain.cli.confusion import print_confusion
from amrtrain.cli.output import add_force, claim
from amrtrain.cli.reading import add_reading_options, reading_of
from amrtrain.finetune.sources import find_sources

if TYPE_CHECKING:
    from amrtrain.finetune.run import FineTuned
    from amrtrain.finetune.training_set import LabelledSignal

_RECORDINGS_SHOWN = 40
_MOST_EFFORT = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, nargs="+", metavar="DATA", help="a folder with one folder per label, or annotated SigMF"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.safetensors")
    parser.add_argument("--base", default="default", metavar="M", help="the field model to start from")
    parser.add_argument("--only", action="store_true", help="drop the base model's labels, but for noise")
    add_reading_options(parser)
    parser.add_argument(
        "--effort", type=float, default=1.0, metavar="X", help="scales the data made and the time taken"
    )
    add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    if not 0 < arguments.effort <= _MOST_EFFORT:
        raise InputError(f"the effort is {arguments.effort:g}: give more than 0, and at most {_MOST_EFFORT}")
    claim(arguments.output, arguments.force)
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def notify(message: str) -> None:
        console.print(printable(message))

    sources = find_sources(arguments.data, reading_of(arguments), notify)

    # torch is slow to import, and the mistakes above need none of it.
    from amrclassify.models.file import save_network
    from amrtrain.finetune.run import finetune

    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        show = partial(_show_stage, bar, bar.add_task("starting"))
        tuned = finetune(sources, arguments.base, arguments.only, arguments.effort, show, notify)
    claim(arguments.output, arguments.force)  # another run may have written it meanwhile
    save_network(arguments.output, tuned.spec, tuned.network)
    _print_results(tuned)
    print(f"Wrote {arguments.output}, with {len(tuned.spec.labels)} labels.")
    return 0


def _show_stage(bar: Progress, task: TaskID, stage: str, done: int, total: int) -> None:
    if stage != bar.tasks[task].description:
        bar.reset(task, description=stage)
        if bar.disable:  # a log gets a line for each stage
            bar.console.print(f"{stage}...")
    bar.update(task, completed=done, total=total)


def _print_results(tuned: "FineTuned") -> None:
    verdicts = tuned.verdicts
    shown = sorted(verdicts, key=lambda signal: verdicts[signal] == signal.label)[:_RECORDINGS_SHOWN]
    rows = [[*_describe(signal), verdicts[signal]] for signal in verdicts if signal in shown]
    if len(verdicts) > len(shown):
        rows.append([f"{len(verdicts) - len(shown)} more"])
    print_table(["recording", "label", "offset", "width", "SNR", "was", "held out"], rows)
    print("\nEach recording, as named by a model that did not train on it:")
    print_confusion([signal.label for signal in verdicts], verdicts.values())
    print(f"\nNoisier and distorted copies of them: {tuned.variant_accuracy:.0%} right.")
    if tuned.old_accuracy:
        print("The old labels, on synthetic signals: {:.1%} right before, {:.1%} now.".format(*tuned.old_accuracy))
    if missed := {signal.label: None for signal, named in verdicts.items() if named != signal.label}:
        cure = "add recordings, or use --only if an old label takes them" if tuned.old_accuracy else "add recordings"
        print(printable(f"To do better on {', '.join(missed)}: check the signals picked above, and {cure}."))


def _describe(signal: "LabelledSignal") -> list[str]:
    """Enough for the user to see that the right signal was picked."""
    from amrtrain.finetune.segments import commonest_label

    segment = max(signal.segments, key=lambda segment: segment.energy)
    rate = segment.source.recording.sample_rate
    place = [f"{value * rate:,.0f} Hz" if rate else f"{value:.4f}" for value in (segment.frequency, segment.bandwidth)]
    return [
        signal.path.name,
        signal.label,
        *place,
        f"{10 * math.log10(segment.snr):.0f} dB",
        commonest_label(signal.segments),
    ]
