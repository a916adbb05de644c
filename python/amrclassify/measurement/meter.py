"""One signal's measurements, gathered over its segments."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from amrclassify.frontend.findings import Segment
from amrclassify.frontend.settings import WINDOW
from amrclassify.labels import LabelFacts, Measurements
from amrclassify.measurement.amplitude_keying import measure_ook, measure_pulses
from amrclassify.measurement.analog import measure_am, measure_fm, measure_ssb
from amrclassify.measurement.chirp import measure_chirp
from amrclassify.measurement.consensus import Vote, consensus, highest
from amrclassify.measurement.frequency_keying import measure_fsk, measure_staggered
from amrclassify.measurement.linear import measure_linear
from amrclassify.measurement.ofdm import measure_ofdm
from amrclassify.measurement.power import Power, power_while_on
from amrclassify.measurement.waveform import Readings, Waveform

_VOTES = 8  # older ones are forgotten
_RARELY = 8  # once a signal's first segments are done, one in this many is measured
_POWER_MEMORY = 2**17  # samples; older power fades
# The longest pause, in conditioned samples, through which a signal counts as on. Those between words are long.
_PAUSES: dict[Measurements, int] = {"pulse": 1, "ssb": 16 * WINDOW, "am": 16 * WINDOW}
# A receiver's audio does not tell these.
_LOST_IN_AUDIO = ("sideband",)
_LOST_IN_A_DISCRIMINATOR = ("power_dbfs", "deviation", "modulation_index", "gaussian")


class _Method(NamedTuple):
    measure: Callable[[Waveform], Readings]
    wanted: tuple[str, ...]  # it rests once the full segments have given these...
    votes: int = 1  # ...this many times,
    patience: int = 4  # or after this many
    peak: str | None = None  # the field that is the highest of its readings


_METHODS: dict[Measurements, _Method] = {
    "linear": _Method(measure_linear, ("symbol_rate",), 2),
    "staggered": _Method(measure_staggered, ("symbol_rate",), 2),
    "frequency-keying": _Method(measure_fsk, ("symbol_rate", "deviation")),
    "amplitude-keying": _Method(measure_ook, ("symbol_rate",), 2),
    "pulse": _Method(measure_pulses, ("pulse_interval",), 2),
    "ofdm": _Method(measure_ofdm, ("cyclic_prefix",), 2),
    "chirp": _Method(measure_chirp, ("chirp_rate",), 3),
    # Speech reaches its peak, and shows its slope, only now and then.
    "fm": _Method(measure_fm, ("deviation",), _VOTES, _VOTES, "deviation"),
    "am": _Method(measure_am, ("modulation_depth",), _VOTES, _VOTES, "modulation_depth"),
    "ssb": _Method(measure_ssb, ("sideband",), 5, _VOTES),
}


class _Tally:
    """What one method has found."""

    def __init__(self, method: _Method) -> None:
        self.readings: Readings = {}
        self._method = method
        self._votes: dict[str, deque[Vote]] = defaultdict(lambda: deque(maxlen=_VOTES))
        self._segments = self._successes = 0

    @property
    def is_resting(self) -> bool:
        return self._successes >= self._method.votes or self._segments >= self._method.patience

    def add(self, wave: Waveform, is_full: bool) -> None:
        (measure, wanted, _, _, peak), is_resting = self._method, self.is_resting
        self._segments += is_full
        if is_resting and not (is_full and self._segments % _RARELY == 0):
            return
        found = {name: value for name, value in measure(wave).items() if value is not None}
        self._successes += is_full and all(name in found for name in wanted)
        for name, value in found.items():
            plain = value.item() if isinstance(value, np.generic) else value  # as JSON and PMTs need it
            self._votes[name].append(Vote(plain, len(wave.samples) / wave.rate))
        agreed = ((name, highest(cast) if name == peak else consensus(cast)) for name, cast in self._votes.items())
        self.readings = {name: value for name, value in agreed if value is not None}


class Meter:
    """Measures one signal. Give it each segment, and ask for its readings at any time.

    Example:
        `meter = Meter(2.4e6)`, then `meter.add(segment, "FSK2", facts_of("FSK2"))` and `meter.readings()["deviation"]`
    """

    def __init__(self, sample_rate: float) -> None:
        """`sample_rate` is the stream's, or 1 if that is not known."""
        self._sample_rate = sample_rate
        self._tallies: dict[Measurements, _Tally] = {}  # a label may change, and change back
        self._kind: Measurements = "none"
        self._lost: tuple[str, ...] = ()
        self._settled_power = Power()  # over the full segments
        self._power = Power()  # with the latest, which the next may replace

    def add(self, segment: Segment, label: str, facts: LabelFacts) -> None:
        """`label` is the signal's likeliest so far, and `facts` says which measurements apply to it."""
        self._kind = kind = facts.measurements
        self._lost = _LOST_IN_AUDIO * segment.is_audio + _LOST_IN_A_DISCRIMINATOR * segment.is_demodulated
        if not (wave := Waveform.at(segment, self._sample_rate)):
            return
        mean, weight = power_while_on(wave, _PAUSES.get(kind, WINDOW))
        mean *= 2 if segment.is_audio else 1  # the other half is at negative frequencies
        settled = self._settled_power
        total = weight + min(settled.weight, _POWER_MEMORY)
        self._power = Power(settled.mean + (mean - settled.mean) * weight / total, total)
        if segment.is_full:
            self._settled_power = self._power
        # A peak is sought only at the end of a segment, so a later one does not stand in for a preview.
        if kind in _METHODS and (_METHODS[kind].peak or not segment.is_preview):
            self._tallies.setdefault(kind, _Tally(_METHODS[kind])).add(wave, segment.is_full)

    @property
    def is_resting(self) -> bool:
        """Whether it has measured what the latest label calls for, or has given up."""
        tally = self._tallies.get(self._kind)
        return tally.is_resting if tally else self._kind not in _METHODS

    def readings(self) -> dict[str, Any]:
        """The fields of a Result that are known, in its units."""
        readings = dict(self._tallies[self._kind].readings) if self._kind in self._tallies else {}
        if self._power.mean > 0:
            readings["power_dbfs"] = 10 * math.log10(self._power.mean)
        return {name: value for name, value in readings.items() if name not in self._lost}
