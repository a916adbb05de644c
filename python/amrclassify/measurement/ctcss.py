"""The steady tone below the voice, by which an FM radio opens another's squelch."""

import numpy as np

from amrclassify import fourier
from amrclassify.frontend.spectrum import power_spectrum, vertex

# fmt: off
TONES = np.array([
    67.0, 69.3, 71.9, 74.4, 77.0, 79.7, 82.5, 85.4, 88.5, 91.5, 94.8, 97.4, 100.0, 103.5, 107.2, 110.9, 114.8,
    118.8, 123.0, 127.3, 131.8, 136.5, 141.3, 146.2, 150.0, 151.4, 156.7, 159.8, 162.2, 165.5, 167.9, 171.3, 173.8,
    177.3, 179.9, 183.5, 186.2, 189.9, 192.8, 196.6, 199.5, 203.5, 206.5, 210.7, 218.1, 225.7, 229.1, 233.6, 241.8,
    250.3, 254.1,
])
# fmt: on

_BAND = (60.0, 262.0)  # hertz
_SHORTEST = 0.17  # seconds
_TOLERANCE = 0.005
_NEARBY = 30.0  # hertz to each side, in which it must hold...
_PURITY = 0.8  # ...this share of the power. A voice's pitch wavers, and comes and goes.
_FAINTEST = 0.04  # of the message's RMS; hum is weaker


def subtone_of(message: np.ndarray, rate: float) -> float | None:
    """The standard tone in a discriminator's output, in hertz as `rate` is."""
    if len(message) < _SHORTEST * rate or rate < 2 * _BAND[1]:
        return None
    size = fourier.next_fast_len(3 * len(message), real=True)
    power = power_spectrum(message, size)
    first, end = (round(edge / rate * size) for edge in _BAND)
    peak = first + int(power[first : end - 1].argmax())
    frequency = (peak + vertex(*np.sqrt(power[peak - 1 : peak + 2]))) / size * rate
    tone = float(TONES[np.abs(TONES - frequency).argmin()])
    reach = round(_NEARBY / rate * size)
    own = power[peak] * size / len(message)
    is_steady = own > _PURITY * power[peak - reach : peak + reach + 1].sum() and own > _FAINTEST**2 * power.sum()
    return tone if is_steady and abs(frequency / tone - 1) < _TOLERANCE else None
