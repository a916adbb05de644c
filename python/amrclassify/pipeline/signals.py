"""The field models' way: find each signal, condition it, and pool its evidence for as long as it lasts."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from amrclassify.errors import InputError
from amrclassify.frontend.detector_settings import Band, DetectorSettings, Watch, checked_band, edges_of
from amrclassify.frontend.findings import Progress, Segment
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.stream import FrontEnd
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.frontend.trace import DetectorTrace
from amrclassify.pipeline.base import Pipeline
from amrclassify.pipeline.evidence import Evidence, RunningMean
from amrclassify.pipeline.intake import UNKNOWN_RATE, Step, Tuning
from amrclassify.pipeline.reporting import is_reported
from amrclassify.pipeline.verdicts import DEFAULT_THRESHOLD, Verdict
from amrclassify.result import CARRIER, NOISE, UNKNOWN, Result
from amrclassify.systems.catalogue import load_catalogue
from amrclassify.systems.fit import Description
from amrclassify.systems.identifier import Identifier

if TYPE_CHECKING:
    from amrclassify.models.model import Model

_TICK_SECONDS = 0.125  # a signal without news is looked at no more often than this
_TICKS_PER_RESULT = 2
_SURE_AT_ONCE = 0.98  # the confidence from which one segment is enough
_SETTLING_SEGMENTS = 8  # after this many, more of them hardly change a label that is in doubt
# A segment of this many windows, which all but rules out a confident label, is a new signal on the same frequency.
_CONTRADICTING_WINDOWS = 32
_CONFIDENT = 0.9
_RULED_OUT = 1e-3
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
        self._received = 0  # samples, since the front end was made
        self._catalogue = load_catalogue()
        table = enumerate(map(model.spec.facts_of, model.labels))
        self._limited = {index: facts for index, facts in table if facts.bandwidths and NOISE in model.labels}
        self._families = {label: model.spec.facts_of(label).family for label in model.labels}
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
        scale, before = TimeScale.at(tuning.sample_rate), self._received if self._front_end else 0
        front_end, self._received = self._front_end or FrontEnd(self._settings, scale), before + len(samples)
        # After a failure any signal may have ended unseen, so the next step starts afresh.
        signals, self._signals, self._front_end = self._signals, {}, None
        findings = front_end.process(offset, samples, last, watch := self.watch(tuning), tuning.is_real)
        if self._trace is not None:
            self._trace.add(findings)
        batches, tracks = _batches(findings.segments), findings.tracks
        ended = [signal for batch in batches for signal in self._weigh(batch, tracks, signals, tuning)]
        results = [self._described(signal, final=True) for signal in ended if signal.number is not None]
        tick, choices = int(self._received / (_TICK_SECONDS * scale.second)), self._judge.choices
        for progress in tracks:
            if signal := signals.get(progress.track):
                signal.follow(progress)
                if tick > signal.tick or progress.has_ended or signal.judged_with != choices:
                    if self._is_reported(signal, watch, findings.is_audio, progress.has_ended):
                        results += self._news_of(signal, progress.has_ended, tick, signal.judged_with != choices)
                    signal.tick, signal.judged_with = tick, choices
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

    def _weigh(
        self, segments: list[Segment], tracks: list[Progress], signals: dict[int, Evidence], tuning: Tuning
    ) -> list[Evidence]:
        """Add each segment to its track's signal, and give the signals that a new one has taken over from."""
        for segment in segments:
            known = signals.get(segment.track)
            if known is None or known.revision != segment.revision:
                signals[segment.track] = new = self._evidence(segment, tuning)
                new.number, new.label = (known.number, known.label) if known else (None, None)
            signal = signals[segment.track]
            if not (segment.conditioned.windows or signal.mean.windows):  # the model needs symbols, and it has none
                count = len(self.model.spec.outputs)
                signal.mean, signal.judged_with = RunningMean().with_segment(segment, np.zeros(1)), None
                signal.outputs = np.full(count, 1 / count)
        if not (segments := [segment for segment in segments if segment.conditioned.windows]):
            return []
        rows, earlier = self._embed(segments), [signals[segment.track].full_mean for segment in segments]
        means = [old.with_segment(segment, row) for old, segment, row in zip(earlier, segments, rows, strict=True)]
        # A signal's first segment is its own mean.
        pooled = [mean.statistics for mean, old in zip(means, earlier, strict=True) if old.windows]
        decided = self.model.outputs(np.array([*rows, *pooled]))
        ended, of_pooled = [], iter(decided[len(rows) :])
        for segment, row, mean, own in zip(segments, rows, means, decided, strict=False):
            signal = signals[segment.track]
            outputs = next(of_pooled) if signal.full_mean.windows else own
            if is_new := self._contradicts(own, segment, signal):
                ended.append(signal)
                signals[segment.track] = signal = self._successor(signal, segment, tracks)
                mean, outputs = RunningMean().with_segment(segment, row), own
            signal.add(segment, mean, outputs)
            self._examine(signal, segment)
            if is_new:
                segment.schedule.restart()
        return ended

    def _evidence(self, segment: Segment, tuning: Tuning) -> Evidence:
        return Evidence(tuning, Identifier(self._catalogue), segment.revision, segment.schedule)

    def _successor(self, signal: Evidence, segment: Segment, tracks: list[Progress]) -> Evidence:
        """End a signal in the segment, as near as can be to half way between the last look at it and this one."""
        so_far = next(progress for progress in tracks if progress.track == segment.track)
        change = max(round((signal.classified_to + segment.classified[0]) / 2), segment.start)
        since = segment.energy * (segment.end - change) / (segment.end - segment.start)
        end = change if change > segment.start else min(change, signal.end)  # there may have been a pause
        signal.follow(Progress(so_far.track, so_far.start, end, so_far.energy - since, True))
        new = self._evidence(segment, signal.tuning)
        new.took_over_at, new.earlier_energy = change, signal.earlier_energy + signal.energy
        return new

    def _examine(self, signal: Evidence, segment: Segment) -> None:
        """Measure it, search it for a system, and tell the front end how much is still in doubt."""
        label, confidence = self._judge.likeliest_signal(signal.outputs), float(signal.outputs[signal.outputs.argmax()])
        facts, schedule = self.model.spec.facts_of(label), segment.schedule
        signal.meter.add(segment, facts.parent or label, facts)
        so_far = Verdict(facts.parent or label, confidence, {}, facts.family)
        signal.identifier.add(segment, _description(signal, so_far, signal.meter.readings(), final=False))
        if segment.is_full:
            schedule.is_sure = confidence > (_CONFIDENT if schedule.segments > 1 else _SURE_AT_ONCE)
            is_named = schedule.is_sure or schedule.segments >= _SETTLING_SEGMENTS
            schedule.is_settled = is_named and signal.meter.is_resting and signal.identifier.is_resting

    def _embed(self, segments: list[Segment]) -> np.ndarray:
        bags, experts = [each.conditioned.bags for each in segments], [each.expert for each in segments]
        return self.model.embed_segments(bags, experts, [each.encoded_windows for each in segments])

    def _verdict(self, signal: Evidence, held: str | None) -> Verdict:
        """A fine-tuned label that was taught other widths or symbol rates gives way to its parent."""
        names, outputs, rate = self.model.spec.outputs, signal.outputs, signal.tuning.sample_rate
        for index, facts in self._limited.items() if rate != UNKNOWN_RATE else ():
            if not facts.allows(signal.mean.bandwidth * rate, signal.meter.readings().get("symbol_rate")):
                instead, outputs = (
                    next(name for name in (facts.parent, UNKNOWN, NOISE) if name in names),
                    outputs.copy(),
                )
                outputs[names.index(instead)] += outputs[index]
                outputs[index] = 0
        return self._judge.verdict_on_a_signal(outputs, held)

    def _is_reported(self, signal: Evidence, watch: Watch, is_audio: bool, has_ended: bool) -> bool:
        """It gets its number here, and is reported from then on."""
        if signal.number is None and is_reported(signal, self.model.spec.outputs, watch, is_audio, has_ended):
            signal.number, signal.judged_with = next(self._ids), None
        if signal.number is None and has_ended and self._label(signal.outputs) == NOISE:
            self._noise_total += float(signal.outputs.max())
            self._noise_tracks += 1
        return signal.number is not None

    def _news_of(self, signal: Evidence, has_ended: bool, tick: int, has_changed: bool) -> list[Result]:
        """Its Result, if it has ended, if one is due, or if its label is new."""
        if has_ended:
            return [self._described(signal, final=True)]
        is_due = (tick + 1) // _TICKS_PER_RESULT > (signal.tick + 1) // _TICKS_PER_RESULT
        if has_changed:
            verdict, signal.fields = self._verdict(signal, signal.label), {}
            is_due, signal.label, signal.verdict = is_due or verdict.label != signal.label, verdict.label, verdict
        return [self._described(signal, final=False)] if is_due else []

    def _contradicts(self, probabilities: np.ndarray, segment: Segment, signal: Evidence) -> bool:
        return bool(
            segment.conditioned.windows >= _CONTRADICTING_WINDOWS
            and signal.full_mean.windows
            and probabilities[signal.outputs.argmax()] < _RULED_OUT
            and min(signal.outputs.max(), probabilities.max()) > _CONFIDENT
            # AM, FM and FSK are bare carriers between words.
            and CARRIER not in (self._label(probabilities), self._label(signal.outputs))
        )

    def _label(self, probabilities: np.ndarray) -> str:
        return self.model.spec.outputs[probabilities.argmax()]

    def _described(self, signal: Evidence, final: bool) -> Result:
        verdict = self._verdict(signal, None) if final or not signal.verdict else signal.verdict
        if final or not signal.fields:
            signal.fields = self._fields(signal, verdict, final)
        return self._result(
            verdict._replace(probabilities=verdict.probabilities.copy()),  # each Result's is its own
            **signal.fields,
            rx_time=signal.tuning.time_at(signal.start),
            start_offset=signal.start,
            end_offset=signal.end,
            energy=signal.energy,
            signal_id=signal.number,
            final=final,
        )

    def _fields(self, signal: Evidence, verdict: Verdict, final: bool) -> dict[str, Any]:
        """Those of a Result that stay as they are until the next segment."""
        rate, readings, families = signal.tuning.sample_rate, signal.meter.readings(), self._families
        of_others = sum(share for label, share in verdict.probabilities.items() if families[label] != verdict.family)
        if not verdict.family or of_others > _OTHER_FAMILIES:
            readings = {key: readings[key] for key in _OF_ANY_SIGNAL if key in readings}
        described = _description(signal, verdict, readings, final)
        system, candidates = signal.identifier.identify(described)
        return readings | {
            "system": system,
            "candidates": candidates,
            "sample_rate": rate,
            "center_frequency": described.center_frequency,
            "relative_frequency": signal.mean.frequency * rate,
            "bandwidth": described.bandwidth,
            "snr_db": signal.mean.snr_db,
            "frequency_offset": signal.frequency_offset and signal.frequency_offset * rate,
            "phase_offset": None if self._label(signal.outputs) in _NO_CONSTELLATION else signal.phase_offset,
        }


def _description(signal: Evidence, verdict: Verdict, readings: dict[str, Any], final: bool) -> Description:
    rate, tuned_to = signal.tuning.sample_rate, signal.tuning.center_frequency
    centre = None if tuned_to is None else tuned_to + signal.mean.frequency * rate
    duration = (signal.end - signal.start) / rate if final else None
    return Description(
        verdict.label,
        verdict.family,
        verdict.confidence,
        rate,
        signal.mean.bandwidth * rate,
        readings,
        centre,
        duration,
    )


def _batches(segments: list[Segment]) -> list[list[Segment]]:
    """With at most one segment of a track in each, since each is pooled with those before it."""
    batches: dict[int, list[Segment]] = defaultdict(list)
    counts: dict[int, int] = defaultdict(int)
    for segment in segments:
        batches[counts[segment.track]].append(segment)
        counts[segment.track] += 1
    return list(batches.values())


def _step_sizes(sample_rate: float) -> tuple[int, int]:
    scale = TimeScale.at(sample_rate)
    return scale.substep, scale.first_step
