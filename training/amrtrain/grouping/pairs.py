"""The pairs that the product's own detector would ask about, each with its features and the right answer."""

from typing import NamedTuple

import numpy as np

from amrclassify.dsp import power_of
from amrclassify.frontend.boxes import BandIndex, Box, Detection
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.detector_settings import WHOLE_BAND, DetectorSettings
from amrclassify.frontend.grouping import Group, grouped
from amrclassify.frontend.pair_features import box_features, waveform_features
from amrclassify.frontend.segmentation import Segmenter
from amrclassify.frontend.stft import short_time_density
from amrtrain.grouping.scenes import scene

_LENGTH, _FFT_SIZE = 32768, 512
_PURE = 0.75  # of a lobe's energy must be one transmitter's, or it teaches nothing
_MOST_PAIRS = 12  # of each answer from one scene, or combs would be all that is learned
_MOST_LOBES = 120  # of the rest, a sample is kept


class Pairs(NamedTuple):
    boxes: np.ndarray  # (pairs, features)
    waveforms: np.ndarray
    is_one: np.ndarray


def pairs_of(seed: list[int]) -> Pairs:
    """Those of one scene, whose lobes are joined as the truth says."""
    rng = np.random.default_rng(seed)
    samples, signals = scene(rng, _LENGTH * (2 if rng.random() < 0.2 else 1))
    stream, sources = _stream_of(samples), [_stream_of(signal) for signal in signals]
    # The floor is sometimes put too low, so that plain noise makes lobes too.
    error = rng.uniform(0.5, 0.9) if rng.random() < 0.15 else 1.0
    segmenter = Segmenter(
        stream,
        np.full(2, error),
        lambda *times: None,
        DetectorSettings().sigmas,
        BandIndex(),
        WHOLE_BAND,
    )
    spectrum = short_time_density(samples, _FFT_SIZE, _FFT_SIZE).mean(0)
    loud = np.flatnonzero(spectrum > min(2, spectrum.max() * 0.99))[[0, -1]] + np.array([-4, 5])
    lobes = segmenter.lobes(Box(0, len(samples), *np.clip(loud / _FFT_SIZE - 0.5, -0.5, 0.5).tolist()))
    lobes.sort(key=lambda lobe: -lobe.energy)
    lobes[_MOST_LOBES:] = lobes[_MOST_LOBES :: len(lobes) // 30 + 1]
    owners: dict[Detection, int | None] = {}
    asked: list[tuple[Detection, Detection, bool]] = []

    def owner(found: Detection) -> int | None:
        if found not in owners:
            energies = np.array([_energy_in(source, found.box) for source in sources])
            owners[found] = int(energies.argmax()) if energies.max() > _PURE * energies.sum() else None
            if energies.sum() < 0.3 * _energy_in(stream, found.box):
                owners[found] = -len(owners)  # noise, which belongs with nothing
        return owners[found]

    def truth(pairs: list[tuple[Detection, Detection]]) -> np.ndarray:
        same = [owner(strong) is not None and owner(strong) == owner(weak) for strong, weak in pairs]
        asked.extend((*pair, is_one) for pair, is_one in zip(pairs, same, strict=True) if None not in map(owner, pair))
        # Some are sure, some doubtful and some missed, so that groups grow in every order.
        return np.where(same, rng.uniform(0.35, 1.2, len(pairs)), 0)

    grouped([Group([lobe]) for lobe in lobes], truth, lambda box: True, [])
    # Pairs with a large group come late and seldom, so they are preferred.
    shuffled = sorted(asked, key=lambda pair: rng.random() / pair[0].lobes)
    kept = [each for answer in (False, True) for each in [pair for pair in shuffled if pair[2] == answer][:_MOST_PAIRS]]
    boxes, waveforms = (
        np.array([measure(strong, weak, stream) for strong, weak, _ in kept], np.float32)
        for measure in (box_features, waveform_features)
    )
    return Pairs(boxes, waveforms, np.array([is_one for *_, is_one in kept], bool))


def _stream_of(samples: np.ndarray) -> Channelizer:
    stream = Channelizer(_FFT_SIZE, len(samples))
    stream.extend(samples.astype(np.complex64), last=True)
    return stream


def _energy_in(source: Channelizer, box: Box) -> float:
    samples, _, rate, centre = source.cut(box)
    spectrum = power_of(np.fft.fft(samples * np.hanning(len(samples) + 2)[1:-1] ** 0.5))
    distance = np.abs(centre + np.fft.fftfreq(len(samples), 1 / rate) - box.centre)
    return float(spectrum[distance <= box.width / 2 + 1 / box.duration].sum())
