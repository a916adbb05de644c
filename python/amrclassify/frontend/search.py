"""The search of a band: from steps of samples, through lobes and tracks, to each signal's segments."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from amrclassify.dsp import power_of
from amrclassify.frontend import review
from amrclassify.frontend.agenda import Agenda
from amrclassify.frontend.boxes import BandIndex, Box, Detection, agreement
from amrclassify.frontend.channels import ChannelBuffer
from amrclassify.frontend.detection import Detector
from amrclassify.frontend.detector_settings import Watch
from amrclassify.frontend.findings import Findings, Progress
from amrclassify.frontend.grouping import Group, Link, chances_of, grouped
from amrclassify.frontend.neighbours import Neighbours
from amrclassify.frontend.segments import SegmentMaker
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.frontend.track import FAINT, VOICE_HERTZ, Track
from amrclassify.frontend.tracking import News, Tracker

_ON_A_PASSBAND = 0.25  # of its power: with more on it, it is the receiver's


class BandSearch:
    def __init__(self, settings: FrontEndSettings, scale: TimeScale) -> None:
        self.detector = Detector(scale)
        self._settings = settings
        self._scale = scale
        self._tracker = Tracker(scale)
        self._agenda = Agenda(scale)
        self._segments = SegmentMaker(self.detector, settings)
        self._buffers: dict[int, ChannelBuffer] = {}
        self._passband_track: Track | None = None
        self._is_passband_occupied = False

    @property
    def open_tracks(self) -> list[Track]:
        return list(self._tracker.tracks.values())

    def findings(self, samples: np.ndarray, last: bool, watch: Watch) -> Findings:
        """Of one step, or a part of one. Times count the samples that came here."""
        detector, tracker, agenda, stream = self.detector, self._tracker, self._agenda, self.detector.stream
        ends_a_step, hang_time = last or detector.is_ended_by(len(samples)), watch.settings.hang_time
        alarmed = detector.take_in(samples, last, ends_a_step, watch.settings.sigmas)
        if self._passband_track and not detector.floor.passband:  # it has proved to be a signal
            self._passband_track.is_passband, self._passband_track = False, None
            agenda.follow(tracker.followed)
        for number, buffer in self._buffers.items() if ends_a_step else ():
            tracker.tracks[number].is_sure = buffer.schedule.is_sure
        step_start, now = agenda.step_start, stream.end
        boxes = agenda.due(alarmed, detector, last, ends_a_step, watch)
        if not boxes and not (ends_a_step and (tracker.tracks or detector.floor.passband)):
            return Findings(is_audio=detector.is_audio, floor=self._floor() if ends_a_step else None)
        known = BandIndex([(*part, track.snr > FAINT) for track in tracker.followed for part in track.parts])
        lobes = detector.search(boxes, watch, known)

        links: list[Link] = []
        undecided = [each.deferred.whole.box for region, _ in boxes for each in region.requests if each.deferred]
        groups = grouped(
            tracker.claim(lobes, undecided, stream.start, now, hang_time),
            partial(chances_of, stream=stream),
            lambda box: last or tracker.is_settled(box, stream.end),
            links,
        )
        neighbours = Neighbours([group.whole for group in groups], detector.floor.passband, detector.is_audio)
        groups = self._wanted(groups, watch)
        self._keep(tracker.update(groups, now, last, hang_time, agenda.defer))
        if ends_a_step:
            self._keep(self._passband(groups, step_start, watch))
        searched = [track for track in tracker.tracks.values() if track.searched_to == now]
        for track in searched:
            track.heard_to = track.end
        for track in [track for track in searched if ends_a_step and review.is_due(track, now, self._scale)]:
            if parts := review.reviewed(track, detector, watch.settings.sigmas, links):
                self._keep(tracker.split(track, parts))
                neighbours = neighbours.with_more([part.whole for part in parts])

        findings = Findings(is_audio=detector.is_audio, floor=self._floor())
        findings.lobes = [lobe.box for lobe in lobes]
        findings.links = links
        ended = tracker.close(now, last, hang_time, agenda.deferred())
        agenda.follow(tracker.followed)
        if ends_a_step or ended:
            detector.alarms.expect([track.skirts for track in tracker.followed])
        for track in ended + [track for track in tracker.tracks.values() if ends_a_step or track.searched_to == now]:
            has_ended = track.number not in tracker.tracks
            buffer = self._buffers.pop(track.number) if has_ended else self._buffers[track.number]
            if buffer.is_due(has_ended, stream.received):
                findings.segments.append(self._segments.segment(track, buffer, neighbours.room_of(track)))
            if not has_ended and buffer.is_slipping(stream):
                buffer.hold(stream, neighbours.room_of(track))
            findings.tracks.append(Progress(track.number, track.start, track.end, track.energy, has_ended))
        return findings

    def _floor(self) -> np.ndarray:
        return self.detector.floor.density * self.detector.gain.gain

    def _wanted(self, groups: list[Group], watch: Watch) -> list[Group]:
        """Those that have news, lie where the user watches, and are no mirror image of another."""
        has_new = any(group.track is None for group in groups)
        sources = BandIndex([(*group.whole.skirts, index) for index, group in enumerate(groups)] if has_new else ())

        def is_image(found: Detection) -> bool:
            mirrored = sources.within(-found.box.centre, -found.box.centre)
            return any(self.detector.is_image(found, groups[index].whole) for _, _, index in mirrored)

        return [
            group
            for group in groups
            if group.lobes
            and watch.allows(group.whole.box.centre)
            and (group.track is not None or not is_image(group.whole))
        ]

    def _passband(self, groups: list[Group], start: int, watch: Watch) -> Iterator[News]:
        """An empty plateau is a track of its own, since a signal can look just like noise."""
        passband, end = self.detector.floor.passband, self.detector.stream.end
        for track in self._tracker.tracks.values():
            track.searched_to = end if track.is_passband else track.searched_to
        if passband is None or self._is_passband_occupied or end <= start or not watch.allows(sum(passband.edges) / 2):
            return
        box = Box(start, end, max(passband.edges[0], -0.5), passband.edges[1])
        seen = Detection(box, box[2:], passband.level * box.width * box.duration, passband.stopband)
        found = ((group.whole, agreement(group.whole.box[2:], box[2:])) for group in groups if group.lobes)
        on_it = sum(
            each.power for each, shared in found if shared > 0 and (shared < 0.8 or each.power > 3 * seen.power)
        )
        if on_it > _ON_A_PASSBAND * seen.power:
            self._is_passband_occupied, self._passband_track = True, None
            return
        if self._passband_track is None or self._passband_track.number not in self._tracker.tracks:
            alike = (track for track in self._tracker.tracks.values() if agreement(track.band, box[2:]) > 0.5)
            self._passband_track = next(alike, None) or self._tracker.open(start, end)
            self._passband_track.is_passband = True
        if new := self._passband_track.add(seen):
            yield News(self._passband_track, new)

    def _keep(self, news: Iterable[News]) -> None:
        spectra = self.detector.stream.spectra
        for track, seen, is_sideband in news:
            buffer = self._buffers.get(track.number)
            if buffer is None or buffer.revision != track.revision:
                buffer = self._buffers[track.number] = ChannelBuffer(self._scale, self._settings, track.revision)
            if is_sideband:
                buffer.widen(seen)
                continue
            buffer.add(seen)
            track.energy += seen.energy * self.detector.gain.gain
            if track.width * self._scale.second < VOICE_HERTZ:
                cells = spectra.read(spectra.frames_of(seen.box)[2:-2], spectra.bins_of(seen.box)[4:-4])
                track.add_levels(power_of(cells).sum(1).tolist())
