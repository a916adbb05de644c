"""Name the signals in recordings."""

import argparse
import json
import sys

from amrclassify.api import load
from amrclassify.command import FAILED
from amrclassify.errors import InputError
from amrclassify.io.recording import FORMATS, open_recording
from amrclassify.pipeline import DEFAULT_POOL, make_pipeline, report_on
from amrclassify.tables import print_reports


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--model", default="default", metavar="M", help="a name from `amrclassify models`, or a file")
    parser.add_argument("--format", choices=FORMATS, type=str.lower, help="default: from the extension")
    parser.add_argument("--rate", type=float, metavar="R", help="samples per second, in place of the file's own")
    parser.add_argument("--device", default="auto", metavar="D", help="auto, cpu, cuda or cuda:N")
    parser.add_argument(
        "--band", nargs=2, type=float, metavar=("OFFSET", "WIDTH"), help="watch only this band, in the rate's units"
    )
    parser.add_argument("--pool", type=int, default=DEFAULT_POOL, metavar="N", help="*-rml models: windows per Result")
    parser.add_argument("--json", action="store_true", help="print one JSON object per file")


def run(arguments: argparse.Namespace) -> int:
    model = load(arguments.model, arguments.device)
    reports, status = [], 0
    for name in arguments.files:
        try:
            recording = open_recording(name, arguments.format)
            pipeline = make_pipeline(model, arguments.rate or recording.sample_rate, arguments.band, arguments.pool)
            report = report_on(pipeline, recording.chunks())
        except (InputError, OSError) as error:
            print(f"amrclassify: {error}" if name in str(error) else f"amrclassify: {name}: {error}", file=sys.stderr)
            status = FAILED
            continue
        if arguments.json:
            print(json.dumps({"file": name, **report.to_dict()}), flush=True)
        else:
            reports.append((name, report))
    if reports:
        print_reports(reports)
    return status
