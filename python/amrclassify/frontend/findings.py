"""What the front end hands on after each step. Times are offsets in the stream."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from amrclassify.frontend.boxes import Box
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.conditioning import Conditioned
from amrclassify.frontend.grouping import Link
from amrclassify.frontend.schedule import Schedule


@dataclass(frozen=True)
class Segment:
    """A stretch of one track, ready for a model."""

    track: int
    start: int
    end: int  # exclusive
    energy: float  # above the noise
    conditioned: Conditioned
    is_full: bool  # if not, the track's next segment covers this stretch again
    is_passband: bool  # so flat and steady that it may be the receiver's noise
    revision: int  # when this changes, the track's earlier segments were of something else
    expert: np.ndarray | None  # its expert features, if the model takes them and they are due
    # The track's last second or so, at a little over its bandwidth. It is costly, and works only until the next step.
    recent_baseband: Callable[[], Baseband | None]
    gain: float = 1.0  # times a power in `conditioned.samples`, gives that power in the stream
    is_audio: bool = False  # the stream is real, as a receiver's audio is
    is_demodulated: bool = False  # it was an FM discriminator's audio, so its true deviation and width are not known
    noise_density: float = 0.0  # per cycle per input sample, at the scale of `conditioned.samples`
    # The end of this stretch in a band of the given width, but short of any neighbour. It works until the next step.
    wider_baseband: Callable[[float], Baseband | None] = lambda width: None
    audio_measures: tuple[float, float, float] | None = None  # the frequency, width and SNR of that audio, to report
    is_preview: bool = False  # it is brief, and only for an early label; a later segment is sure to cover it
    encoded_windows: int | None = None  # the most that need go through the model's encoder
    schedule: Schedule = field(default_factory=Schedule)  # its track's

    @property
    def classified(self) -> tuple[float, float]:
        """The start and end of the part of it that was conditioned."""
        seen = self.conditioned
        first = min(max(self.start + seen.samples_start, self.start), self.end - 1)
        return first, min(first + len(seen.samples) / seen.samples_rate, self.end)


@dataclass(frozen=True)
class Progress:
    """How far a track has got."""

    track: int
    start: int
    end: int
    energy: float
    has_ended: bool


@dataclass
class Findings:
    segments: list[Segment] = field(default_factory=list)
    tracks: list[Progress] = field(default_factory=list)
    is_audio: bool = False
    # For a `DetectorTrace`.
    lobes: list[Box] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    floor: np.ndarray | None = None
