"""The `amrclassify` command."""

from collections.abc import Sequence

from amrclassify.command import run_command

_SUBCOMMANDS = ("classify", "extract", "survey", "systems", "models", "install_grc", "doctor")


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("amrclassify", "Name the modulation of radio signals.", __name__, _SUBCOMMANDS, argv)
