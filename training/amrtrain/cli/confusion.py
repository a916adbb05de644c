"""A confusion table for a terminal."""

from collections import Counter
from collections.abc import Iterable

from amrclassify.tables import print_table


def print_confusion(truth: Iterable[str], named: Iterable[str]) -> None:
    """A row for each true label, and a column for each of those and of the labels that were named."""
    counts = Counter(zip(truth, named, strict=True))
    rows = list(dict.fromkeys(true for true, _ in counts))
    columns = list(dict.fromkeys([*rows, *(label for _, label in counts)]))
    lines = [[true, *(str(counts[true, label] or ".") for label in columns)] for true in rows]
    print_table(["true \\ named", *columns], lines)
