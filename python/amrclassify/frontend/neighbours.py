"""How much of the band each signal has to itself."""

import numpy as np

from amrclassify.frontend.boxes import Detection, overlap
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.noise_floor import Passband
from amrclassify.frontend.track import Track

_HARMLESS = 1e-3  # of a signal's power: a weaker neighbour takes no room from it


class Neighbours:
    """All that one step found, which says how much room each signal has."""

    def __init__(self, found: list[Detection], passband: Passband | None, is_audio: bool) -> None:
        self._found, self._passband, self._is_audio = found, passband, is_audio
        rows = [(*each.box, *each.skirts, each.power) for each in found]
        self._columns = np.array(rows).reshape(-1, 7).T

    def with_more(self, found: list[Detection]) -> "Neighbours":
        return Neighbours(self._found + found, self._passband, self._is_audio)

    def room_of(self, track: Track) -> Edges:
        """Up to the skirts of the signals beside it, or half way to them."""
        start, end, low, high, skirt_low, skirt_high, power = self._columns
        latest, (lowest, highest) = track.sightings[-1].box, track.band
        matters = (end > latest.start) & (start < latest.end) & (power > _HARMLESS * track.power)
        is_below = matters & (2 * high < lowest + highest) & (low + high < 2 * lowest)
        is_above = matters & (2 * low > lowest + highest) & (low + high > 2 * highest)
        below = np.minimum(skirt_high[is_below], (high[is_below] + lowest) / 2).tolist()
        above = np.maximum(skirt_low[is_above], (low[is_above] + highest) / 2).tolist()
        if (
            self._passband and overlap(self._passband.edges, track.band) < 0
        ):  # its noise would drown what lies beside it
            first, last = self._passband.edges
            below, above = ([*below, last], above) if last < lowest else (below, [*above, first])
        return max([0.0 if self._is_audio else -0.5, *below]), min([0.5, *above])
