"""What every pipeline does: take a stream in fixed steps, and turn probabilities into Results."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from amrclassify.frontend.detector_settings import Band, DetectorSettings, Watch
from amrclassify.pipeline.intake import Intake, Step, StepSizes, Tuning
from amrclassify.pipeline.verdicts import Judge, Verdict
from amrclassify.result import Report, Result

if TYPE_CHECKING:
    from amrclassify.models.model import Model


class Pipeline(ABC):
    """Call `push` with each chunk of the stream, and then `finish`. Any thread may call the setters at any time.

    One thread may also cut the steps with `intake`, while another gives them to `process`.
    """

    def __init__(self, model: "Model", step_sizes: StepSizes, default_threshold: float) -> None:
        self.model = model
        self.intake = Intake(step_sizes)
        self._judge = Judge(model.labels, default_threshold, model.spec.facts_of)
        self._ids = count()

    @property
    def joins_steps(self) -> bool:
        """Whether several steps that are processed as one give the same Results, to the bit."""
        return False

    def push(self, samples: np.ndarray) -> list[Result]:
        """Take the next samples, complex or real and any number of them, and return the Results that they bring."""
        # No name holds a step once it is done, so the next takes its memory, which is still in the cache.
        return [result for results in map(self.process, self.intake.push(samples)) for result in results]

    def finish(self) -> list[Result]:
        """End the stream. Every Result that is left is final."""
        return self.process(self.intake.finish())

    def rewind(self) -> None:
        """After `finish`, count offsets and ids from 0 again. The settings and the tuning stay."""
        self.intake.rewind()
        self._ids = count()

    def retune(
        self, sample_rate: float | None = None, center_frequency: float | None = None, rx_time: float | None = None
    ) -> list[Result]:
        """End every signal, and start afresh at the next sample. Offsets and ids run on, and None keeps a value."""
        steps = self.intake.retune(sample_rate, center_frequency, rx_time)
        return [result for step in steps for result in self.process(step)]

    def report(self, finals: list[Result]) -> Report:
        """The finished stream as a whole, from its final Results."""
        return Report(*self._overall(finals), sorted(finals, key=lambda result: result.start_offset))

    def watch(self, tuning: Tuning) -> Watch:
        """Where signals are reported, at this tuning."""
        return Watch()

    def set_labels(self, labels: Iterable[str] | str | None) -> None:
        """Restrict the candidates. A signal that is plainly none of them is `unknown`."""
        self._judge.set_labels(labels)

    def set_threshold(self, threshold: float | None) -> None:
        """The confidence under which the label is `unknown`; None for the default."""
        self._judge.set_threshold(threshold)

    @abstractmethod
    def set_band(self, band: Band | None) -> None:
        """Watch only this band, or all of the stream."""

    @abstractmethod
    def set_detector(self, detector: DetectorSettings | None) -> None:
        """Say what counts as a signal; None for the defaults."""

    @abstractmethod
    def process(self, step: Step) -> list[Result]:
        """Steps come in order. Any may be left out, except a `last` one."""

    @abstractmethod
    def _overall(self, finals: list[Result]) -> tuple[str, float]:
        """One label, and its confidence."""

    def _result(self, verdict: Verdict, **fields: Any) -> Result:
        return Result(**verdict._asdict(), model=self.model.name, **fields)
