"""One stretch of a signal, as every estimator sees it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from amrclassify.frontend.findings import Segment
from amrclassify.frontend.spectrogram import power_of

Readings = dict[str, Any]  # fields of a Result, in its units

_ENVELOPE = 12  # samples over which the power is smoothed, to tell on from off
_STEADY = 0.15  # of the usual power: a constant envelope that falls below this has been switched off


@dataclass(frozen=True)
class Look:
    """Times are in its own samples, and frequencies in cycles per sample, until `rate` converts them."""

    samples: np.ndarray  # centred, at a mean power of 1, with any gaps
    rate: float  # samples per second; or per sample of the stream, if its rate is not known
    bandwidth: float
    noise: float  # the power of the noise in `samples`
    unit_power: float = 1.0  # the power in the stream that 1 stands for
    has_hertz: bool = True  # whether the stream's rate is known
    longer: Callable[[], "Look | None"] = lambda: None  # up to a second of it, barely oversampled; costly

    @classmethod
    def at(cls, segment: Segment, sample_rate: float) -> "Look | None":
        """None if the segment is silent. `sample_rate` is the stream's, or 1 if that is not known."""
        seen = segment.conditioned

        def of(samples: np.ndarray, rate: float, noise: float) -> Look | None:
            # In double precision, since a stream may have any scale.
            if not (power := float(np.square(np.abs(samples), dtype=np.float64).mean())):
                return None
            scaled = samples * np.float32(power**-0.5)
            return cls(
                scaled, rate * sample_rate, seen.bandwidth / rate, noise / power, power * segment.gain, sample_rate != 1
            )

        def longer() -> Look | None:
            recent = segment.recent_baseband()
            return recent and of(recent.samples, recent.rate, seen.noise)

        look = of(seen.samples, seen.samples_rate, seen.noise)
        return look and replace(look, longer=longer)

    @cached_property
    def power(self) -> np.ndarray:
        return power_of(self.samples)

    @cached_property
    def envelope(self) -> np.ndarray:
        """The power, smoothed."""
        return uniform_filter1d(self.power, _ENVELOPE)

    @cached_property
    def loud(self) -> float:
        """The envelope's usual level while the signal is on, however seldom that is: the median by energy."""
        levels = np.sort(self.envelope[:: _ENVELOPE // 3])
        return float(levels[np.searchsorted(energy := levels.cumsum(), energy[-1] / 2)])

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

    def smooth_frequency(self, span: int) -> np.ndarray:
        """Over `span` samples, weighted by their power, which spares it a discriminator's clicks."""
        return self.frequency if span == 1 else cycles_of(smoothed(self.turns, span))


def cycles_of(values: np.ndarray) -> np.ndarray:
    """Their angles, in cycles."""
    return np.angle(values) * np.float32(0.5 / np.pi)


def smoothed(values: np.ndarray, span: int) -> np.ndarray:
    """A moving average, of real or complex values."""
    return uniform_filter1d(values, span) if span > 1 else values


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """The nearest values, of a thousand or so. That is several times faster than `np.quantile`."""
    ordered = np.sort(values[:: len(values) // 1000 | 1])
    return [float(ordered[round(share * (len(ordered) - 1))]) for share in shares]


def vertex(before: Any, at: Any, after: Any) -> Any:
    """How far the top of a parabola through three values lies from the middle one."""
    return 0.5 * (after - before) / np.maximum(2 * at - before - after, 1e-30)
