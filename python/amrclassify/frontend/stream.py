"""The whole front end, from steps of samples to segments of conditioned windows."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from amrclassify.features.equaliser import kurtosis
from amrclassify.features.expert import HAS_PREFIX, expert_features
from amrclassify.frontend import review
from amrclassify.frontend.blocks import BlockCutter
from amrclassify.frontend.boxes import Box, Detection, agreement
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.channels import ChannelBuffer, Neighbours, with_own_carrier
from amrclassify.frontend.conditioning import condition
from amrclassify.frontend.detection import Detector
from amrclassify.frontend.detector_settings import WHOLE_BAND, Edges, Watch
from amrclassify.frontend.discriminator import Discriminator
from amrclassify.frontend.findings import Findings, Progress, Segment
from amrclassify.frontend.grouping import Group, Link, chances_of, grouped
from amrclassify.frontend.prefix import has_cyclic_prefix, limited_spectrum
from amrclassify.frontend.receiver_kind import is_simulated_baseband, real_axis
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.spectrogram import power_of
from amrclassify.frontend.time_scale import ASSUMED_RATE, TimeScale
from amrclassify.frontend.track import VOICE_HERTZ, Track
from amrclassify.frontend.tracking import News, Tracker

_ON_A_PASSBAND = 0.25  # of its power: with more on it, it is the receiver's
_USUAL_AUDIO_RATE, _FASTEST_AUDIO = 48e3, 400e3  # faster real samples are an IF
_PREFIX_SAMPLES = 2**18
_PREFIX_TRIES = 8  # for each signal, since the test is costly
_PEAKY = 1.7  # the least kurtosis of OFDM, which has 2 until it is clipped

_Timed = TypeVar("_Timed", Segment, Progress)


class FrontEnd:
    """Takes steps of the sizes that its `TimeScale` gives."""

    def __init__(self, settings: FrontEndSettings, scale: TimeScale) -> None:
        self._settings = settings
        self._scale = scale
        self._detector = Detector(scale)
        self._tracker = Tracker(scale)
        self._buffers: dict[int, ChannelBuffer] = {}
        self._offsets: deque[tuple[int, int]] = deque(maxlen=1024)  # where steps were left out
        self._passband_track: Track | None = None
        self._is_passband_occupied = False
        self._received = 0
        self._is_real, self._is_decided, self._is_fm = True, False, False
        audio_rate = _USUAL_AUDIO_RATE if scale.second == ASSUMED_RATE else scale.second
        self._discriminator, self._may_be_fm = Discriminator(settings, audio_rate), audio_rate <= _FASTEST_AUDIO

    def process(self, offset: int, samples: np.ndarray, last: bool, watch: Watch, is_audio: bool = False) -> Findings:
        """Only the `last` step may be short; it ends every track. Tracks run on across steps that are left out.

        `is_audio` says that the samples were real numbers before they were made complex.
        """
        if not self._offsets or self._in_stream(self._received) != offset:
            self._offsets.append((self._received, offset))
        self._received += len(samples)
        if not self._received:
            return Findings()
        receiver, audio = watch.settings.receiver, self._audio_in(samples, watch.settings.receiver, is_audio)
        if audio is None or (receiver == "ssb" and not self._is_fm) or (receiver == "auto" and not self._may_be_fm):
            return self._discriminated([], last, watch) if self._is_fm else self._search(samples, last, watch)
        self._discriminator.listen(audio)
        if self._is_fm:
            return self._discriminated([], last, watch)
        if receiver == "fm" or self._discriminator.is_evident():
            return self._discriminated(self._hand_over(), last, watch)
        return self._search(samples, last, watch)

    def _audio_in(self, samples: np.ndarray, receiver: str, is_audio: bool) -> np.ndarray | None:
        """The samples as real numbers, if the stream is a receiver's audio. Its first full step that is on decides."""
        if not self._is_real or not len(samples):
            return None
        if (axis := real_axis(samples)) is None:
            self._is_real = self._detector.is_audio = False
            return None
        if not (self._is_decided and receiver == "auto") and samples.any():
            is_told = receiver != "auto" or (is_audio and self._scale.second != ASSUMED_RATE)
            self._detector.is_audio = receiver != "iq" and (is_told or not is_simulated_baseband(samples))
            self._is_decided = len(samples) >= self._scale.step
        return (samples * np.complex64(axis.conjugate())).real if self._detector.is_audio else None

    def _hand_over(self) -> list[Progress]:
        """End the search's tracks. The strongest that is part of the present transmission goes on as that."""
        tracks, start = list(self._tracker.tracks.values()), self._discriminator.signal_start()
        parts = [
            track for track in tracks if not track.is_passband and track.end - start > (track.end - track.start) / 2
        ]
        main = max(parts, key=lambda track: track.energy, default=None)
        self._discriminator.take_over(
            min(start, self._detector.stream.end), (main.number, main.revision + 1) if main else None
        )
        self._is_fm = True
        return [Progress(each.number, each.start, each.end, each.energy, True) for each in tracks if each is not main]

    def _discriminated(self, ended: list[Progress], last: bool, watch: Watch) -> Findings:
        findings = self._discriminator.findings(last, watch.settings.hang_time)
        findings.segments = [self._in_stream_time(segment) for segment in findings.segments]
        findings.tracks = [self._in_stream_time(track) for track in ended + findings.tracks]
        return findings

    def _in_stream_time(self, found: _Timed) -> _Timed:
        return replace(found, start=self._in_stream(found.start), end=self._in_stream(found.end - 1) + 1)

    def _search(self, samples: np.ndarray, last: bool, watch: Watch) -> Findings:
        detector, tracker, stream = self._detector, self._tracker, self._detector.stream
        searched_to, hang_time = stream.end, watch.settings.hang_time
        lobes = detector.search(samples, last, watch, tracker.bands())
        if self._passband_track and not detector.floor.passband:  # it has proved to be a signal
            self._passband_track.is_passband, self._passband_track = False, None

        links: list[Link] = []
        groups = grouped(
            tracker.claim(lobes, stream.start, stream.end, hang_time),
            partial(chances_of, stream=stream),
            lambda box: last or tracker.is_settled(box, stream.end),
            links,
        )
        neighbours = Neighbours([group.whole for group in groups], detector.floor.passband, detector.is_audio)
        groups = [group for group in groups if self._is_wanted(group, groups, watch)]
        self._keep(tracker.update(groups, stream.end, last, hang_time, detector.deferred))
        self._keep(self._passband(groups, searched_to, watch))
        for track in [track for track in tracker.tracks.values() if review.is_due(track, stream.end, self._scale)]:
            if parts := review.reviewed(track, detector, watch.settings.sigmas, links):
                self._keep(tracker.split(track, parts))
                neighbours = neighbours.with_more([part.whole for part in parts])

        findings = Findings(is_audio=detector.is_audio, floor=detector.floor.density * detector.gain.gain)
        findings.lobes = [self._placed(lobe.box) for lobe in lobes]
        findings.links = [Link(self._placed(strong), self._placed(weak), chance) for strong, weak, chance in links]
        for track in [*tracker.close(stream.end, last, hang_time, detector.deferred), *tracker.tracks.values()]:
            has_ended = track.number not in tracker.tracks
            buffer = self._buffers.pop(track.number) if has_ended else self._buffers[track.number]
            if buffer.is_due(has_ended):
                findings.segments.append(self._segment(track, buffer, neighbours.room_of(track)))
            if not has_ended and buffer.is_slipping(stream):
                buffer.hold(stream, neighbours.room_of(track))
            start, end, *_ = self._placed(Box(track.start, track.end, *track.band))
            findings.tracks.append(Progress(track.number, start, end, track.energy, has_ended))
        return findings

    def _is_wanted(self, group: Group, groups: list[Group], watch: Watch) -> bool:
        found, centre = group.whole, group.whole.box.centre
        if group.track is not None or not watch.allows(centre):
            return watch.allows(centre)
        mirrored = (other.whole for other in groups if other.whole.skirts[0] < -centre < other.whole.skirts[1])
        return not any(self._detector.is_image(found, source) for source in mirrored)

    def _passband(self, groups: list[Group], start: int, watch: Watch) -> Iterator[News]:
        """An empty plateau is a track of its own, since a signal can look just like noise."""
        passband, end = self._detector.floor.passband, self._detector.stream.end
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
            self._passband_track = next(alike, None) or self._tracker.open(start)
            self._passband_track.is_passband = True
        if new := self._passband_track.add(seen):
            yield News(self._passband_track, new)

    def _keep(self, news: Iterable[News]) -> None:
        spectra = self._detector.stream.spectra
        for track, seen, is_sideband in news:
            buffer = self._buffers.get(track.number)
            if buffer is None or buffer.revision != track.revision:
                buffer = self._buffers[track.number] = ChannelBuffer(self._scale, self._settings, track.revision)
            if is_sideband:
                buffer.widen(seen)
                continue
            buffer.sightings.append(seen)
            track.energy += seen.energy * self._detector.gain.gain
            if track.width * self._scale.second < VOICE_HERTZ:
                cells = spectra.read(spectra.frames_of(seen.box)[2:-2], spectra.bins_of(seen.box)[4:-4])
                track.envelope.extend(power_of(cells).sum(1).tolist())

    def _segment(self, track: Track, buffer: ChannelBuffer, room: Edges) -> Segment:
        detector, span = self._detector, Box(*buffer.span, *track.band)
        channel = buffer.channel(detector.stream, room, detector.dc.offset * detector.gain.gain**-0.5)
        seen = condition(channel, span.start, buffer.most_bags, self._settings)
        energy = sum(each.energy for each in buffer.sightings) * detector.gain.gain
        low, high = max(seen.frequency - seen.bandwidth / 2, -0.5), min(seen.frequency + seen.bandwidth / 2, 0.5)
        whole = Box(track.start, track.end, low, high)
        start, end, *_ = self._placed(span)
        expert = None
        if self._settings.expert_features and seen.windows and buffer.is_studied:
            expert = expert_features(seen.bags.ravel())
            if not buffer.has_prefix and buffer.prefix_tries < _PREFIX_TRIES and kurtosis(seen.bags.ravel()) > _PEAKY:
                buffer.has_prefix, buffer.prefix_tries = self._has_cyclic_prefix(whole), buffer.prefix_tries + 1
            expert[HAS_PREFIX] = buffer.has_prefix
        return Segment(
            track.number,
            start,
            end,
            energy,
            seen,
            buffer.release(),
            track.is_passband,
            track.revision,
            expert,
            partial(self._recent_baseband, whole),
            detector.gain.gain,
            detector.is_audio,
            noise_density=channel.noise,
            wider_baseband=partial(self._wider_baseband, span._replace(low=low, high=high), channel.room),
        )

    def _wider_baseband(self, box: Box, room: Edges, width: float) -> Baseband | None:
        detector = self._detector
        reach = max(min(width / 2, box.centre - room[0], room[1] - box.centre), box.width / 2)
        start = max(box.start, box.end - int(2**13 / reach), detector.stream.start)
        box = Box(start, box.end, box.centre - reach, box.centre + reach)
        if box.duration <= 0:
            return None
        return with_own_carrier(detector.stream.cut(box), box, detector.dc.offset * detector.gain.gain**-0.5)

    def _recent_baseband(self, box: Box) -> Baseband | None:
        stream = self._detector.stream
        start = max(box.start, box.end - int(_PREFIX_SAMPLES / box.width), stream.start)
        return stream.cut(box._replace(start=start)) if start < box.end else None

    def _has_cyclic_prefix(self, box: Box) -> bool:
        baseband = self._recent_baseband(box)
        return baseband is not None and has_cyclic_prefix(limited_spectrum(baseband, *box[2:]))

    def _placed(self, box: Box) -> Box:
        return Box(self._in_stream(box.start), self._in_stream(box.end - 1) + 1, box.low, box.high)

    def _in_stream(self, sample: int) -> int:
        """From a count of the samples that came here, to the stream's own."""
        seen, offset = next((pair for pair in reversed(self._offsets) if pair[0] <= sample), self._offsets[0])
        return offset + sample - seen


def segments_of(samples: np.ndarray, settings: FrontEndSettings) -> list[Segment]:
    """The segments of a whole recording."""
    return list(segments_in([samples], settings))


def segments_in(
    chunks: Iterable[np.ndarray], settings: FrontEndSettings, band: Edges = WHOLE_BAND, sample_rate: float | None = None
) -> Iterator[Segment]:
    """The same for a stream, as they come. One that a later segment covers again is left out."""
    scale, watch = TimeScale.at(sample_rate), Watch(band=band)
    cutter, front_end = BlockCutter(scale.step, scale.first_step), FrontEnd(settings, scale)
    partial_segments: dict[int, Segment] = {}

    def settled(findings: Findings) -> Iterator[Segment]:
        partial_segments.update(
            (segment.track, segment) for segment in findings.segments if segment.conditioned.windows
        )
        ended = {each.track for each in findings.tracks if each.has_ended}
        for track in [track for track, segment in partial_segments.items() if segment.is_full or track in ended]:
            yield partial_segments.pop(track)

    is_audio = False
    for chunk in chunks:
        is_audio = np.isrealobj(chunk)
        for block in cutter.push(chunk):
            yield from settled(front_end.process(*block, False, watch, is_audio))
    yield from settled(front_end.process(*cutter.restart(), True, watch, is_audio))
