"""Which of a recording's segments carry its label. The rest are noise, spurs and other signals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from amrclassify.frontend.conditioning import Conditioned
from amrclassify.frontend.detector_settings import WHOLE_BAND
from amrclassify.frontend.findings import Segment
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.stream import segments_in
from amrclassify.labels import LabelFacts
from amrclassify.measurement.meter import Meter
from amrclassify.models.model import Model
from amrclassify.models.spec import ModelSpec
from amrclassify.result import CARRIER, NOISE
from amrtrain.finetune.sources import Source

_MARGIN = 8192  # samples
_LEAST_SNR = 1.6  # in band, as a ratio
_CLEAR_SNR = 4.0
_RIVAL_SNR = 10.0
_STEADY = 0.8  # share of the source
_LONGEST_TONE = 2**17  # samples; a longer one is a spur, though it be too weak to be found throughout
_TONE_WIDTH = 3e-4  # cycles per sample; too narrow for the front end to show a modulation
_WIDTH_MARGIN, _CLOCK_MARGIN = 1.6, 1.15  # ratios beyond what was taught; noise and data move a width
_CARRIER_CHANCE = 0.3  # a spur with some hum on it is labelled AM nearly as often


@dataclass(frozen=True, eq=False)
class EmbeddedSegment:
    """A segment, with the base model's statistics and label in place of its windows."""

    source: Source
    track: int
    start: int
    end: int
    frequency: float
    bandwidth: float
    snr: float
    energy: float
    statistics: np.ndarray
    base_label: str
    symbol_rate: float | None = None  # cycles per sample
    remodulated: Conditioned | None = None  # what the model saw, where that cannot be cut from the source

    @property
    def power(self) -> float:
        return self.energy / (self.end - self.start)


def labelled_segments(source: Source, base: Model, settings: FrontEndSettings) -> list[EmbeddedSegment]:
    """Those of the source's main signal, which may be none."""
    found = _search(source, base, settings)
    if source.label == NOISE:
        return [segment for segment in found if segment.base_label != CARRIER]
    if (picked := _main_signal(found, source)) or (source.start, source.end) == (0, source.recording.length):
        return picked
    # A wide burst that is annotated to the sample shows only against the silence around it.
    wider = replace(
        source, start=max(source.start - _MARGIN, 0), end=min(source.end + _MARGIN, source.recording.length)
    )
    inside = [
        each for each in _search(wider, base, settings) if source.start < (each.start + each.end) / 2 < source.end
    ]
    return _main_signal(inside, wider)


def commonest_label(segments: Sequence[EmbeddedSegment]) -> str:
    """The base model's label for most of their energy."""
    energies: dict[str, float] = defaultdict(float)
    for segment in segments:
        energies[segment.base_label] += segment.energy
    return max(energies, key=energies.__getitem__)


def is_steady_carrier(segments: Sequence[EmbeddedSegment]) -> bool:
    is_tone = (
        commonest_label(segments) == CARRIER or np.median([segment.bandwidth for segment in segments]) < _TONE_WIDTH
    )
    return bool(is_tone) and (_is_steady(segments) or _longest(segments) > _LONGEST_TONE)


def _search(source: Source, base: Model, settings: FrontEndSettings) -> list[EmbeddedSegment]:
    segments = []
    for found in segments_in(
        source.recording.chunks(source.start, source.end, keep_real=True),
        settings,
        source.watched,
        source.recording.sample_rate,
    ):
        seen = found.conditioned
        statistics = statistics_of(found, base).mean(0)
        chances = dict(zip(base.labels, base.decide(statistics[None])[0], strict=True))
        base_label = CARRIER if chances[CARRIER] > _CARRIER_CHANCE else max(chances, key=chances.__getitem__)
        extent = source.start + found.start, source.start + found.end
        measures = *(found.audio_measures or (seen.frequency, seen.bandwidth, seen.snr)), found.energy
        (meter := Meter(1.0)).add(found, base_label, base.spec.facts_of(base_label))
        more = meter.readings().get("symbol_rate"), seen if found.is_demodulated else None
        segments.append(EmbeddedSegment(source, found.track, *extent, *measures, statistics, base_label, *more))
    return segments


def statistics_of(segment: Segment, base: Model) -> np.ndarray:
    """A row for each of its bags."""
    bags = segment.conditioned.bags
    return base.embed(bags, None if segment.expert is None else np.tile(segment.expert, (len(bags), 1)))


def facts_of_new_label(label: str, segments: Sequence[EmbeddedSegment], base: ModelSpec) -> LabelFacts:
    """Those of the label that the base model gives the segments, within the widths and symbol rates that they have."""
    parent = commonest_label(segments)
    inherited = LabelFacts(label) if parent == NOISE else replace(base.facts_of(parent), parent=parent)
    rates = [segment.source.recording.sample_rate or 0 for segment in segments]
    if not all(rates):
        return inherited
    widths = [segment.bandwidth * rate for segment, rate in zip(segments, rates, strict=True)]
    clocks = [segment.symbol_rate * rate for segment, rate in zip(segments, rates, strict=True) if segment.symbol_rate]
    return replace(
        inherited,
        bandwidths=_range_of(widths, _WIDTH_MARGIN),
        symbol_rates=_range_of(clocks, _CLOCK_MARGIN) if 2 * len(clocks) > len(segments) else None,
    )


def _range_of(values: list[float], margin: float) -> tuple[float, float]:
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    return float(low / margin), float(high * margin)


def _main_signal(segments: list[EmbeddedSegment], source: Source) -> list[EmbeddedSegment]:
    """The track with the most energy, spurs aside, with its other bursts and hops."""
    tracks = [track for track in _tracks(segments) if any(map(_is_signal, track))]
    tracks = [list(filter(_is_signal, track)) for track in _without_spurs(tracks)]
    if not tracks:
        # A new signal may look like noise. So does an empty passband, but that is always on, and nobody points at it.
        clear = _tracks([segment for segment in segments if segment.snr > _CLEAR_SNR])
        tracks = [track for track in clear if source.watched != WHOLE_BAND or not _is_steady(track)]
    if not tracks:
        return []
    main = max(tracks, key=lambda track: sum(segment.energy for segment in track))
    picked = [segment for track in tracks if track is main or _is_same_transmitter(main, track) for segment in track]
    # The pauses of a voice or a modem are bare carriers, and should stay so.
    return picked if commonest_label(picked) == CARRIER else [each for each in picked if each.base_label != CARRIER]


def _is_signal(segment: EmbeddedSegment) -> bool:
    return segment.snr > _LEAST_SNR and segment.base_label != NOISE


def _without_spurs(tracks: list[list[EmbeddedSegment]]) -> list[list[EmbeddedSegment]]:
    """A spur gathers more energy than short bursts do, merely by lasting. It stays only if nothing rivals it."""
    others = [track for track in tracks if not is_steady_carrier(track)]
    rivals = [track for track in others if not _is_steady(track) or max(each.snr for each in track) > _RIVAL_SNR]
    strongest = max(map(_power, rivals), default=0)
    return others + [track for track in tracks if is_steady_carrier(track) and _power(track) > 30 * strongest]


def _is_same_transmitter(main: list[EmbeddedSegment], track: list[EmbeddedSegment]) -> bool:
    ours, theirs = (max(segments, key=lambda segment: segment.energy) for segments in (main, track))
    if min(main[-1].end, track[-1].end) - max(main[0].start, track[0].start) > _span(track) / 2:
        return False
    is_as_wide = 0.5 < theirs.bandwidth / ours.bandwidth < 2
    is_as_strong = 0.25 < _power(track) / _power(main) < 4
    has_same_label = theirs.base_label in {segment.base_label for segment in main}
    shares_channel = abs(theirs.frequency - ours.frequency) < (theirs.bandwidth + ours.bandwidth) / 2
    return sum([is_as_wide, is_as_strong, has_same_label, shares_channel]) >= 3


def _tracks(segments: Sequence[EmbeddedSegment]) -> list[list[EmbeddedSegment]]:
    tracks = defaultdict(list)
    for segment in segments:
        tracks[segment.track].append(segment)
    return list(tracks.values())


def _power(segments: Sequence[EmbeddedSegment]) -> float:
    return max(float(np.median([segment.power for segment in segments])), 1e-30)


def _span(segments: Sequence[EmbeddedSegment]) -> int:
    return max(segment.end for segment in segments) - min(segment.start for segment in segments)


def _longest(segments: Sequence[EmbeddedSegment]) -> int:
    return max(map(_span, _tracks(segments)))


def _is_steady(segments: Sequence[EmbeddedSegment]) -> bool:
    source = segments[0].source
    return sum(segment.end - segment.start for segment in segments) > _STEADY * (source.end - source.start)
