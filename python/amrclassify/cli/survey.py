"""Not yet available."""

import argparse

from amrclassify.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    raise InputError("survey is not yet available")
