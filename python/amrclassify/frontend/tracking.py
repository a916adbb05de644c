"""Following each signal from one search to the next, through its pauses, until it ends."""

import logging
import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from amrclassify.frontend.boxes import BandIndex, Box, Detection, agreement, combined, overlap
from amrclassify.frontend.detector_settings import MOST_SIGNALS, Edges
from amrclassify.frontend.grouping import Group
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.frontend.track import FAINT, LEAK, VOICE_HERTZ, Track

_SETTLED = 1024  # the time-bandwidth product that shows what a new signal is made of
_KEYING = 48  # reciprocal bandwidths: a shorter gap is no pause
# Times a signal's power.
_STRONGER = 10.0  # a lobe with more must be judged before it continues the signal
_LOUDER = 300.0  # a burst with more is another sender's

_log = logging.getLogger("amrclassify")

# Takes lobes to search again, the time before which that is no use, and any track that they must be searched with.
Defer = Callable[[Group, float, int | None], None]


class News(NamedTuple):
    track: Track
    seen: Detection
    is_sideband: bool = False  # it belongs to sightings that have been given already


class Tracker:
    def __init__(self, scale: TimeScale) -> None:
        self.tracks: dict[int, Track] = {}
        self._scale = scale
        self._ended: list[Track] = []  # which a search may still reach
        self._numbers = count()
        self._has_warned = False

    @property
    def followed(self) -> list[Track]:
        return [track for track in self.tracks.values() if not track.is_passband]

    def claim(
        self, lobes: list[Detection], undecided: list[Box], earliest: int, now: int, hang_time: float | None
    ) -> list[Group]:
        """A group for each track since `earliest`, with the lobes that plainly continue it, and one for each other.

        `undecided` are the new signals that earlier searches deferred.
        """
        tracks = self.followed
        relevant = min([now, *(lobe.box.start for lobe in lobes), *(each.sightings[-1].box.start for each in tracks)])
        tracks += [track for track in self._ended if track.end > relevant and not track.is_passband]
        by_skirts = BandIndex([(*track.skirts, index) for index, track in enumerate(tracks)] if lobes else ())
        claimed: dict[int, list[Detection]] = {}
        groups = []
        for lobe in lobes:
            box = lobe.box
            near = [
                track
                for _, _, index in by_skirts.within(*box[2:])
                if (track := tracks[index]).start < box.end and (track.end > box.start or track.number in self.tracks)
            ]
            fitting = [
                (track, part) for track in near for part in track.parts if self._continues(lobe, track, part, hang_time)
            ]
            if fitting:
                track, (low, high) = max(fitting, key=lambda each: agreement(box[2:], each[1]))
                if lobe.power > LEAK * track.power * min(box.width / (high - low), 1):
                    claimed.setdefault(track.number, []).append(lobe)
                continue
            is_covered = any(lobe.power < track.power and track.has_covered(box, now) for track in near)
            if not is_covered or any(_is_same(box, other) for other in undecided):
                groups.append(Group([lobe]))
        for track in tracks:
            own = claimed.get(track.number, [])
            earlier = track.since(earliest) if track.searched_to == now else track.presumed(earliest)
            if own or earlier:
                groups.append(Group(own, track.number, earlier))
        return groups

    def _continues(self, lobe: Detection, track: Track, part: Edges, hang_time: float | None) -> bool:
        box, width, middle, share = lobe.box, part[1] - part[0], (part[0] + part[1]) / 2, lobe.power / track.power
        keying = min(_KEYING / width, math.inf if hang_time is None else hang_time * self._scale.second)
        if box.start > track.end + (keying if track.number in self.tracks else -box.duration / 2):
            return False
        blur = 1 / box.duration
        is_inside = abs(box.centre - middle) < 0.6 * width + blur and box.width < 2 * width + 4 * blur
        has_spread = box.low < middle < box.high and 0.5 < share < 2  # as FM's carrier does when the speaker begins
        most = _STRONGER if 3 * box.width > width else 2  # a part of a signal has no more power than the whole
        stands_on_it = track.snr < FAINT and lobe.snr >= 4 * (track.snr + 1)  # and so is another signal
        return (is_inside or has_spread) and share < most and not stands_on_it

    def update(
        self, groups: list[Group], now: int, last: bool, hang_time: float | None, defer: Defer
    ) -> Iterator[News]:
        """Yield what is new of each track. A new signal that has shown too little of itself is deferred."""
        new = [group.whole for group in groups if group.track is None]
        waiting = [] if last else [each for each in new if not self.is_settled(each.box, now)]
        for group in sorted((group for group in groups if group.lobes), key=lambda group: group.whole.box.start):
            whole = group.whole
            track = self._resumed(whole, hang_time) if group.track is None else self.tracks.get(group.track)
            if track and track.searched_to < now:  # what it has done meanwhile must be seen first
                for lobe in group.lobes:
                    defer(Group([lobe]), math.inf, track.number)
                continue
            if group.track is not None:
                earlier = combined(group.earlier).power if group.earlier else math.inf
                strongest = max(group.lobes, key=lambda lobe: lobe.power)
                is_greater = strongest.power > _STRONGER * earlier and max(whole.snr, strongest.snr) > FAINT
                if track and is_greater and not (track.is_slow and overlap(whole.box[2:], track.band) > 0):
                    track.revise()  # it was only a sideband of this
                    group = Group(group.lobes)
                    track.start = group.whole.box.start
                elif track is None and not is_greater:
                    continue
                elif track is None:  # what has ended was only a sideband of this
                    whole = (group := Group(group.lobes)).whole
            if track is None and (whole in waiting or self._awaits(whole, waiting, now)):
                defer(group, whole.box.start + _SETTLED / whole.box.width if whole in waiting else math.inf, None)
                continue
            track = track or self.open(whole.box.start, now)
            yield from self.extend(track, group)
            track.outline = group.whole

    def extend(self, track: Track, group: Group) -> Iterator[News]:
        band = group.whole.box[2:] if group.track is None else group.occupied
        main = [lobe for lobe in group.lobes if overlap(lobe.box[2:], band) > 0]
        seen_to = track.end
        yield from (News(track, new) for burst in _bursts(main) if (new := track.add(burst)))
        for lobe in group.lobes:
            if track.sightings and (lobe not in main or (lobe.box.start < seen_to and not _lies_in(lobe, track))):
                track.widen(lobe)
                yield News(track, lobe, is_sideband=True)

    def split(self, track: Track, groups: list[Group]) -> Iterator[News]:
        """The track goes on as the first of the signals that it has turned out to be."""
        first_band, reviewed_from = track.first_band, min(group.whole.box.start for group in groups)
        total, energy = sum(group.whole.energy for group in groups), track.energy
        track.revise()
        for index, group in enumerate(groups):
            box = group.whole.box
            was_on = overlap(box[2:], first_band) > 0 and box.start - reviewed_from < box.duration
            own = self.open(track.start if was_on else box.start, track.searched_to) if index else track
            yield from self.extend(own, group)
            own.energy, own.reviewed_at = energy * group.whole.energy / total, track.reviewed_at

    def open(self, start: int, now: int) -> Track:
        track = Track(next(self._numbers), start, self._scale.second, reviewed_at=start, searched_to=now)
        self.tracks[track.number] = track
        return track

    def close(self, now: int, last: bool, hang_time: float | None, deferred: list[Box]) -> list[Track]:
        """End and give the tracks that have been silent for their hang time, and the weakest past the limit."""

        def is_over(track: Track) -> bool:
            if track.searched_to < now or track.end >= now or (over := track.end + track.hang(hang_time)) >= now:
                return False
            return not any(box.start < over and overlap(box[2:], track.band) > 0 for box in deferred)

        ended = [self.tracks.pop(track.number) for track in list(self.tracks.values()) if last or is_over(track)]
        if len(self.tracks) > MOST_SIGNALS:
            weakest = sorted(self.tracks.values(), key=lambda track: track.power)[:-MOST_SIGNALS]
            ended += [self.tracks.pop(track.number) for track in weakest]
            if not self._has_warned:
                _log.warning("over %d signals are on at once, so the weakest are left out: watch a band", MOST_SIGNALS)
            self._has_warned = True
        self._ended = [track for track in self._ended + ended if track.end > now - self._scale.longest_delay]
        return ended

    def is_settled(self, box: Box, now: int) -> bool:
        """Whether a new signal has had time to show what it is made of."""
        return (now - box.start) * box.width > _SETTLED or self._is_overdue(box, now)

    def _is_overdue(self, box: Box, now: int) -> bool:
        return now - box.start > self._scale.history - 1.5 * self._scale.step

    def _awaits(self, seen: Detection, waiting: list[Detection], now: int) -> bool:
        """It may turn out to be part of a stronger neighbour that has not settled yet."""
        box = seen.box
        return not self._is_overdue(box, now) and any(
            other.power > seen.power
            and overlap(other.box[:2], box[:2]) > 0
            and -overlap(other.box[2:], box[2:]) < 2 * box.width + 16 * other.box.width
            for other in waiting
        )

    def _resumed(self, seen: Detection, hang_time: float | None) -> Track | None:
        """The track that this is another burst of."""
        box, best, best_likeness = seen.box, None, 0.0
        for track in self.tracks.values():
            if track.is_passband or box.high <= track.skirts[0] or box.low >= track.skirts[1]:
                continue
            if box.end <= track.start or box.start - track.end > track.hang(hang_time):
                continue
            if (track.snr < FAINT and seen.snr > max(FAINT, 4 * track.snr)) or seen.power > _LOUDER * track.power:
                continue
            blur = 2 / min(box.duration, track.end - track.start)
            likeness = agreement((box.low - blur, box.high + blur), (track.band[0] - blur, track.band[1] + blur))
            if track.is_slow:  # syllables differ in width and in pitch
                fits = (max(box.high, track.band[1]) - min(box.low, track.band[0])) * track.second < VOICE_HERTZ
                fits = fits and likeness > 0.05 and not (track.hole and track.hole[0] < box.centre < track.hole[1])
            else:
                is_centred = abs(box.centre - sum(track.band) / 2) < 0.15 * max(box.width, track.width) + blur
                is_as_strong = 1 / _STRONGER < seen.power / track.power < _STRONGER
                fits = likeness > 0.6 or (is_centred and is_as_strong and not track.hole)
            if fits and likeness > best_likeness:
                best, best_likeness = track, likeness
        return best


def _is_same(box: Box, other: Box) -> bool:
    return agreement(box[2:], other[2:]) > 0.6 and agreement(box[:2], other[:2]) > 0.6


def _lies_in(lobe: Detection, track: Track) -> bool:
    return track.band[0] <= lobe.box.centre <= track.band[1]


def _bursts(lobes: list[Detection]) -> Iterator[Detection]:
    """Lobes that overlap in time, together."""
    run: list[Detection] = []
    end = 0
    for lobe in sorted(lobes, key=lambda lobe: lobe.box.start):
        if run and lobe.box.start >= end:
            yield combined(run)
            run = []
        run.append(lobe)
        end = max(end, lobe.box.end)
    if run:
        yield combined(run)
