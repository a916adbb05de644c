"""Checking a file's values against their types, with refusals that name the key and say what to give."""

from typing import Annotated, Any, get_args, get_origin

import msgspec

from amrclassify.errors import brief

_LONGEST_SHOWN = 30  # characters of a value
_PLAIN = {str: "text", bool: "true or false", float: "a number", dict: "a table of names and values"}


def checked(key: str, value: object, kind: Any) -> Any:
    """`value` as `kind`, or a ValueError that quotes the `description` of the kind's `msgspec.Meta`.

    Example:
        `checked("seed", -1, between(0, 9, int))` raises "`seed` is -1: give a whole number from 0 to 9".
    """
    try:
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        shown = text if len(text := brief(repr(value))) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "..."
        raise ValueError(f"`{brief(key)}` is {shown}: give {description_of(kind)}") from error


def between(lowest: float, highest: float, kind: type = float) -> Any:
    """The type of a number from `lowest` to `highest`, both included."""
    description = f"a {'whole ' * (kind is int)}number from {lowest:g} to {highest:g}"
    return Annotated[kind, msgspec.Meta(ge=lowest, le=highest, description=description)]


def description_of(kind: Any) -> str:
    if get_origin(kind) is Annotated:
        return kind.__metadata__[-1].description
    return _PLAIN.get(get_origin(kind) or kind) or description_of(get_args(kind)[0])  # the X of `X | None`
