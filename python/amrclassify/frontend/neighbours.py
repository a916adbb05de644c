"""How much of the band each signal has to itself."""

import numpy as np

from amrclassify.frontend.boxes import Detection, overlap
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.noise_floor import Passband
from amrclassify.frontend.track import Track
from amrclassify.jit import njit

_HARMLESS = 1e-3  # of a signal's power: a weaker neighbour takes no room from it


class Neighbours:
    """All that one step found, which says how much room each signal has."""

    def __init__(self, found: list[Detection], passband: Passband | None, is_audio: bool) -> None:
        self._found, self._passband, self._is_audio = found, passband, is_audio
        self._rows = np.array([(*each.box, *each.skirts, each.power) for each in found], np.float64).reshape(-1, 7)

    def with_more(self, found: list[Detection]) -> "Neighbours":
        return Neighbours(self._found + found, self._passband, self._is_audio)

    def room_of(self, track: Track) -> Edges:
        """Up to the skirts of the signals beside it, or half way to them."""
        latest, (lowest, highest) = track.sightings[-1].box, track.band
        below, above = _room(self._rows, latest.start, latest.end, lowest, highest, _HARMLESS * track.power)
        # A passband's noise would drown what lies beside it.
        if self._passband and overlap(self._passband.edges, track.band) < 0:
            first, last = self._passband.edges
            below, above = (max(below, last), above) if last < lowest else (below, min(above, first))
        return max(below, 0.0 if self._is_audio else -0.5), above


@njit()
def _room(rows: np.ndarray, first: int, last: int, lowest: float, highest: float, least_power: float) -> Edges:
    below, above = -0.5, 0.5
    for row in range(len(rows)):
        start, end, low, high, skirt_low, skirt_high, power = rows[row]
        if end > first and start < last and power > least_power:
            if 2 * high < lowest + highest and low + high < 2 * lowest:
                below = max(below, min(skirt_high, (high + lowest) / 2))
            elif 2 * low > lowest + highest and low + high > 2 * highest:
                above = min(above, max(skirt_low, (low + highest) / 2))
    return below, above
