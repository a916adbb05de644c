"""The options of every subcommand that classifies recordings."""

import argparse
import glob
import os
from collections.abc import Iterable

from amrclassify.batch.options import InputOptions
from amrclassify.command import count, quantity
from amrclassify.frontend.detector_settings import RECEIVERS, DetectorSettings
from amrclassify.pipeline import DEFAULT_POOL
from amrclassify.recordings import FORMATS, format_name


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """The caller adds its own files and outputs, and reads these with `input_options`."""
    add = parser.add_argument_group("what the file does not say").add_argument
    add("--format", choices=FORMATS, type=format_name, metavar="F", help=f"one of {', '.join(FORMATS)}")
    add("--rate", type=quantity, metavar="R", help="samples per second, such as 2.4M or 2.4e6")
    add("--frequency", type=quantity, metavar="HZ", help="the radio's centre frequency, such as 433.92M")
    add("--channel", type=int, metavar="N", help="which of several channels, from 0")
    add("--receiver", choices=RECEIVERS, default="auto", help="what real samples are: a receiver's audio, or iq")
    add = parser.add_argument_group("what to look for").add_argument
    add("--model", default="default", metavar="M", help="a name from `amrclassify models`, or a file")
    add("--device", default="auto", metavar="D", help="where the model runs: auto, cpu, cuda or cuda:N")
    add(
        "--band",
        nargs=2,
        type=quantity,
        metavar=("OFFSET", "WIDTH"),
        help="only this band; OFFSET may be an RF frequency",
    )
    add("--labels", metavar="A,B", help="only these candidates")
    add("--threshold", type=float, metavar="P", help="the confidence under which the label is `unknown`")
    add("--pool", type=count, default=DEFAULT_POOL, metavar="N", help="*-rml models: windows per Result")
    add("--only", metavar="A,B", help="keep only the signals with these labels, families or systems")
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


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("speed").add_argument
    add("--jobs", type=count, default=1, metavar="N", help="processes to share the files, or a long one, among")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster there, such as tcp://127.0.0.1:8786")


def input_options(arguments: argparse.Namespace) -> InputOptions:
    """What is wrong for every file is said here, once, and before torch is imported. `--only` is left to the caller."""
    options = InputOptions(
        format=arguments.format,
        channel=arguments.channel,
        sample_rate=arguments.rate,
        center_frequency=arguments.frequency,
        model=arguments.model,
        device=arguments.device,
        band=arguments.band and tuple(arguments.band),
        pool=arguments.pool,
        labels=arguments.labels,
        threshold=arguments.threshold,
        detector=DetectorSettings(
            arguments.false_alarm_rate,
            arguments.min_snr,
            arguments.hang_time,
            arguments.min_duration,
            arguments.ignore,
            arguments.receiver,
        ),
    )
    options.check()
    return options


def expanded(patterns: Iterable[str]) -> list[str]:
    """Windows' shells leave *.cu8 for the program to expand."""
    names = []
    for pattern in patterns:
        is_pattern = ("*" in pattern or "?" in pattern) and not os.path.lexists(pattern)
        names += (sorted(glob.glob(pattern)) if is_pattern else []) or [pattern]  # noqa: PTH207
    return names
