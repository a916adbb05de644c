"""Handing signals to the router's outputs, a block of the stream at a time."""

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

PIECE = 2**16  # samples in a PDU


class Run(NamedTuple):
    """One signal's samples on one output, in one block."""

    cut: Cut
    indices: range  # on the cut's clock, which all outputs share
    samples: np.ndarray
    begins: bool
    ends: bool


class Piece(NamedTuple):
    excerpt: Excerpt
    samples: np.ndarray
    number: int
    is_last: bool


@dataclass
class _Turn:
    """A signal's hold on an output."""

    signal: Signal
    first: int
    until: float = math.inf  # where the next signal cuts its margin short
    centre: float | None = None  # once it has begun


@dataclass
class _Standing:
    """What a signal has been given."""

    result: Result | None = None  # that `routes` were found for
    routes: list[Route] = field(default_factory=list)
    served: set[Route] = field(default_factory=set)
    was_missed: bool = False
    pieces: "_Pieces | None" = None


class Switchboard:
    """With an `output_rate`, signals are filtered and resampled. Without one they are at most shifted to 0 Hz."""

    def __init__(
        self, routes: Routes, read: Read, output_rate: float | None, center: bool, warn: Callable[[str], None]
    ) -> None:
        self.missed = 0
        self.clock: Clock | None = None
        self._routes, self._read, self._output_rate, self._center, self._warn = routes, read, output_rate, center, warn
        self._turns: list[deque[_Turn]] = [deque() for _ in range(len(routes))]
        self._standings: dict[Signal, _Standing] = {}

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
                standing = self._standings.get(signal) or self._standings.setdefault(signal, _Standing())
                if standing.result is not signal.result:
                    standing.result, standing.routes = signal.result, self._routes.matching(signal.result)
                if self._first(signal) < end and self._last(signal) > start:
                    self._serve(signal, standing, start, end)
        return [list(self._runs(turns, start, end, self.clock)) if self.clock else [] for turns in self._turns]

    def pieces(self, start: int, end: int) -> Iterator[Piece]:
        """After `runs`: those that are full or last, of every signal that has matched a route."""
        for signal, standing in self._standings.items():
            if standing.pieces is None and standing.routes and signal.result.label != NOISE:
                rate = self._output_rate or round_rate(signal)
                standing.pieces = _Pieces(own_cut(signal, max(signal.first, start), rate))
            if standing.pieces and self.clock:
                yield from standing.pieces.until(end, self.downconverter)

    def forget(self, before: int) -> None:
        self._standings = {signal: each for signal, each in self._standings.items() if signal.last > before}

    def _first(self, signal: Signal) -> int:
        return signal.first if self._output_rate else signal.start

    def _last(self, signal: Signal) -> float:
        return signal.last if self._output_rate else signal.end

    def _serve(self, signal: Signal, standing: _Standing, start: int, end: int) -> None:
        first = max(self._first(signal), start)
        for route in (route for route in standing.routes if route not in standing.served):
            # The lowest of the outputs that are free, or else the one that will be first.
            outputs = (self._turns[output] for output in self._routes.outputs[route])
            turns = min(outputs, key=lambda turns: max(self._last(turns[-1].signal), first) if turns else first)
            free_at = max(turns[-1].signal.end, turns[-1].first, first) if turns else first
            if (is_late := free_at > max(signal.start, first)) and not standing.was_missed:
                standing.was_missed = True
                self.missed += 1
                self._warn("a signal found no free output: repeat its route, or take it from the port `pdus`")
            # An output that falls free is not spent on the mere tail of a signal.
            is_worth_it = math.isinf(signal.end) or signal.end - free_at > free_at - signal.start
            if free_at < end and (is_worth_it or not (is_late or standing.was_missed)):
                if turns:
                    turns[-1].until = free_at
                turns.append(_Turn(signal, int(free_at)))
                standing.served.add(route)

    def _runs(self, turns: deque[_Turn], start: int, end: int, clock: Clock) -> Iterator[Run]:
        index, stop = clock.index_at(start), clock.index_at(end)
        while turns and (index := max(index, clock.index_at(turns[0].first))) < stop:
            turn, signal = turns[0], turns[0].signal
            last, begins = min(self._last(signal), turn.until), turn.centre is None
            if turn.centre is None:
                turn.centre = (centre_of(signal) if self._output_rate else signal.centre) if self._center else 0.0
            cut = Cut(signal, clock, turn.centre)
            # Word of a signal's end may come after its samples have left, and the tag needs one to sit on.
            indices = range(index, max(clock.index_at(min(last, end)), index + bool(self._output_rate)))
            if begins and self._output_rate and is_clipped(cut) and signal.result.bandwidth:
                self._warn(CLIPPED)
            if indices:
                yield Run(cut, indices, self._samples(cut, indices, turn.first), begins, last <= end)
            if last > end:
                break
            turns.popleft()
            index = indices.stop

    def _samples(self, cut: Cut, indices: range, first: int) -> np.ndarray:
        if self._output_rate:
            return self.downconverter.cut(cut, indices)
        samples = self._read(position := cut.clock.origin + indices.start, len(indices))
        if cut.centre:
            mix(samples, -cut.centre, -cut.centre * (position - first) % 1)
        return samples


class _Pieces:
    def __init__(self, cut: Cut) -> None:
        self._cut = cut
        self._held: list[np.ndarray] = []
        self._sent = self._taken = 0

    def until(self, end: int, downconverter: Downconverter) -> Iterator[Piece]:
        cut, is_over = self._cut, self._cut.signal.last <= end
        count = cut.clock.index_at(min(cut.signal.last, end))
        self._held.append(downconverter.cut(cut, range(self._taken, count)))
        self._taken = max(self._taken, count)
        if is_over or self._taken - self._sent > PIECE:
            # What was cut before word came of the signal's end is left off, as far as it is still here.
            samples = np.concatenate(self._held)[: max(count - self._sent, 1)]
            while len(samples) > PIECE or (is_over and len(samples)):
                piece, samples = samples[:PIECE], samples[PIECE:]
                yield Piece(Excerpt.of(cut, self._sent), piece, self._sent // PIECE, not len(samples))
                self._sent += len(piece)
            self._held = [samples]
