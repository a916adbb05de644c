"""The options that say how to read labelled recordings."""

import argparse

from amrclassify.command import quantity
from amrclassify.recordings import FORMATS, format_name
from amrtrain.finetune.sources import Reading


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, type=format_name, metavar="F", help="default: from the extension")
    parser.add_argument("--channel", type=int, metavar="N", help="which of several channels, from 0")
    parser.add_argument("--rate", type=quantity, metavar="R", help="samples per second, in place of the files' own")
    parser.add_argument(
        "--band",
        nargs=2,
        type=quantity,
        metavar=("OFFSET", "WIDTH"),
        help="where your signals are, in the rate's units",
    )


def reading_of(arguments: argparse.Namespace) -> Reading:
    return Reading(arguments.format, arguments.channel, arguments.rate, arguments.band)
