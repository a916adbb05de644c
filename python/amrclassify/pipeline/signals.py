"""The field models' way: find each signal, condition it, and pool its evidence for as long as it lasts."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from amrclassify.errors import InputError
from amrclassify.features.expert import EXPERT_FEATURES
from amrclassify.frontend.detector_settings import Band, DetectorSettings, Watch, checked_band, edges_of
from amrclassify.frontend.findings import Progress, Segment
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.stream import FrontEnd
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.frontend.trace import DetectorTrace
from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.evidence import Evidence, Pool
from amrclassify.pipeline.intake import UNKNOWN_RATE, Step, Tuning
from amrclassify.pipeline.verdicts import DEFAULT_THRESHOLD, Verdict
from amrclassify.result import CARRIER, NOISE, UNKNOWN, Result
from amrclassify.systems.catalogue import load_catalogue
from amrclassify.systems.identifier import Identifier

if TYPE_CHECKING:
    from amrclassify.models.model import Model

_STEPS_PER_RESULT = 2
_CERTAIN_SNR_DB = 9.0  # 10 dB, less the error of measuring it: in I/Q this is a signal, whatever the model says
_MOST_OF_THE_BAND = 0.5
_STEADY = 0.02  # seconds
# What is weak, like no label, or flat like an empty passband, must be all but surely not noise.
_DOUBTFUL_SNR_DB = 6.0
_DOUBTFUL_CONFIDENCE = 0.6
_DOUBTFUL_NOISE = 0.03
_DC_HERTZ = 3.0
_LINE = 100  # time-bandwidth product
# A segment of this many windows, which all but rules out a confident label, is a new signal on the same frequency.
_CONTRADICTING_WINDOWS = 32
_CONFIDENT = 0.9
_RULED_OUT = 1e-3
_OFDM = "OFDM"
_NO_FEATURES = np.full(EXPERT_FEATURES, np.nan, np.float32)
_OF_ANY_SIGNAL = ("power_dbfs",)
_NO_CONSTELLATION = ("GMSK", "FSK2")


class SignalPipeline(Pipeline):
    def __init__(self, model: "Model", settings: FrontEndSettings, trace: DetectorTrace | None = None) -> None:
        super().__init__(model, _step_sizes, DEFAULT_THRESHOLD)
        self._trace = trace
        self._settings = settings
        self._detector = DetectorSettings()
        self._band: Band | None = None
        self._front_end: FrontEnd | None = None
        self._steps = 0
        self._catalogue = load_catalogue()
        table = enumerate(map(model.spec.facts_of, model.labels))
        self._limited = {index: facts for index, facts in table if facts.bandwidths and NOISE in model.labels}
        self._signals: dict[int, Evidence] = {}  # by track
        self._noise_total, self._noise_tracks = 0.0, 0

    def set_band(self, band: Band | None) -> None:
        if band is not None:
            self._check_placed(band := checked_band(band))
        self._band = band

    def set_detector(self, detector: DetectorSettings | None) -> None:
        if not isinstance(detector, DetectorSettings | None):
            raise InputError(f"the detector's settings are {detector!r}: give an amrclassify.DetectorSettings")
        for band in detector.ignore if detector else ():
            self._check_placed(band, reach=band[1] / 2)
        self._detector = self._settings_given["detector"] = detector or DetectorSettings()

    def _check_placed(self, band: Band, reach: float = 0) -> None:
        tuning = self.intake.tuning
        low, high = edges_of(band, tuning.sample_rate, tuning.center_frequency)
        # An RF band to ignore may lie wherever the radio is tuned later.
        if abs(low + high) / 2 > 0.5 + reach / tuning.sample_rate and not (reach and tuning.center_frequency):
            raise InputError(
                f"a band at {band[0]:g} is outside +/-{tuning.sample_rate / 2:g}"
                + (f" of {tuning.center_frequency:g}" if tuning.center_frequency else "")
                + ": give the sample rate and an offset in its units, or the centre frequency and an RF frequency"
            )

    def process(self, step: Step) -> list[Result]:
        offset, samples, last, tuning = step
        front_end = self._front_end or FrontEnd(self._settings, TimeScale.at(tuning.sample_rate))
        # After a failure any signal may have ended unseen, so the next step starts afresh.
        signals, self._signals, self._front_end = self._signals, {}, None
        findings = front_end.process(offset, samples, last, watch := self.watch(tuning), tuning.is_real)
        if self._trace is not None:
            self._trace.add(findings)
        ended = self._weigh(findings.segments, signals, tuning)
        self._steps = 0 if last else self._steps + 1
        results = [self._describe(signal, final=True) for signal in ended if signal.number is not None]
        for progress in findings.tracks:
            if signal := signals.get(progress.track):
                results += self._follow(signal, progress, watch, findings.is_audio)
                if progress.has_ended:
                    del signals[progress.track]
        self._signals, self._front_end = signals, None if last else front_end
        return results

    def watch(self, tuning: Tuning) -> Watch:
        settings = self._detector
        band, *ignored = (
            edges_of(each, tuning.sample_rate, tuning.center_frequency) for each in (self._band, *settings.ignore)
        )
        return Watch(settings, band, tuple(ignored))

    def _overall(self, finals: list[Result]) -> tuple[str, float]:
        if not finals:
            return NOISE, self._noise_total / self._noise_tracks if self._noise_tracks else 1.0
        most_energy = max(finals, key=lambda result: result.energy)
        return most_energy.label, most_energy.confidence

    def _weigh(self, segments: list[Segment], signals: dict[int, Evidence], tuning: Tuning) -> list[Evidence]:
        """Add each segment to its track's signal, and give the signals that a new one has taken over from."""
        outputs = len(self.model.spec.outputs)
        for segment in segments:
            known = signals.get(segment.track)
            if known is None or known.revision != segment.revision:
                number, label = (known.number, known.label) if known else (None, None)
                known = Evidence(tuning, Identifier(self._catalogue), segment.revision, number=number, label=label)
                signals[segment.track] = known
            if not (segment.conditioned.windows or known.pool.windows):  # the model needs symbols, and it has none
                known.pool = Pool().with_segment(segment, np.zeros(1))
                known.outputs = np.full(outputs, 1 / outputs)
        if not (segments := [segment for segment in segments if segment.conditioned.windows]):
            return []
        alone = [Pool().with_segment(*each) for each in zip(segments, self._embed(segments), strict=True)]
        pooled = [
            signals[segment.track].settled.with_segment(segment, own.statistics)
            for segment, own in zip(segments, alone, strict=True)
        ]
        decided = self.model.outputs(np.array([pool.statistics for pool in alone + pooled]))
        ended = []
        for index, segment in enumerate(segments):
            signal, pool = signals[segment.track], pooled[index]
            own, together = decided[index :: len(segments)]
            if self._contradicts(own, segment, signal):
                ended.append(signal)
                signal.end, energy = min(signal.end, segment.start), signal.earlier_energy + signal.energy
                signal = Evidence(
                    tuning, Identifier(self._catalogue), segment.revision, segment.start, earlier_energy=energy
                )
                signals[segment.track], pool, together = signal, alone[index], own
            signal.add(segment, pool, together)
            label = self._judge.likeliest_signal(together)
            facts = self.model.spec.facts_of(label)
            signal.meter.add(segment, facts.parent or label, facts)
            so_far = Verdict(facts.parent or label, float(together.max()), {}, facts.family)
            signal.identifier.add(segment, self._measured(signal, so_far, final=False))
        return ended

    def _embed(self, segments: list[Segment]) -> np.ndarray:
        """A row for each segment. Bags of one length go to the model together, whichever signals they are from."""
        by_length = defaultdict(list)
        for index, segment in enumerate(segments):
            by_length[segment.conditioned.bags.shape[1]].append(index)
        rows: dict[int, np.ndarray] = {}
        for indices in by_length.values():
            bags = [segments[index].conditioned.bags for index in indices]
            counts = [len(each) for each in bags]
            experts = [_NO_FEATURES if (own := segments[index].expert) is None else own for index in indices]
            embedded = np.split(
                self.model.embed(np.concatenate(bags), np.repeat(experts, counts, 0)), np.cumsum(counts)[:-1]
            )
            rows.update((index, own.mean(0)) for index, own in zip(indices, embedded, strict=True))
        return np.stack([rows[index] for index in range(len(segments))])

    def _within_limits(self, signal: Evidence) -> np.ndarray:
        """Its outputs, in which a fine-tuned label that was taught other widths or rates gives way to its parent."""
        spec, rate = self.model.spec, signal.tuning.sample_rate
        if rate == UNKNOWN_RATE or not self._limited:
            return signal.outputs
        outputs, symbol_rate = signal.outputs.copy(), signal.meter.readings().get("symbol_rate")
        for index, facts in self._limited.items():
            if not facts.allows(signal.pool.measures[1] * rate, symbol_rate):
                share, outputs[index] = outputs[index], 0
                outputs[
                    next(spec.outputs.index(each) for each in (facts.parent, UNKNOWN, NOISE) if each in spec.outputs)
                ] += share
        return outputs

    def _follow(self, signal: Evidence, progress: Progress, watch: Watch, is_audio: bool) -> list[Result]:
        """The signal's Result, if one is due."""
        signal.start, signal.end = max(progress.start, signal.took_over_at), progress.end
        signal.energy = max(progress.energy - signal.earlier_energy, 0)
        if signal.number is None:
            if not self._is_signal(signal, watch, is_audio, progress.has_ended):
                if progress.has_ended and self._label(signal.outputs) == NOISE:
                    self._noise_total += float(signal.outputs.max())
                    self._noise_tracks += 1
                return []
            signal.number = next(self._ids)
        is_due = progress.has_ended or not self._steps % _STEPS_PER_RESULT
        if (
            not is_due
            and signal.label == self._judge.verdict_on_a_signal(self._within_limits(signal), signal.label).label
        ):
            return []
        result = self._describe(signal, progress.has_ended)
        signal.label = result.label
        return [result]

    def _is_signal(self, signal: Evidence, watch: Watch, is_audio: bool, has_ended: bool) -> bool:
        (frequency, bandwidth, snr_db), probabilities = signal.pool.measures, signal.outputs
        label, confidence, duration = self._label(probabilities), probabilities.max(), signal.end - signal.start
        second = TimeScale.at(signal.tuning.sample_rate).second
        if snr_db < self._detector.min_snr_db or duration < self._detector.min_duration * second:
            return False
        if not watch.allows(frequency):  # the measured centre may differ from the detector's
            return False
        # A DC offset that wanders leaves a narrow line, which cannot be subtracted.
        is_line = bandwidth * min(duration, second) < _LINE and (label == NOISE or confidence < _CONFIDENT)
        doubt = bandwidth / (2 if snr_db < _CERTAIN_SNR_DB else 4)
        if abs(frequency) < max(doubt, _DC_HERTZ / second) and (label == CARRIER or is_line):
            return False
        is_burst = has_ended and duration <= _STEADY * second and not signal.is_passband
        may_be_the_receiver = is_audio or (bandwidth > _MOST_OF_THE_BAND and not is_burst)
        if snr_db >= _CERTAIN_SNR_DB and not may_be_the_receiver:
            return True
        if signal.is_passband and label == _OFDM:  # the floor's own test would have found its prefix
            return False
        noise = probabilities[self.model.labels.index(NOISE)] if NOISE in self.model.labels else 0.0
        is_doubtful = signal.is_passband or snr_db < _DOUBTFUL_SNR_DB or confidence < _DOUBTFUL_CONFIDENCE
        return bool(
            signal.pool.windows and label not in (NOISE, UNKNOWN) and (noise < _DOUBTFUL_NOISE or not is_doubtful)
        )

    def _contradicts(self, probabilities: np.ndarray, segment: Segment, signal: Evidence) -> bool:
        return bool(
            segment.conditioned.windows >= _CONTRADICTING_WINDOWS
            and signal.settled.windows
            and min(signal.outputs.max(), probabilities.max()) > _CONFIDENT
            and probabilities[signal.outputs.argmax()] < _RULED_OUT
            # AM, FM and FSK are bare carriers between words.
            and CARRIER not in (self._label(probabilities), self._label(signal.outputs))
        )

    def _label(self, probabilities: np.ndarray) -> str:
        return self.model.spec.outputs[probabilities.argmax()]

    def _describe(self, signal: Evidence, final: bool) -> Result:
        verdict = self._judge.verdict_on_a_signal(self._within_limits(signal), None if final else signal.label)
        result = self._measured(signal, verdict, final)
        system, candidates = signal.identifier.identify(result)
        return replace(result, system=system, candidates=candidates)

    def _measured(self, signal: Evidence, verdict: Verdict, final: bool) -> Result:
        frequency, bandwidth, snr_db = signal.pool.measures.tolist()
        rate, tuned_to, readings = signal.tuning.sample_rate, signal.tuning.center_frequency, signal.meter.readings()
        return self._result(
            verdict,
            **(readings if verdict.family else {key: readings[key] for key in _OF_ANY_SIGNAL if key in readings}),
            sample_rate=rate,
            center_frequency=None if tuned_to is None else tuned_to + frequency * rate,
            rx_time=signal.tuning.time_at(signal.start),
            start_offset=signal.start,
            end_offset=signal.end,
            relative_frequency=frequency * rate,
            bandwidth=bandwidth * rate,
            snr_db=snr_db,
            frequency_offset=signal.frequency_offset and signal.frequency_offset * rate,
            phase_offset=None if self._label(signal.outputs) in _NO_CONSTELLATION else signal.phase_offset,
            energy=signal.energy,
            signal_id=-1 if signal.number is None else signal.number,
            final=final,
        )


def _step_sizes(sample_rate: float) -> tuple[int, int]:
    scale = TimeScale.at(sample_rate)
    return scale.step, scale.first_step
