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
_CARRIER_CHANCE = 0.3  # a spur with some hum on it is heard as AM nearly as often


@dataclass(frozen=True, eq=False)
class Piece:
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


def pieces_of(source: Source, base: Model, settings: FrontEndSettings) -> list[Piece]:
    """Those of the source's main signal, which may be none."""
    found = _search(source, base, settings)
    if source.label == NOISE:
        return [piece for piece in found if piece.base_label != CARRIER]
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


def commonest_label(pieces: Sequence[Piece]) -> str:
    """What the base model hears in most of their energy."""
    energies: dict[str, float] = defaultdict(float)
    for piece in pieces:
        energies[piece.base_label] += piece.energy
    return max(energies, key=energies.__getitem__)


def is_steady_carrier(pieces: Sequence[Piece]) -> bool:
    is_tone = commonest_label(pieces) == CARRIER or np.median([piece.bandwidth for piece in pieces]) < _TONE_WIDTH
    return bool(is_tone) and (_is_steady(pieces) or _longest(pieces) > _LONGEST_TONE)


def _search(source: Source, base: Model, settings: FrontEndSettings) -> list[Piece]:
    pieces = []
    for segment in segments_in(
        source.recording.chunks(source.start, source.end, keep_real=True),
        settings,
        source.watched,
        source.recording.sample_rate,
    ):
        seen = segment.conditioned
        statistics = statistics_of(segment, base).mean(0)
        chances = dict(zip(base.labels, base.decide(statistics[None])[0], strict=True))
        base_label = CARRIER if chances[CARRIER] > _CARRIER_CHANCE else max(chances, key=chances.__getitem__)
        extent = source.start + segment.start, source.start + segment.end
        measures = *(segment.audio_measures or (seen.frequency, seen.bandwidth, seen.snr)), segment.energy
        (meter := Meter(1.0)).add(segment, base_label, base.spec.facts_of(base_label))
        more = meter.readings().get("symbol_rate"), seen if segment.is_demodulated else None
        pieces.append(Piece(source, segment.track, *extent, *measures, statistics, base_label, *more))
    return pieces


def statistics_of(segment: Segment, base: Model) -> np.ndarray:
    """A row for each of its bags."""
    bags = segment.conditioned.bags
    return base.embed(bags, None if segment.expert is None else np.tile(segment.expert, (len(bags), 1)))


def facts_of_taught(label: str, pieces: Sequence[Piece], base: ModelSpec) -> LabelFacts:
    """Those of the label that the base model gives the pieces, within the widths and symbol rates that they have."""
    parent = commonest_label(pieces)
    inherited = LabelFacts(label) if parent == NOISE else replace(base.facts_of(parent), parent=parent)
    rates = [piece.source.recording.sample_rate or 0 for piece in pieces]
    if not all(rates):
        return inherited
    widths = [piece.bandwidth * rate for piece, rate in zip(pieces, rates, strict=True)]
    clocks = [piece.symbol_rate * rate for piece, rate in zip(pieces, rates, strict=True) if piece.symbol_rate]
    return replace(
        inherited,
        bandwidths=_range_of(widths, _WIDTH_MARGIN),
        symbol_rates=_range_of(clocks, _CLOCK_MARGIN) if 2 * len(clocks) > len(pieces) else None,
    )


def _range_of(values: list[float], margin: float) -> tuple[float, float]:
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    return float(low / margin), float(high * margin)


def _main_signal(pieces: list[Piece], source: Source) -> list[Piece]:
    """The track with the most energy, spurs aside, with its other bursts and hops."""
    tracks = [track for track in _tracks(pieces) if any(map(_is_audible, track))]
    tracks = [list(filter(_is_audible, track)) for track in _without_spurs(tracks)]
    if not tracks:
        # A new signal may look like noise. So does an empty passband, but that is always on, and nobody points at it.
        clear = _tracks([piece for piece in pieces if piece.snr > _CLEAR_SNR])
        tracks = [track for track in clear if source.watched != WHOLE_BAND or not _is_steady(track)]
    if not tracks:
        return []
    main = max(tracks, key=lambda track: sum(piece.energy for piece in track))
    picked = [piece for track in tracks if track is main or _is_more_of(main, track) for piece in track]
    # The pauses of a voice or a modem are bare carriers, and should stay so.
    return picked if commonest_label(picked) == CARRIER else [each for each in picked if each.base_label != CARRIER]


def _is_audible(piece: Piece) -> bool:
    return piece.snr > _LEAST_SNR and piece.base_label != NOISE


def _without_spurs(tracks: list[list[Piece]]) -> list[list[Piece]]:
    """A spur gathers more energy than short bursts do, merely by lasting. It stays only if nothing rivals it."""
    others = [track for track in tracks if not is_steady_carrier(track)]
    rivals = [track for track in others if not _is_steady(track) or max(each.snr for each in track) > _RIVAL_SNR]
    strongest = max(map(_power, rivals), default=0)
    return others + [track for track in tracks if is_steady_carrier(track) and _power(track) > 30 * strongest]


def _is_more_of(main: list[Piece], track: list[Piece]) -> bool:
    ours, theirs = (max(pieces, key=lambda piece: piece.energy) for pieces in (main, track))
    if min(main[-1].end, track[-1].end) - max(main[0].start, track[0].start) > _span(track) / 2:
        return False
    is_as_wide = 0.5 < theirs.bandwidth / ours.bandwidth < 2
    is_as_strong = 0.25 < _power(track) / _power(main) < 4
    sounds_alike = theirs.base_label in {piece.base_label for piece in main}
    shares_channel = abs(theirs.frequency - ours.frequency) < (theirs.bandwidth + ours.bandwidth) / 2
    return sum([is_as_wide, is_as_strong, sounds_alike, shares_channel]) >= 3


def _tracks(pieces: Sequence[Piece]) -> list[list[Piece]]:
    tracks = defaultdict(list)
    for piece in pieces:
        tracks[piece.track].append(piece)
    return list(tracks.values())


def _power(pieces: Sequence[Piece]) -> float:
    return max(float(np.median([piece.power for piece in pieces])), 1e-30)


def _span(pieces: Sequence[Piece]) -> int:
    return max(piece.end for piece in pieces) - min(piece.start for piece in pieces)


def _longest(pieces: Sequence[Piece]) -> int:
    return max(map(_span, _tracks(pieces)))


def _is_steady(pieces: Sequence[Piece]) -> bool:
    source = pieces[0].source
    return sum(piece.end - piece.start for piece in pieces) > _STEADY * (source.end - source.start)
