"""Where the tests find the repository's files."""

from pathlib import Path

SUPPORT = Path(__file__).resolve().parent
FROZEN = SUPPORT.parent / "frozen"  # files that earlier releases wrote
ROOT = SUPPORT.parents[1]
SHARED = ROOT.parent / "shared"  # others' data, which is no part of the project; tests that need it are skipped without
