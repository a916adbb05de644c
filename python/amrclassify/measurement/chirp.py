"""How fast a linear chirp sweeps."""

import numpy as np

from amrclassify.loops import smoothed
from amrclassify.measurement.waveform import Readings, Waveform, cycles_of, quantiles

_LAGS = (2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200, 300, 450, 700, 1000)
_BENDS = (0.13, 0.42)  # cycles: enough to stand out of the noise, and too little to wrap round
_STRAIGHT = 0.55  # of the time; the rest may be flybacks
_TOLERANCE = 0.15
_FALLING = 0.7  # of the time, for a negative rate


def measure_chirp(wave: Waveform) -> Readings:
    """The second difference of the phase, at a lag of d samples, is the rate times d squared."""
    for lag in (lag for lag in _LAGS if 6 * lag < len(wave.samples)):
        if (rate := _rate_at(wave, lag)) is not None:
            # A bend that has wrapped round, or a sinusoid's, gives another rate at another lag.
            again = _rate_at(wave, round(0.7 * lag), (0.04, 0.25))
            if again and abs(again / rate - 1) < 0.05:
                return {"chirp_rate": rate * wave.rate**2}
    return {}


def _rate_at(wave: Waveform, lag: int, allowed: tuple[float, float] = _BENDS) -> float | None:
    turns = smoothed(wave.samples[lag:] * wave.samples[:-lag].conj(), lag // 2)
    # More smoothing lifts a weak chirp out of the noise, but spreads each flyback.
    span = lag if wave.noise < 0.05 else 3 * lag
    bends = smoothed(turns[lag:] * turns[:-lag].conj(), span)[:: lag // 4 or 1]
    strength = np.abs(bends)
    bends = cycles_of(bends[strength > 0.2 * np.square(strength).sum() / (strength.sum() + 1e-30)])
    if len(bends) < 12 or not allowed[0] < (usual := quantiles(np.abs(bends), 0.5)[0]) < allowed[1]:
        return None
    straight = bends[np.abs(np.abs(bends) / usual - 1) < _TOLERANCE]
    if len(straight) < _STRAIGHT * len(bends):
        return None
    return float(np.abs(straight).mean()) / lag**2 * (-1 if (straight < 0).mean() > _FALLING else 1)
