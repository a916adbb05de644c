"""The `amrclassify` command."""

from collections.abc import Sequence

from amrclassify.cli import classify, models
from amrclassify.command import run_command


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("amrclassify", "Name the modulation of radio signals.", [classify, models], argv)
