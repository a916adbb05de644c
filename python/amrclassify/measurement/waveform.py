"""One segment of a signal, as every estimator sees it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from amrclassify import fourier
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.findings import Segment
from amrclassify.frontend.spectrum import power_spectrum
from amrclassify.loops import (
    energy,
    largest,
    loop,
    parts_of,
    ranked,
    single,
    smoothed,
    squared_magnitudes,
    summing_loop,
    total,
)

Readings = dict[str, Any]  # fields of a Result, in its units

_ENVELOPE = 12  # samples over which the power is smoothed, to tell on from off
_TONAL = 0.12
_STEADY = 0.15  # of the usual power: a constant envelope that falls below this has been switched off


@dataclass(frozen=True)
class Waveform:
    """Times are in its own samples, and frequencies in cycles per sample, until `rate` converts them."""

    samples: np.ndarray  # centred, at a mean power of 1, with any gaps
    rate: float  # samples per second; or per sample of the stream, if its rate is not known
    bandwidth: float
    noise: float  # the power of the noise in `samples`
    noise_density: float
    unit_power: float  # the power in the stream that 1 stands for
    segment: Segment
    stream_rate: float  # 1 if it is not known

    @classmethod
    def at(cls, segment: Segment, stream_rate: float) -> "Waveform | None":
        """The conditioned samples. None if they are silent."""
        seen = segment.conditioned
        return cls._of(seen.samples, seen.samples_rate, seen.noise, segment, stream_rate)

    def longer(self) -> "Waveform | None":
        """Up to a second of the signal, barely oversampled. It is costly."""
        return self._of_baseband(self.segment.recent_baseband())

    def wider(self, width: float) -> "Waveform | None":
        """The end of this segment, without the conditioning filter: in a band of `width`, or up to a neighbour."""
        return self._of_baseband(self.segment.wider_baseband(width * self.rate / self.stream_rate))

    def oversampled(self) -> "Waveform":
        """At twice the rate."""
        size = fourier.next_fast_len(len(self.samples))
        spectrum = fourier.fft(self.samples, size, norm="forward")
        padded = np.insert(spectrum, np.full(size, (size + 1) // 2), 0)
        samples = fourier.ifft(padded, norm="forward")[: 2 * len(self.samples)]
        return replace(
            self,
            samples=samples,
            rate=2 * self.rate,
            bandwidth=self.bandwidth / 2,
            noise_density=2 * self.noise_density,
        )

    def _of_baseband(self, baseband: Baseband | None) -> "Waveform | None":
        if baseband is None:
            return None
        noise = self.segment.noise_density * baseband.rate
        return self._of(baseband.samples, baseband.rate, noise, self.segment, self.stream_rate)

    @classmethod
    def _of(
        cls, samples: np.ndarray, rate: float, noise: float, segment: Segment, stream_rate: float
    ) -> "Waveform | None":
        # In double precision, since a stream may have any scale.
        if not (power := energy(parts_of(samples)) / len(samples)):
            return None
        return cls(
            samples=(parts_of(samples) * np.float32(power**-0.5)).view(np.complex64),
            rate=float(rate * stream_rate),
            bandwidth=float(segment.conditioned.bandwidth / rate),
            noise=float(noise / power),
            noise_density=float(segment.noise_density * rate / power),
            unit_power=power * segment.gain,
            segment=segment,
            stream_rate=stream_rate,
        )

    @property
    def has_hertz(self) -> bool:
        return self.stream_rate != 1

    @cached_property
    def power(self) -> np.ndarray:
        return squared_magnitudes(parts_of(self.samples))

    @cached_property
    def envelope(self) -> np.ndarray:
        """The power, smoothed."""
        return smoothed(self.power, _ENVELOPE)

    @cached_property
    def loud(self) -> float:
        """The envelope's usual level while the signal is on."""
        return usual_power(self.envelope[:: _ENVELOPE // 3])

    @cached_property
    def is_on(self) -> np.ndarray:
        """Where a signal with a constant envelope is on, clear of its rise and fall."""
        is_loud = self.envelope > min(_STEADY * self.loud + self.noise, self.loud / 2)
        return eroded(is_loud, _ENVELOPE)

    @cached_property
    def turns(self) -> np.ndarray:
        """Each sample times the conjugate of the one before. Its angle is the frequency."""
        turns = np.empty_like(self.samples)
        turns[0] = self.power[0]
        np.multiply(self.samples[1:], self.samples[:-1].conj(), turns[1:])
        return turns

    @cached_property
    def frequency(self) -> np.ndarray:
        return cycles_of(self.turns)

    def share_within(self, width: float) -> float:
        """Of the signal's power, in a band of `width` around its centre."""
        low, high = (self._share_below(edge) for edge in (0.5 - width / 2, 0.5 + width / 2))
        return min(float(high - low - min(self.noise_density * width, self.noise)) / max(1 - self.noise, 0.01), 1.0)

    def _share_below(self, edge: float) -> float:
        """`edge` runs from 0 to 1 across the band."""
        cumulative = self._cumulative_spectrum
        place = min(max(edge, 0.0), 1.0) * (len(cumulative) - 1)
        before, after = cumulative[(index := min(int(place), len(cumulative) - 2)) : index + 2].tolist()
        return float(before + (after - before) * (place - index))

    @cached_property
    def is_tonal(self) -> bool:
        """Whether one spectral line holds much of its power, as a carrier's does."""
        cumulative = self._cumulative_spectrum
        return bool((cumulative[2:] - cumulative[:-2]).max() > _TONAL + 20 / (self.bandwidth * len(cumulative)))

    @cached_property
    def _cumulative_spectrum(self) -> np.ndarray:
        return _cumulative_shares(power_spectrum(self.samples, fourier.next_fast_len(len(self.samples))))

    def smooth_frequency(self, span: int) -> np.ndarray:
        """Over `span` samples, weighted by their power, which spares it a discriminator's clicks."""
        return self.frequency if span == 1 else cycles_of(smoothed(self.turns, span))


def cycles_of(values: np.ndarray) -> np.ndarray:
    """Their angles, in cycles."""
    return np.angle(values) * np.float32(0.5 / np.pi)


@loop
def eroded(mask: np.ndarray, reach: int) -> np.ndarray:
    """True where `mask` is, and is for `reach` values to each side."""
    inner, run = np.zeros(len(mask), np.bool_), 0
    for index in range(len(mask)):
        run = (run + 1) * mask[index]
        inner[max(index - reach, 0)] = run > 2 * reach
    return inner


@loop
def _cumulative_shares(power: np.ndarray) -> np.ndarray:
    """From the lowest frequency up, and from 0 to 1."""
    shares, scale, so_far = np.zeros(len(power) + 1), 1 / total(power), 0.0
    for index in range(len(power)):
        so_far += power[index - len(power) // 2]
        shares[index + 1] = so_far * scale
    return shares


def usual_power(powers: np.ndarray) -> float:
    """The median by energy, which is that of a signal while it is on, however seldom that is."""
    return _usual_power(single(powers))


@loop
def _usual_power(powers: np.ndarray) -> float:
    half, bits = total(powers) / 2, 0
    for bit in range(30, -1, -1):  # as in `ranked`
        bits |= (_sum_below(powers, np.int32(bits | 1 << bit).view(np.float32)) < half) << bit
    return min(np.int32(bits).view(np.float32), largest(powers))  # type: ignore[return-value]


@summing_loop
def _sum_below(values: np.ndarray, limit: np.float32) -> np.float32:
    summed = np.float32(0)
    for index in range(len(values)):
        summed += np.float32(0) if values[index] >= limit else values[index]
    return summed


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """The nearest values, of a thousand or so, as float32. That is many times faster than `np.quantile`."""
    some = single(values[:: len(values) // 1000 | 1])
    return [ranked(some, round(share * (len(some) - 1))) for share in shares]
