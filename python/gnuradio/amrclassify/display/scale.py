"""What the display's axes mean."""

import math
from dataclasses import dataclass
from numbers import Real

from amrclassify import InputError
from amrclassify.frontend.boxes import Box

_ASSUMED_RATE = 1e5  # only sets how many samples the waterfall spans
_SPANS = 4096, 2**50  # samples


@dataclass(frozen=True)
class Scale:
    """The plots are in hertz and in seconds ago. Without a sample rate they are in cycles per sample and samples."""

    sample_rate: float  # 0 if unknown
    center_frequency: float
    seconds: float

    @classmethod
    def checked(cls, sample_rate: float, center_frequency: float, seconds: float) -> "Scale":
        for name, value in (("sample rate", sample_rate), ("centre frequency", center_frequency), ("span", seconds)):
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"the {name} is {value!r}: give a finite number")
        if sample_rate < 0 or seconds <= 0 or math.isinf(sample_rate * seconds):
            raise InputError(
                f"cannot show {seconds} seconds at {sample_rate} samples per second: give positive numbers"
            )
        return cls(float(sample_rate), float(center_frequency), float(seconds))

    @property
    def rate(self) -> float:
        """Samples per unit of the time axis."""
        return self.sample_rate or 1.0

    @property
    def second(self) -> float:
        """In samples, even without a rate."""
        return self.sample_rate or _ASSUMED_RATE

    @property
    def span(self) -> int:
        """The samples from the waterfall's bottom to its top."""
        return round(min(max(self.seconds * self.second, _SPANS[0]), _SPANS[1]))

    def hertz(self, cycles_per_sample: float) -> float:
        return self.center_frequency + cycles_per_sample * self.rate

    def cycles(self, hertz: float) -> float:
        return (hertz - self.center_frequency) / self.rate

    def whole(self, now: int) -> Box:
        return Box(now - self.span, now, -0.5, 0.5)
