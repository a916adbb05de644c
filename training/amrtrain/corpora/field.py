"""The `field` corpus: random scenes, as the product's own front end delivers them to a model."""

import numpy as np
import scipy.fft

from amrclassify.dsp import at_unit_power, power_of
from amrclassify.features.expert import carrier_swings
from amrclassify.frontend.findings import Segment
from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.stream import segments_of
from amrclassify.result import NOISE, UNKNOWN
from amrtrain.corpora.conditioned import Example
from amrtrain.corpora.field_scene import TRANSMITTERS, Scene, noise_scene, signal_scene

LABELS = (NOISE, *(label for label in TRANSMITTERS if label != UNKNOWN))
# The labels that cover the most ground come twice.
KEYS = (*LABELS, UNKNOWN, "OOK", "FSK2", "FSK4", "MFSK", "OFDM", "FM", UNKNOWN, "AM-SSB", NOISE)
FRONT_END = FrontEndSettings(expert_features=True)
_LINE_SHARE = 0.15
# Measured over nominal bandwidth, for the labels whose strong carrier makes the two differ.
_WIDTH_RATIOS = {"carrier": (0, 60), "OOK": (0.1, 150), "AM-DSB": (0.1, 6), "FM": (0.05, 6), "PULSE": (0.15, 8)}


def example(rng: np.random.Generator, label: str) -> Example:
    """Consecutive windows of one signal, and its SNR in band (NaN for noise). Scenes are drawn until one is found."""
    while True:
        if label == NOISE:
            samples, spurs = noise_scene(rng)
            found = [segment for segment in _studied(samples) if not _holds_spur(segment, spurs)]
            weights, snr_db = np.ones(len(found)), np.nan
        else:
            scene = signal_scene(rng, label)
            found = [s for s in _studied(scene.samples) if holds_signal(s, scene, label)]
            weights, snr_db = np.array([segment.energy for segment in found]), scene.snr_db
        if found:
            chosen = found[rng.choice(len(found), p=weights / weights.sum())]
            return Example(chosen.conditioned.bags.reshape(-1, WINDOW), snr_db, chosen.expert)


def _studied(samples: np.ndarray) -> list[Segment]:
    return [segment for segment in segments_of(samples, FRONT_END) if segment.expert is not None]


def _holds_spur(segment: Segment, spurs: np.ndarray) -> bool:
    """A spur or a DC line that stands out in a segment makes it a carrier, and no example of noise."""
    seen = segment.conditioned
    if seen.bandwidth < 0.1 and (np.abs(spurs - seen.frequency) < seen.bandwidth + 0.002).any():
        return True
    lines = np.sort(power_of(scipy.fft.fft(seen.bags[0].ravel())))
    return bool(lines[-3:].sum() > _LINE_SHARE * lines.sum())


def _is_bare_carrier(segment: Segment, label: str) -> bool:
    """As AM or FM is in a pause, or when its sidebands are lost in the noise, which shakes it evenly."""
    samples = at_unit_power(segment.conditioned.bags.ravel())
    coherence, radial, angular = carrier_swings(samples)
    margin = 1.05 + 7 / len(samples) ** 0.5
    if label == "AM-DSB":
        return coherence > 0.6 and radial < margin * angular + 2e-4
    return coherence > 0.9 and angular < 2 * margin * radial + 0.02


def holds_signal(segment: Segment, scene: Scene, label: str) -> bool:
    """A sliver of the signal, or a wide band of noise around it, would teach the wrong thing."""
    bandwidth = segment.conditioned.bandwidth
    near = abs(segment.conditioned.frequency - scene.frequency) < 0.6 * max(scene.bandwidth, bandwidth / 2)
    narrowest, widest = _WIDTH_RATIOS.get(label, (0.3, 6))
    during = scene.on[segment.start : segment.end]
    sent = during.mean() > 0.25 and during.sum() > 0.1 * scene.on.sum()
    fits = near and sent and narrowest < bandwidth / scene.bandwidth < widest
    return bool(fits and not (label in ("AM-DSB", "FM") and _is_bare_carrier(segment, label)))
