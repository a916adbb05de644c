"""Measure a model on a data set: overall, by SNR and by class."""

import argparse
import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

from amrclassify import load
from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrclassify.tables import print_table
from amrtrain.cli.confusion import print_confusion
from amrtrain.cli.output import add_force, claim
from amrtrain.examples import load_examples
from amrtrain.splits import held_out

_COLUMNS = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1", "kappa": "Kappa"}
_PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a shipped model's name, or a model file")
    parser.add_argument("data", type=Path, nargs="?", help="an .npz from `amrtrain generate`, or DeepSig's pickle")
    parser.add_argument(
        "--test-part",
        action="store_true",
        help="only the part that the model's training held out; without data, of the set that its recipe names",
    )
    parser.add_argument("--only-present", action="store_true", help="never name a label that the set lacks")
    parser.add_argument("--confusion", action="store_true", help="also print the confusion table")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="plot accuracy against SNR, and the confusion")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    from amrtrain.evaluation import judge, report  # torch is slow to import, and --help needs none of it

    if not (arguments.data or arguments.test_part):
        raise InputError("there is nothing to evaluate on: give a data set, or --test-part")
    if arguments.plot:
        _claim_plot(arguments.plot, arguments.force)
    model = load(arguments.model, arguments.device)
    examples = held_out(model.spec.training, arguments.data) if arguments.test_part else load_examples(arguments.data)
    if not arguments.test_part and examples.origin == model.spec.training.get("data"):
        print("the model was trained on this set: use --test-part, or a set from another seed", file=sys.stderr)
    verdicts = judge(model, examples, arguments.only_present)
    figures = report(verdicts)

    data = arguments.data.name if arguments.data else "its set"
    title = f"{model.name} on {'the test part of ' if arguments.test_part else ''}{data}"
    if arguments.json:
        print(json.dumps({"model": model.name, "data": examples.origin, "test_part": arguments.test_part, **figures}))
    else:
        print(title)
        _print_figures(figures)
        if arguments.confusion:
            print()
            order = verdicts.truth.argsort()
            print_confusion(*([verdicts.labels[at] for at in each[order]] for each in (verdicts.truth, verdicts.named)))
    if arguments.plot:
        from amrtrain.plots import plot_report

        with replacing(arguments.plot) as stream:
            plot_report(figures, title).savefig(stream, format=arguments.plot.suffix[1:])
    return 0


def _claim_plot(path: Path, force: bool) -> None:
    if path.suffix not in _PLOT_SUFFIXES:
        raise InputError(f"cannot plot to {path}: end its name in one of {', '.join(_PLOT_SUFFIXES)}")
    if not importlib.util.find_spec("matplotlib"):
        raise InputError("plots need matplotlib: pip install '.[plots]'")
    claim(path, force)


def _print_figures(figures: dict[str, Any]) -> None:
    by_snr = {f"{snr} dB": row for snr, row in figures["by_snr"].items()}
    rows = []
    for section in ({"overall": figures["overall"]}, by_snr, figures["by_class"]):
        rows += [[name, f"{row['count']:,}", *(f"{row[key]:.2%}" for key in _COLUMNS)] for name, row in section.items()]
        rows.append([""])
    print_table(["", "Signals", *_COLUMNS.values()], rows[:-1])
    if figures["unknown"]["count"]:
        print("\nOf {count:,} signals that fit no label, {rejected:,} came out unknown.".format(**figures["unknown"]))
