"""Telling a live source from a recording by the pace of its samples."""

import math
from collections import deque

_INTERVAL = 0.025  # seconds, of which the least lag is kept
_HISTORIES = 0.9, 3.0  # seconds: one for a radio that has just overflowed, and one for long bursts of samples
_JITTER = 0.005  # seconds
_PROOF_SECONDS, _PROOF_INTERVALS = 0.7, 4
_FASTEST_RADIO = 1.25  # times its sample rate
_DRIVER_BUFFER = 2**17  # samples that a radio may have ready at once
_HEAD_START = 0.5  # seconds by which a source's clock may have started before ours
_CLOCK_DRIFT = 1e-3


class Pace:
    """Watches the lag: the time that has passed, less the time that the samples so far span.

    A busy machine can deliver a recording at any average speed, the sample rate included, but its lag wanders. A
    radio's samples may be late and are never early, so its lag keeps coming back to the same least value. A source
    that `has_clock` needs no such proof, and only must not run well ahead of the sample rate.
    """

    def __init__(self, sample_rate: float, now: float, has_clock: bool = False) -> None:
        self.sample_rate = sample_rate
        self.is_live = False  # it may be a radio, so its samples should not be held up
        self.keeps_time = False  # it has proved to be one, and stays one through stalls and overflows
        self._has_clock, self._outran_clock = has_clock, False
        self._started_at = self._taken_at = self._interval_start = now
        self._spanned = 0.0
        self._least_lag = math.inf  # in this interval
        self._held_back = 0.0  # seconds of this interval for which samples were left waiting
        self._left_some = False
        self._history: deque[tuple[float, float]] = deque()  # each interval's end and least lag
        self._proof = now, 0.0  # when it came, and the least lag then

    def take(self, now: float, count: int, left: int) -> None:
        """The consumer takes `count` samples, and leaves `left` waiting."""
        if self._left_some:
            self._held_back += now - self._taken_at
        self._taken_at, self._left_some = now, left > 0
        if not (count or (self._has_clock and left)):
            return  # time counts only once samples follow it: the source may have ended
        self._spanned += count / self.sample_rate
        elapsed, buffered = now - self._started_at, _DRIVER_BUFFER / self.sample_rate
        lag = elapsed - self._spanned
        outruns_clock = self._spanned > _FASTEST_RADIO * elapsed + buffered
        if self._has_clock:
            self._outran_clock |= self._spanned > _FASTEST_RADIO * elapsed + buffered + _HEAD_START
            self.is_live = elapsed > _INTERVAL and not self._outran_clock
            self.keeps_time = self.is_live and not outruns_clock
            return
        if self.keeps_time:
            proved_at, least = self._proof
            if lag < least - buffered - _CLOCK_DRIFT * (now - proved_at):
                self._history.clear()
                self._outran_clock, self.is_live, self.keeps_time = True, False, False
            return
        if outruns_clock:
            self._outran_clock, self.is_live = True, False
        if now - self._interval_start >= _INTERVAL:
            self._end_interval(now)
        if not left:
            self._least_lag = min(self._least_lag, lag)

    def _end_interval(self, now: float) -> None:
        # While the source is held back, its pace is the consumer's own, or that of a sound card further on.
        was_free = self._held_back < (now - self._interval_start) / 2
        self._history.append((now, self._least_lag if was_free else math.inf))
        self._interval_start, self._least_lag, self._held_back = now, math.inf, 0.0
        while self._history[0][0] < now - max(_HISTORIES):
            self._history.popleft()
        for seconds in _HISTORIES:
            intervals = [(end, lag) for end, lag in self._history if end >= now - seconds]
            least = min(lag for _, lag in intervals)
            on_time = [end for end, lag in intervals if lag < least + _JITTER]
            mostly_free = 2 * sum(lag < math.inf for _, lag in intervals) > len(intervals)
            if mostly_free and len(on_time) >= _PROOF_INTERVALS and on_time[-1] - on_time[0] >= _PROOF_SECONDS:
                self.keeps_time, self._proof = True, (now, least)
        self.is_live |= self.keeps_time or (self._history[-1][1] < math.inf and not self._outran_clock)
