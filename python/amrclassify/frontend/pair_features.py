"""What can be measured between two detections to tell one transmitter from two. No feature has a unit."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.frontend.boxes import Box, Detection, agreement, overlap
from amrclassify.frontend.channelizer import Baseband, Channelizer
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.spectrogram import even_fast_length, power_of

_LONGEST = 1024  # time-bandwidth product of what is compared
_LINE, _LONGEST_FOR_A_LINE = 3, 24  # its own product, and times the usual stretch
_MANY_LOBES = 30
_SPARSEST = 200  # distance over width
_TINY = 1e-12


class _Spectrum(NamedTuple):
    """The Fourier transform of a box, lowest frequency first. Its squares add up to the power over `unit`."""

    values: np.ndarray
    lowest: float
    spacing: float

    @classmethod
    def of(cls, baseband: Baseband, unit: float) -> "_Spectrum":
        """It is not padded: that would put the envelopes of two bands out of step."""
        samples, _, rate, centre = baseband
        size, half = len(samples), len(samples) // 2
        values = fourier.fft(samples * np.float32(unit**-0.5), norm="forward", overwrite_x=True)
        return cls(
            np.concatenate([values[size - half :], values[: size - half]]), centre - half * rate / size, rate / size
        )

    def bins(self, low: float, high: float) -> slice:
        first, end = round((low - self.lowest) / self.spacing), round((high - self.lowest) / self.spacing) + 1
        return slice(max(first, 0), min(max(end, 0), len(self.values)))

    def within(self, low: float, high: float) -> np.ndarray:
        return self.values[self.bins(low, high)]

    def density(self, low: float, high: float) -> float:
        values = self.within(low, high)
        return float(np.vdot(values, values).real) / max(len(values), 1)


def waveform_features(strong: Detection, weak: Detection, stream: Channelizer) -> list[float]:
    """Those that need the samples. The two must share some time, and `strong` must have the more power."""
    start, end = max(strong.box.start, weak.box.start), min(strong.box.end, weak.box.end)
    bands = _band(strong, weak), _band(weak, strong)
    # A margin shows whether they begin and end together.
    margin, widest = (end - start) // 3, max(high - low for low, high in bands)
    watched = _middle(max(start - margin, stream.start), min(end + margin, stream.end), widest)
    return _dependence(stream, watched, bands, strong, weak) + _surroundings(stream, (start, end), bands, strong, weak)


def _band(own: Detection, other: Detection) -> Edges:
    """Its occupied band, and as much of its skirts as lies on its own side."""
    box, beside = own.box, other.box
    reach = box.width / 2 + 2 / box.duration
    low, high = box.low - reach, box.high + reach
    if beside.centre > box.centre:
        high = max(min(high, (box.high + beside.low) / 2), box.high)
    else:
        low = min(max(low, (box.low + beside.high) / 2), box.low)
    return max(low, -0.5), min(high, 0.5)


def _middle(start: int, end: int, width: float) -> tuple[int, int]:
    spare = max(end - start - int(_LONGEST / width), 0) // 2
    return start + spare, max(end - spare, start + spare + 1)


def _at_least(box: Box, width: float) -> Box:
    return box if box.width >= width else box._replace(low=box.centre - width / 2, high=box.centre + width / 2)


def _log(ratio: float) -> float:
    return math.log(ratio) if 1e-5 < ratio < 1e5 else math.copysign(11.5, ratio - 1)


def box_features(strong: Detection, weak: Detection, stream: Channelizer) -> list[float]:
    """Those that the two boxes and their powers give, which cost next to nothing."""
    # Lines grow ever narrower as they last, which says nothing new.
    one, other = (_at_least(each.box, abs(strong.box.centre - weak.box.centre) / _SPARSEST) for each in (strong, weak))
    gap, distance = -overlap(one[2:], other[2:]), abs(one.centre - other.centre)
    shared, narrower = overlap(one[:2], other[:2]), min(one.width, other.width)
    return [
        math.asinh(4 * gap / one.width),
        math.asinh(4 * gap / other.width),
        math.asinh(4 * overlap(strong.skirts, weak.skirts) / narrower),
        _log(distance / max(one.width, other.width)),
        _log(min(distance * shared, _LONGEST)),
        _log(other.width / one.width),
        _log(weak.power / strong.power),
        _log(other.duration / one.duration),
        agreement(one[:2], other[:2]),
        shared / other.duration,
        math.asinh(abs(one.start - other.start) * narrower / 4),
        math.asinh(abs(one.end - other.end) * narrower / 4),
        # Those that the search's own ends cut off agree for no reason.
        float(one.start <= stream.start) + float(one.end >= stream.end),
        *(
            _log(value)
            for each in (strong, weak)
            for value in (
                each.snr,
                min(each.box.width * each.box.duration, _LONGEST),
                min(each.lobes, _MANY_LOBES),
                (each.skirts[1] - each.skirts[0]) / each.box.width,
            )
        ),
    ]


def _dependence(
    stream: Channelizer, during: tuple[int, int], bands: tuple[Edges, Edges], strong: Detection, weak: Detection
) -> list[float]:
    """Whether their envelopes rise together or take turns, slowly or fast, and whether their phases are tied."""
    spectra = [
        _Spectrum.of(stream.cut(Box(*during, *band)), each.power).within(*band)
        for band, each in zip(bands, (strong, weak), strict=True)
    ]
    size = even_fast_length(max(2 * max(map(len, spectra)), 16))
    padded = np.zeros((2, size), np.complex64)
    for row, spectrum in zip(padded, spectra, strict=True):
        row[: len(spectrum)] = spectrum
    samples = fourier.ifft(padded, norm="forward")
    samples *= np.array([[(np.vdot(each, each).real + _TINY) ** -0.5] for each in spectra], np.float32)
    one, other = samples
    envelopes = np.abs(samples)

    rhythms = fourier.rfft(envelopes, norm="forward")
    totals = np.zeros((3, rhythms.shape[1] + 1))
    np.cumsum(np.vstack([power_of(rhythms), (rhythms[0] * rhythms[1].conj()).real]), 1, out=totals[:, 1:])
    narrower = min(strong.box.width, weak.box.width) * (during[1] - during[0])
    features = []
    for edges in ([1, 4, 16, 64], [1, 1 + narrower / 16, 2 + narrower / 4, 3 + narrower]):
        for first, end in pairwise(min(int(edge), rhythms.shape[1]) for edge in edges):
            first_swing, second_swing, together = (totals[:, end] - totals[:, first]).tolist()
            correlation = together / math.sqrt((first_swing + 1e-5) * (second_swing + 1e-5))
            features += [correlation, math.asinh(correlation * math.sqrt(end - first))]
            features += [_log(first_swing + 1e-4), _log(second_swing + 1e-4)]

    # Mirrored sidebands leave a line in the product, and a symbol clock leaves one in the conjugate product.
    lines = power_of(fourier.fft(np.stack([one * other, one * other.conj(), one, other])))
    shares = lines.max(1) / (lines.sum(1) + _TINY)
    kurtosis = np.square(np.square(envelopes)).sum(1) / size
    return [*features, *map(_log, shares), *map(_log, shares[:2] * (narrower + 1)), *map(_log, kurtosis)]


def _surroundings(
    stream: Channelizer, shared: tuple[int, int], bands: tuple[Edges, Edges], strong: Detection, weak: Detection
) -> list[float]:
    """The valley between them, their mirror images, and the envelope of their sum."""
    one, other = strong.box, weak.box
    low, high = min(bands[0][0], bands[1][0]), max(bands[0][1], bands[1][1])
    around = max(2 * low - high, -0.5), min(2 * high - low, 0.5)
    # A faint line beside a wide signal shows only in a longer stretch.
    stretch = min(max(_LINE * (high - low) / other.width / _LONGEST, 1), _LONGEST_FOR_A_LINE)
    baseband = stream.cut(Box(*_middle(*shared, (high - low) / stretch), *around))
    quick = 1 << max(len(baseband.samples).bit_length() - 4, 0)  # a multiple of this transforms quickly
    spectrum = _Spectrum.of(
        baseband._replace(samples=baseband.samples[: len(baseband.samples) // quick * quick]), strong.power
    )
    own, others = spectrum.density(*one[2:]) + _TINY, spectrum.density(*other[2:]) + _TINY
    noise = weak.noise / strong.power * spectrum.spacing
    between = sorted([max(one.low, other.low), min(one.high, other.high)])
    fifths = np.linspace(between[0], between[1], 6)
    valley = min(spectrum.density(*part) for part in pairwise(fifths))
    features = [
        _log(valley / others),
        _log(valley / noise),
        _log(spectrum.density(*between) / others),
        _log(spectrum.density(2 * one.centre - other.high, 2 * one.centre - other.low) / others + 1e-4),
        _log(spectrum.density(2 * other.centre - one.high, 2 * other.centre - one.low) / own + 1e-4),
        _log(
            spectrum.density(one.low - other.width, one.low) / spectrum.density(one.high, one.high + other.width)
            if spectrum.density(one.high, one.high + other.width)
            else 1
        )
        * (1 if other.centre < one.centre else -1),
    ]

    features += _by_products(spectrum, bands)
    parts = [spectrum.within(*band) for band in (*bands, (low, high), around)]
    powers, fourths = zip(*map(_moments, parts), strict=True)
    independent = (fourths[0] + fourths[1] + 4 * powers[0] * powers[1]) / (powers[0] + powers[1]) ** 2
    kurtosis = [fourth / power**2 for power, fourth in zip(powers, fourths, strict=True)]
    return [
        *features,
        *(_log(each - 0.99) for each in kurtosis),
        _log(kurtosis[2] / independent) * 4,
        _log(powers[2] / (powers[0] + powers[1])),
        _log(powers[3] / powers[2]),
    ]


def _by_products(spectrum: _Spectrum, bands: tuple[Edges, Edges]) -> list[float]:
    """How much of the weak one a limiter or a cubic amplifier would make of the rest.

    Either gives back the sidebands that were cut off a keyed or frequency-modulated carrier, and makes its splatter.
    """
    weak, strong = spectrum.bins(*bands[1]), spectrum.bins(*bands[0])
    target = spectrum.values[weak]
    rest = np.zeros((2, fourier.next_fast_len(len(spectrum.values))), np.complex64)
    rest[0, strong] = spectrum.values[strong]
    # Two lines of a comb predict the next, so the second try takes all that lies on the strong one's side.
    beside = slice(weak.stop, len(spectrum.values)) if strong.start > weak.start else slice(0, weak.start)
    rest[1, beside] = spectrum.values[beside]
    rest[:, weak] = 0
    samples = fourier.ifft(rest, norm="forward", overwrite_x=True)
    power = power_of(samples)
    power /= power.mean(1, keepdims=True) + _TINY
    distorted = np.vstack([samples / np.sqrt(power + 0.05), samples[:1] * power[:1]])
    made = fourier.fft(distorted, norm="forward", overwrite_x=True)
    wanted, given = float(power_of(target).sum()) + _TINY, power_of(made[:, weak]).sum(1) + _TINY
    coherence = np.einsum("rb,b->r", made[:, weak], target.conj()) / np.sqrt(given * wanted)
    # A few bins may be coherent by chance, but only a comb makes a line just where the weak one is.
    nearby = power_of(made[:, max(weak.start - 24, 0) : weak.stop + 24])
    prominence = given / (np.sort(nearby)[:, nearby.shape[1] // 2] * max(len(target), 1) + _TINY)
    significance = power_of(coherence) * len(target) + 0.3
    return [*coherence.real.tolist(), *map(_log, [*significance, *prominence, *given / wanted, len(target) + 1])]


def _moments(spectrum: np.ndarray) -> tuple[float, float]:
    """The mean power of its samples, and their mean squared power."""
    if not len(spectrum):
        return _TINY, _TINY**2
    power = power_of(fourier.ifft(spectrum, even_fast_length(1.5 * len(spectrum)), norm="forward")).astype(np.float64)
    return float(power.sum()) / len(power) + _TINY, float(np.einsum("i,i", power, power)) / len(power) + _TINY**2
