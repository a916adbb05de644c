"""Check the installation, and print the cure for each fault."""

import argparse

from amrclassify.command import FAILED
from amrclassify.installation.checks import examine


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no arguments."""


def run(arguments: argparse.Namespace) -> int:
    status = 0
    for finding in examine():
        print(f"{finding.state:<5} {finding.subject:<10} {finding.text}", flush=True)
        if finding.cure:
            print(f"{'':<5} {'cure:':>10} {finding.cure}", flush=True)
        if finding.state == "FAIL":
            status = FAILED
    return status
