"""Telling a live source from a recording by the pace of its samples."""

_MEMORY_SECONDS = 2.0  # of stream time
_LIVE_SHARE = 0.4
_SCHEDULING_JITTER = 0.005  # seconds


class Pace:
    """A recording has samples ready at once. A radio keeps its consumer waiting for much of the time that they span."""

    def __init__(self, sample_rate: float) -> None:
        self._sample_rate = sample_rate
        self._waited = 0.0
        self._spanned = 0.0

    def record(self, samples: int, waited: float) -> None:
        """`samples` came after `waited` seconds in which the consumer had nothing to do."""
        seconds = samples / self._sample_rate
        fading = _MEMORY_SECONDS / (_MEMORY_SECONDS + seconds)
        self._waited = self._waited * fading + waited
        self._spanned = self._spanned * fading + seconds

    @property
    def is_live(self) -> bool:
        return self._waited > max(_LIVE_SHARE * self._spanned, _SCHEDULING_JITTER)
