"""The symbol rate of a conditioned signal, from the line that its clock leaves in a feature that suits its family."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from amrclassify.frontend.spectrogram import at_unit_power, power_of
from amrclassify.frontend.spectrum import local_floor

_CLEAR_LINE = 20.0  # times the mean power of the bins around it; noise reaches about 10
_RIVAL = 0.3  # of the strongest line's power
_FAINT_RIVAL = 0.02
_FEWEST_SYMBOLS = 64
_SLOWEST = 0.015  # times the bandwidth; square pulses and wide FSK are far wider than their rate
_SLOWEST_LINEAR = 0.1
_FASTEST = 1.6


def _lines(feature: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies and powers of the clear lines between two frequencies, strongest first."""
    size = scipy.fft.next_fast_len(2 * len(feature))
    spectrum = power_of(scipy.fft.fft((feature - feature.mean()).astype(np.complex64), size))
    wanted = np.arange(round(low * size), max(round(high * size), round(low * size) + 1))
    power = spectrum[wanted % size]
    clear = np.flatnonzero(power > _CLEAR_LINE * local_floor(spectrum, wanted, 96))
    clear = clear[np.argsort(-power[clear])]
    return wanted[clear] / size, power[clear]


def _fundamental(feature: np.ndarray, slowest: float, bandwidth: float) -> float | None:
    """Repeated data leaves lines too. They make the answer doubtful, unless all are multiples of the lowest."""
    low = max(slowest * bandwidth, _FEWEST_SYMBOLS / len(feature))
    frequencies, powers = _lines(feature, low, min(_FASTEST * bandwidth, 0.5))
    if not len(powers):
        return None
    strong = frequencies[powers > _RIVAL * powers[0]]
    rate = strong[strong < 1.02 * strong.min()][0]
    # Square pulses can give a second harmonic that is far stronger than the first.
    fractions = rate / frequencies[powers > _FAINT_RIVAL * powers[0]]
    has_lower = (np.abs(fractions[:, None] - [2, 3]) < 0.01).any()
    multiples = strong / rate
    return float(rate) if np.abs(multiples - np.rint(multiples)).max() < 0.03 and not has_lower else None


def _squared_changes(values: np.ndarray) -> Iterator[np.ndarray]:
    """Peaks at each transition. Slow symbols need more smoothing to lift theirs out of the noise."""
    for span in (2, 6, 18):
        smooth = uniform_filter1d(values, span)
        yield np.square(smooth[span:] - smooth[:-span])


def _linear(samples: np.ndarray, bandwidth: float) -> float | None:
    return _fundamental(power_of(samples), _SLOWEST_LINEAR, bandwidth)


def _staggered(samples: np.ndarray, bandwidth: float) -> float | None:
    """I and Q cancel each other's clock in the envelope, but the square has a line one rate to either side."""
    below, above = (_lines(samples**2, *side)[0] for side in ((-0.5, -0.1 * bandwidth), (0.1 * bandwidth, 0.5)))
    if len(below) and len(above) and abs(above[0] + below[0]) < 0.2 * above[0]:
        return float(above[0] - below[0]) / 2
    return None


def _keyed(values: np.ndarray, bandwidth: float) -> float | None:
    return next(filter(None, (_fundamental(each, _SLOWEST, bandwidth) for each in _squared_changes(values))), None)


def _demodulated(samples: np.ndarray) -> np.ndarray:
    return (samples[1:] * samples[:-1].conj()).imag / (power_of(samples[1:]) + 0.5)


def _frequency_keyed(samples: np.ndarray, bandwidth: float) -> float | None:
    return _keyed(_demodulated(samples), bandwidth)


_ESTIMATORS: dict[str, Callable[[np.ndarray, float], float | None]] = {
    **dict.fromkeys(("PAM4", "BPSK", "QPSK", "PI4-DQPSK", "8PSK", "APSK16", "APSK32", "QAM16", "QAM64"), _linear),
    "OQPSK": _staggered,
    "FSK2": _frequency_keyed,
    "FSK4": _frequency_keyed,
    "OOK": lambda samples, bandwidth: _keyed(np.abs(samples), bandwidth),
}


def symbol_rate(samples: np.ndarray, bandwidth: float, label: str) -> float | None:
    """In cycles per sample, as `bandwidth` is. None for a label with no such rate, or if no clock shows clearly."""
    return _ESTIMATORS[label](at_unit_power(samples), bandwidth) if label in _ESTIMATORS else None


def has_keyed_frequency(samples: np.ndarray, bandwidth: float) -> bool:
    """Whether the frequency follows a symbol clock, as analog FM's does not."""
    frequency = _demodulated(at_unit_power(samples))
    if not (rate := _keyed(frequency, bandwidth)):
        return False
    # A test tone, a stereo pilot, a voice's pitch and a modem's tones give a rhythm too, but show in the message.
    message, bins = power_of(scipy.fft.rfft(frequency - frequency.mean())), rate * len(frequency)
    is_low_pass = message[: int(0.4 * bins)].mean() > 1.5 * message[int(0.45 * bins) : int(1.5 * bins)].mean()
    return bool(is_low_pass) and not len(_lines(frequency, rate / 9, 1.1 * rate)[0])
