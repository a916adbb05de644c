"""The `amrtrain` command."""

from collections.abc import Sequence

from amrclassify.command import run_command
from amrtrain.cli import evaluate, generate, train


def main(argv: Sequence[str] | None = None) -> int:
    summary = "Make data sets, and train and measure modulation classifiers."
    return run_command("amrtrain", summary, [generate, train, evaluate], argv)
