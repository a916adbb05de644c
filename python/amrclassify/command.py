"""What both command lines share: subcommands from modules, and errors as one line with exit status 2."""

import argparse
import io
import math
import re
import signal
import sys
import traceback
import warnings
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, NoReturn

from amrclassify.errors import AmrError, brief, printable
from amrclassify.quantities import parse_quantity
from amrclassify.version import __version__

FAILED = 2
SIGNALLED = 128  # plus the signal's number, as shells have it


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Before Python 3.14, argparse takes a number such as -250e3 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(FAILED, f"{self.prog}: {message} (see {self.prog} --help)\n")


def quantity(text: str) -> float:
    """An option's rate or frequency."""
    try:
        if math.isfinite(value := parse_quantity(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number: write it as 2400000, 2.4e6 or 2.4M")


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a count: give a whole number from 1 up")
    return int(text)


def complain(line: str) -> None:
    """For `amrclassify`, about something that does not stop it."""
    print(printable(f"amrclassify: {line}"), file=sys.stderr)


def print_csv(rows: Iterable[Iterable[object]]) -> None:
    from amrclassify.output.spreadsheet import csv_row  # here, because `doctor` must run without NumPy

    for row in rows:
        print(csv_row(row).removesuffix("\r\n"))
    sys.stdout.flush()


def run_command(
    program: str, summary: str, package: str, subcommands: Sequence[str], argv: Sequence[str] | None
) -> int:
    """Each subcommand is a module of `package`, with a docstring, `configure(parser)` and `run(arguments)`."""
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may hold what the terminal's encoding lacks
    warnings.filterwarnings("ignore", "A NumPy version")  # SciPy's; where it matters, the import then fails
    try:
        parser = _Parser(prog=program, description=summary)
        parser.add_argument("--version", action="version", version=f"{program} {__version__}")
        choices = parser.add_subparsers(required=True, metavar="COMMAND")
        # Only the one that is asked for is imported, so that `doctor` runs when the others cannot.
        for name in [name for name in subcommands if name.replace("_", "-") in argv[:1]] or subcommands:
            module = import_module(f"{package}.{name}")
            subparser = choices.add_parser(name.replace("_", "-"), help=module.__doc__, description=module.__doc__)
            subparser.set_defaults(run=module.run)
            module.configure(subparser)
        arguments = parser.parse_args(argv)
        return arguments.run(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        return 0
    except KeyboardInterrupt:
        return SIGNALLED + signal.SIGINT
    except Exception as error:
        if (message := _explained(error)) is None:
            raise
        print(f"{program}: {message}", file=sys.stderr)
        return FAILED


def _explained(error: Exception) -> str | None:
    """One line for a fault of the input, the machine or the installation. None for a bug, which keeps its traceback."""
    if isinstance(error, AmrError):
        return str(error)
    # A library that does not match the others can raise anything while it is imported.
    is_importing = any(frame.f_code.co_name == "<module>" for frame, _ in traceback.walk_tb(error.__traceback__))
    if isinstance(error, ImportError) or is_importing:
        return f"{brief(error)}: run `amrclassify doctor`"
    if isinstance(error, MemoryError):
        return "the memory ran out: close other programs, or ask for less"
    return str(error) if isinstance(error, OSError) else None
