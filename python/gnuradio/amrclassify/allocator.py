"""Handing signals to the router's outputs, a step at a time."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from amrclassify import Result
from amrclassify.extraction.downconverter import CLIPPED, Clock, Cut, Downconverter, Read, is_clipped
from amrclassify.extraction.excerpt import Excerpt, centre_of, own_cut, round_rate
from amrclassify.extraction.interpolation import mix
from amrclassify.extraction.signals import Signal
from amrclassify.result import NOISE
from gnuradio.amrclassify.routes import Route, Routes

FRAGMENT_LENGTH = 2**16  # samples in a PDU


class Run(NamedTuple):
    """One signal's samples on one output, in one step."""

    cut: Cut
    indices: range  # on the cut's clock, which all outputs share
    samples: np.ndarray
    begins: bool
    ends: bool


class Fragment(NamedTuple):
    excerpt: Excerpt
    samples: np.ndarray
    number: int
    is_last: bool


@dataclass
class _Assignment:
    """A signal's hold on an output."""

    signal: Signal
    first: int
    until: float = math.inf  # where the next signal cuts its margin short
    centre: float | None = None  # once it has begun


@dataclass
class _SignalState:
    """What a signal has been given."""

    result: Result | None = None  # that `routes` were found for
    routes: list[Route] = field(default_factory=list)
    served: set[Route] = field(default_factory=set)
    was_missed: bool = False
    fragments: "_Fragments | None" = None


class Allocator:
    """With an `output_rate`, signals are filtered and resampled. Without one they are at most shifted to 0 Hz."""

    def __init__(
        self, routes: Routes, read: Read, output_rate: float | None, center: bool, warn: Callable[[str], None]
    ) -> None:
        self.missed = 0
        self.clock: Clock | None = None
        self._routes, self._read, self._output_rate, self._center, self._warn = routes, read, output_rate, center, warn
        self._assignments: list[deque[_Assignment]] = [deque() for _ in range(len(routes))]
        self._states: dict[Signal, _SignalState] = {}

    def set_sample_rate(self, sample_rate: float, position: int) -> None:
        """From a position on. Raises InputError if the output rate cannot be made from it, and then has no `clock`."""
        self.clock, self.downconverter = None, Downconverter(self._read, sample_rate)
        self.downconverter = Downconverter(self._read, sample_rate, self._output_rate)
        self.clock = Clock(position, (self._output_rate or sample_rate) / sample_rate)

    def runs(self, start: int, end: int, signals: list[Signal]) -> list[list[Run]]:
        """For each output, what it carries between two positions. `signals` are all that have begun by then."""
        self.downconverter.enter(start, end, [signal for signal in signals if signal.result.label != NOISE])
        for signal in signals:
            if signal.last > start:
                state = self._states.get(signal) or self._states.setdefault(signal, _SignalState())
                if state.result is not signal.result:
                    state.result, state.routes = signal.result, self._routes.matching(signal.result)
                if self._first(signal) < end and self._last(signal) > start:
                    self._serve(signal, state, start, end)
        return [
            list(self._runs(assignments, start, end, self.clock)) if self.clock else []
            for assignments in self._assignments
        ]

    def fragments(self, start: int, end: int) -> Iterator[Fragment]:
        """After `runs`: those that are full or last, of every signal that has matched a route."""
        for signal, state in self._states.items():
            if state.fragments is None and state.routes and signal.result.label != NOISE:
                rate = self._output_rate or round_rate(signal)
                state.fragments = _Fragments(own_cut(signal, max(signal.first, start), rate))
            if state.fragments and self.clock:
                yield from state.fragments.until(end, self.downconverter)

    def forget(self, before: int) -> None:
        self._states = {signal: each for signal, each in self._states.items() if signal.last > before}

    def _first(self, signal: Signal) -> int:
        return signal.first if self._output_rate else signal.start

    def _last(self, signal: Signal) -> float:
        return signal.last if self._output_rate else signal.end

    def _serve(self, signal: Signal, state: _SignalState, start: int, end: int) -> None:
        first = max(self._first(signal), start)
        for route in (route for route in state.routes if route not in state.served):
            # The lowest of the outputs that are free, or else the one that will be first.
            outputs = (self._assignments[output] for output in self._routes.outputs[route])
            assignments = min(
                outputs,
                key=lambda assignments: max(self._last(assignments[-1].signal), first) if assignments else first,
            )
            free_at = max(assignments[-1].signal.end, assignments[-1].first, first) if assignments else first
            if (is_late := free_at > max(signal.start, first)) and not state.was_missed:
                state.was_missed = True
                self.missed += 1
            # An output that falls free is not spent on the mere tail of a signal.
            is_worth_it = math.isinf(signal.end) or signal.end - free_at > free_at - signal.start
            if free_at < end and (is_worth_it or not (is_late or state.was_missed)):
                if assignments:
                    assignments[-1].until = free_at
                assignments.append(_Assignment(signal, int(free_at)))
                state.served.add(route)

    def _runs(self, assignments: deque[_Assignment], start: int, end: int, clock: Clock) -> Iterator[Run]:
        index, stop = clock.index_at(start), clock.index_at(end)
        while assignments and (index := max(index, clock.index_at(assignments[0].first))) < stop:
            assignment, signal = assignments[0], assignments[0].signal
            last, begins = min(self._last(signal), assignment.until), assignment.centre is None
            if assignment.centre is None:
                assignment.centre = (centre_of(signal) if self._output_rate else signal.centre) if self._center else 0.0
            cut = Cut(signal, clock, assignment.centre)
            # Word of a signal's end may come after its samples have left, and the tag needs one to sit on.
            indices = range(index, max(clock.index_at(min(last, end)), index + bool(self._output_rate)))
            if begins and self._output_rate and is_clipped(cut) and signal.result.bandwidth:
                self._warn(CLIPPED)
            if indices:
                yield Run(cut, indices, self._samples(cut, indices, assignment.first), begins, last <= end)
            if last > end:
                break
            assignments.popleft()
            index = indices.stop

    def _samples(self, cut: Cut, indices: range, first: int) -> np.ndarray:
        if self._output_rate:
            return self.downconverter.cut(cut, indices)
        samples = self._read(position := cut.clock.origin + indices.start, len(indices))
        if cut.centre:
            mix(samples, -cut.centre, -cut.centre * (position - first) % 1)
        return samples


class _Fragments:
    def __init__(self, cut: Cut) -> None:
        self._cut = cut
        self._held: list[np.ndarray] = []
        self._sent = self._taken = 0

    def until(self, end: int, downconverter: Downconverter) -> Iterator[Fragment]:
        cut, is_over = self._cut, self._cut.signal.last <= end
        count = cut.clock.index_at(min(cut.signal.last, end))
        self._held.append(downconverter.cut(cut, range(self._taken, count)))
        self._taken = max(self._taken, count)
        if is_over or self._taken - self._sent > FRAGMENT_LENGTH:
            # What was cut before word came of the signal's end is left off, as far as it is still here.
            samples = np.concatenate(self._held)[: max(count - self._sent, 1)]
            while len(samples) > FRAGMENT_LENGTH or (is_over and len(samples)):
                fragment, samples = samples[:FRAGMENT_LENGTH], samples[FRAGMENT_LENGTH:]
                yield Fragment(Excerpt.of(cut, self._sent), fragment, self._sent // FRAGMENT_LENGTH, not len(samples))
                self._sent += len(fragment)
            self._held = [samples]
