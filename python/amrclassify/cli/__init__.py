"""The `amrclassify` command."""

import sys
from collections.abc import Sequence
from importlib import import_module

from amrclassify.command import FAILED, run_command

_SUBCOMMANDS = ("classify", "models", "install_grc", "doctor")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Only the one that is asked for is imported, so that `doctor` runs when the others cannot.
    asked = [name for name in _SUBCOMMANDS if name.replace("_", "-") in argv[:1]]
    try:
        subcommands = [import_module(f"amrclassify.cli.{name}") for name in asked or _SUBCOMMANDS]
        return run_command("amrclassify", "Name the modulation of radio signals.", subcommands, argv)
    except ImportError as error:
        print(f"amrclassify: {' '.join(str(error).split())[:200]}: run `amrclassify doctor`", file=sys.stderr)
        return FAILED
