"""What every pipeline does: take a stream in fixed blocks, and turn probabilities into Results."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from amrclassify.frontend.blocks import BlockCutter
from amrclassify.result import Result

if TYPE_CHECKING:
    from amrclassify.models.model import Model


class Pipeline(ABC):
    """Call `push` and then `finish`; or cut blocks with `cutter` on one thread, and `process` them on another."""

    def __init__(self, model: "Model", sample_rate: float, cutter: BlockCutter) -> None:
        self.model = model
        self.sample_rate = sample_rate
        self.cutter = cutter

    def push(self, samples: np.ndarray) -> list[Result]:
        return [result for block in self.cutter.push(samples) for result in self.process(*block)]

    def finish(self) -> list[Result]:
        """End the stream. Every Result that is left is final."""
        return self.process(*self.cutter.flush(), last=True)

    @abstractmethod
    def process(self, offset: int, samples: np.ndarray, last: bool = False) -> list[Result]:
        """Take the block that starts at `offset`. Blocks may be left out, but come in order."""

    @abstractmethod
    def strongest(self) -> Result | None:
        """The latest Result of the strongest signal in the latest block."""

    @abstractmethod
    def verdict(self, finals: list[Result]) -> tuple[str, float]:
        """One label and its confidence for the finished stream, whose final Results are given."""

    def _result(self, probabilities: np.ndarray, **fields: Any) -> Result:
        best = int(probabilities.argmax())
        return Result(
            label=self.model.labels[best],
            confidence=float(probabilities[best]),
            probabilities=dict(zip(self.model.labels, probabilities.tolist(), strict=True)),
            sample_rate=self.sample_rate,
            model=self.model.name,
            **fields,
        )
