"""Write each signal in a recording to a file of its own."""

import argparse
import json
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from amrclassify.batch.options import InputOptions
from amrclassify.cli.inputs import add_input_options, input_options
from amrclassify.cli.interrupts import interrupts
from amrclassify.cli.pipes import is_pipe, opened_pipe
from amrclassify.cli.progress import ProgressBar
from amrclassify.command import SIGNALLED, complain, quantity
from amrclassify.errors import printable
from amrclassify.extraction import OUTPUT_FORMATS, extract
from amrclassify.pipeline import make_pipeline
from amrclassify.recordings.names import from_name_line
from amrclassify.selection import Selection
from amrclassify.tables import one_line

if TYPE_CHECKING:
    from amrclassify.extraction.extractor import Extracted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recording, or - for standard input")
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", required=True, metavar="DIR", help="the folder for the signals")
    add(
        "--output-format",
        choices=OUTPUT_FORMATS,
        default=OUTPUT_FORMATS[0],
        metavar="F",
        help="sigmf (the default), rtl_433, urh, inspectrum, or wav for demodulated sound",
    )
    add("--output-rate", type=quantity, metavar="R", help="samples per second; default: by each signal's width")
    add("--force", action="store_true", help="replace files of the same names")
    add("--json", action="store_true", help="print one JSON object per signal")
    add_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options = input_options(arguments)
    selection = Selection(arguments.only, options.model_labels())
    count = 0
    with interrupts.handled():
        written = (
            _from_pipe(arguments, options, selection) if is_pipe(arguments.file) else _from_file(arguments, options)
        )
        for path, result in written:
            count += 1
            text = json.dumps({"file": str(path), **result.to_dict()}) if arguments.json else None
            print(text or f"{printable(str(path))}  {one_line(result).removesuffix('  ended').strip()}", flush=True)
        if not count:
            complain("no signal was found" + " that --only keeps" * bool(arguments.only))
    return SIGNALLED + interrupts.received if interrupts.received else 0


def _from_file(arguments: argparse.Namespace, options: InputOptions) -> list["Extracted"]:
    recording = options.open(arguments.file)
    if recording.from_name:
        complain(from_name_line(arguments.file, recording.from_name))
    wishes = {name: getattr(arguments, name) for name in ("only", "output_rate", "output_format", "force")}
    bar = ProgressBar()
    try:
        wishes |= {"name": arguments.file, "progress": lambda share: bar.show(share, 1)}
        return extract(recording, arguments.output, **wishes, **options.keywords())
    finally:
        bar.hide()


def _from_pipe(arguments: argparse.Namespace, options: InputOptions, selection: Selection) -> Iterator["Extracted"]:
    """Ctrl-C ends the stream as the closing of the pipe does, so that the signals under way are written."""
    from amrclassify.extraction.extractor import check_job, from_stream  # Numba is slow to import
    from amrclassify.extraction.folder import Folder
    from amrclassify.extraction.formats import format_named, stem_by_clock

    format = format_named(arguments.output_format, arguments.output_rate)
    rate, stem = options.sample_rate, stem_by_clock()
    check_job(options.model_spec(), rate, format)
    with (
        opened_pipe(arguments.file, options) as chunks,
        closing(Folder(arguments.output, format, arguments.force)) as folder,
    ):
        pipeline = make_pipeline(sample_rate=rate, center_frequency=options.center_frequency, **options.keywords())
        yield from from_stream(chunks, pipeline, folder, stem, selection)
