"""One stretch of a signal, as every estimator sees it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from amrclassify import fourier
from amrclassify.dsp import power_of
from amrclassify.frontend.channelizer import Baseband
from amrclassify.frontend.findings import Segment

Readings = dict[str, Any]  # fields of a Result, in its units

_ENVELOPE = 12  # samples over which the power is smoothed, to tell on from off
_TONAL = 0.12
_STEADY = 0.15  # of the usual power: a constant envelope that falls below this has been switched off


@dataclass(frozen=True)
class Look:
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
    def at(cls, segment: Segment, stream_rate: float) -> "Look | None":
        """At the conditioned samples. None if they are silent."""
        seen = segment.conditioned
        return cls._of(seen.samples, seen.samples_rate, seen.noise, segment, stream_rate)

    def longer(self) -> "Look | None":
        """At up to a second of the signal, barely oversampled. It is costly."""
        return self._of_baseband(self.segment.recent_baseband())

    def wider(self, width: float) -> "Look | None":
        """At the end of this stretch, without the conditioning filter: in a band of `width`, or up to a neighbour."""
        return self._of_baseband(self.segment.wider_baseband(width * self.rate / self.stream_rate))

    def oversampled(self) -> "Look":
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

    def _of_baseband(self, baseband: Baseband | None) -> "Look | None":
        if baseband is None:
            return None
        noise = self.segment.noise_density * baseband.rate
        return self._of(baseband.samples, baseband.rate, noise, self.segment, self.stream_rate)

    @classmethod
    def _of(cls, samples: np.ndarray, rate: float, noise: float, segment: Segment, stream_rate: float) -> "Look | None":
        # In double precision, since a stream may have any scale.
        if not (power := float(np.square(np.abs(samples), dtype=np.float64).mean())):
            return None
        return cls(
            samples=samples * np.float32(power**-0.5),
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
        return power_of(self.samples)

    @cached_property
    def envelope(self) -> np.ndarray:
        """The power, smoothed."""
        return uniform_filter1d(self.power, _ENVELOPE)

    @cached_property
    def loud(self) -> float:
        """The envelope's usual level while the signal is on."""
        return usual_power(self.envelope[:: _ENVELOPE // 3])

    @cached_property
    def is_on(self) -> np.ndarray:
        """Where a signal with a constant envelope is on, clear of its rise and fall."""
        is_loud = self.envelope > min(_STEADY * self.loud + self.noise, self.loud / 2)
        return minimum_filter1d(is_loud, 2 * _ENVELOPE + 1, mode="constant")

    @cached_property
    def turns(self) -> np.ndarray:
        """Each sample times the conjugate of the one before. Its angle is the frequency."""
        return self.samples * np.append(self.samples[0], self.samples[:-1]).conj()

    @cached_property
    def frequency(self) -> np.ndarray:
        return cycles_of(self.turns)

    def share_within(self, width: float) -> float:
        """Of the signal's power, in a band of `width` around its centre."""
        cumulative = self._cumulative_spectrum
        low, high = np.interp([0.5 - width / 2, 0.5 + width / 2], np.linspace(0, 1, len(cumulative)), cumulative)
        return min(float(high - low - min(self.noise_density * width, self.noise)) / max(1 - self.noise, 0.01), 1.0)

    @cached_property
    def is_tonal(self) -> bool:
        """Whether one spectral line holds much of its power, as a carrier's does."""
        cumulative = self._cumulative_spectrum
        return bool((cumulative[2:] - cumulative[:-2]).max() > _TONAL + 20 / (self.bandwidth * len(cumulative)))

    @cached_property
    def _cumulative_spectrum(self) -> np.ndarray:
        size = fourier.next_fast_len(len(self.samples))
        cumulative = fourier.fftshift(power_of(fourier.fft(self.samples, size))).cumsum()
        return np.append(0, cumulative / cumulative[-1])

    def smooth_frequency(self, span: int) -> np.ndarray:
        """Over `span` samples, weighted by their power, which spares it a discriminator's clicks."""
        return self.frequency if span == 1 else cycles_of(smoothed(self.turns, span))


def cycles_of(values: np.ndarray) -> np.ndarray:
    """Their angles, in cycles."""
    return np.angle(values) * np.float32(0.5 / np.pi)


def smoothed(values: np.ndarray, span: int) -> np.ndarray:
    """A moving average, of real or complex values."""
    return uniform_filter1d(values, span) if span > 1 else values


def usual_power(powers: np.ndarray) -> float:
    """The median by energy, which is that of a signal while it is on, however seldom that is."""
    ordered = np.sort(powers)
    return float(ordered[np.searchsorted(energy := ordered.cumsum(), energy[-1] / 2)])


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """The nearest values, of a thousand or so. That is several times faster than `np.quantile`."""
    ordered = np.sort(values[:: len(values) // 1000 | 1])
    return [float(ordered[round(share * (len(ordered) - 1))]) for share in shares]


def vertex(before: Any, at: Any, after: Any) -> Any:
    """How far the top of a parabola through three values lies from the middle one."""
    return 0.5 * (after - before) / np.maximum(2 * at - before - after, 1e-30)
