"""What the display shows, apart from how Qt draws it."""

import copy
import math
from functools import partial

import numpy as np

from amrclassify import Result
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.time_scale import TimeScale
from gnuradio.amrclassify.display.samples import Samples
from gnuradio.amrclassify.display.scale import Scale
from gnuradio.amrclassify.display.signals import MOST_SIGNALS, Key, Signal
from gnuradio.amrclassify.display.spectrogram import Image, Resolution, Spectrogram

_RANGE_DB = 35, 70  # the least and the most that the colours span
_HEADROOM_DB = 5  # keeps the signals darker than their boxes
_LONGEST_QUEUE = 3  # seconds of samples that a classifier may hold
_TAKES_OVER = 1.6  # 2 dB, so that two signals of nearly equal power do not take turns as the strongest


class Waterfall:
    """One tuning of one stream. It shows nothing from before the offset `since`, where the radio was retuned
    from the frequency `tuned_from`."""

    def __init__(self, scale: Scale, since: int = 0, tuned_from: float = 0) -> None:
        self.scale, self._since, self._tuned_from = scale, since, tuned_from
        self.identity = object()  # which a frozen copy shares
        self.samples = Samples({}, since, since)
        self.signals: dict[Key, Signal] = {}  # those that have a box
        self.on_air: dict[Key, int] = {}  # each with the offset at which it goes off
        self.watched: Key | None = None  # the signal whose details are shown
        self._unplaced: Signal | None = None
        self._strongest: Key | None = None
        self._overview = self._close_up = Spectrogram(Resolution.for_view(scale.whole(0), scale.second))

    @property
    def now(self) -> int:
        return self.samples.end

    def advance(self, samples: Samples) -> None:
        self.samples, whole = samples, self.scale.whole(samples.end)
        self._overview.update(samples, whole)
        self.on_air = {key: until for key, until in self.on_air.items() if until > samples.end}
        self.signals = {
            key: signal
            for key, signal in self.signals.items()
            if signal.result.end_offset > whole.start or key in self.on_air
        }

    def add(self, signal: Signal) -> None:
        if signal.box is None:
            self._unplaced = signal
        elif not self._is_from_the_old_band(signal.result):
            self.signals.pop(signal.key, None)
            self.signals[signal.key] = signal
            if signal.result.final:
                self.on_air.pop(signal.key, None)
            else:
                self.keep_on([signal.key])
            if len(self.signals) > MOST_SIGNALS:  # the one that has gone longest without a Result
                self.on_air.pop(self.signals.pop(next(iter(self.signals))).key, None)

    def keep_on(self, keys: list[Key]) -> None:
        """Without further news they go off, since a final Result is lost when its samples are skipped."""
        self.on_air.update(dict.fromkeys(keys, self.now + 2 * TimeScale.at(self.scale.sample_rate).longest_delay))

    def frozen(self) -> "Waterfall":
        """A copy that stays as it is while this one runs on."""
        frozen = copy.copy(self)
        frozen.signals, frozen.on_air = dict(self.signals), dict(self.on_air)
        frozen._overview, frozen._close_up = copy.deepcopy((self._overview, self._close_up))
        return frozen

    def boxes(self) -> list[Signal]:
        """The signals on the waterfall."""
        return list(self.signals.values())

    def is_on(self, signal: Signal) -> bool:
        return signal.key in self.on_air

    def extent(self, signal: Signal) -> Box:
        """A signal that is on the air reaches up to the present, though its latest Result does not."""
        box = signal.box
        assert box
        return Box(box.start, self.now, box.low, box.high) if signal.key in self.on_air else box

    def leader(self) -> Signal | None:
        """The strongest of the signals that are on; without one, the last to end while it is in view."""
        leader = max(
            filter(self.is_on, self.signals.values()),
            key=lambda signal: signal.result.power * (_TAKES_OVER if signal.key == self._strongest else 1),
            default=None,
        )
        self._strongest = leader.key if leader else None
        return leader or max(self.signals.values(), key=lambda each: each.result.end_offset, default=self._unplaced)

    def strongest(self) -> Result | None:
        return leader.result if (leader := self.leader()) else None

    def image(self, view: Box | None = None) -> Image:
        """A view is computed anew from the samples. Until it is, and where they are gone, the overview stands in."""
        whole = self.scale.whole(self.now)
        overview, view = partial(self._overview.image, whole, self.now), view or whole
        if (resolution := Resolution.for_view(view, self.scale.second)) == self._overview.resolution:
            self._close_up = self._overview
            return overview()
        if resolution != self._close_up.resolution:
            self._close_up = Spectrogram(resolution)
        self._close_up.update(self.samples, view)
        return self._close_up.image(view, self.now, overview)

    def levels(self) -> np.ndarray:
        """The whole waterfall, as `as_levels` gives it."""
        decibels = self.image().decibels
        return as_levels(decibels, *colour_range(decibels))

    def _is_from_the_old_band(self, result: Result) -> bool:
        """A command reaches the classifier at a later offset than the display, by the samples that lie between them."""
        if result.start_offset + result.end_offset < 2 * self._since:
            return True
        if result.center_frequency is None or self._tuned_from in (0, self.scale.center_frequency):
            return False
        tuned_to = result.center_frequency - (result.relative_frequency or 0)
        is_recent = result.end_offset < self._since + _LONGEST_QUEUE * self.scale.second
        return is_recent and math.isclose(tuned_to, self._tuned_from, rel_tol=1e-12)


def colour_range(decibels: np.ndarray) -> tuple[float, float]:
    """From just under the noise floor to the peaks."""
    some = decibels[:: 1 + len(decibels) // 24, ::5]
    if not len(some := some[np.isfinite(some)]):
        some = decibels[np.isfinite(decibels)]
    if not len(some):
        return -_RANGE_DB[1], 0
    floor = float(np.percentile(some, 15)) - 3
    peak = float(np.fmax.reduce(decibels, None))
    # A simulation may have no noise, and then the floor is only rounding error.
    floor = max(floor, peak - 2 * _RANGE_DB[1])
    return floor, floor + min(max(peak + _HEADROOM_DB - floor, _RANGE_DB[0]), _RANGE_DB[1])


def as_levels(decibels: np.ndarray, floor: float, top: float) -> np.ndarray:
    """Bytes from 0 at the floor, and for what is not known, to 255 at the top."""
    levels = decibels - np.float32(floor)
    levels *= np.float32(255 / (top - floor))
    return np.minimum(np.fmax(levels, 0, out=levels), 255, out=levels).astype(np.uint8)
