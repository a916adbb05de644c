"""The field models' way: find each signal, condition it, and pool its evidence for as long as it lasts."""

from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.stream import FrontEnd, Segment, TrackEnd, block_cutter, watched_edges
from amrclassify.pipeline.base import Band, Pipeline
from amrclassify.pipeline.evidence import Evidence
from amrclassify.pipeline.intake import Step, Tuning
from amrclassify.pipeline.second_looks import SecondLooks
from amrclassify.result import CARRIER, NOISE, UNKNOWN, Result

if TYPE_CHECKING:
    from amrclassify.models.model import Model

DEFAULT_THRESHOLD = 0.4
RESULT_INTERVAL = 131072  # samples

# Probabilities of noise. They lie far apart, so that a doubtful signal does not flicker.
_DOUBTFUL_OPENS_BELOW = 0.03  # for what is flat like an empty passband, weak, or like no label
_CLOSES_ABOVE = 0.9
_DOUBTFUL_SNR = 4.0
_DOUBTFUL_CONFIDENCE = 0.6
_WIDEST_SPIKE = 0.004  # cycles per sample
_LEAST_SNR = 1.25  # 1 dB in band; what reads less is nearly always a sidelobe, or ripple in the noise
# A segment of this many windows, which all but rules out a confident label, is a new signal on the same frequency.
_CONTRADICTING_WINDOWS = 16
_CONFIDENT = 0.9
_RULED_OUT = 1e-3
_NO_CONSTELLATION = ("GMSK", "FSK2")


class SignalPipeline(Pipeline):
    def __init__(self, model: "Model", settings: FrontEndSettings) -> None:
        super().__init__(model, block_cutter(settings), DEFAULT_THRESHOLD)
        self._settings = settings
        self._front_end = FrontEnd(settings)
        self._band: Band | None = None
        self._ids = count()
        self._signals: dict[int, Evidence] = {}  # by track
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
        front_end, watched = self._front_end, watched_edges(self._band, tuning.sample_rate)
        if last:
            self._front_end = FrontEnd(self._settings)
        self._ended = []
        try:
            for event in front_end.process(offset, samples, last, watched):
                if isinstance(event, TrackEnd):
                    self._close(event.track)
                else:
                    self._weigh(event, tuning, front_end)
        except Exception:
            self._signals.clear()  # any of them may have ended in what was left out
            raise
        results = list(self._ended)
        due = (offset + len(samples)) // RESULT_INTERVAL > offset // RESULT_INTERVAL
        for signal in self._signals.values():
            if due or signal.label != self._judge.verdict(signal.probabilities, signal.label).label:
                results.append(self._describe(signal, final=False))
                signal.label = results[-1].label
        return results

    def _overall(self, finals: list[Result]) -> tuple[str, float]:
        if not finals:
            return NOISE, self._noise_total / self._noise_segments if self._noise_segments else 1.0
        most_energy = max(finals, key=lambda result: result.energy)
        return most_energy.label, most_energy.confidence

    def _weigh(self, segment: Segment, tuning: Tuning, front_end: FrontEnd) -> None:
        """Add a segment to its track's signal, or start a signal with it."""
        statistics = self.model.embed(segment.conditioned.bags).mean(0)
        signal = self._signals.get(segment.track)
        pooled = signal.pooled_with(segment, statistics) if signal else statistics
        looks = signal.looks if signal else SecondLooks(self.model.labels)
        alone, together = looks.revise(segment, front_end, self.model.decide(np.stack([statistics, pooled])))
        noise = float(alone[self.model.labels.index(NOISE)]) if NOISE in self.model.labels else 0.0
        lasts = noise < _CLOSES_ABOVE and self._label(together) != NOISE
        if signal and lasts and not self._contradicts(alone, segment.conditioned.windows, signal):
            signal.add(segment, pooled, together, self._label(together))
            return
        self._close(segment.track)
        if self._is_signal(segment, alone, noise):
            looks = SecondLooks(self.model.labels) if signal else looks
            signal = self._signals[segment.track] = Evidence(next(self._ids), tuning, segment.start, alone, looks)
            signal.add(segment, statistics, alone, self._label(alone))
        elif self._label(alone) == NOISE:
            self._noise_total += noise
            self._noise_segments += 1
            if segment.flat:
                front_end.doze(segment.track)

    def _is_signal(self, segment: Segment, probabilities: np.ndarray, noise: float) -> bool:
        label, confidence, conditioned = self._label(probabilities), probabilities.max(), segment.conditioned
        if label == NOISE or conditioned.snr < _LEAST_SNR:
            return False
        # A DC offset that wanders leaves a narrow line, which cannot be subtracted.
        at_dc = abs(conditioned.frequency) < conditioned.bandwidth / 2 < _WIDEST_SPIKE / 2
        if at_dc and (label == CARRIER or confidence < _DOUBTFUL_CONFIDENCE):
            return False
        doubtful = segment.flat or conditioned.snr < _DOUBTFUL_SNR or confidence < _DOUBTFUL_CONFIDENCE
        return noise < _DOUBTFUL_OPENS_BELOW or not doubtful

    def _contradicts(self, probabilities: np.ndarray, windows: int, signal: Evidence) -> bool:
        return bool(
            windows >= _CONTRADICTING_WINDOWS
            and signal.probabilities.max() > _CONFIDENT
            and probabilities[signal.probabilities.argmax()] < _RULED_OUT
            # AM, FM and FSK are bare carriers between words.
            and CARRIER not in (self._label(probabilities), self._label(signal.probabilities))
        )

    def _close(self, track: int) -> None:
        if signal := self._signals.pop(track, None):
            self._ended.append(self._describe(signal, final=True))

    def _label(self, probabilities: np.ndarray) -> str:
        return self.model.labels[probabilities.argmax()]

    def _describe(self, signal: Evidence, final: bool) -> Result:
        frequency, bandwidth, snr_db = signal.measures.tolist()
        rate, tuned_to = signal.tuning.sample_rate, signal.tuning.center_frequency
        verdict = self._judge.verdict(signal.probabilities, None if final else signal.label)
        symbol_rate = None if verdict.label == UNKNOWN else signal.symbol_rate()
        return self._result(
            verdict,
            sample_rate=rate,
            center_frequency=None if tuned_to is None else tuned_to + frequency * rate,
            rx_time=signal.tuning.time_at(signal.start),
            start_offset=signal.start,
            end_offset=signal.end,
            relative_frequency=frequency * rate,
            bandwidth=bandwidth * rate,
            snr_db=snr_db,
            symbol_rate=symbol_rate and symbol_rate * rate,
            frequency_offset=signal.frequency_offset and signal.frequency_offset * rate,
            phase_offset=None if self._label(signal.probabilities) in _NO_CONSTELLATION else signal.phase_offset,
            energy=signal.energy,
            signal_id=signal.number,
            final=final,
        )
