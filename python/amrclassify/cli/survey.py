"""Say which emitters are in recordings or logs, how busy they are, and what has changed."""

import argparse
import json
from collections import Counter
from dataclasses import fields
from pathlib import Path

from amrclassify.cli.inputs import add_input_options, add_worker_options, expanded, input_options
from amrclassify.cli.interrupts import interrupts
from amrclassify.cli.pictures import PICTURES, check_matplotlib
from amrclassify.cli.pipes import is_pipe
from amrclassify.cli.progress import ProgressBar
from amrclassify.command import FAILED, SIGNALLED, complain, print_csv
from amrclassify.errors import InputError, printable
from amrclassify.surveying import Emitter, Survey
from amrclassify.surveying.api import survey_files
from amrclassify.surveying.baseline import CHANGED, GONE, NEW
from amrclassify.surveying.observations import MEASUREMENTS
from amrclassify.tables import print_emitters

_COLUMNS = [field.name for field in fields(Emitter) if field.name != "measurements"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a recording, a Result log, or a folder of them")
    add_input_options(parser)
    group = parser.add_argument_group("output")
    add = group.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print one JSON object, which can be a later survey's baseline")
    add("--csv", action="store_true", help="print one row per emitter")
    add = group.add_argument
    add("--baseline", metavar="OLD.json", help="mark what is new, gone or changed since that survey")
    add("--plot", nargs="?", const="survey.png", metavar="PICTURE", help="draw the occupancy; default: %(const)s")
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> int:
    names = expanded(arguments.files)
    if any(map(is_pipe, names)):
        raise InputError("a survey needs files, not a pipe: save the samples, or log their Results")
    if arguments.plot is not None:
        check_matplotlib()
        if Path(arguments.plot).suffix.lower() not in PICTURES:
            raise InputError(f"--plot takes a picture ({', '.join(PICTURES)}), not {arguments.plot}: put --plot last")
    options, bar = input_options(arguments), ProgressBar()
    with interrupts.handled():
        try:
            found = survey_files(
                names, options, arguments.baseline, arguments.only, arguments.jobs, arguments.scheduler, bar.show
            )
        finally:
            bar.hide()
    if interrupts.received:  # part of a survey would call the rest gone
        return SIGNALLED + interrupts.received
    for line in found.errors + found.notes:
        complain(line)
    if found.errors and not found.watched:
        return FAILED
    if arguments.json:
        print(json.dumps(found.to_dict()), flush=True)
    elif arguments.csv:
        rows = (
            [*(getattr(each, name) for name in _COLUMNS), *map(each.measurements.get, MEASUREMENTS)]
            for each in found.emitters
        )
        print_csv([[*_COLUMNS, *MEASUREMENTS], *rows])
    else:
        _print_table(found, has_baseline=arguments.baseline is not None)
    if arguments.plot is not None:
        found.plot(arguments.plot)
        if not (arguments.json or arguments.csv):
            print(printable(f"wrote {arguments.plot}"))
    return FAILED if found.errors else 0


def _print_table(found: Survey, has_baseline: bool) -> None:
    if found.emitters:
        print_emitters(found.emitters)
    changes = Counter(emitter.change for emitter in found.emitters)
    present, transmissions = len(found.emitters) - changes[GONE], sum(each.transmissions for each in found.emitters)
    total = f"{present:,} emitter{'s' * (present != 1)}, {transmissions:,} transmission{'s' * (transmissions != 1)}"
    print(total + ("; " + ", ".join(f"{changes[each]} {each}" for each in (NEW, GONE, CHANGED))) * has_baseline)
