"""What both command lines share: subcommands from modules, and errors as one line with exit status 2."""

import argparse
import io
import math
import re
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

from amrclassify.errors import AmrError
from amrclassify.io.names import parse_quantity

FAILED = 2
_INTERRUPTED = 130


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


def run_command(program: str, summary: str, subcommands: Sequence[ModuleType], argv: Sequence[str] | None) -> int:
    """Each module is named as its subcommand, and has a docstring, `configure(parser)` and `run(arguments)`."""
    parser = _Parser(prog=program, description=summary)
    choices = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in subcommands:
        name = module.__name__.split(".")[-1].replace("_", "-")
        subparser = choices.add_parser(name, help=module.__doc__, description=module.__doc__)
        subparser.set_defaults(run=module.run)
        module.configure(subparser)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may hold what the terminal's encoding lacks
    try:
        return arguments.run(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        return 0
    except (AmrError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
