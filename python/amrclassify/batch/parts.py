"""Cutting a long recording into overlapping parts, and classifying one of them."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from amrclassify.batch.source import Source
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.pipeline import make_pipeline
from amrclassify.recordings.playback import Validity, played, tuned_captures
from amrclassify.result import Result

_SETTLING_STEPS = 4  # in which the detector learns the noise floor, the gain and the DC offset
# Morse and speech take longer to show what they are, which costs little at the low rates that they are recorded at.
_SLOW_SETTLING, _CHEAP_SAMPLES = 8.0, 2**20  # seconds, and samples
_FEWEST_SAMPLES = 2**23  # in a part: less work than this does not repay starting a process
_FEWEST_OVERLAPS = 2
# A part is cut again once it has both, which keeps the work that is done twice under 3%.
_MANY_SAMPLES, _MANY_OVERLAPS = 2**27, 40


class Part(NamedTuple):
    """In samples. It answers for the signals from its `seam` to the next part's."""

    start: int
    seam: int
    next_seam: int


@dataclass(frozen=True)
class PartResults:
    """What one part held, with the recording's own offsets."""

    part: Part
    end: int  # of the samples that were read
    ended: list[Result]
    cut_off: list[Result]  # those that had not ended by then
    confidence: float  # of the verdict on the part as a whole
    validity: Validity


def parts_of(source: Source, at_least: int) -> list[Part]:
    """A multiple of `at_least`, if the recording is long enough; one if it cannot be shared out."""
    recording, scale = source.recording, TimeScale.at(source.recording.sample_rate)
    length = recording.length
    settling = max(_SETTLING_STEPS * scale.step, round(min(_SLOW_SETTLING * scale.second, _CHEAP_SAMPLES)))
    overlap = settling + scale.longest_delay + (source.options.detector.hang_time or 0) * scale.second
    most = int(length / max(_FEWEST_SAMPLES, _FEWEST_OVERLAPS * overlap))
    count = min(math.ceil(length / max(_MANY_SAMPLES, _MANY_OVERLAPS * overlap) / at_least) * at_least, most)
    # Compressed samples cannot be read from the middle, and the papers' models give one verdict on the whole file.
    if count < 2 or recording.storage is None or source.options.model_spec().front_end is None:
        return [Part(0, 0, length)]
    breaks = [0, *(capture.start for capture in tuned_captures(recording) if capture.is_break)]
    starts = [0]
    for index in range(1, count):
        start = round(index * (length - overlap) / count)
        # On the steps that one process would take, so that the detector searches the same samples together.
        starts.append(start - (start - breaks[bisect_right(breaks, start) - 1]) % scale.step)
    seams = [0, *(start + settling for start in starts[1:]), length]
    return [Part(start, *between) for start, between in zip(starts, pairwise(seams), strict=True)]


def classify_part(source: Source, part: Part) -> PartResults:
    """It reads past the next seam until each signal from before that has ended, or has been reported beyond it."""
    recording, (start, _, next_seam) = source.recording, part
    tuned_to = recording.captures[0].center_frequency if recording.sample_rate else None
    pipeline = make_pipeline(sample_rate=recording.sample_rate, center_frequency=tuned_to, **source.options.keywords())
    earliest_end = next_seam + TimeScale.at(recording.sample_rate).longest_delay
    position, validity, ended = start, Validity(), []
    reported_until: dict[int, int] = {}  # by the id of each signal that has not ended
    for chunk, results in played(pipeline, recording, start):
        position += len(chunk)
        validity.count(chunk)
        for result in results:
            reported_until[result.signal_id] = start + result.end_offset
            if result.final:
                ended.append(result)
                del reported_until[result.signal_id]
        if position >= earliest_end and all(offset > next_seam for offset in reported_until.values()):
            break
    cut_off = [result for result in pipeline.finish() if result.final]
    confidence = pipeline.report(ended + cut_off).confidence
    return PartResults(part, position, _shifted(ended, start), _shifted(cut_off, start), confidence, validity)


def _shifted(results: list[Result], by: int) -> list[Result]:
    return [replace(each, start_offset=each.start_offset + by, end_offset=each.end_offset + by) for each in results]
