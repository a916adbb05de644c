"""One signal as the tracker knows it: where it has lately been, and how long a pause it may make."""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field, replace

from amrclassify.frontend.boxes import Box, Detection, hole_between, overlap
from amrclassify.frontend.detector_settings import Edges

FAINT = 4.0  # SNR: so little may be no more than a swell of the noise
LEAK = 0.01  # of a signal's power: what is left in its band while it is off
VOICE_HERTZ = 4000.0

# A pause ends a signal once it lasts this many reciprocal bandwidths, as an idle TDMA frame does not...
_HANG = 1024
_DATA_HANG_SECONDS = 0.2  # ...or this long
_SPEECH_HANG_SECONDS = 2.0  # for a voice, or for what is as slow as Morse
_SLOW_HERTZ = 200.0
_UNEVEN = 0.6  # speech's typical level, over its loud one
_REMEMBERED = 16  # sightings


@dataclass(eq=False)
class Track:
    number: int
    start: int
    second: float  # samples
    end: int = 0
    energy: float = 0.0  # since it began, at the stream's own gain
    sightings: deque[Detection] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    band: Edges = (0.0, 0.0)  # that it has lately occupied
    first_band: Edges = (0.0, 0.0)
    hole: Edges | None = None  # a great part of that which it leaves empty, as wide FSK does
    skirts: Edges = (0.0, 0.0)
    power: float = 0.0  # while on
    envelope: deque[float] = field(default_factory=lambda: deque(maxlen=256))  # of a narrow one, per frame
    is_passband: bool = False
    revision: int = 0  # how often it has turned out to be another signal than it seemed
    doubt: float = 0.0  # the log odds that it is two signals
    reviewed_at: int = 0
    is_sure: bool = False  # the model is, of its label
    searched_to: int = 0
    heard_to: int = 0  # its band has held power up to here, which may be later than the last search
    outline: Detection | None = None  # all that it had lately done, at the last search
    _is_slow: bool | None = None

    @property
    def width(self) -> float:
        return self.band[1] - self.band[0]

    @property
    def parts(self) -> list[Edges]:
        return [(self.band[0], self.hole[0]), (self.hole[1], self.band[1])] if self.hole else [self.band]

    @property
    def snr(self) -> float:
        return self.power / (
            self.sightings[-1].noise * (self.width - (self.hole[1] - self.hole[0] if self.hole else 0))
        )

    @property
    def is_slow(self) -> bool:
        """Morse or speech, whose pauses are long. Data keeps one level while it is on, and syllables swell and fade."""
        if self._is_slow is None:
            self._is_slow = self._seems_slow()
        return self._is_slow

    def add_levels(self, levels: list[float]) -> None:
        self.envelope.extend(levels)
        self._is_slow = None

    def _seems_slow(self) -> bool:
        hertz = self.width * self.second
        if hertz < _SLOW_HERTZ or hertz > VOICE_HERTZ or len(self.envelope) < 4:
            return hertz < _SLOW_HERTZ
        levels = sorted(self.envelope)
        loud = levels[-1 - len(levels) // 10]
        levels = levels[bisect_right(levels, 2 * LEAK * loud) :]
        return bool(levels) and levels[len(levels) // 2] < _UNEVEN * loud

    def hang(self, hang_time: float | None) -> float:
        """The samples of silence that end it. `hang_time` is the user's, in seconds."""
        if hang_time is None and self.is_slow:
            return _SPEECH_HANG_SECONDS * self.second
        return hang_of_data(self.width, self.second, hang_time)

    def presumed(self, earliest: int) -> list[Detection]:
        """What it has done since `earliest`, as far as can be told without a search."""
        outline = self.outline or self.sightings[-1]
        start, end = max(outline.box.start, earliest), max(outline.box.end, self.heard_to)
        return [outline.during(start, end)] if start < end else []

    def since(self, earliest: int) -> list[Detection]:
        return [each.after(earliest) for each in self.sightings if each.box.end > earliest]

    def has_covered(self, box: Box, now: int) -> bool:
        """Whether a box that a search has reached back for was part of this signal when it was first searched."""
        around = (each for each in self.sightings if each.skirts[0] < box.centre < each.skirts[1])
        covered = sum(max(overlap(each.box[:2], box[:2]), 0) for each in around)
        is_over = box.end < now and box.start + box.end < 2 * self.end + 4 / box.width
        return is_over and covered > min(box.duration, self.end - self.start) / 2

    def add(self, seen: Detection) -> Detection | None:
        """Take in a sighting, and give the part of it that is new."""
        is_leak = self.sightings and (seen.power < LEAK * self.power or seen.snr < min(FAINT, self.snr / 4))
        if seen.box.end <= self.end or is_leak:
            return None
        new = seen.after(self.end)
        self.first_band = self.first_band if self.sightings else new.box[2:]
        self.sightings.append(new)
        self.end = new.box.end
        self._measure()
        return new

    def widen(self, lobe: Detection) -> None:
        """Take in a sideband, which may have been found after the rest."""
        self.sightings = deque(widened(list(self.sightings), lobe), _REMEMBERED)
        self._measure()

    def revise(self) -> None:
        """Forget what it seemed to be."""
        self.sightings.clear()
        self.envelope.clear()
        self.end, self.doubt, self.outline = 0, 0.0, None
        self.revision += 1

    def _measure(self) -> None:
        self._is_slow = None
        least = LEAK * max(each.energy for each in self.sightings)
        recent = [each for each in self.sightings if each.energy >= least]
        # One odd sighting among many does not move an edge.
        rank = len(recent) // 6
        low, high = sorted(each.box.low for each in recent)[rank], sorted(each.box.high for each in recent)[-1 - rank]
        self.band, self.hole = (low, high), hole_between([part for each in recent for part in each.parts], (low, high))
        self.skirts = min(each.skirts[0] for each in recent), max(each.skirts[1] for each in recent)
        self.power = sum(each.energy for each in recent) / sum(each.box.duration for each in recent)


def hang_of_data(width: float, second: float, hang_time: float | None) -> float:
    """The samples of silence that end a signal of this width, unless it is as slow as speech."""
    if hang_time is not None:
        return max(hang_time * second, 4 / width)
    return min(_HANG / width, _DATA_HANG_SECONDS * second)


def widened(sightings: list[Detection], lobe: Detection) -> list[Detection]:
    """Those that were on with a lobe get its band among their skirts."""
    return [
        replace(each, skirts=(min(each.skirts[0], lobe.skirts[0]), max(each.skirts[1], lobe.skirts[1])))
        if overlap(each.box[:2], lobe.box[:2]) > 0
        else each
        for each in sightings
    ]
