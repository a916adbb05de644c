"""The `field` corpus: random scenes, as the product's own front end delivers them to a model."""

import numpy as np
import scipy.fft

from amrclassify.frontend.findings import Segment
from amrclassify.frontend.settings import WINDOW, FrontEndSettings
from amrclassify.frontend.spectrogram import power_of
from amrclassify.frontend.stream import segments_of
from amrclassify.result import NOISE, UNKNOWN
from amrtrain.corpora.field_scene import TRANSMITTERS, Scene, noise_scene, signal_scene

LABELS = (NOISE, *(label for label in TRANSMITTERS if label != UNKNOWN))
KEYS = (*LABELS, UNKNOWN)
FRONT_END = FrontEndSettings()
# Measured over nominal bandwidth, for the labels whose strong carrier makes the two differ.
_WIDTH_RATIOS = {"carrier": (0, 60), "OOK": (0.1, 150), "AM-DSB": (0.22, 6), "FM": (0.14, 6)}


def example(rng: np.random.Generator, label: str) -> tuple[np.ndarray, float]:
    """Consecutive windows of one signal, and its SNR in band (NaN for noise). Scenes are drawn until one is found."""
    while True:
        if label == NOISE:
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


def _is_bare_carrier(segment: Segment, label: str) -> bool:
    """As AM or FM is in a pause, or when its sidebands are lost in the noise."""
    samples = segment.conditioned.bags[0].ravel()
    # The filter lets through the noise of about 1.65 bandwidths.
    noise_share = 1.65 / (1.65 + segment.conditioned.snr)
    if label == "AM-DSB":
        return bool(np.abs(samples).var() / power_of(samples).mean() < 0.006 + 0.6 * noise_share)
    spectrum = np.sort(power_of(scipy.fft.fft(samples * np.hanning(len(samples)).astype(np.float32))))
    return bool(noise_share < 0.2 and spectrum[:-5].sum() / spectrum.sum() < 0.01 + 1.3 * noise_share)


def _holds_signal(segment: Segment, scene: Scene, label: str) -> bool:
    """A sliver of the signal, or a wide band of noise around it, would teach the wrong thing."""
    bandwidth = segment.conditioned.bandwidth
    near = abs(segment.conditioned.frequency - scene.frequency) < 0.6 * max(scene.bandwidth, bandwidth / 2)
    narrowest, widest = _WIDTH_RATIOS.get(label, (0.3, 6))
    during = scene.on[segment.start : segment.end]
    sent = during.mean() > 0.25 and during.sum() > 0.1 * scene.on.sum()
    fits = near and sent and narrowest < bandwidth / scene.bandwidth < widest
    return bool(fits and not (label in ("AM-DSB", "FM") and _is_bare_carrier(segment, label)))
