"""Measure a model on a data set or on labelled recordings: overall, by SNR and by class."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from amrclassify import load
from amrclassify.atomic import replacing
from amrclassify.errors import InputError, printable
from amrclassify.file_kinds import Kind, kind_of
from amrclassify.models.catalogue import locate
from amrclassify.tables import print_table
from amrtrain.cli.confusion import print_confusion
from amrtrain.cli.output import add_force, claim, notify
from amrtrain.cli.reading import add_reading_options, reading_of
from amrtrain.examples import load_examples
from amrtrain.extras import require
from amrtrain.finetune.sources import Reading, find_sources
from amrtrain.splits import held_out

if TYPE_CHECKING:
    from amrclassify.models.model import Model
    from amrtrain.evaluation import Verdicts

_COLUMNS = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1", "kappa": "Kappa"}
_PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a shipped model's name, or a model file")
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        help="an .npz, a DeepSig file, a folder with one folder of recordings per label, or annotated SigMF",
    )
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
    add_reading_options(parser)
    add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    # torch is slow to import, and --help needs none of it.
    from amrclassify.models.file import read_network
    from amrtrain.costs import costs
    from amrtrain.evaluation import report

    if not (arguments.data or arguments.test_part):
        raise InputError("there is nothing to evaluate on: give a data set, or --test-part")
    if arguments.plot:
        _claim_plot(arguments.plot, arguments.force)
    model = load(arguments.model, arguments.device)
    are_recordings = arguments.data and arguments.data.exists() and kind_of(arguments.data) in (Kind.FOLDER, Kind.SIGMF)
    verdicts, details = (_on_recordings if are_recordings else _on_data_set)(model, arguments)
    figures = report(verdicts) | {"cost": costs(read_network(locate(arguments.model))[1], model)}

    data = arguments.data.resolve().name if arguments.data else "its set"
    title = f"{model.name} on {'the test part of ' if arguments.test_part else ''}{data}"
    if arguments.json:
        print(json.dumps({"model": model.name, **details, "test_part": arguments.test_part, **figures}))
    else:
        print(printable(title))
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


def _on_data_set(model: "Model", arguments: argparse.Namespace) -> tuple["Verdicts", dict[str, Any]]:
    from amrtrain.evaluation import judge

    if reading_of(arguments) != Reading():
        raise InputError("--format, --channel, --rate and --band are for a folder of recordings: leave them out")
    examples = held_out(model.spec.training, arguments.data) if arguments.test_part else load_examples(arguments.data)
    if not arguments.test_part and examples.origin == model.spec.training.get("data"):
        notify("the model was trained on this set: use --test-part, or another set")
    return judge(model, examples, arguments.only_present), {"data": examples.origin}


def _on_recordings(model: "Model", arguments: argparse.Namespace) -> tuple["Verdicts", dict[str, Any]]:
    from amrtrain.recording_evaluation import judge_recordings

    if arguments.test_part:
        raise InputError("recordings have no test part: leave out --test-part")
    sources = find_sources([arguments.data], reading_of(arguments), notify)
    verdicts, named = judge_recordings(model, sources, arguments.band, arguments.only_present, notify)
    signals = [
        {"file": str(source.path), "start": source.start, "end": source.end, "label": source.label, "named": name}
        for source, name in zip(sources, named, strict=True)
    ]
    return verdicts, {"data": {"file": arguments.data.resolve().name}, "signals": signals}


def _claim_plot(path: Path, force: bool) -> None:
    if path.suffix not in _PLOT_SUFFIXES:
        raise InputError(f"cannot plot to {path}: end its name in one of {', '.join(_PLOT_SUFFIXES)}")
    require("plots", "matplotlib")
    claim(path, force)


def _print_figures(figures: dict[str, Any]) -> None:
    by_snr = {f"{snr} dB": row for snr, row in figures["by_snr"].items()}
    rows = []
    for section in filter(None, ({"overall": figures["overall"]}, by_snr, figures["by_class"])):
        rows += [[name, f"{row['count']:,}", *(f"{row[key]:.2%}" for key in _COLUMNS)] for name, row in section.items()]
        rows.append([""])
    print_table(["", "Signals", *_COLUMNS.values()], rows[:-1])
    if figures["unknown"]["count"]:
        print("\nOf {count:,} signals that fit no label, {rejected:,} came out unknown.".format(**figures["unknown"]))
    cost = "\n{parameters:,} parameters. One window takes {flops:,} FLOPs, and {latency_ms:.3g} ms on {device}."
    print(cost.format(**figures["cost"]))
