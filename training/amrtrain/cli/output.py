"""Notes for the user, and output files, which are replaced only when asked."""

import argparse
import sys
from pathlib import Path

from amrclassify.errors import InputError, printable


def notify(message: str) -> None:
    print(printable(message), file=sys.stderr)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")


def claim(path: Path, force: bool) -> None:
    """Fail now, rather than after the work is done."""
    if path.is_dir() or (path.exists() and not force):
        raise InputError(f"{path} exists: choose another output, or replace a file with --force")
    path.parent.mkdir(parents=True, exist_ok=True)
