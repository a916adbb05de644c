"""Telling a live source from a recording by the pace of its samples."""

_MEMORY_SECONDS = 2.0  # of stream time
_LIVE_SHARE = 0.4
_SCHEDULING_JITTER = 0.005  # seconds
_CLOCK_TOLERANCE = 0.2


class Pace:
    """A recording has samples ready at once. A radio keeps its consumer waiting for much of the time that they span."""

    def __init__(self, sample_rate: float) -> None:
        self._sample_rate = sample_rate
        self._arrived_at: float | None = None
        self._idle_since = 0.0
        self._waited = self._elapsed = self._spanned = 0.0

    def arrive(self, samples: int, now: float) -> None:
        seconds = samples / self._sample_rate
        if self._arrived_at is not None:
            fading = _MEMORY_SECONDS / (_MEMORY_SECONDS + seconds)
            self._waited = self._waited * fading + now - self._idle_since
            self._elapsed = self._elapsed * fading + now - self._arrived_at
            self._spanned = self._spanned * fading + seconds
        self._arrived_at = now

    def go_idle(self, now: float) -> None:
        self._idle_since = now

    @property
    def is_live(self) -> bool:
        return self._waited > max(_LIVE_SHARE * self._spanned, _SCHEDULING_JITTER)

    @property
    def keeps_time(self) -> bool:
        """A recording on a slow disk keeps its consumer waiting too, but only a radio holds to the sample rate."""
        return abs(self._elapsed - self._spanned) < _CLOCK_TOLERANCE * self._spanned
