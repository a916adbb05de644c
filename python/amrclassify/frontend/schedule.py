"""How often a track is classified, and how much work each of its segments gets."""

from dataclasses import dataclass

_EAGER_SEGMENTS = 3  # after this many, one bag at a time is enough to keep a label up to date
_LATER_SECONDS, _SETTLED_SECONDS = 0.19, 0.6  # the least that a segment spans after those, and once it has settled
_FEATURED_SEGMENTS, _FEATURED_AGAIN = 2, 6  # the first few, and then one in so many
# Of a segment, and of one whose label is sure. Training encodes 8 windows of each bag.
_ENCODED_WINDOWS, _SURE_WINDOWS = 16, 8
_PREFIX_TRIES = 8  # since the test is costly


@dataclass(eq=False)
class Schedule:
    """One track's. The pipeline sets the last two fields, which are all that flows back to the front end."""

    segments: int = 0  # full ones
    has_prefix: bool = False  # OFDM's, of which one sighting is proof
    prefix_tries: int = 0
    is_sure: bool = False  # of its label
    is_settled: bool = False  # its label, measurements and system; it is now only watched for a change

    @property
    def is_eager(self) -> bool:
        return self.segments < _EAGER_SEGMENTS and not self.is_settled

    @property
    def shortest_seconds(self) -> float:
        """That its next full segment spans."""
        return _SETTLED_SECONDS if self.is_settled else 0.0 if self.is_eager else _LATER_SECONDS

    @property
    def wants_features(self) -> bool:
        """Whether the next segment is worth the time that its expert features take."""
        return (self.segments < _FEATURED_SEGMENTS and not self.is_sure) or not self.segments % _FEATURED_AGAIN

    @property
    def wants_prefix_test(self) -> bool:
        return not self.has_prefix and self.prefix_tries < _PREFIX_TRIES

    def encoded_windows(self, is_peaky: bool, is_preview: bool) -> int | None:
        """The most of a segment that go through the model's encoder; None for all.

        A peaky signal's windows differ from each other, and a label that is still in doubt needs all the evidence.
        """
        if self.is_sure:
            return _ENCODED_WINDOWS if is_peaky else _SURE_WINDOWS
        return _ENCODED_WINDOWS if is_preview or not (is_peaky or self.segments) else None

    def restart(self) -> None:
        """Another signal has taken the track over, and has had one segment."""
        self.segments, self.prefix_tries = 1, 0
        self.has_prefix = self.is_sure = self.is_settled = False
