"""Telling a live source from a recording by the pace of its samples."""

_MEMORY_SECONDS = 2.0  # of stream time
_FULL = 0.75  # of the buffer: sources write in lumps, so one may be held up before it is quite full
_BECOMES_LIVE, _STAYS_LIVE = 0.7, 0.4  # the source's own time, over the time that its samples span
_SCHEDULING_JITTER = 0.005, 0.03  # seconds, at least and at most
_LONGEST_START = 0.1  # seconds; more than that before the first sample is set-up, not pace
_CLOCK_TOLERANCE = 0.2
_PROOF_SECONDS = 1.0


class Pace:
    """Times a source only while it has room to write, so that a slow consumer cannot hide its pace.

    A recording fills its consumer's buffer of `capacity` samples at once. A radio takes as long as the samples span.
    """

    def __init__(self, sample_rate: float, capacity: int, now: float) -> None:
        self.sample_rate = sample_rate
        self.is_live = False
        self._capacity = capacity
        self._proven = False
        self._own = self._elapsed = self._spanned = 0.0
        self.resume(now)

    def resume(self, now: float) -> None:
        """The stream starts, or goes on after a pause."""
        self._arrived_at: float | None = None
        self._left_at, self._left, self._taken = now, 0, 0

    def look(self, now: float, backlog: int) -> None:
        """The consumer finds `backlog` samples in the buffer."""
        if backlog <= self._left:
            return  # time counts only once samples follow it: the source may have ended
        if self._arrived_at is None:
            own, elapsed = min(now - self._left_at, _LONGEST_START), 0.0
        else:
            own = elapsed = now - self._arrived_at
            if backlog + self._taken >= _FULL * self._capacity:
                own = 0.0 if self._left else now - self._left_at
        spanned = (backlog - self._left) / self.sample_rate
        fading = _MEMORY_SECONDS / (_MEMORY_SECONDS + spanned)
        self._own = self._own * fading + own
        self._elapsed = self._elapsed * fading + elapsed
        self._spanned = self._spanned * fading + spanned
        self._arrived_at, self._left, self._taken = now, backlog, 0
        self._judge()

    def take(self, now: float, count: int) -> None:
        """The consumer takes `count` of them, and turns away."""
        self._left_at, self._left, self._taken = now, self._left - count, self._taken + count

    @property
    def keeps_time(self) -> bool:
        """A recording on a slow disk keeps its consumer waiting too, but only a radio holds to the sample rate."""
        return self._proven or (self.is_live and abs(self._elapsed - self._spanned) < _CLOCK_TOLERANCE * self._spanned)

    def _judge(self) -> None:
        # A radio that has proved itself stays one through stalls and overflows, until it outruns the clock.
        self._proven = self.keeps_time and _PROOF_SECONDS < self._spanned < 2 * self._elapsed
        least, most = _SCHEDULING_JITTER
        jitter = min(max(least, self._capacity / self.sample_rate / 2), most)
        share = _STAYS_LIVE if self.is_live else _BECOMES_LIVE
        self.is_live = self._proven or self._own > max(share * self._spanned, jitter)
