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
from amrclassify.pipeline.reporting import is_reported
from amrclassify.pipeline.verdicts import DEFAULT_THRESHOLD, Verdict
from amrclassify.result import CARRIER, NOISE, UNKNOWN, Result
from amrclassify.systems.catalogue import load_catalogue
from amrclassify.systems.identifier import Identifier

if TYPE_CHECKING:
    from amrclassify.models.model import Model

_STEPS_PER_RESULT = 2
# A segment of this many windows, which all but rules out a confident label, is a new signal on the same frequency.
_CONTRADICTING_WINDOWS = 32
_CONFIDENT = 0.9
_RULED_OUT = 1e-3
_NO_FEATURES = np.full(EXPERT_FEATURES, np.nan, np.float32)
_OTHER_FAMILIES = 0.5  # with more probability than this, what was measured may not apply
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
        self._detector = detector or DetectorSettings()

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

    def _verdict(self, signal: Evidence, held: str | None) -> Verdict:
        """A fine-tuned label that was taught other widths or symbol rates gives way to its parent."""
        names, outputs, rate = self.model.spec.outputs, signal.outputs.copy(), signal.tuning.sample_rate
        for index, facts in self._limited.items() if rate != UNKNOWN_RATE else ():
            if not facts.allows(signal.pool.measures[1] * rate, signal.meter.readings().get("symbol_rate")):
                instead = next(name for name in (facts.parent, UNKNOWN, NOISE) if name in names)
                outputs[names.index(instead)] += outputs[index]
                outputs[index] = 0
        return self._judge.verdict_on_a_signal(outputs, held)

    def _follow(self, signal: Evidence, progress: Progress, watch: Watch, is_audio: bool) -> list[Result]:
        """The signal's Result, if one is due."""
        signal.start, signal.end = max(progress.start, signal.took_over_at), progress.end
        signal.energy = max(progress.energy - signal.earlier_energy, 0)
        if signal.number is None:
            if not is_reported(signal, self.model.spec.outputs, watch, is_audio, progress.has_ended):
                if progress.has_ended and self._label(signal.outputs) == NOISE:
                    self._noise_total += float(signal.outputs.max())
                    self._noise_tracks += 1
                return []
            signal.number = next(self._ids)
        is_due = progress.has_ended or not self._steps % _STEPS_PER_RESULT
        if not is_due and signal.label == self._verdict(signal, signal.label).label:
            return []
        result = self._describe(signal, progress.has_ended)
        signal.label = result.label
        return [result]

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
        result = self._measured(signal, self._verdict(signal, None if final else signal.label), final)
        system, candidates = signal.identifier.identify(result)
        return replace(result, system=system, candidates=candidates)

    def _measured(self, signal: Evidence, verdict: Verdict, final: bool) -> Result:
        frequency, bandwidth, snr_db = signal.pool.measures.tolist()
        rate, tuned_to, readings = signal.tuning.sample_rate, signal.tuning.center_frequency, signal.meter.readings()
        facts_of = self.model.spec.facts_of
        of_others = sum(
            share for label, share in verdict.probabilities.items() if facts_of(label).family != verdict.family
        )
        if not verdict.family or of_others > _OTHER_FAMILIES:
            readings = {key: readings[key] for key in _OF_ANY_SIGNAL if key in readings}
        return self._result(
            verdict,
            **readings,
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
