"""FM's deviation and CTCSS tone, AM's depth, and which sideband SSB is on."""

import numpy as np
import scipy.fft

from amrclassify.frontend.spectrogram import power_of
from amrclassify.frontend.stft import short_time_density
from amrclassify.measurement.ctcss import subtone_of
from amrclassify.measurement.look import Look, Readings, smoothed

_SHORTEST = 256  # samples
_FM_THRESHOLD = 8.0  # the carrier over the noise; below it a discriminator clicks
_NOISIEST_PEAK = 0.1  # the message's noise, over its peak
_FRAME = 256
_SKEWED = 0.12


def measure_fm(look: Look) -> Readings:
    on = _longest_run(look.is_on)
    if on.stop - on.start < _SHORTEST:
        return {}
    message = look.frequency[on] - look.frequency[on].mean()
    readings: Readings = {"subtone": subtone_of(message, look.rate) if look.has_hertz else None}
    if (carrier := float(look.power[on].mean()) - look.noise) > _FM_THRESHOLD * look.noise:
        # A discriminator's noise rises with the square of the frequency.
        slope = np.square(np.sin(np.pi * scipy.fft.rfftfreq(len(message))) / np.pi)
        peak = _peak(message, slope * _noise_density(look) / (2 * carrier))
        readings["deviation"] = peak and peak * look.rate
    return readings


def measure_am(look: Look) -> Readings:
    """Squaring gives the carrier's phase even where there is none, as in a Costas loop."""
    squares = look.samples**2
    if len(squares) < _SHORTEST:
        return {}
    spectrum = power_of(scipy.fft.fft(squares, size := scipy.fft.next_fast_len(2 * len(squares))))
    phase = 2 * np.pi * scipy.fft.fftfreq(size)[spectrum.argmax()] * np.arange(len(squares))
    phase += np.unwrap(np.angle(smoothed(squares * np.exp(-1j * phase), len(squares) // 8)))
    coherent = look.samples * np.exp(-0.5j * phase)
    message, rest = coherent.real, float(np.square(coherent.imag).mean())
    if rest - look.noise / 2 > 0.05:
        return {}  # its sidebands are no mirror images
    carrier_share = message.mean() ** 2 / max(np.square(message).mean() - rest, 1e-9)
    if carrier_share < 0.03:
        return {"suppressed_carrier": True}
    on = _longest_run(smoothed(np.abs(message), _SHORTEST) > 0.3 * look.loud**0.5)
    if carrier_share < 0.3 or on.stop - on.start < _SHORTEST:
        return {}
    # The ends are left out, where a burst rises and falls.
    message = message[on][_SHORTEST // 3 : -_SHORTEST // 3]
    level = smoothed(smoothed(message, len(message) // 3), len(message) // 3)
    depth = _peak(message / level - 1, np.full(len(message) // 2 + 1, _noise_density(look) / 2 / message.mean() ** 2))
    return {"suppressed_carrier": False, "modulation_depth": depth if depth and depth < 1.5 else None}


def measure_ssb(look: Look) -> Readings:
    """Speech is strongest at its low end, so its spectrum trails off away from where the carrier would be."""
    if len(look.samples) < 8 * _FRAME:
        return {}
    spectrum = short_time_density(look.samples, _FRAME, _FRAME // 2).mean(0)
    excess = np.maximum(spectrum - 1.5 * _noise_density(look), 0).cumsum()
    if not excess[-1]:
        return {}
    low, middle, high = np.interp([0.03, 0.5, 0.97], excess / excess[-1], np.arange(_FRAME))
    skew = (high + low - 2 * middle) / (high - low)
    return {"sideband": "upper" if skew > 0 else "lower"} if abs(skew) > _SKEWED and high - low > 16 else {}


def _noise_density(look: Look) -> float:
    return look.noise / min(1.6 * look.bandwidth, 1)


def _longest_run(mask: np.ndarray) -> slice:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return slice(*edges[np.diff(edges).argmax()].tolist()) if len(edges) else slice(0, 0)


def _peak(message: np.ndarray, noise: np.ndarray) -> float | None:
    """The largest swing of a message, which has noise of the given density in each bin of its real transform."""
    spectrum = scipy.fft.rfft(message)
    is_message = smoothed(power_of(spectrum) / len(message), 17) > 2.5 * noise
    # At twice the rate, so that no peak falls between samples.
    clean = 2 * np.abs(scipy.fft.irfft(spectrum * is_message, 2 * len(message)))[32:-32]
    sigma = float(2 * noise[is_message].sum() / len(message)) ** 0.5
    peaks = clean[1:-1][(clean[1:-1] > clean[:-2]) & (clean[1:-1] >= clean[2:])]
    if not len(peaks):
        return None
    # Noise lifts the highest of many equal peaks, so those that it cannot tell apart are averaged.
    peak = float(peaks[peaks >= peaks.max() - 3 * sigma].mean())
    return peak if sigma < _NOISIEST_PEAK * peak else None
