"""The `amrtrain` command."""

from collections.abc import Sequence

from amrclassify.command import run_command

_SUBCOMMANDS = ("finetune", "generate", "train", "evaluate")


def main(argv: Sequence[str] | None = None) -> int:
    summary = "Teach a model your own signals, make data sets, and train and measure modulation classifiers."
    return run_command("amrtrain", summary, __name__, _SUBCOMMANDS, argv)
