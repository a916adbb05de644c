"""Whether a stream waits for the model or the model skips samples, and how far the input may run ahead."""

from typing import Literal

from amrclassify.pipeline.intake import UNKNOWN_RATE
from amrclassify.pipeline.pace import Pace

# Each is seconds of the stream, and the fewest and most samples.
_READ_AHEAD = 0.1, 2**18, 2**20  # behind a recording
_UNPROVEN_BACKLOG = 3.0, 2**21, 2**25  # behind what may be a radio


class FlowControl:
    """For one run of a flowgraph. While `auto` is in doubt it neither waits nor skips, and the samples queue up."""

    def __init__(self, live: bool | Literal["auto"], sample_rate: float, now: float, has_clock: bool | None) -> None:
        """`has_clock` says whether anything paces the source, and is None if that is not known."""
        self._live = False if live == "auto" and has_clock is False else live
        self._pace = Pace(sample_rate, now, bool(has_clock))
        self.set_sample_rate(sample_rate)

    @property
    def waits(self) -> bool:
        """Whether the output waits for the model."""
        return not (self._pace.is_live if self._goes_by_pace else self._live is True)

    @property
    def may_skip(self) -> bool:
        return self._pace.keeps_time if self._goes_by_pace else self._live is True

    def set_sample_rate(self, sample_rate: float) -> None:
        self._pace.sample_rate = sample_rate
        self._goes_by_pace = self._live == "auto" and sample_rate != UNKNOWN_RATE
        self._read_ahead, self._longest_backlog = (
            min(max(seconds * sample_rate, fewest), most) for seconds, fewest, most in (_READ_AHEAD, _UNPROVEN_BACKLOG)
        )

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
        return count
