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


@dataclass(frozen=True)
class Piece:
    """The frames of one track that have not been classified yet. A track's last piece may have none."""

    track: int
    detection: Detection  # the strongest among them
    frames: np.ndarray
    power: np.ndarray
    last: bool


@dataclass(eq=False)
class _Track:
    number: int
    latest: Detection
    end: int = 0  # frame after the last one in which it was on
    pieces: int = 0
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
            track = max(unclaimed, key=lambda track: _overlap(track.latest, detection), default=None)
            if bursts and track and _overlap(track.latest, detection) > 0:
                unclaimed.remove(track)
            else:
                track = None
            for start, stop in bursts:
                if track and first + start - track.end > max(self._pause(track.latest), self._pause(detection)):
                    yield self._close(track)
                    track = None
                if track is None:
                    track = _Track(next(self._numbers), detection)
                    self._tracks.append(track)
                on = start + np.flatnonzero(power[start:stop])
                track.latest, track.end = detection, first + stop
                track.pending.append((detection, first + on, power[on]))
        for track in list(self._tracks):
            if end - track.end > self._pause(track.latest):
                yield self._close(track)
            elif track.pending and self._has_enough(track, end):
                yield _cut(track, last=False)

    def finish(self) -> list[Piece]:
        return [self._close(track) for track in list(self._tracks)]

    def _close(self, track: _Track) -> Piece:
        self._tracks.remove(track)
        return _cut(track, last=True)

    def _pause(self, detection: Detection) -> int:
        return int(np.clip(_PAUSE * 2 / _width(detection), _SHORTEST_PAUSE, _LONGEST_PAUSE))

    def _has_enough(self, track: _Track, now: int) -> bool:
        # The first decision comes early; later ones can wait for full bags.
        settings = self._settings
        share = 1.0 if track.pieces else 0.25
        windows = sum(len(frames) * windows_per_frame(_width(found), settings) for found, frames, _ in track.pending)
        waited = now - track.pending[0][1][0]
        full = settings.segment_bags * settings.bag_windows
        return bool(windows >= share * full or waited >= share * settings.longest_segment_frames)


def windows_per_frame(bins: float, settings: FrontEndSettings) -> float:
    """How many conditioned windows each frame of a signal this wide gives."""
    return bins / 2 / settings.occupancy / WINDOW


def _cut(track: _Track, last: bool) -> Piece:
    pending, track.pending = track.pending, []
    track.pieces += 1
    if not pending:
        return Piece(track.number, track.latest, np.empty(0, int), np.empty(0), last)
    frames, power = (np.concatenate([part[column] for part in pending]) for column in (1, 2))
    on = power >= GAP_POWER * power.max()
    return Piece(track.number, max(pending, key=lambda part: part[2].sum())[0], frames[on], power[on], last)


def _width(detection: Detection) -> float:
    return max(detection.band[1] - detection.band[0], 1.0)


def _overlap(earlier: Detection, later: Detection) -> float:
    """The shared part of two bands, over their whole span; not above zero if they are different signals."""
    narrow, wide = sorted([earlier, later], key=_width)
    if wide.region.flat and _width(wide) > 2 * _width(narrow):
        return 0.0
    shared = min(earlier.band[1], later.band[1]) - max(earlier.band[0], later.band[0]) + 2
    return shared / (_width(earlier) + _width(later) + 4 - shared)
