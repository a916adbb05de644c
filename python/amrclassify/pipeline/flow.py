"""Whether a stream waits for the model or the model skips samples, and how far the input may run ahead."""

from typing import Literal

from amrclassify.pipeline.intake import UNKNOWN_RATE
from amrclassify.pipeline.pace import Pace

# Each is seconds of the stream, and the fewest and most samples.
_READ_AHEAD = 0.2, 2**18, 2**23  # behind a recording
_UNPROVEN_BACKLOG = 3.0, 2**21, 2**25  # behind what may be a radio
_STEPS_AHEAD = 3  # at least: one is being processed, one is ready, and one is being filled


class FlowControl:
    """For one run of a flowgraph. While `auto` is in doubt it neither waits nor skips, and the samples queue up."""

    def __init__(self, live: bool | Literal["auto"], now: float, has_clock: bool | None) -> None:
        """`has_clock` says whether anything paces the source, and is None if that is not known."""
        self._live = False if live == "auto" and has_clock is False else live
        self._pace = Pace(UNKNOWN_RATE, now, bool(has_clock))
        self.set_sample_rate(UNKNOWN_RATE, 0)

    def set_sample_rate(self, sample_rate: float, step_size: int) -> None:
        self._pace.sample_rate = sample_rate
        self._goes_by_pace = self._live == "auto" and sample_rate != UNKNOWN_RATE
        self._read_ahead = max(samples_for(sample_rate, *_READ_AHEAD), _STEPS_AHEAD * step_size)
        self._longest_backlog = samples_for(sample_rate, *_UNPROVEN_BACKLOG)
        self._decide()

    def admit(self, now: float, arrived: int, room: int, held: int, backlog: int) -> int:
        """How many of the samples that have `arrived` to take.

        The output has `room` for so many more, `held` are waiting to go out with a tag that is not yet known, and
        `backlog` are waiting for the model.
        """
        if held:
            count = arrived if held + max(-room, 0) < self._read_ahead else 0
        elif room <= 0:
            count = 0
        else:
            count = min(arrived, room) if self.may_skip or backlog < self._longest_backlog else 0
        if self._goes_by_pace:
            self._pace.take(now, count, arrived - count)
            self._decide()
        return count

    def _decide(self) -> None:
        by_pace, is_live = self._goes_by_pace, self._live is True
        self.waits = not (self._pace.is_live if by_pace else is_live)  # whether the output waits for the model
        self.may_skip = self._pace.keeps_time if by_pace else is_live


def samples_for(sample_rate: float, seconds: float, fewest: int, most: int) -> float:
    """The length of a queue. It is set in seconds, but the rate may be unknown, and memory is limited."""
    return min(max(seconds * sample_rate, fewest), most)
