"""Which of the router's outputs gets which label, and which samples."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from amrclassify import InputError, Result
from amrclassify.result import NOISE, UNKNOWN

_THE_REST = "*"


class Routes:
    """For each output, a label or several, in any letter case."""

    def __init__(self, routes: Sequence[str | Iterable[str]]) -> None:
        if not isinstance(routes, list | tuple) or not routes:
            raise InputError(f"the routes are {routes!r}: give a list with a label per output, such as ['FM', 'FSK2']")
        self._count = len(routes)
        self._outputs: dict[str, int] = {}
        for output, route in enumerate(routes):
            labels = [route] if isinstance(route, str) or not isinstance(route, Iterable) else list(route)
            if not labels or not all(isinstance(label, str) and label for label in labels):
                raise InputError(f"the route for output {output} is {route!r}: give a label, or a list of labels")
            for label in labels:
                if self._outputs.setdefault(label.casefold(), output) != output:
                    raise InputError(f"{label!r} has two outputs: list it once, and connect both blocks to that one")

    def __len__(self) -> int:
        return self._count

    def output_for(self, label: str) -> int | None:
        return self._outputs.get(label.casefold(), None if label == NOISE else self._outputs.get(_THE_REST))

    def missing_from(self, labels: Iterable[str]) -> list[str]:
        """The routed labels that a model with these labels can never give."""
        return sorted(self._outputs.keys() - {label.casefold() for label in labels} - {_THE_REST, NOISE, UNKNOWN})


class Stretch(NamedTuple):
    """The samples from `start` up to the next stretch."""

    start: int
    output: int | None = None
    shift: float = 0.0  # cycles per sample
    tags: tuple[Any, ...] = ()  # for its first sample


class Timetable:
    """The stretches that have not been sent in full."""

    def __init__(self) -> None:
        self._stretches = deque([Stretch(0)])
        self._latest: Result | None = None

    def add(self, stretch: Stretch) -> None:
        """It replaces whatever was planned from its start on."""
        while self._stretches and self._stretches[-1].start >= stretch.start:
            self._stretches.pop()
        self._stretches.append(stretch)
        if stretch.output is None and not stretch.tags:
            self._latest = None

    def add_signal(self, stretch: Stretch, result: Result, earliest: int, named_at: int) -> None:
        """A signal gets its output from its start, or from the `earliest` sample that is still held."""
        before, self._latest = self._latest, result
        # One that was there all along, under a stronger one, must not take that one's last samples.
        was_hidden = (
            before is not None
            and result.label != NOISE
            and before.signal_id != result.signal_id
            and before.power > result.power
            and (result.start_offset <= before.start_offset or stretch.start < earliest)
        )
        self.add(stretch._replace(start=named_at if was_hidden else max(stretch.start, earliest)))

    def at(self, position: int) -> tuple[Stretch, float]:
        """The stretch at a position, and how many of its samples remain. Earlier ones are forgotten."""
        while len(self._stretches) > 1 and self._stretches[1].start <= position:
            self._stretches.popleft()
        return self._stretches[0], self._stretches[1].start - position if len(self._stretches) > 1 else math.inf
