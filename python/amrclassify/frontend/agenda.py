"""Which boxes to search now, and which can wait.

Whatever is new is searched at the end of its step. A signal that is being followed is searched only every few steps,
over all the time since. Either is searched within a step once it has ended, so that its Result comes promptly.
"""

import math

import numpy as np

from amrclassify.frontend import review
from amrclassify.frontend.boxes import BandIndex, Box
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.detection import Alarmed, Detector
from amrclassify.frontend.detector_settings import Edges, Watch
from amrclassify.frontend.grouping import Group
from amrclassify.frontend.regions import Region, Request, regions_of, search_boxes, spread_due
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.frontend.track import Track, hang_of_data

_FOLLOWED = 64  # the least time-bandwidth product in which a known signal is looked for
_WIDE = 8192  # time-bandwidth product of a step: with more, a signal costs as much whenever it is searched
_WIDE_IN_DOUBT = 2048  # and with more, each search gives the model another segment
_ACCOUNTED = 0.5  # of an alarm's width
_OVER = 8  # reciprocal bandwidths of silence
_NEAR = 8  # widths
_HEARD = 0.1  # of a signal's power


class Agenda:
    def __init__(self, scale: TimeScale) -> None:
        self.step_start = 0  # where the stream's searchable part ended when the last step did
        self._scale = scale
        self._waiting: list[Request] = []
        self._warnings: list[Request] = []
        self._now = 0
        self.follow([])

    def follow(self, tracks: list[Track]) -> None:
        """Call whenever the tracks have changed."""
        self._tracks = tracks
        # A signal accounts for the alarms on its skirts and just beside them, which are its splatter.
        spare = 3 / self._scale.hop
        self._surroundings = BandIndex(
            (1.5 * low - 0.5 * high - spare, 1.5 * high - 0.5 * low + spare, track.number)
            for track in tracks
            for low, high in [track.skirts]
        )
        self._listened = [self._band_and_power(track.band, track.power, track.sightings[-1].noise) for track in tracks]

    def defer(self, group: Group, ready_at: float, track: int | None) -> None:
        """Search it again, with whatever follows it. See `tracking.Defer`."""
        whole, now = group.whole, self._now
        is_over = (now - whole.box.end) * whole.box.width > _OVER
        tracks = () if track is None else (track,)
        request = Request(*whole.skirts, *whole.box[:2], now, math.inf, tracks, False, group, ready_at, is_over)
        self._waiting.append(request)

    def deferred(self) -> list[Box]:
        return [Box(each.start, each.end, each.low, each.high) for each in self._waiting if each.deferred]

    def due(
        self, alarmed: Alarmed, detector: Detector, last: bool, ends_a_step: bool, watch: Watch
    ) -> list[tuple[Region, Box]]:
        """What to search in the stream as it now stands. The tracks in it are marked as searched."""
        stream, scale, hang_time = detector.stream, self._scale, watch.settings.hang_time
        self._listen(stream)
        self._take(alarmed, stream.received - scale.history)
        now = self._now = stream.end
        due = {each.number for each in self._tracks if now - each.heard_to > each.hang(hang_time)}
        if ends_a_step:
            self.step_start = now
            due.update(
                each.number
                for each in self._tracks
                if each.width * scale.step > (_WIDE if each.is_sure else _WIDE_IN_DOUBT)
                or review.is_due(each, now, scale)
                or not watch.allows(sum(each.band) / 2)
            )
        else:
            is_floor_a_guess = stream.received < scale.step
            has_ended = due or any(self._has_ended(each, hang_time) for each in self._warnings + self._waiting)
            if is_floor_a_guess or not has_ended:
                return []

        requests = [each for each in self._waiting + ([] if ends_a_step else self._warnings) if each.start < now]
        regions = regions_of(requests + [each for track in self._tracks for each in self._requests_of(track)])
        if ends_a_step:
            # A long search averages a weak voice's syllables away, and audio costs little.
            is_revisit = last or detector.is_audio or stream.received % scale.revisit < scale.step
            numbers = {each.number for each in self._tracks}
            for region in regions:
                region.is_due = is_revisit or region.new_until is not None or not region.tracks <= numbers
        else:
            self._mark_ended(regions, hang_time)
        searched = spread_due(regions, due)
        for track in self._tracks:
            track.searched_to = now if track.number in searched else track.searched_to
        done = {each for region in regions if region.is_due for each in region.requests}
        self._waiting = [each for each in self._waiting if each not in done]
        # The last hop cannot be searched yet.
        self._warnings = [each for each in self._warnings if each.end > now or not (ends_a_step or each in done)]
        return list(search_boxes(regions, detector.searchable, scale.hop, until_now=not ends_a_step))

    def _listen(self, stream: Channelizer) -> None:
        """The power in each signal's band says, at next to no cost, whether it is still on."""
        hop = self._scale.hop
        young = [(each, each.deferred.whole) for each in self._waiting if each.deferred and not each.is_over]
        rows = self._listened + [self._band_and_power(seen.box[2:], seen.power, seen.noise) for _, seen in young]
        if not rows:
            return
        centres = stream.spectra.last_heard(range(self._now // hop + 1, stream.end // hop + 1), np.array(rows))
        heard = np.where(centres >= stream.end, centres, centres - hop // 2).tolist()
        for track, time in zip(self._tracks, heard, strict=False):
            track.heard_to = max(track.heard_to, track.end, time)
        for (request, _), time in zip(young, heard[len(self._tracks) :], strict=True):
            request.end = max(request.end, time)

    def _band_and_power(self, band: Edges, power: float, noise: float) -> tuple[float, float, float]:
        """With the least power in which a signal counts as heard."""
        return *band, _HEARD * power + 2 * noise * (band[1] - band[0] + 1 / self._scale.hop)

    def _take(self, alarmed: Alarmed, history_start: int) -> None:
        self._waiting += [self._request(box, math.inf) for box in alarmed.in_the_step]
        self._waiting += [self._request(box, history_start) for box in alarmed.in_the_history]
        self._warnings += [each for box in alarmed.early if not (each := self._request(box, math.inf)).tracks]

    def _request(self, box: Box, look_back: float) -> Request:
        around = self._surroundings.within(box.low, box.high)
        is_theirs = sum([high - low for low, high, _ in around]) > _ACCOUNTED * box.width
        tracks = tuple([number for _, _, number in around]) if is_theirs else ()
        return Request(box.low, box.high, box.start, box.end, self.step_start, look_back, tracks)

    def _requests_of(self, track: Track) -> list[Request]:
        now, hop, since, own = self._now, self._scale.hop, track.searched_to, (track.number,)
        return [
            Request(low - 1 / hop, high + 1 / hop, since - hop, now, since, now - _FOLLOWED / (high - low), own, True)
            for low, high in track.parts
        ]

    def _has_ended(self, request: Request, hang_time: float | None) -> bool:
        hang = hang_of_data(request.high - request.low, self._scale.second, hang_time)
        return not request.tracks and self._now > max(request.end + hang, request.ready_at)

    def _mark_ended(self, regions: list[Region], hang_time: float | None) -> None:
        """New regions that have been silent for their hang time are due, with all that may be part of them."""
        new = [(region, region.new_until) for region in regions if region.new_until is not None]
        for region, end in new:
            width = region.high - region.low
            is_silent = self._now - end > hang_of_data(width, self._scale.second, hang_time)
            if is_silent and any(self._has_ended(each, hang_time) for each in region.requests):
                for other, other_end in new:
                    gap = max(other.low - region.high, region.low - other.high)
                    is_near = other_end > end and gap < _NEAR * max(width, other.high - other.low)
                    other.is_due |= is_near or abs(other_end - end) < self._scale.hop // 2
