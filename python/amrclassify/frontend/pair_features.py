"""What can be measured between two detections to tell one transmitter from two. No feature has a unit."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import power_of
from amrclassify.frontend import pair_kernels as kernels
from amrclassify.frontend.boxes import Box, Detection, agreement, overlap
from amrclassify.frontend.channelizer import Baseband, Channelizer
from amrclassify.frontend.detector_settings import Edges
from amrclassify.frontend.pair_kernels import TINY

_LONGEST = 1024  # time-bandwidth product of what is compared
_LINE, _LONGEST_FOR_A_LINE = 3, 24  # its own product, and times the usual stretch
_QUICK = (8, 9, 10, 12, 14, 15)  # times a power of two, lengths that transform quickly
_CUT_TOGETHER = 4  # two bands that span no more than this, times the wider
_MANY_LOBES = 30
_SPARSEST = 200  # distance over width


class _Spectrum(NamedTuple):
    """The Fourier transform of a box, lowest frequency first. Its squares add up to the power over `unit`."""

    values: np.ndarray
    lowest: float
    spacing: float

    @classmethod
    def of(cls, baseband: Baseband, unit: float, may_shorten: bool) -> "_Spectrum":
        """It is not padded: that would put the envelopes of two bands out of step."""
        samples, _, rate, centre = baseband
        if may_shorten and (quick := 1 << max(len(samples).bit_length() - 4, 0)) > 1:
            samples = samples[: max(each for each in _QUICK if each * quick <= len(samples)) * quick]
        values = fourier.fftshift(fourier.fft(samples, norm="forward", overwrite_x=True))
        values *= np.float32(unit**-0.5)
        return cls(values, centre - len(samples) // 2 * rate / len(samples), rate / len(samples))

    def bins(self, low: float, high: float) -> slice:
        first, end = round((low - self.lowest) / self.spacing), round((high - self.lowest) / self.spacing) + 1
        return slice(max(first, 0), min(max(end, 0), len(self.values)))

    def within(self, low: float, high: float) -> np.ndarray:
        return self.values[self.bins(low, high)]

    def density(self, low: float, high: float) -> float:
        bins = self.bins(low, high)
        return kernels.power_between(self.values, bins.start, bins.stop) / max(bins.stop - bins.start, 1)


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


def _power_of_two(least: float) -> int:
    """A transform of a length that was used lately needs no planning."""
    return 1 << math.ceil(math.log2(least))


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
    low, high = min(bands[0][0], bands[1][0]), max(bands[0][1], bands[1][1])
    if high - low < _CUT_TOGETHER * max(upper - lower for lower, upper in bands):
        both = _Spectrum.of(stream.cut(Box(*during, low, high)), weak.power, may_shorten=True)
        spectra = [both.within(*band) for band in bands]
    else:
        spectra = [_Spectrum.of(stream.cut(Box(*during, *band)), weak.power, False).within(*band) for band in bands]
    size = _power_of_two(max(1.9 * max(map(len, spectra)), 16))
    padded = np.zeros((2, size), np.complex64)
    for row, spectrum in zip(padded, spectra, strict=True):
        row[: len(spectrum)] = spectrum
        row *= np.float32((kernels.power_between(row, 0, size) + TINY) ** -0.5)
    own_lines = [kernels.line_share(row) for row in padded]
    samples = fourier.ifft(padded, norm="forward", overwrite_x=True)
    kurtosis = [kernels.moments(row)[1] for row in samples]

    rhythms = fourier.rfft(kernels.envelopes_and_products(samples), norm="forward")
    narrower = min(strong.box.width, weak.box.width) * (during[1] - during[0])
    features = []
    for edges in ([1, 4, 16, 64], [1, 1 + narrower / 16, 2 + narrower / 4, 3 + narrower]):
        for first, end in pairwise([min(int(edge), rhythms.shape[1]) for edge in edges]):
            first_swing, second_swing, together = kernels.swings(rhythms, first, end)
            correlation = together / math.sqrt((first_swing + 1e-5) * (second_swing + 1e-5))
            features += [correlation, math.asinh(correlation * math.sqrt(end - first))]
            features += [_log(first_swing + 1e-4), _log(second_swing + 1e-4)]

    # Mirrored sidebands leave a line in the product, and a symbol clock leaves one in the conjugate product.
    lines = [kernels.line_share(row) for row in fourier.fft(samples, overwrite_x=True)]
    return [*features, *map(_log, [*lines, *own_lines, *(line * (narrower + 1) for line in lines), *kurtosis])]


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
    spectrum = _Spectrum.of(baseband, strong.power, may_shorten=True)
    own, others = spectrum.density(*one[2:]) + TINY, spectrum.density(*other[2:]) + TINY
    noise = weak.noise / strong.power * spectrum.spacing
    between = sorted([max(one.low, other.low), min(one.high, other.high)])
    fifths = [between[0] + (between[1] - between[0]) * fifth / 5 for fifth in range(6)]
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
    made = np.zeros((3, fourier.next_fast_len(len(spectrum.values))), np.complex64)
    made[0, strong] = spectrum.values[strong]
    # Two lines of a comb predict the next, so the second try takes all that lies on the strong one's side.
    beside = slice(weak.stop, len(spectrum.values)) if strong.start > weak.start else slice(0, weak.start)
    made[1, beside] = spectrum.values[beside]
    made[:, weak] = 0
    fourier.ifft(made[:2], norm="forward", overwrite_x=True)
    kernels.distort(made)
    fourier.fft(made, norm="forward", overwrite_x=True)
    wanted = kernels.power_between(target, 0, len(target)) + TINY
    given = [kernels.power_between(row, weak.start, weak.stop) + TINY for row in made]
    coherence = [
        kernels.inner_product(row[weak], target) / math.sqrt(power * wanted)
        for row, power in zip(made, given, strict=True)
    ]
    # A few bins may be coherent by chance, but only a comb makes a line just where the weak one is.
    nearby = power_of(made[:, max(weak.start - 24, 0) : weak.stop + 24])
    nearby.partition(middle := nearby.shape[1] // 2)
    prominence = [
        power / (usual * max(len(target), 1) + TINY)
        for power, usual in zip(given, nearby[:, middle].tolist(), strict=True)
    ]
    significance = [abs(each) ** 2 * len(target) + 0.3 for each in coherence]
    logged = [*significance, *prominence, *(power / wanted for power in given), len(target) + 1]
    return [*(each.real for each in coherence), *map(_log, logged)]


def _moments(spectrum: np.ndarray) -> tuple[float, float]:
    """The mean power of its samples, and their mean squared power."""
    if not len(spectrum):
        return TINY, TINY**2
    power, square = kernels.moments(fourier.ifft(spectrum, _power_of_two(1.2 * len(spectrum)), norm="forward"))
    return power + TINY, square + TINY**2
