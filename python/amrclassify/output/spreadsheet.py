"""Rows of CSV in which text stays text."""

import csv
import dataclasses
import io
import json
from collections.abc import Iterable

from amrclassify.result import Result

RESULT_COLUMNS = tuple(field.name for field in dataclasses.fields(Result) if field.name != "probabilities")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_row(cells: Iterable[object]) -> str:
    """With its line end. A list or a dict becomes JSON, and None an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerow(map(_cell, cells))
    return text.getvalue()


def original_text(cell: str) -> str:
    """What `csv_row` was given."""
    return cell[1:] if cell[:1] == "'" and _is_like_formula(cell[1:]) else cell


def _cell(value: object) -> object:
    if isinstance(value, dict | list | tuple):
        return json.dumps(value)
    return f"'{value}" if isinstance(value, str) and _is_like_formula(value) else value


def _is_like_formula(text: str) -> bool:
    """A spreadsheet takes such text for one, unless an apostrophe comes first."""
    return text.lstrip(" ").startswith(_FORMULA_STARTS)
