"""Following each signal from one search to the next, and deciding when it has given enough to classify."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from amrclassify.frontend.detection import GAP_POWER, Detection
from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.spectrum import runs

# A pause ends a signal once it lasts this many reciprocal bandwidths, within these limits in frames.
_PAUSE = 256
_SHORTEST_PAUSE = 16
_LONGEST_PAUSE = 256
_FULL_PIECES = 3  # after this many, one bag each is enough to keep a label up to date
_DOZE = 1024  # frames


@dataclass(frozen=True)
class Piece:
    """The frames of one track that have not been classified yet. A track's last piece may have none."""

    track: int
    detection: Detection  # the strongest among them
    frames: np.ndarray
    power: np.ndarray
    last: bool
    bags: int  # the most that it may give


@dataclass(eq=False)
class _Track:
    number: int
    latest: Detection
    end: int = 0  # frame after the last one in which it was on
    pieces: int = 0
    level: float = 0.0  # the mean power of its last piece
    dozes_until: int = 0
    pending: list[tuple[Detection, np.ndarray, np.ndarray]] = field(default_factory=list)  # with frames and power


class Tracker:
    def __init__(self, settings: FrontEndSettings) -> None:
        self._settings = settings
        self._tracks: list[_Track] = []
        self._numbers = count()

    def update(self, detections: list[Detection], first: int, end: int) -> Iterator[Piece]:
        """Take in the new frames `first` to `end`, which are the last ones of each detection."""
        unclaimed = list(self._tracks)
        for detection in sorted(detections, key=lambda detection: -detection.power.sum()):
            power = detection.power[first - end :]
            bursts = runs(power > 0, self._pause(detection))
            nearby = (track for track in unclaimed if track.latest.band[0] - 2 < detection.band[1])
            nearby = (track for track in nearby if detection.band[0] - 2 < track.latest.band[1])
            track = max(nearby, key=lambda track: _overlap(track.latest, detection), default=None)
            if bursts and track and _overlap(track.latest, detection) > 0:
                unclaimed.remove(track)
            else:
                track = None
            for start, stop in bursts:
                if track and first + start - track.end > max(self._pause(track.latest), self._pause(detection)):
                    yield self._close(track)
                    track = None
                if track is None:
                    # The stream's last few frames were searched with earlier ones, whose signals are known.
                    if not start and end - first < _SHORTEST_PAUSE < len(detection.power) and _was_on(detection, power):
                        continue
                    track = _Track(next(self._numbers), detection)
                    self._tracks.append(track)
                on = start + np.flatnonzero(power[start:stop])
                track.latest, track.end = detection, first + stop
                track.pending.append((detection, first + on, power[on]))
        for track in list(self._tracks):
            if end - track.end > self._pause(track.latest):
                yield self._close(track)
            elif track.pending and end < track.dozes_until and _is_unchanged(track):
                track.pending = []
            elif track.pending and self._has_enough(track, end):
                yield self._cut(track, last=False)

    def doze(self, number: int) -> None:
        """Give no piece of this track for a while, unless its power changes."""
        for track in self._tracks:
            if track.number == number:
                track.dozes_until = track.end + _DOZE

    def finish(self) -> list[Piece]:
        return [self._close(track) for track in list(self._tracks)]

    def _close(self, track: _Track) -> Piece:
        self._tracks.remove(track)
        return self._cut(track, last=True)

    def _cut(self, track: _Track, last: bool) -> Piece:
        pending, track.pending = track.pending, []
        track.pieces += 1
        track.dozes_until = 0
        bags = self._settings.segment_bags if track.pieces <= _FULL_PIECES else 1
        if not pending:
            return Piece(track.number, track.latest, np.empty(0, int), np.empty(0), last, bags)
        frames, power = (np.concatenate([part[column] for part in pending]) for column in (1, 2))
        on, track.level = power >= GAP_POWER * power.max(), float(power.mean())
        strongest = max(pending, key=lambda part: part[2].sum())[0]
        return Piece(track.number, strongest, frames[on], power[on], last, bags)

    def _pause(self, detection: Detection) -> int:
        return int(min(max(_PAUSE * 2 / detection.width, _SHORTEST_PAUSE), _LONGEST_PAUSE))

    def _has_enough(self, track: _Track, now: int) -> bool:
        # The first decision comes early; later ones can wait for full bags.
        settings = self._settings
        share = 1.0 if track.pieces else 0.25
        windows = sum(len(frames) * windows_per_frame(found.width, settings) for found, frames, _ in track.pending)
        waited = now - track.pending[0][1][0]
        full = settings.segment_bags * settings.bag_windows
        return bool(windows >= share * full or waited >= share * settings.longest_segment_frames)


def windows_per_frame(bins: float, settings: FrontEndSettings) -> float:
    """How many conditioned windows each frame of a signal this wide gives."""
    return bins / 2 / settings.occupancy / WINDOW


def _is_unchanged(track: _Track) -> bool:
    power = track.pending[-1][2]
    return bool(abs(power.mean() - track.level) < 0.1 * track.level and power.max() < 1.6 * track.level)


def _was_on(detection: Detection, new: np.ndarray) -> bool:
    return bool(detection.power[-len(new) - _SHORTEST_PAUSE // 2 : -len(new)].all())


def _overlap(earlier: Detection, later: Detection) -> float:
    """The shared part of two bands, over their whole span; not above zero if they are different signals."""
    narrow, wide = sorted([earlier, later], key=lambda detection: detection.width)
    if wide.region.flat and wide.width > 2 * narrow.width:
        return 0.0
    shared = min(earlier.band[1], later.band[1]) - max(earlier.band[0], later.band[0]) + 2
    return shared / (earlier.width + later.width + 4 - shared)
