"""From what a track has gathered to a segment that is ready for the model."""

from functools import partial

import numpy as np

from amrclassify.features.equaliser import kurtosis
from amrclassify.features.expert import HAS_PREFIX, expert_features
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.channels import ChannelBuffer, with_own_carrier
from amrclassify.frontend.conditioning import condition
from amrclassify.frontend.detection import Detector
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.findings import Segment
from amrclassify.frontend.prefix import SHORTEST_STRETCH, has_cyclic_prefix, limited_spectrum
from amrclassify.frontend.schedule import Schedule
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.track import Track

_PREFIX_SAMPLES = 2**18
_PEAKY = 1.7  # the least kurtosis of OFDM, which has 2 until it is clipped
_WIDER_PRODUCT = 2**13  # of time and half the bandwidth


class SegmentMaker:
    def __init__(self, detector: Detector, settings: FrontEndSettings) -> None:
        self.detector = detector
        self._settings = settings

    def segment(self, track: Track, buffer: ChannelBuffer, room: Edges) -> Segment:
        detector, span = self.detector, Box(*buffer.span, *track.band)
        channel = buffer.channel(detector.stream, room, detector.dc.offset * detector.gain.gain**-0.5)
        seen = condition(channel, span.start, buffer.most_bags, self._settings)
        energy = sum(each.energy for each in buffer.sightings) * detector.gain.gain
        low, high = max(seen.frequency - seen.bandwidth / 2, -0.5), min(seen.frequency + seen.bandwidth / 2, 0.5)
        whole = Box(track.start, track.end, low, high)
        schedule, samples = buffer.schedule, seen.bags.ravel()
        is_peaky, wants_features = kurtosis(samples) > _PEAKY, self._settings.expert_features and seen.windows
        expert = self._expert_features(samples, schedule, whole, is_peaky) if wants_features else None
        encoded, is_full = schedule.encoded_windows(is_peaky, buffer.is_preview), buffer.release()
        return Segment(
            track.number,
            span.start,
            span.end,
            energy,
            seen,
            is_full,
            track.is_passband,
            track.revision,
            expert,
            partial(self._recent_baseband, whole),
            detector.gain.gain,
            detector.is_audio,
            noise_density=channel.noise,
            wider_baseband=partial(self._wider_baseband, span._replace(low=low, high=high), channel.room),
            is_preview=buffer.is_preview,
            encoded_windows=encoded,
            schedule=schedule,
        )

    def _expert_features(
        self, samples: np.ndarray, schedule: Schedule, whole: Box, is_peaky: bool
    ) -> np.ndarray | None:
        """None unless they are due, or a prefix has just been found."""
        is_long = whole.duration * whole.width > 0.9 * SHORTEST_STRETCH  # the transform is a little longer
        if is_tried := is_peaky and is_long and schedule.wants_prefix_test:
            schedule.has_prefix, schedule.prefix_tries = self._has_cyclic_prefix(whole), schedule.prefix_tries + 1
        if not (schedule.wants_features or (is_tried and schedule.has_prefix)):
            return None
        features = expert_features(samples)
        features[HAS_PREFIX] = schedule.has_prefix
        return features

    def _wider_baseband(self, box: Box, room: Edges, width: float) -> Baseband | None:
        detector = self.detector
        reach = max(min(width / 2, box.centre - room[0], room[1] - box.centre), box.width / 2)
        start = max(box.start, box.end - int(_WIDER_PRODUCT / reach), detector.stream.start)
        box = Box(start, box.end, box.centre - reach, box.centre + reach)
        if box.duration <= 0:
            return None
        return with_own_carrier(detector.stream.cut(box), box, detector.dc.offset * detector.gain.gain**-0.5)

    def _recent_baseband(self, box: Box) -> Baseband | None:
        stream = self.detector.stream
        start = max(box.start, box.end - int(_PREFIX_SAMPLES / box.width), stream.start)
        return stream.cut(box._replace(start=start)) if start < box.end else None

    def _has_cyclic_prefix(self, box: Box) -> bool:
        baseband = self._recent_baseband(box)
        return baseband is not None and has_cyclic_prefix(limited_spectrum(baseband, *box[2:]))
