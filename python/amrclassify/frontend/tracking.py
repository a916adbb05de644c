"""Following each signal from one search to the next, through its pauses, until it ends."""

import logging
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from amrclassify.frontend.boxes import Box, Detection, agreement, combined, overlap
from amrclassify.frontend.detector_settings import MOST_SIGNALS
from amrclassify.frontend.grouping import Group
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.frontend.track import FAINT, LEAK, VOICE_HERTZ, Track

_SETTLED = 1024  # the time-bandwidth product that shows what a new signal is made of
_KEYING = 48  # reciprocal bandwidths: a shorter gap is no pause
# Times a signal's power.
_STRONGER = 10.0  # a lobe with more must be judged before it continues the signal
_LOUDER = 300.0  # a burst with more is another sender's

_log = logging.getLogger("amrclassify")


class News(NamedTuple):
    track: Track
    seen: Detection
    is_sideband: bool = False  # it belongs to sightings that have been given already


class Tracker:
    def __init__(self, scale: TimeScale) -> None:
        self.tracks: dict[int, Track] = {}
        self._scale = scale
        self._ended: list[Track] = []  # which a search may still reach
        self._put_off: list[Box] = []  # new signals that the last search left undecided
        self._numbers = count()
        self._has_warned = False

    def bands(self) -> np.ndarray:
        """A row of (low, high, is clear of the noise) for each part of each signal."""
        tracks = [track for track in self.tracks.values() if not track.is_passband]
        return np.array([(*part, track.snr > FAINT) for track in tracks for part in track.parts]).reshape(-1, 3)

    def claim(self, lobes: list[Detection], earliest: int, now: int, hang_time: float | None) -> list[Group]:
        """A group for each track since `earliest`, with the lobes that plainly continue it, and one for each other."""
        tracks = [track for track in (*self.tracks.values(), *self._ended) if not track.is_passband]
        owners = [track for track in tracks for _ in track.parts]
        if not owners:
            return [Group([lobe]) for lobe in lobes]
        low, high = np.array([part for track in tracks for part in track.parts]).T
        start, end, skirt_low, skirt_high, power, snr, is_open = np.array(
            [(each.start, each.end, *each.skirts, each.power, each.snr, each.number in self.tracks) for each in owners]
        ).T
        width, middle = high - low, (low + high) / 2
        keying = np.minimum(_KEYING / width, np.inf if hang_time is None else hang_time * self._scale.second)
        # What stands clear on a faint track is another signal.
        clearest = np.where(snr < FAINT, 4 * (snr + 1), np.inf)
        claimed: dict[int, list[Detection]] = {}
        groups = []
        for lobe in lobes:
            box = lobe.box
            near = np.flatnonzero((skirt_low < box.high) & (box.low < skirt_high) & (start < box.end))
            fitting = {}
            for index in near.tolist():
                blur, share = 1 / box.duration, lobe.power / power[index]
                is_during = box.start <= end[index] + (keying[index] if is_open[index] else -box.duration / 2)
                is_inside = abs(box.centre - middle[index]) < 0.6 * width[index] + blur
                # FM spreads its carrier's power when the speaker begins.
                has_spread = box.low < middle[index] < box.high and 0.5 < share < 2
                is_alike = (is_inside and box.width < 2 * width[index] + 4 * blur) or has_spread
                # A part of a signal has no more power than the whole.
                most = _STRONGER if 3 * box.width > width[index] else 2
                if is_during and is_alike and share < most and lobe.snr < clearest[index]:
                    fitting[index] = agreement(box[2:], (low[index], high[index]))
            if fitting:
                best = max(fitting, key=fitting.__getitem__)
                if lobe.power > LEAK * power[best] * min(box.width / width[best], 1):
                    claimed.setdefault(owners[best].number, []).append(lobe)
                continue
            is_covered = any(lobe.power < power[index] and owners[index].has_covered(box, now) for index in near)
            if not is_covered or any(_is_same(box, other) for other in self._put_off):
                groups.append(Group([lobe]))
        for track in tracks:
            own, earlier = claimed.get(track.number, []), track.since(earliest)
            if own or earlier:
                groups.append(Group(own, track.number, earlier))
        return groups

    def update(
        self, groups: list[Group], now: int, last: bool, hang_time: float | None, deferred: list[Box]
    ) -> Iterator[News]:
        """Yield what is new of each track. A new signal that has shown too little of itself goes to `deferred`."""
        new = [group.whole for group in groups if group.track is None]
        self._put_off = []
        waiting = [] if last else [each for each in new if not self.is_settled(each.box, now)]
        for group in sorted((group for group in groups if group.lobes), key=lambda group: group.whole.box.start):
            whole = group.whole
            if group.track is None:
                track = self._resumed(whole, hang_time)
            else:
                track = self.tracks.get(group.track)
                earlier = combined(group.earlier).power if group.earlier else np.inf
                is_greater = max(lobe.power for lobe in group.lobes) > _STRONGER * earlier and whole.snr > FAINT
                if track and is_greater and not (track.is_slow and overlap(whole.box[2:], track.band) > 0):
                    track.revise()  # it was only a sideband of this
                    group = Group(group.lobes)
                    track.start = group.whole.box.start
                elif track is None and not is_greater:
                    continue
            if track is None and (whole in waiting or self._awaits(whole, waiting, now)):
                deferred.append(Box(*whole.box[:2], *whole.skirts))
                self._put_off.append(whole.box)
                continue
            yield from self.extend(track or self.open(whole.box.start), group)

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
            own = self.open(track.start if was_on else box.start) if index else track
            yield from self.extend(own, group)
            own.energy, own.reviewed_at = energy * group.whole.energy / total, track.reviewed_at

    def open(self, start: int) -> Track:
        track = Track(next(self._numbers), start, self._scale.second, reviewed_at=start)
        self.tracks[track.number] = track
        return track

    def close(self, now: int, last: bool, hang_time: float | None, deferred: list[Box]) -> list[Track]:
        """End and give the tracks that have been silent for their hang time, and the weakest past the limit."""

        def is_over(track: Track) -> bool:
            if track.end >= now or (over := track.end + track.hang(hang_time)) >= now:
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
