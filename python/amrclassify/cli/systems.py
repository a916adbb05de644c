"""List the systems that can be named, with your own."""

import argparse
import json
from typing import Any

from amrclassify.errors import InputError
from amrclassify.quantities import prefixed
from amrclassify.systems.catalogue import Entry, load_catalogue
from amrclassify.systems.entry import Values
from amrclassify.tables import print_table

_MOST_RATES = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="describe these in full; part of a name will do")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each system")


def run(arguments: argparse.Namespace) -> int:
    entries = sorted(load_catalogue().entries, key=lambda entry: entry.system.name.casefold())
    if arguments.names:
        entries = [entry for name in arguments.names for entry in _named(name, entries)]
    described = [_described(entry) for entry in entries]
    if arguments.json:
        print("\n".join(json.dumps(each) for each in described))
    elif arguments.names:
        rows = [
            [key.replace("_", " "), _in_words(key, value)]
            for each in described
            for key, value in [*each.items(), ("", "")]
        ]
        print_table(rows[0], rows[1:-1])
    else:
        columns = "name", "labels", "symbol_rates", "proof", "tried"
        rows = [[_in_words(key, each.get(key, ""), _MOST_RATES) for key in columns] for each in described]
        print_table(["system", "label", "symbols", "proof", "tried on"], rows)
    return 0


def _named(name: str, entries: list[Entry]) -> list[Entry]:
    wanted = name.casefold()
    found = [entry for entry in entries if wanted in entry.system.name.casefold()]
    if not found:
        raise InputError(f"no system is named like {name!r}: `amrclassify systems` lists them")
    return [entry for entry in found if entry.system.name.casefold() == wanted] or found


def _described(entry: Entry) -> dict[str, Any]:
    """Ranges are pairs, in hertz. What the entry does not give is left out."""
    system, modes = entry.system, entry.modes

    def ranges(every: list[Values | None]) -> list[tuple[float, float]]:
        return sorted({each for values in every if values for each in values.ranges})

    proofs = {"sync word": entry.patterns, "measurements": any(mode.unique for mode in modes)}
    fields = {
        "name": system.name,
        "description": system.description,
        "labels": list(dict.fromkeys(label for mode in modes if mode.label for label in mode.label.each)),
        "symbol_rates": ranges([mode.symbol_rate for mode in modes]),
        "deviations": ranges([mode.deviation for mode in modes]),
        "bandwidths": ranges([mode.bandwidth for mode in modes]),
        "subcarrier_spacings": ranges([mode.subcarrier_spacing for mode in modes]),
        "frequencies": ranges([mode.frequencies for mode in modes]),
        "proof": [proof for proof, is_given in proofs.items() if is_given],
        "tried": system.tried,
        "decoder": system.decoder,
        "source": system.source,
        "defined_in": "your own file" if entry.is_own else None,
    }
    return {key: value for key, value in fields.items() if value}


def _in_words(key: str, value: Any, most: int = 99) -> str:
    if isinstance(value, str):
        return value
    unit = "Bd" if key == "symbol_rates" else "Hz"
    words = [
        each if isinstance(each, str) else " to ".join(prefixed(end, unit, 6) for end in dict.fromkeys(each))
        for each in value
    ]
    return ", ".join(words if len(words) <= most else [*words[: most - 1], f"{len(words) - most + 1} more"])
