"""The catalogue of systems: the shipped entries, and the user's own."""

import os
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml

from amrclassify.errors import InputError, printable
from amrclassify.labels import LABEL_TABLE
from amrclassify.strict_yaml import UniqueKeyLoader, located_errors
from amrclassify.systems.entry import Mode, System, Values
from amrclassify.systems.patterns import Pattern, pattern_of

OWN_FILE_VARIABLE = "AMRCLASSIFY_SYSTEMS"
_SHIPPED = Path(__file__).with_name("entries")
_LARGEST_FILE = 2**18  # bytes
_MOST_WORDS = 1000
_NAME = re.compile(r"[^\s,;]([^,;]{0,38}[^\s,;])?")  # lists of names are written with these separators


class Entry(NamedTuple):
    system: System
    modes: tuple[Mode, ...]  # each with the fields that it inherits
    patterns: tuple[Pattern, ...]
    is_own: bool  # from the user's file


class Catalogue:
    def __init__(self, entries: Iterable[Entry]) -> None:
        """An entry replaces an earlier one of its name."""
        self.entries = tuple({entry.system.name.casefold(): entry for entry in entries}.values())
        self.modes = tuple((entry.system.name, mode) for entry in self.entries for mode in entry.modes)
        self.patterns = tuple(pattern for entry in self.entries for pattern in entry.patterns)


def own_file() -> Path:
    """Where the user's entries are looked for."""
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111 (it never raises)
    return Path(os.environ.get(OWN_FILE_VARIABLE) or Path(folder, "amrclassify", "systems.yaml"))


def load_catalogue() -> Catalogue:
    """The shipped systems, and those in `own_file()`. A bad entry raises InputError, with its name and field.

    Example:
        `for entry in load_catalogue().entries: print(entry.system.name, entry.system.decoder)`
    """
    path = own_file()
    if not os.environ.get(OWN_FILE_VARIABLE) and not os.path.exists(path):  # noqa: PTH110 (it never raises)
        return _with_own(b"")
    try:
        with path.open("rb") as file:
            return _with_own(file.read(_LARGEST_FILE + 1))
    except OSError as error:
        raise InputError(f"{path}: cannot read your systems: {error.strerror}") from error
    except ValueError as error:
        raise InputError(printable(f"{path}: {error}")) from error


def system_names() -> tuple[str, ...]:
    """Every name that a Result's `system` can have, such as `DMR`."""
    return tuple(entry.system.name for entry in load_catalogue().entries)


@cache
def _shipped() -> tuple[Entry, ...]:
    files = (yaml.load(path.read_bytes(), yaml.CBaseLoader) for path in sorted(_SHIPPED.glob("*.yaml")))
    return tuple(_entry(fields, is_own=False) for file in files for fields in file)


@lru_cache(maxsize=2)
def _with_own(text: bytes) -> Catalogue:
    own: dict[str, Entry] = {}
    words = 0
    for number, fields in enumerate(_parsed(text), 1):
        name = fields.get("name") if isinstance(fields, dict) else None
        try:
            entry = _entry(fields, is_own=True)
            if own.setdefault(entry.system.name.casefold(), entry) is not entry:
                raise ValueError("`name` is used twice: give one entry several `modes`")
            if (words := words + sum(len(pattern.words) for pattern in entry.patterns)) > _MOST_WORDS:
                raise ValueError(f"`sync` brings the file to over {_MOST_WORDS} words")
        except ValueError as error:
            which = repr(name[:40]) if isinstance(name, str) else number
            raise ValueError(f"entry {which}: {str(error).replace('`$.', '`')[:300]}") from error
    return Catalogue([*_shipped(), *own.values()])


class _Loader(UniqueKeyLoader):
    """Every value stays text, so that the word 0101 is not taken for a number."""

    yaml_constructors = yaml_implicit_resolvers = {}  # noqa: RUF012 (PyYAML's own tables, left empty)

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # a few aliases can stand for more than fits in memory
            raise ValueError(f"line {self.peek_event().start_mark.line + 1} has an alias: write the value out")
        return super().compose_node(parent, index)


def _parsed(text: bytes) -> list[Any]:
    if len(text) > _LARGEST_FILE:
        raise ValueError(f"it is over {_LARGEST_FILE >> 10} KiB long")
    try:
        with located_errors():
            entries = yaml.load(text, _Loader) or []
    except RecursionError as error:
        raise ValueError("its values are nested too deeply") from error
    if not isinstance(entries, list):
        raise ValueError("it holds no list: begin each entry with `- name:`")
    return entries


def _converted(fields: object, kind: type) -> Any:
    try:
        return msgspec.convert(fields, kind, strict=False, dec_hook=lambda wanted, value: wanted(value))
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from error


def _with_tones(mode: Mode) -> Mode:
    """FSK2 and FSK4 say how many they have."""
    counts = [label[-1] for label in (mode.label.each if mode.label else ()) if label in ("FSK2", "FSK4")]
    return msgspec.structs.replace(mode, tones=Values(counts)) if counts and not mode.tones else mode


def _entry(fields: Any, is_own: bool) -> Entry:
    system = _converted(fields, System)
    if not (_NAME.fullmatch(system.name) and system.name.isprintable()):
        raise ValueError("`name` takes up to 40 characters, with no comma or semicolon")
    inherited = {key: getattr(system, key) for key in Mode.__struct_fields__}
    modes = tuple(
        Mode(**inherited | {key: getattr(mode, key) for key in given})
        for mode, given in zip(system.modes, fields.get("modes", ()), strict=True)
    ) or (Mode(**inherited),)
    modes = tuple(map(_with_tones, modes))
    for mode in modes:
        if mode.label is None:
            raise ValueError("`label` is missing: give one such as FSK2")
        if unknown := set(mode.label.each) - set(LABEL_TABLE):
            raise ValueError(f"`label` {min(unknown)[:40]!r} is none of {', '.join(LABEL_TABLE)}")
        if absent := [name for name in mode.unique if getattr(mode, name) is None]:
            raise ValueError(f"`unique` names `{absent[0]}`, which is not given")
    patterns = tuple(pattern_of(system.name, mode, sync) for mode in modes for sync in mode.sync)
    return Entry(system, modes, patterns, is_own)
