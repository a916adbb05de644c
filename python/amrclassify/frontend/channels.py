"""Each signal's own baseband: held until there is enough of it, and then released for classification."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

import numpy as np

from amrclassify import fourier
from amrclassify.frontend.boxes import Box, Detection, combined
from amrclassify.frontend.cfar import GAP_POWER
from amrclassify.frontend.channelizer import Baseband, Channelizer, Spectra
from amrclassify.frontend.conditioning import Channel, measured_band
from amrclassify.frontend.dc_offset import is_own_carrier
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.schedule import Schedule
from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.spectrum import power_spectrum, runs
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.frontend.track import widened
from amrclassify.loops import largest, mixed, parts_of, squared_magnitudes, total

_LONGEST_SECONDS = 16.0  # that a segment spans
_GROWTH = 3.5  # of a first segment, from one early label to the next
_NEARLY_FULL = 0.45  # another early label would come little sooner than the full segment's
_REMNANT = 32  # time-bandwidth product: less, after a full segment, is too little to measure
_PREVIEW_SECONDS = 1.0
_REACH = 1.25  # bandwidths from the centre
_INTRUDER = 300.0  # times the signal's mean power, which the briefest pulses do not reach
_CARRIER_SKIRTS = 15  # times the occupied band: wider skirts are a carrier's sidebands
_FAINT_SIDEBANDS = 2048  # the time-bandwidth product that is searched on each side of a carrier
_CARRIER_SHARE = 0.5
_LOPSIDED = 0.2  # of a band: a carrier that is farther from its middle has neighbours, not sidebands
_SPARE = 1.5  # times the samples that the bags need, since gaps are dropped
_PLACES = np.linspace(0, 1, 9)  # at which those samples may lie
# Among equals. The start of a burst is its least typical part, and a change shows soonest at the end.
_FOR_THE_MIDDLE, _FOR_THE_END = 1 - 0.4 * np.abs(_PLACES - 0.5), 0.8 + 0.2 * _PLACES


class ChannelBuffer:
    """What one track has given since its last full segment."""

    def __init__(self, scale: TimeScale, settings: FrontEndSettings, revision: int) -> None:
        self.revision = revision
        self.sightings: list[Detection] = []
        self.schedule = Schedule()
        self.is_preview = False  # the segment that is due, or else the last one
        self._scale = scale
        self._settings = settings
        self._held = Spectra(2 * scale.hop)
        self._held_to = 0
        self._released_to = 0  # the end of the last segment, full or not
        self._has_news = False  # since it was last asked whether it is due
        self._width = 0.0  # apart from a carrier, as last measured

    def add(self, seen: Detection) -> None:
        """Take in the track's next sighting."""
        self.sightings.append(seen)
        self._has_news = True

    @property
    def most_bags(self) -> int:
        return self._settings.segment_bags if self.schedule.is_eager else 1

    @property
    def span(self) -> tuple[int, int]:
        return self.sightings[0].box.start, self.sightings[-1].box.end

    def is_due(self, ended: bool, now: int) -> bool:
        """Whether to make a segment of it, when `now` samples of the stream have come.

        A slow signal is also classified as its first segment grows, so that its label comes early.
        """
        if not (self.sightings and (ended or self._has_news)):
            return False
        self._has_news = False
        (start, end), schedule, second = self.span, self.schedule, self._scale.second
        if end <= self._released_to and not self.is_preview:
            return False
        if ended:
            self.is_preview = False
            if schedule.segments and self._held_product() < _REMNANT:
                return False
            return not schedule.is_settled or end - start > schedule.shortest_seconds / 2 * second
        if (fullness := self._fullness()) >= 1:
            self.is_preview = False
            return True
        if schedule.segments or end - start < _GROWTH * (self._released_to - start):
            return False
        is_brief, is_on = end - start < _PREVIEW_SECONDS * second, now - end < 3 * self._scale.hop
        if is_brief and is_on and self._released_to and fullness > _NEARLY_FULL:
            return False
        self.is_preview = is_brief and is_on
        return True

    def _fullness(self) -> float:
        """1 or more once it makes a full segment."""
        start, end = self.span
        if (seconds := (end - start) / self._scale.second) < self.schedule.shortest_seconds:
            return 0.0
        return max(self._held_product() / self._product(self._settings.segment_bags), seconds / _LONGEST_SECONDS)

    def _held_product(self) -> float:
        return sum(max(each.box.width, self._width) * each.box.duration for each in self.sightings)

    def widen(self, lobe: Detection) -> None:
        self.sightings = widened(self.sightings, lobe)
        self._held_to = min(self._held_to, lobe.box.start)

    def is_slipping(self, stream: Channelizer) -> bool:
        """Whether the next step may push some of it out of the wide history."""
        kept_from = stream.received + self._scale.step - self._scale.history
        return bool(self.sightings) and max(self._held_to, self.span[0]) < min(kept_from, self.span[1])

    def hold(self, stream: Channelizer, room: Edges) -> None:
        """Keep its bins, which the wide history will lose."""
        if self.sightings and (end := self.span[1]) > self._held_to:
            whole = combined(self.sightings)
            box = Box(max(self._held_to, self.span[0], stream.start), end, *self._wanted(whole, room))
            if box.duration > 0:
                self._held.copy_from(stream.spectra, box)
            self._held_to = end

    def channel(self, stream: Channelizer, room: Edges, dc: complex) -> Channel:
        """The strongest stretch that the bags need, so that a wide signal costs no more than a narrow one."""
        strongest = max(each.power for each in self.sightings)
        loud = [each for each in self.sightings if each.power > GAP_POWER * strongest]
        whole = combined(loud)
        room = min(room[0], whole.box.low), max(room[1], whole.box.high)
        if self.span[0] < stream.start:
            self.hold(stream, room)

        made: dict[Box, Baseband] = {}

        def cut(found: Detection) -> tuple[Box, Baseband]:
            wanted = _SPARE * self._product(self.most_bags) / max(found.box.width, whole.box.width)
            during = _strongest(loud, wanted, _FOR_THE_END if self.schedule.is_settled else _FOR_THE_MIDDLE)
            box = Box(*during, *self._wanted(found, room))
            if box not in made:
                baseband = (stream if box.start >= stream.start else self._held).cut(box)
                made[box] = _without_intruders(baseband, _INTRUDER * (strongest + whole.noise * box.width))
            return box, made[box]

        found = self._with_sidebands(whole, lambda wider: cut(wider)[1])
        box, baseband = cut(found)
        baseband = with_own_carrier(baseband, box, dc)
        skirts = max(found.skirts[0], room[0]), min(found.skirts[1], room[1])
        return Channel(baseband, found.box[2:], skirts, room, whole.noise)

    def _with_sidebands(self, whole: Detection, cut: Callable[[Detection], Baseband]) -> Detection:
        """A carrier holds nearly all the power, so the band that matters is its sidebands'."""
        box, (low, high) = whole.box, whole.skirts
        line = None
        if has_wide_skirts := high - low >= _CARRIER_SKIRTS * box.width:
            plain = whole
        else:  # its far sidelobes are no part of its width
            plain = replace(whole, skirts=(max(low, box.low - box.width / 3), min(high, box.high + box.width / 3)))
        reach = _FAINT_SIDEBANDS / box.duration
        if high - low < reach and (line := _carrier_in(cut(plain))) is not None:
            low, high = line - reach, line + reach  # sidebands may be too faint to have been detected
        elif not has_wide_skirts:
            return plain
        samples, _, rate, centre = cut(replace(whole, skirts=(low, high)))
        within = (low - centre) / rate, (high - centre) / rate
        if (found := measured_band(samples, whole.noise * rate, within, self._settings)) is None:
            return plain
        band = box._replace(low=centre + found[0] * rate, high=centre + found[1] * rate)
        if line is not None and (abs(band.centre - line) > _LOPSIDED * band.width or band.width < box.width):
            return plain
        self._width = band.width
        return replace(whole, box=band, skirts=(max(low, band.low - band.width), min(high, band.high + band.width)))

    def release(self) -> bool:
        """Note that it has been classified, and say whether that was a full segment, after which it starts afresh."""
        self._released_to = self.span[1]
        if is_full := self._fullness() >= 1:
            self.sightings, self._held.tiles = [], []
            self.schedule.segments += 1
        return is_full

    def _product(self, bags: int) -> float:
        """The time-bandwidth product that gives this many bags."""
        return bags * self._settings.bag_windows * WINDOW * self._settings.occupancy

    def _wanted(self, whole: Detection, room: Edges) -> Edges:
        """What the model's filter passes. That is wider for a brief signal, which is oversampled."""
        settings, box = self._settings, whole.box
        reach = _REACH * max(box.width, settings.fewest_windows * WINDOW * settings.occupancy / box.duration)
        low, high = min(box.centre - reach, whole.skirts[0]), max(box.centre + reach, whole.skirts[1])
        return max(low, min(room[0], box.low)), min(high, max(room[1], box.high))


def with_own_carrier(baseband: Baseband, box: Box, dc: complex) -> Baseband:
    """With the DC offset that was taken out of the stream put back, if it is this signal's carrier."""
    if not (box.low < 0 < box.high and baseband.samples.any()):
        return baseband
    steady = np.full(len(baseband.samples), dc, np.complex64)
    offset = mixed(steady, -baseband.centre / baseband.rate, -baseband.centre * baseband.start)
    return (
        baseband._replace(samples=baseband.samples + offset) if is_own_carrier(offset, baseband.samples) else baseband
    )


def _carrier_in(baseband: Baseband) -> float | None:
    """The frequency of a line that holds most of the power."""
    lines = power_spectrum(baseband.samples, size := fourier.next_fast_len(4 * len(baseband.samples)))
    if largest(lines) * size < _CARRIER_SHARE * len(baseband.samples) * total(lines):
        return None
    return baseband.centre + ((int(lines.argmax()) / size + 0.5) % 1 - 0.5) * baseband.rate


def _without_intruders(baseband: Baseband, limit: float) -> Baseband:
    """Silence the times at which a far stronger burst covers the signal. What is there most of the time is no burst."""
    power = squared_magnitudes(parts_of(baseband.samples))
    if largest(power) > limit and np.count_nonzero(power > limit / 30) < len(power) / 2:
        for first, end in runs(power > limit / 30, gap=16):
            if power[first:end].max() > limit:
                baseband.samples[first:end] *= np.float32(1e-3 * (limit / power[first:end].max()) ** 0.5)
    return baseband


def _strongest(sightings: list[Detection], wanted: float, preference: np.ndarray) -> tuple[int, int]:
    """The stretch with the most energy in which the signal is on for `wanted` samples."""
    on = [0, *accumulate(each.box.duration for each in sightings)]
    if on[-1] <= wanted:
        return int(sightings[0].box.start), int(sightings[-1].box.end)
    # A carrier says the most when it has sidebands.
    energy = [0, *accumulate(each.energy * (each.skirts[1] - each.skirts[0]) for each in sightings)]
    firsts = _PLACES * (on[-1] - wanted)
    before, after = np.interp((firsts, firsts + wanted), on, energy)
    first = float(firsts[((after - before) * preference).argmax()])

    def time_at(so_far: float) -> int:
        index = min(bisect(on, so_far), len(sightings)) - 1
        return int(sightings[index].box.start + so_far - on[index])

    return time_at(first + 0.01), time_at(first + wanted - 0.01) + 1
