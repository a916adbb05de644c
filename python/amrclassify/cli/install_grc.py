"""Make the blocks appear in GNU Radio Companion."""

import argparse

from amrclassify.errors import InputError
from amrclassify.installation.companion import block_definitions, find_companion, special_start


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="undo this command")


def run(arguments: argparse.Namespace) -> int:
    companion = find_companion()
    if arguments.remove:
        print(f"Removed {companion.unregister()} block definitions from {companion.copies}")
        return 0
    definitions = block_definitions()
    if companion.lacks(definitions):
        companion.register(definitions)
        companion = find_companion()
        if hidden := companion.lacks(definitions):
            other = companion.loaded().get(hidden[0].name, companion.copies).parent
            raise InputError(f"Companion prefers another version of the blocks in {other}: uninstall that one")
        print(f"Copied {len(definitions)} block definitions to {companion.copies}; run this again after an upgrade")
    else:
        print("Companion finds the blocks already")
    if command := special_start():
        print(f"Companion's own Python does not see this installation, so start it as:\n  {command}")
    return 0
