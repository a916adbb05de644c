"""Which signals each of the router's outputs takes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from amrclassify import InputError, Result
from amrclassify.labels import LABEL_TABLE, facts_of
from amrclassify.result import NOISE, UNKNOWN
from amrclassify.selection import Selection

RouteSpec = str | Iterable[str] | Mapping[str, Any]

_THE_REST = "*"
_NAMES = "match"
_RANGES = ("frequency", "bandwidth", "symbol_rate")
_KNOWN_AT_ONCE = {name.casefold() for label, facts in LABEL_TABLE.items() for name in (label, facts.family)}


class Route(NamedTuple):
    names: frozenset[str]  # labels, families and systems in lower case; none stands for any signal
    ranges: tuple[tuple[str, float, float], ...]

    def allows(self, result: Result) -> bool:
        return all(low <= _measure(result, name, low, high) <= high for name, low, high in self.ranges)


class Routes:
    """For each output, a name, a list of names, or a dict with those under `match`, and with ranges."""

    def __init__(self, routes: Sequence[RouteSpec]) -> None:
        if not isinstance(routes, list | tuple) or not routes:
            raise InputError(f"the routes are {routes!r}: give a list with a label per output, such as ['FM', 'FSK2']")
        self._count = len(routes)
        self.outputs: dict[Route, list[int]] = {}  # a route that is repeated has several
        for output, spec in enumerate(routes):
            self.outputs.setdefault(_route(spec, f"the route for output {output}"), []).append(output)
        self._selections = {route: Selection(route.names, route.names) for route in self.outputs}
        self._names = {name for route in self.outputs for name in route.names} - {_THE_REST, NOISE, UNKNOWN}

    def __len__(self) -> int:
        return self._count

    @property
    def are_slow(self) -> bool:
        """Whether one asks for a system or a symbol rate, which may be known only well after the label."""
        asks_for_rate = any(name == "symbol_rate" for route in self.outputs for name, *_ in route.ranges)
        return asks_for_rate or bool(self._names - _KNOWN_AT_ONCE)

    def matching(self, result: Result) -> list[Route]:
        allowed = [route for route in self.outputs if route.allows(result)]
        if result.label == NOISE:
            return [route for route in allowed if NOISE in route.names]
        named = [route for route in allowed if result in self._selections[route]]
        return named or [route for route in allowed if _THE_REST in route.names]

    def missing_from(self, labels: Iterable[str]) -> list[str]:
        """The routed names that a model with these labels can never give."""
        missing = self._names - {name.casefold() for label in labels for name in (label, facts_of(label).family)}
        return sorted(name for name in missing if name in _KNOWN_AT_ONCE or not _is_system(name))


def _route(spec: Any, what: str) -> Route:
    fields = dict(spec) if isinstance(spec, Mapping) else {_NAMES: spec}
    if not fields or fields.keys() - {_NAMES, *_RANGES}:
        raise InputError(f"{what} is {spec!r}: give it some of the keys {', '.join([_NAMES, *_RANGES])}")
    given = fields.get(_NAMES, ())
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if (_NAMES in fields and not names) or not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(f"{what} is {spec!r}: give a label, a family or a system, or a list of them")
    ranges = tuple((name, *_range(fields[name], f"the {name} of {what}")) for name in _RANGES if name in fields)
    return Route(frozenset(name.strip().casefold() for name in names), ranges)


def _range(ends: Any, what: str) -> tuple[float, float]:
    if isinstance(ends, list | tuple) and len(ends) == 2:
        low, high = -math.inf if ends[0] is None else ends[0], math.inf if ends[1] is None else ends[1]
        if isinstance(low, Real) and isinstance(high, Real) and float(low) <= float(high):
            return float(low), float(high)
    raise InputError(f"{what} is {ends!r}: give (lowest, highest), with None for an open end")


def _measure(result: Result, name: str, low: float, high: float) -> float:
    """NaN, which lies in no range, if it is not known. A range that is too far out for offsets holds RF frequencies."""
    if name == "frequency":
        is_rf = next((end for end in (low, high) if math.isfinite(end)), 0) > result.sample_rate / 2
        name = "center_frequency" if is_rf else "relative_frequency"
    return math.nan if (value := getattr(result, name)) is None else value


def _is_system(name: str) -> bool:
    try:
        Selection([name])
    except InputError:
        return False
    return True
