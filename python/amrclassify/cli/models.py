"""List the shipped models."""

import argparse

from amrclassify.models.catalogue import DEFAULT, shipped_models
from amrclassify.models.spec import read_spec
from amrclassify.tables import print_table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--labels", action="store_true", help="show each model's labels in place of its purpose")


def run(arguments: argparse.Namespace) -> int:
    rows = []
    for name, path in shipped_models().items():
        spec = read_spec(path)
        shown = f"{name} (default)" if name == DEFAULT else name
        rows.append([shown, " ".join(spec.labels) if arguments.labels else spec.description])
    print_table(["model", "labels" if arguments.labels else "for"], rows)
    return 0
