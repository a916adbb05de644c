"""The whole front end, from steps of samples to segments of conditioned windows."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from amrclassify.frontend.boxes import Box
from amrclassify.frontend.detector_settings import WHOLE_BAND, Edges, Watch
from amrclassify.frontend.discriminator import Discriminator
from amrclassify.frontend.findings import Findings, Progress, Segment
from amrclassify.frontend.grouping import Link
from amrclassify.frontend.receiver_kind import is_simulated_baseband, real_axis
from amrclassify.frontend.search import BandSearch
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.steps import StepCutter
from amrclassify.frontend.time_scale import ASSUMED_RATE, TimeScale

_USUAL_AUDIO_RATE, _FASTEST_AUDIO = 48e3, 400e3  # faster real samples are an IF

_Timed = TypeVar("_Timed", Segment, Progress)


class FrontEnd:
    """Takes steps of the sizes that its `TimeScale` gives. It searches them, unless they are an FM receiver's audio."""

    def __init__(self, settings: FrontEndSettings, scale: TimeScale) -> None:
        self._scale = scale
        self._search = BandSearch(settings, scale)
        self._offsets: deque[tuple[int, int]] = deque(maxlen=1024)  # where steps were left out
        self._received = 0
        self._has_rate = scale.second != ASSUMED_RATE
        audio_rate = scale.second if self._has_rate else _USUAL_AUDIO_RATE
        self._discriminator, self._may_be_fm = Discriminator(settings, audio_rate), audio_rate <= _FASTEST_AUDIO
        self._is_real, self._is_audio, self._is_decided, self._is_fm = True, False, False, False

    def process(self, offset: int, samples: np.ndarray, last: bool, watch: Watch, was_real: bool = False) -> Findings:
        """Only the `last` step may be short; it ends every track. Tracks run on across steps that are left out.

        `was_real` says that the samples were real numbers before they were made complex.
        """
        if not self._offsets or self._in_stream(self._received) != offset:
            self._offsets.append((self._received, offset))
        self._received += len(samples)
        if not self._received:
            return Findings()
        receiver, ended = watch.settings.receiver, []
        audio = self._audio_in(samples, receiver, was_real)
        if self._is_fm:
            self._discriminator.listen(samples.real if audio is None else audio)
        elif audio is not None and (receiver == "fm" or (receiver == "auto" and self._may_be_fm)):
            self._discriminator.listen(audio)
            if receiver == "fm" or self._discriminator.is_evident():
                self._is_fm, ended = True, self._hand_over()
        if self._is_fm:
            findings = self._discriminator.findings(last, watch.settings.hang_time)
        else:
            self._search.detector.is_audio = self._is_audio
            findings = self._search.findings(samples, last, watch)
        findings.tracks = ended + findings.tracks
        return self._in_stream_time(findings)

    def _audio_in(self, samples: np.ndarray, receiver: str, was_real: bool) -> np.ndarray | None:
        """The samples as real numbers, if the stream is a receiver's audio. Its first full step that is on decides."""
        if not self._is_real or not len(samples):
            return None
        if (axis := real_axis(samples)) is None:
            self._is_real = self._is_audio = False
            return None
        if not (self._is_decided and receiver == "auto") and samples.any():
            is_told = receiver != "auto" or (was_real and self._has_rate)
            self._is_audio = receiver != "iq" and (is_told or not is_simulated_baseband(samples))
            self._is_decided = len(samples) >= self._scale.substep
        return (samples * np.complex64(axis.conjugate())).real if self._is_audio else None

    def _hand_over(self) -> list[Progress]:
        """End the search's tracks. The strongest that is part of the present transmission goes on as that."""
        tracks, start = self._search.open_tracks, self._discriminator.signal_start()
        parts = [each for each in tracks if not each.is_passband and each.start + each.end > 2 * start]
        main = max(parts, key=lambda track: track.energy, default=None)
        continued = (main.number, main.revision + 1) if main else None
        self._discriminator.take_over(min(start, self._search.detector.stream.end), continued)
        return [Progress(each.number, each.start, each.end, each.energy, True) for each in tracks if each is not main]

    def _in_stream_time(self, findings: Findings) -> Findings:
        if self._offsets[-1] == (0, 0):
            return findings
        return replace(
            findings,
            segments=[self._moved(segment) for segment in findings.segments],
            tracks=[self._moved(track) for track in findings.tracks],
            lobes=[self._placed(lobe) for lobe in findings.lobes],
            links=[Link(self._placed(strong), self._placed(weak), chance) for strong, weak, chance in findings.links],
        )

    def _moved(self, found: _Timed) -> _Timed:
        start, end, *_ = self._placed(Box(found.start, found.end, 0, 0))
        return replace(found, start=start, end=end)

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
    cutter, front_end = StepCutter(scale.substep, scale.first_step), FrontEnd(settings, scale)
    partial_segments: dict[int, Segment] = {}

    def settled(findings: Findings) -> Iterator[Segment]:
        partial_segments.update(
            (segment.track, segment) for segment in findings.segments if segment.conditioned.windows
        )
        ended = {each.track for each in findings.tracks if each.has_ended}
        for track in [track for track, segment in partial_segments.items() if segment.is_full or track in ended]:
            yield partial_segments.pop(track)

    was_real = False
    for chunk in chunks:
        was_real = np.isrealobj(chunk)
        for block in cutter.push(chunk):
            yield from settled(front_end.process(*block, False, watch, was_real))
    yield from settled(front_end.process(*cutter.restart(), True, watch, was_real))
