"""The `amrtrain` command."""

from collections.abc import Sequence

from amrclassify.command import run_command
from amrtrain.cli import generate, train


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("amrtrain", "Make data sets and train modulation classifiers.", [generate, train], argv)
