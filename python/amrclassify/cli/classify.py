"""Name the signals in recordings."""

import argparse
import glob
import importlib.util
import json
import os
import sys
from contextlib import closing
from dataclasses import fields
from functools import partial
from pathlib import Path

from amrclassify.cli.interrupts import interrupts
from amrclassify.cli.jobs import in_order
from amrclassify.cli.sources import Task, is_pipe
from amrclassify.command import FAILED, SIGNALLED, quantity
from amrclassify.errors import InputError, naming, printable
from amrclassify.frontend.detector_settings import DetectorSettings
from amrclassify.io.recording import FORMATS, format_name
from amrclassify.io.sidecar import annotate_recording
from amrclassify.models.catalogue import locate
from amrclassify.models.spec import read_spec
from amrclassify.pipeline import DEFAULT_POOL
from amrclassify.pipeline.verdicts import Judge
from amrclassify.tables import from_name_line, print_reports

_PICTURES = (".png", ".svg", ".pdf", ".jpg")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a recording, or - for standard input")
    add = parser.add_argument_group("what the file does not say").add_argument
    add("--format", choices=FORMATS, type=format_name, metavar="F", help=f"one of {', '.join(FORMATS)}")
    add("--rate", type=quantity, metavar="R", help="samples per second, such as 2.4M or 2.4e6")
    add("--frequency", type=quantity, metavar="HZ", help="the radio's centre frequency, such as 433.92M")
    add("--channel", type=int, metavar="N", help="which of several channels, from 0")
    add = parser.add_argument_group("what to look for").add_argument
    add("--model", default="default", metavar="M", help="a name from `amrclassify models`, or a file")
    add(
        "--band",
        nargs=2,
        type=quantity,
        metavar=("OFFSET", "WIDTH"),
        help="only this band; OFFSET may be an RF frequency",
    )
    add("--labels", metavar="A,B", help="only these candidates")
    add("--threshold", type=float, metavar="P", help="the confidence under which the label is `unknown`")
    add("--pool", type=_count, default=DEFAULT_POOL, metavar="N", help="*-rml models: windows per Result")
    add = parser.add_argument_group("what counts as a signal").add_argument
    usual = DetectorSettings()
    add("--false-alarm-rate", type=float, default=usual.false_alarm_rate, metavar="P", help="default: %(default)g")
    add("--min-snr", type=float, default=usual.min_snr_db, metavar="DB", help="in band; default: %(default)g")
    add("--hang-time", type=float, metavar="S", help="the silence that ends a signal; default: by its kind")
    add("--min-duration", type=float, default=usual.min_duration, metavar="S", help="leave out briefer signals")
    add(
        "--ignore",
        nargs=2,
        type=quantity,
        action="append",
        default=[],
        metavar=("OFFSET", "WIDTH"),
        help="a band to leave out; repeat it for more",
    )
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object per file")
    add("--annotate", action="store_true", help="write the signals as SigMF annotations")
    add("--plot", nargs="?", const="", metavar="PATH", help="draw the spectrogram: to FILE.png, a picture or a folder")
    add("--explain", action="store_true", help="in the plot, show what the detector saw, joined and parted")
    add = parser.add_argument_group("speed").add_argument
    add("--jobs", type=_count, default=1, metavar="N", help="processes to share the files among")
    add("--device", default="auto", metavar="D", help="auto, cpu, cuda or cuda:N")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.files and arguments.plot:  # in `classify --plot FILE`, the option took the file
        arguments.files, arguments.plot = [arguments.plot], ""
    arguments.files = [name for pattern in arguments.files for name in _expanded(pattern)]
    if arguments.explain and arguments.plot is None:
        arguments.plot = ""
    _check(arguments)
    arguments.detector = DetectorSettings(
        arguments.false_alarm_rate, arguments.min_snr, arguments.hang_time, arguments.min_duration, arguments.ignore
    )
    task = Task(**{field.name: getattr(arguments, field.name) for field in fields(Task)})
    names, pictures = arguments.files, _pictures(arguments.files, arguments.plot)
    jobs = [partial(task, name, pictures.get(name)) for name in names]
    processes = 1 if any(map(is_pipe, names)) else arguments.jobs
    reports, status = [], 0
    notes: list[str] = []
    try:
        with interrupts.handled(), closing(in_order(jobs, processes)) as outcomes:
            for outcome, name in zip(outcomes, names, strict=True):
                errors = [outcome.error] if outcome.error else []
                if report := outcome.report:
                    outputs = {"plot": str(pictures[name])} if pictures and not errors else {}
                    if arguments.annotate:  # here, so that no two processes write one file
                        try:
                            path = annotate_recording(task.open(name), report.signals, task.band, task.channel)
                            outputs["annotations"] = str(path)
                        except (InputError, OSError) as error:
                            errors.append(naming(Path(name), error))
                    if arguments.json:
                        from_name = {"from_name": outcome.from_name} if outcome.from_name else {}
                        print(json.dumps({"file": name, **report.to_dict(), **from_name, **outputs}), flush=True)
                    else:
                        reports.append((name, report))
                        notes += [from_name_line(name, outcome.from_name)] if outcome.from_name else []
                        notes += [f"wrote {output}" for output in outputs.values()]
                for message in errors:
                    print(printable(f"amrclassify: {message}"), file=sys.stderr)
                    status = FAILED
                interrupts.resume()
    finally:  # after a failure too, so that what is done is not lost
        if reports:
            print_reports(reports)
        for note in notes:
            print(printable(note))
    return SIGNALLED + interrupts.received if interrupts.received else status


def _expanded(pattern: str) -> list[str]:
    """Windows' shells leave *.cu8 for the program to expand."""
    is_pattern = ("*" in pattern or "?" in pattern) and not os.path.lexists(pattern)
    return (sorted(glob.glob(pattern)) if is_pattern else []) or [pattern]  # noqa: PTH207


def _check(arguments: argparse.Namespace) -> None:
    """What is wrong for every file is said once, and before torch is imported."""
    if not arguments.files:
        raise InputError("there is nothing to classify: give a recording, or - for standard input")
    if (arguments.annotate or arguments.plot is not None) and any(map(is_pipe, arguments.files)):
        raise InputError("--annotate and --plot need a file, not a pipe: save the samples first")
    if (arguments.rate or 0) < 0:
        raise InputError(f"the sample rate is {arguments.rate:g}: give a positive number, or leave it out")
    judge = Judge(read_spec(locate(arguments.model)).labels, 0)
    judge.set_labels(arguments.labels)
    judge.set_threshold(arguments.threshold)


def _pictures(names: list[str], wanted: str | None) -> dict[str, Path]:
    """Where each file's picture goes."""
    if wanted is None:
        return {}
    if not importlib.util.find_spec("matplotlib"):
        from amrclassify.installation.interpreters import pip_install_beside_numpy

        cure = pip_install_beside_numpy("matplotlib")
        raise InputError(f"--plot needs matplotlib: run `{cure}`, which keeps the NumPy that GNU Radio needs")
    target = Path(wanted)
    if target.suffix.lower() in _PICTURES:
        pictures = dict.fromkeys(names, target)
    elif target.is_dir() or not (target.suffix or target.exists()):
        pictures = {name: (target if wanted else Path(name).parent) / f"{Path(name).name}.png" for name in names}
    else:
        raise InputError(f"--plot takes a folder or a picture ({', '.join(_PICTURES)}), not {wanted}: put --plot last")
    if len(set(pictures.values())) < len(pictures):
        raise InputError("two recordings would share one picture: give --plot without a path, to draw beside each")
    return pictures


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a count: give a whole number from 1 up")
    return int(text)
