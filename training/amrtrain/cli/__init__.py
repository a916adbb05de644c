"""The `amrtrain` command."""

from collections.abc import Sequence

from amrclassify.command import run_command

_SUBCOMMANDS = ("finetune", "generate", "train", "evaluate", "export", "grouping")


def main(argv: Sequence[str] | None = None) -> int:
    summary = "Teach a model your own signals, make data sets, and train, measure and export modulation classifiers."
    return run_command("amrtrain", summary, __name__, _SUBCOMMANDS, argv)
