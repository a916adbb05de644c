"""Which of the catalogue's patterns a segment could hold, and the evidence that it does."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from amrclassify.labels import facts_of
from amrclassify.measurement.waveform import Waveform
from amrclassify.systems.catalogue import Catalogue
from amrclassify.systems.correlator import TIMINGS, search_subcarriers, search_symbols, search_tones
from amrclassify.systems.demodulation import FRAME, Centred, Demodulator
from amrclassify.systems.entry import Mode, Values
from amrclassify.systems.fit import MODEM, Description, families_of
from amrclassify.systems.history import History
from amrclassify.systems.patterns import Pattern

_WIDTHS = 0.5, 2.2  # times the catalogue's bandwidth, since noise, a neighbour or the data can change the measured one
_WIDTHS_PER_RATE = 0.3, 30.0  # where that is all there is to go by
_SURE_LABEL = 0.9
_WIDEST_CROWD = 16  # times a system's bandwidth, for signals in tones that were taken for one
_SLOW_WORD = 4.0  # seconds
_CLOCK_ERRORS = 0.002, 0.02  # between these, a measured rate is tried as well as the catalogue's
_MOST_CELLS = 5e7  # times and frequencies and symbols, in one search of tones
_WIDEST_CARRIER = 60e3  # hertz, of FM or AM that may have a modem on a subcarrier
_VOICE_BAND = 1800.0, 2800.0  # its centre and width


class Trial(NamedTuple):
    pattern: Pattern
    rate: float
    carried_by: str | None  # if it is on a subcarrier, which must be demodulated first

    @property
    def is_slow(self) -> bool:
        """Its word may be whole only when the signal ends."""
        return self.pattern.span / self.rate > _SLOW_WORD


class Search:
    """Of one segment."""

    def __init__(self, wave: Waveform, so_far: Description, history: History, catalogue: Catalogue) -> None:
        self._wave: Waveform | None = wave
        self._own, self._history = Demodulator(Centred.of(wave)), history
        self._is_demodulated, self._so_far = wave.segment.is_demodulated, so_far
        self._catalogue = catalogue
        self._symbol_rate: float | None = so_far.readings.get("symbol_rate")
        self._subcarrier_steps: dict[float, tuple[np.ndarray, int]] = {}
        self._bandwidth = self._own.bandwidth
        self._family = facts_of(so_far.label).family

    def expire(self) -> None:
        """Call this before the next step, after which the front end no longer has the longer stretch."""
        self._wave = None

    @cached_property
    def _joined(self) -> Demodulator:
        centred = self._history.joined()
        return Demodulator(centred) if centred else self._own

    @cached_property
    def _longer(self) -> Demodulator:
        wave = self._wave and self._wave.longer()
        return Demodulator(Centred.of(wave)) if wave else self._own

    def trials(self, doubts: int) -> list[Trial]:
        """With no `doubts`, those that suit the label and the measured rate. With 1, those that suit one of the two."""
        half_octave = None if self._is_demodulated else math.floor(2 * math.log2(self._bandwidth))
        found = []
        for pattern in _shortlist(self._catalogue, self._family, half_octave, doubts):
            carried = self._on_a_subcarrier(pattern) if pattern.mode.subcarrier else ()
            found += [trial for trial, own in (*carried, *self._direct(pattern)) if own == doubts]
        return found

    def is_at_its_rate(self, trial: Trial) -> bool:
        return bool(self._symbol_rate and abs(self._symbol_rate / trial.rate - 1) < _CLOCK_ERRORS[1])

    def _on_a_subcarrier(self, pattern: Pattern) -> list[tuple[Trial, int]]:
        mode = pattern.mode
        if not mode.subcarrier or self._own.rate < 2 * mode.subcarrier.lowest + pattern.rates.lowest:
            return []
        if self._is_demodulated:
            return [(Trial(pattern, rate, "FM"), 0) for rate in pattern.rates.exact]
        if not mode.subcarrier.lowest < self._bandwidth < _WIDEST_CARRIER:
            return []
        # A steady tone at a high deviation looks like FSK, and a deep one in AM like OOK.
        is_keyed = self._family == ("FSK" if mode.carried_by == "FM" else "ASK")
        doubts = 0 if self._family == mode.carried_by else (not is_keyed) + bool(self._symbol_rate)
        return [(Trial(pattern, rate, mode.carried_by), doubts) for rate in pattern.rates.exact]

    def _direct(self, pattern: Pattern) -> list[tuple[Trial, int]]:
        mode, is_ofdm = pattern.mode, pattern.domain == "subcarriers"
        if self._is_demodulated and (mode.subcarrier or pattern.domain != "frequency"):
            return []
        if not (
            self._is_demodulated or _fits_width(pattern, self._bandwidth, self._bandwidth, bool(self._symbol_rate))
        ):
            return []
        usual = mode.subcarrier_spacing if is_ofdm else mode.symbol_rate
        measured = self._so_far.readings.get("subcarrier_spacing") if is_ofdm else self._symbol_rate
        is_other_family = self._family not in families_of(mode) and not (self._is_demodulated and self._family == "FM")
        if not measured and pattern.is_rhythm and pattern.domain == "frequency" and not pattern.sync.preamble:
            return []  # a faster signal's frames can have the same rhythm
        if not measured and is_ofdm:
            return []  # it costs too much to try on a guess
        if is_other_family and pattern.domain == "tones" and self._so_far.confidence > _SURE_LABEL:
            return []  # so does this, and in a live band it would come for every voice at once
        found = []
        for rate in _rates(pattern.rates, measured):
            widths = self._bandwidth / rate
            if widths > _WIDTHS_PER_RATE[0] and (mode.bandwidth or widths < _WIDTHS_PER_RATE[1]):
                is_off_rate = bool(measured and usual and not _agrees(measured, usual, rate, pattern))
                found.append((Trial(pattern, rate, None), is_other_family + is_off_rate))
        return found

    def evidence(self, trial: Trial) -> float:
        """In nats, allowing for every place and word that was tried."""
        pattern, rate, carried_by = trial
        if pattern.domain == "subcarriers":
            return self._in_subcarriers(pattern, rate)
        seconds = max(pattern.span, pattern.sync.period or 0) / rate
        source = self._joined if 3 * seconds > self._own.seconds and not carried_by else self._own
        if source.seconds * rate < pattern.span / (2 if pattern.domain == "tones" else 1):
            return 0.0
        if carried_by and pattern.mode.subcarrier:
            # Carson's rule, less what the sidebands of keying can do without.
            width = rate + 2 * (pattern.mode.deviation.highest if pattern.mode.deviation else 0.1 * rate)
            source = source.subcarrier(carried_by, pattern.mode.subcarrier.lowest, min(width, source.rate))
        if pattern.domain == "tones":
            found = list(_in_tones(source, pattern, rate))
            return max(found) - math.log(len(found)) if found else 0.0
        return search_symbols(source.soft_symbols(pattern.domain, rate, pattern.sync.compared_with), pattern)

    def _in_subcarriers(self, pattern: Pattern, spacing: float) -> float:
        source = self._own if self._own.seconds > FRAME else self._longer
        if min(source.seconds, FRAME) * spacing < 2:
            return 0.0
        if spacing not in self._subcarrier_steps:
            self._subcarrier_steps[spacing] = source.subcarrier_steps(spacing)
        found = (search_subcarriers(*self._subcarrier_steps[spacing], word) for word in pattern.words)
        return max(found) - math.log(len(pattern.words))

    def measurements(self, is_first: bool) -> dict[str, float]:
        """Those that no Result has, and that only a system of its kind and width makes worth taking."""
        found, rate = {}, self._symbol_rate
        is_carrier = self._family in ("FM", "AM") and _VOICE_BAND[0] < self._bandwidth < _WIDEST_CARRIER
        if is_carrier and self._own.subcarrier(self._family, *_VOICE_BAND).is_steady():
            found[MODEM] = 1.0
        for mode in _with_own_measurements(self._catalogue, self._family):
            if mode.bandwidth and not self._is_demodulated and mode.bandwidth.distance(self._bandwidth) > 0.5:
                continue
            if mode.alternations and rate and is_first:
                found["alternations"] = float(self._own.alternations(rate))
            for pilot in mode.pilot.exact if mode.pilot else ():
                source = self._own if self._own.is_long_enough_for(pilot) else self._joined
                source = self._longer if source is self._own and not source.is_long_enough_for(pilot) else source
                if source.has_pilot(pilot, in_frequency=self._family == "FM"):
                    found["pilot"] = pilot
        return found


@lru_cache(maxsize=1024)
def _shortlist(catalogue: Catalogue, family: str, half_octave: int | None, doubts: int) -> list[Pattern]:
    """The patterns that may give a trial, for any signal of this family whose bandwidth is in this half octave."""

    def may_fit(pattern: Pattern) -> bool:
        if doubts and (pattern.is_rhythm or pattern.domain == "subcarriers"):
            return False
        if half_octave is None:
            return True
        narrowest, widest, mode = 2 ** (half_octave / 2), 2 ** ((half_octave + 1) / 2), pattern.mode
        if mode.subcarrier and mode.subcarrier.lowest < widest and narrowest < _WIDEST_CARRIER:
            return True
        return bool(doubts or family in families_of(mode)) and _fits_width(pattern, narrowest, widest, False)

    return list(filter(may_fit, catalogue.patterns))


@lru_cache(maxsize=64)
def _with_own_measurements(catalogue: Catalogue, family: str) -> list[Mode]:
    return [mode for _, mode in catalogue.modes if (mode.pilot or mode.alternations) and family in families_of(mode)]


def _fits_width(pattern: Pattern, narrowest: float, widest: float, has_rate: bool) -> bool:
    """Whether it suits some bandwidth between these two."""
    if (usual := pattern.mode.bandwidth) is None:
        return True
    if pattern.domain == "tones":  # the detector may have found one tone of it, or a crowd of its kind
        return narrowest < (_WIDTHS[1] if has_rate else _WIDEST_CROWD) * usual.highest
    return _WIDTHS[0] * usual.lowest < widest and narrowest < _WIDTHS[1] * usual.highest


def _rates(rates: Values, measured: float | None) -> tuple[float, ...]:
    """A range of rates can be searched only at the measured one."""
    if not measured or rates.distance(measured) > _CLOCK_ERRORS[1]:
        return rates.exact
    is_listed = any(abs(measured / rate - 1) < _CLOCK_ERRORS[0] for rate in rates.exact)
    return rates.exact if is_listed else (*rates.exact, measured)


def _agrees(measured: float, usual: Values, rate: float, pattern: Pattern) -> bool:
    """A word's own rate is that of chips or half bits, which go with a symbol rate of their own."""
    if pattern.sync.rate and len(pattern.rates.exact) == 1 and usual.distance(measured) < _CLOCK_ERRORS[1]:
        return True
    return any(abs(measured * each / rate - 1) < _CLOCK_ERRORS[1] for each in ((1, 2) if pattern.sync.rate else (1,)))


def _in_tones(source: Demodulator, pattern: Pattern, rate: float) -> Iterator[float]:
    count, width = pattern.words[0].levels.shape[1], source.bandwidth / rate
    spacings = [round(spacing) for spacing in pattern.sync.tone_spacing.exact] if pattern.sync.tone_spacing else [1]
    for spacing in spacings:
        cells = (
            TIMINGS * source.seconds * rate * 2 * (width + count * spacing) * (len(pattern.words[0].symbols) + count)
        )
        # The narrowest is always tried, since the detector may have found only the tone that carries the sync.
        if cells < _MOST_CELLS and (spacing == spacings[0] or count * spacing < 2 * width):
            strongest = source.strongest_tones(rate, count, max(spacing, 1))
            yield from (search_tones(strongest, word) for word in pattern.words)
