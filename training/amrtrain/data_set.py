"""What training and evaluation ask of a labelled set, whether it is in memory or stays in its file."""

from typing import Any, Protocol

import numpy as np


class DataSet(Protocol):
    """Rows of one window each. A transmission is a run of consecutive rows."""

    @property
    def origin(self) -> dict[str, Any]:
        """The corpus, size and seed that made the set, or its file's name."""

    def transmissions(self) -> tuple[np.ndarray, np.ndarray]:
        """The first row of each, and its number of rows."""

    def truth(self) -> tuple[np.ndarray, np.ndarray]:
        """The label and the SNR of each transmission."""

    def expert_features(self) -> np.ndarray | None:
        """A row for each transmission, if the front end gave them."""

    def samples(self, starts: np.ndarray, count: int) -> np.ndarray:
        """Complex64 `(len(starts), count)`. A start counts samples from row 0, and each run is in one transmission."""

    def subset(self, kept: np.ndarray) -> "DataSet":
        """The transmissions for which `kept` is true."""
