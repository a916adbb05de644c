"""The field models' way: find each signal, condition it, and pool its evidence for as long as it lasts."""

from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.stream import WHOLE_BAND, FrontEnd, Segment, TrackEnd, block_cutter
from amrclassify.pipeline.base import Band, Pipeline
from amrclassify.pipeline.intake import Step, Tuning
from amrclassify.result import NOISE, Result

if TYPE_CHECKING:
    from amrclassify.models.model import Model

DEFAULT_THRESHOLD = 0.4
RESULT_INTERVAL = 131072  # samples
_MEMORY = 1024  # windows; older evidence fades

# Probabilities of noise. They lie far apart, so that a doubtful signal does not flicker.
_FLAT_OPENS_BELOW = 0.05  # an empty passband is flat, and is weighed again in every block
_CLOSES_ABOVE = 0.9
_LEAST_SNR = 1.25  # 1 dB in band; what reads less is nearly always a sidelobe, or ripple in the noise
# A segment of this many windows, which all but rules out a confident label, is a new signal on the same frequency.
_CONTRADICTING_WINDOWS = 16
_CONFIDENT = 0.9
_RULED_OUT = 1e-3
_PAUSE = "carrier"  # what AM, FM and FSK look like between words
_NO_CONSTELLATION = ("GMSK", "FSK2")


@dataclass
class _Signal:
    number: int
    tuning: Tuning
    start: int
    end: int
    energy: float
    windows: int
    statistics: np.ndarray  # the running mean
    measures: np.ndarray  # frequency, bandwidth and SNR in dB, likewise
    probabilities: np.ndarray
    reported: Result | None = None
    frequency_offset: float | None = None
    phase_offset: float | None = None
    offset_windows: int = 0  # how many the frequency offset was measured on

    def note_carrier(self, segment: Segment, windows: int) -> None:
        """The frequency comes from the latest long segment. Only the first is near enough to the start for a phase."""
        if carrier := segment.conditioned.carrier:
            if segment.start == self.start:
                self.phase_offset = carrier.phase
            if windows > self.offset_windows / 2:
                self.frequency_offset, self.offset_windows = carrier.frequency, max(windows, self.offset_windows)


class SignalPipeline(Pipeline):
    def __init__(self, model: "Model", settings: FrontEndSettings) -> None:
        super().__init__(model, block_cutter(settings), DEFAULT_THRESHOLD)
        self._settings = settings
        self._front_end = FrontEnd(settings)
        self._band: Band | None = None
        self._ids = count()
        self._signals: dict[int, _Signal] = {}  # by track
        self._ended: list[Result] = []  # in the latest block
        self._noise_total, self._noise_segments = 0.0, 0

    def set_band(self, band: Band | None) -> None:
        if band is not None:
            rate = self.intake.tuning.sample_rate
            if np.shape(band) != (2,) or np.asarray(band).dtype.kind not in "iuf":
                raise InputError(f"the band is {band!r}: give it as (offset, width)")
            if not (abs(band[0]) <= rate / 2 and band[1] > 0):
                raise InputError(
                    f"a band at {band[0]:g}, {band[1]:g} wide, is empty or outside +/-{rate / 2:g}: "
                    "give the sample rate, and the offset and width in its units"
                )
        self._band = band

    def process(self, step: Step) -> list[Result]:
        offset, samples, last, tuning = step
        front_end, band, watched = self._front_end, self._band, WHOLE_BAND
        if band is not None:
            offset_share, width = band[0] / tuning.sample_rate, band[1] / tuning.sample_rate
            watched = max(offset_share - width / 2, -0.5), min(offset_share + width / 2, 0.5)
        if last:
            self._front_end = FrontEnd(self._settings)
        self._ended = []
        for event in front_end.process(offset, samples, last, watched):
            if isinstance(event, TrackEnd):
                self._close(event.track)
            else:
                self._weigh(event, tuning)
        results = list(self._ended)
        due = (offset + len(samples)) // RESULT_INTERVAL > offset // RESULT_INTERVAL
        for signal in self._signals.values():
            held = signal.reported and signal.reported.label
            if due or held != self._judge.verdict(signal.probabilities, held).label:
                signal.reported = self._describe(signal, final=False)
                results.append(signal.reported)
        return results

    def strongest(self) -> Result | None:
        present = [*self._ended, *(signal.reported for signal in self._signals.values() if signal.reported)]
        return max(present, key=lambda result: result.power, default=None)

    def _overall(self, finals: list[Result]) -> tuple[str, float]:
        if not finals:
            return NOISE, self._noise_total / self._noise_segments if self._noise_segments else 1.0
        most_energy = max(finals, key=lambda result: result.energy)
        return most_energy.label, most_energy.confidence

    def _weigh(self, segment: Segment, tuning: Tuning) -> None:
        conditioned = segment.conditioned
        windows = conditioned.bags.shape[0] * conditioned.bags.shape[1]
        statistics = self.model.embed(conditioned.bags).mean(0)
        measures = np.array([conditioned.frequency, conditioned.bandwidth, 10 * np.log10(conditioned.snr)])
        probabilities = self.model.decide(statistics[None])[0]
        noise = float(probabilities[self.model.labels.index(NOISE)]) if NOISE in self.model.labels else 0.0

        signal = self._signals.get(segment.track)
        if signal and noise < _CLOSES_ABOVE and not self._contradicts(probabilities, windows, signal):
            share = windows / (min(signal.windows, _MEMORY) + windows)
            pooled = signal.statistics + share * (statistics - signal.statistics)
            verdict = self.model.decide(pooled[None])[0]
            if self._label(verdict) != NOISE:
                signal.statistics, signal.probabilities = pooled, verdict
                signal.measures += share * (measures - signal.measures)
                signal.windows += windows
                signal.energy += segment.energy
                signal.end = segment.end
                signal.note_carrier(segment, windows)
                return
        self._close(segment.track)
        is_signal = self._label(probabilities) != NOISE and (noise < _FLAT_OPENS_BELOW or not segment.flat)
        if is_signal and conditioned.snr > _LEAST_SNR:
            self._signals[segment.track] = _Signal(
                next(self._ids),
                tuning,
                segment.start,
                segment.end,
                segment.energy,
                windows,
                statistics,
                measures,
                probabilities,
            )
            self._signals[segment.track].note_carrier(segment, windows)
        else:
            self._noise_total += noise
            self._noise_segments += 1

    def _contradicts(self, probabilities: np.ndarray, windows: int, signal: _Signal) -> bool:
        return bool(
            windows >= _CONTRADICTING_WINDOWS
            and signal.probabilities.max() > _CONFIDENT
            and probabilities[signal.probabilities.argmax()] < _RULED_OUT
            and _PAUSE not in (self._label(probabilities), self._label(signal.probabilities))
        )

    def _close(self, track: int) -> None:
        if signal := self._signals.pop(track, None):
            self._ended.append(self._describe(signal, final=True))

    def _label(self, probabilities: np.ndarray) -> str:
        return self.model.labels[probabilities.argmax()]

    def _describe(self, signal: _Signal, final: bool) -> Result:
        frequency, bandwidth, snr_db = signal.measures.tolist()
        rate, tuned_to = signal.tuning.sample_rate, signal.tuning.center_frequency
        return self._result(
            signal.probabilities,
            held=signal.reported.label if signal.reported and not final else None,
            sample_rate=rate,
            center_frequency=None if tuned_to is None else tuned_to + frequency * rate,
            rx_time=signal.tuning.time_at(signal.start),
            start_offset=signal.start,
            end_offset=signal.end,
            relative_frequency=frequency * rate,
            bandwidth=bandwidth * rate,
            snr_db=snr_db,
            frequency_offset=signal.frequency_offset and signal.frequency_offset * rate,
            phase_offset=None if self._label(signal.probabilities) in _NO_CONSTELLATION else signal.phase_offset,
            energy=signal.energy,
            signal_id=signal.number,
            final=final,
        )
