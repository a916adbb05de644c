"""A record of what the detector saw and decided, for a picture of it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from amrclassify.frontend.boxes import Box

if TYPE_CHECKING:
    from amrclassify.frontend.findings import Findings
    from amrclassify.frontend.grouping import Link

MOST_TRACED = 20_000  # lobes
_MOST_FLOORS = 64


@dataclass
class DetectorTrace:
    """Give one to `classify`, which fills it. Times are in samples, and frequencies in cycles per sample.

    Attributes:
        lobes: each box that stood above the noise floor, up to `MOST_TRACED`.
        links: each two neighbours that were compared, with the chance that they are one transmitter.
        floors: the noise floor's density across the band, at some of the steps.
        is_whole: False if there were more lobes than are kept.
    """

    lobes: list[Box] = field(default_factory=list)
    links: list["Link"] = field(default_factory=list)
    floors: list[np.ndarray] = field(default_factory=list)
    is_whole: bool = True

    def add(self, findings: "Findings") -> None:
        self.is_whole = self.is_whole and len(self.lobes) + len(findings.lobes) <= MOST_TRACED
        if self.is_whole:
            self.lobes += findings.lobes
            self.links += findings.links
        if findings.floor is not None and findings.floor.any():
            self.floors = [*self.floors[:: 1 + (len(self.floors) == _MOST_FLOORS)], findings.floor]
