"""Looking again at a track that may be two signals, so that one early mistake does not last."""

import numpy as np
from scipy.special import logit

from amrclassify.frontend.boxes import Box, overlap
from amrclassify.frontend.detection import Detector
from amrclassify.frontend.grouping import Group, Link, chances_of, grouped
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.frontend.track import VOICE_HERTZ, Track

_LONGEST = 4096  # time-bandwidth product of a look
_SUBSTANTIAL = 0.04  # of the track's energy
_EVIDENCE = (-3.0, 5.0)  # log odds that one look can give
_PROOF = 6.0
_RAREST = 16  # histories between looks


def is_due(track: Track, now: int, scale: TimeScale) -> bool:
    """A narrow signal is begun on few symbols. It is looked at ever more seldom, unless there is doubt."""
    is_suspect = (
        track.width * scale.second < 1.25 * VOICE_HERTZ or track.hole is not None or track.sightings[-1].lobes > 1.5
    )
    interval = (
        scale.history
        if track.doubt
        else min(max(track.reviewed_at - track.start, scale.history) // 2, _RAREST * scale.history)
    )
    return (
        is_suspect
        and not track.is_passband
        and track.heard_to > now - scale.step
        and now - track.reviewed_at >= max(interval, scale.history)
    )


def reviewed(track: Track, detector: Detector, sigmas: float, links: list[Link]) -> list[Group]:
    """The signals that it is, strongest first, once the evidence has added up. Until then, none."""
    stream = detector.stream
    track.reviewed_at = stream.end
    start = max(stream.start, track.start, stream.end - int(_LONGEST / sum(high - low for low, high in track.parts)))
    margin = max(track.width / 8, 4 / (stream.end - start))
    boxes = [Box(start, stream.end, max(low - margin, -0.5), min(high + margin, 0.5)) for low, high in track.parts]
    if len(boxes) > 1 and overlap(boxes[0][2:], boxes[1][2:]) > 0:
        boxes = [boxes[0]._replace(high=boxes[1].high)]
    lobes = [lobe for box in boxes for lobe in detector.lobes_in(box, sigmas) if overlap(lobe.box[2:], track.band) > 0]
    least = _SUBSTANTIAL * sum(lobe.energy for lobe in lobes)
    # The bursts of each band are one party to the question.
    parties: list[Group] = []
    for lobe in sorted((lobe for lobe in lobes if lobe.energy > least), key=lambda lobe: -lobe.energy):
        own = next((each for each in parties if overlap(each.lobes[0].box[2:], lobe.box[2:]) > 0), None)
        if own:
            own.lobes.append(lobe)
        else:
            parties.append(Group([lobe]))
    groups = grouped(parties, lambda pairs: chances_of(pairs, stream), lambda box: True, links)
    groups.sort(key=lambda group: -group.whole.energy)
    rivals = groups if len(groups) > 1 else parties
    evidence = -1.0
    if len(rivals) > 1 and overlap(rivals[0].whole.box[:2], rivals[1].whole.box[:2]) > 0:
        one, other = sorted((group.whole for group in rivals[:2]), key=lambda whole: -whole.power)
        evidence = float(np.clip(-logit(chances_of([(one, other)], stream)[0]), *_EVIDENCE))
    track.doubt = max(track.doubt + evidence, 0)
    return groups if len(groups) > 1 and track.doubt > _PROOF else []
