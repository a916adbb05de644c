"""The `field` corpus: random scenes, as the product's own front end delivers them to a model."""

import numpy as np

from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.stream import Segment, segments_of
from amrtrain.corpora.field_scene import TRANSMITTERS, Scene, noise_scene, signal_scene

LABELS = ("noise", *TRANSMITTERS)
FRONT_END = FrontEndSettings()
# Measured over nominal bandwidth, for the labels whose strong carrier makes the two differ.
_WIDTH_RATIOS = {"carrier": (0, 60), "OOK": (0.1, 150), "AM-DSB": (0.22, 6), "FM": (0.14, 6)}


def example(rng: np.random.Generator, label: str) -> tuple[np.ndarray, float]:
    """Consecutive windows of one signal, and its SNR in band (NaN for noise). Scenes are drawn until one is found."""
    while True:
        if label == "noise":
            samples, spurs = noise_scene(rng)
            found = [segment for segment in segments_of(samples, FRONT_END) if not _is_spur(segment, spurs)]
            weights, snr_db = np.ones(len(found)), np.nan
        else:
            scene = signal_scene(rng, label)
            found = [s for s in segments_of(scene.samples, FRONT_END) if _holds_signal(s, scene, label)]
            weights, snr_db = np.array([segment.energy for segment in found]), scene.snr_db
        if found:
            return found[rng.choice(len(found), p=weights / weights.sum())].conditioned.bags.reshape(-1, WINDOW), snr_db


def _is_spur(segment: Segment, spurs: np.ndarray) -> bool:
    """A spur that the front end picks out alone is a carrier, and no example of noise."""
    bandwidth = segment.conditioned.bandwidth
    return bandwidth < 0.1 and bool((np.abs(spurs - segment.conditioned.frequency) < bandwidth + 0.002).any())


def _holds_signal(segment: Segment, scene: Scene, label: str) -> bool:
    """A sliver of the signal, or a wide band of noise around it, would teach the wrong thing."""
    bandwidth = segment.conditioned.bandwidth
    near = abs(segment.conditioned.frequency - scene.frequency) < (scene.bandwidth + bandwidth) / 2
    narrowest, widest = _WIDTH_RATIOS.get(label, (0.3, 6))
    during = scene.on[segment.start : segment.end]
    sent = during.mean() > 0.25 and during.sum() > 0.1 * scene.on.sum()
    return bool(near and sent and narrowest < bandwidth / scene.bandwidth < widest)
