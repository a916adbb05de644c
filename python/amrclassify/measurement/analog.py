"""FM's deviation and CTCSS tone, AM's depth, and which sideband SSB is on."""

from collections.abc import Callable

import numpy as np

from amrclassify import fourier
from amrclassify.dsp import phasors, power_of
from amrclassify.frontend.spectrum import power_spectrum, runs
from amrclassify.frontend.stft import short_time_density
from amrclassify.loops import mixed, smoothed
from amrclassify.measurement.ctcss import subtone_of
from amrclassify.measurement.waveform import Readings, Waveform, cycles_of, eroded, quantiles

_Curve = Callable[[np.ndarray], np.ndarray]  # over frequency

_SHORTEST = 256  # samples
# Speech has little power above its first formant, so its sidebands reach far beyond the occupied band.
_WIDTHS = 3.0
_FM_CHANNEL, _AM_CHANNEL = 16e3, 9e3  # hertz
_ENOUGH = 0.6  # of a channel
_FM_MESSAGE = 0.3  # of the channel's width, at most
_FM_THRESHOLD = 12.0  # the carrier over the noise; below it a discriminator clicks
_DIP = 0.15  # of FM's usual power, where a fade or the end of a burst would pass for a peak
_NOISIEST_PEAK = 0.05  # the message's noise, over its peak
_NOISIEST_RARE_PEAK = 0.033  # for one that comes too seldom to be averaged, as in speech
_CREST = 2.0  # the peak over the RMS, above which it is rare
_MASK_BINS = 49
_SUMMED = 32
_FRAME = 256
_SKEWED = 0.12


def measure_fm(wave: Waveform) -> Readings:
    """The peak deviation, and any CTCSS tone."""
    on = _longest_run(wave.is_on)
    if on.stop - on.start < _SHORTEST:
        return {}
    subtone = subtone_of(wave.frequency[on] - wave.frequency[on].mean(), wave.rate) if wave.has_hertz else None
    # A wider band would put a weak signal below the discriminator's threshold.
    widest = (wave.loud - wave.noise) / (1.5 * _FM_THRESHOLD * wave.noise_density + 1e-30)
    wide = _whole_channel(wave, _FM_CHANNEL, widest)
    return {"subtone": subtone, "deviation": wide and _deviation(wide)}


def _deviation(wave: Waveform) -> float | None:
    on = _longest_run(wave.is_on & (wave.power > _DIP * wave.loud))
    if on.stop - on.start < _SHORTEST:
        return None
    carrier = float(wave.power[on].mean()) - wave.noise
    if carrier < _FM_THRESHOLD * wave.noise:
        return None
    # A discriminator's noise rises with the square of the frequency, and a difference of phases droops as a sinc.
    density = wave.noise_density / (2 * carrier)
    peak = _peak(
        wave.frequency[on], lambda frequency: np.where(frequency < _FM_MESSAGE, density * frequency**2, np.inf), np.sinc
    )
    return peak and peak * wave.rate


def measure_am(wave: Waveform) -> Readings:
    wide = _whole_channel(wave, _AM_CHANNEL)
    wave = wide or wave
    if len(wave.samples) < 4 * _SHORTEST:
        return {}
    coherent = _without_carrier_phase(wave.samples)
    message, rest = coherent.real, float(np.square(coherent.imag).mean())
    if rest - wave.noise / 2 > 0.1 * (1 - 2 * rest) or rest > 0.35:
        return {}  # its sidebands are no mirror images
    level = smoothed(smoothed(message, _SHORTEST), _SHORTEST)
    carrier_share = np.square(level).mean() / max(np.square(message).mean() - rest, 1e-9)
    if carrier_share < 0.4:
        return {"suppressed_carrier": True if carrier_share < 0.05 else None}
    on = _longest_run(eroded(np.abs(level) > 0.7 * quantiles(np.abs(level), 0.9)[0], _SHORTEST // 2))
    depth = None
    if wide and on.stop - on.start >= _SHORTEST:
        density = wave.noise_density / (2 * level[on].mean() ** 2)
        depth = _peak(message[on] / level[on], lambda frequency: np.full_like(frequency, density), np.ones_like)
    return {"suppressed_carrier": False, "modulation_depth": depth if depth and depth < 1.5 else None}


def _without_carrier_phase(samples: np.ndarray) -> np.ndarray:
    """Squaring gives the carrier's phase even where there is no carrier, as in a Costas loop."""
    spectrum = power_spectrum(np.square(samples), size := fourier.next_fast_len(2 * len(samples)))
    centred = mixed(samples, -((int(spectrum.argmax()) / size + 0.5) % 1 - 0.5) / 2)
    # The drift that is left is slow, so one value for every few samples follows it.
    sums = np.square(centred[: len(samples) // _SUMMED * _SUMMED]).reshape(-1, _SUMMED).sum(1)
    drift = np.unwrap(cycles_of(smoothed(sums, len(sums) // 6)), period=1)
    return centred * phasors(-np.interp(np.arange(len(samples)) / _SUMMED - 0.5, np.arange(len(sums)), drift) / 2)


def measure_ssb(wave: Waveform) -> Readings:
    """Speech is strongest at its low end, so its spectrum trails off away from where the carrier would be."""
    if len(wave.samples) < 8 * _FRAME:
        return {}
    spectrum = short_time_density(wave.samples, _FRAME, _FRAME // 2).mean(0)
    excess = np.maximum(spectrum - 1.5 * wave.noise_density, 0).cumsum()
    if not excess[-1]:
        return {}
    low, middle, high = np.interp([0.03, 0.5, 0.97], excess / excess[-1], np.arange(_FRAME))
    skew = (high + low - 2 * middle) / (high - low)
    return {"sideband": "upper" if skew > 0 else "lower"} if abs(skew) > _SKEWED and high - low > 16 else {}


def _whole_channel(wave: Waveform, hertz: float, widest: float = np.inf) -> Waveform | None:
    """None if a neighbour, or the limit `widest`, would cut off sidebands, which distorts the peaks."""
    channel = max(_WIDTHS * wave.bandwidth, hertz / wave.rate if wave.has_hertz else 0)
    wide = wave.wider(min(channel, widest)) if widest > _ENOUGH * channel else None
    return wide if wide and wide.rate > _ENOUGH * channel * wave.rate else None


def _longest_run(mask: np.ndarray) -> slice:
    return slice(*max(runs(mask), key=lambda run: run[1] - run[0], default=(0, 0)))


def _peak(message: np.ndarray, noise_density: _Curve, response: _Curve) -> float | None:
    """The largest swing about the mean, after the message's `response` is undone and noise alone is filtered out."""
    swing, fade = message - message.mean(), np.linspace(0, 1, len(message) // 16, dtype=np.float32)
    swing[: len(fade)] *= fade  # or the filter would ring at the ends
    swing[-len(fade) :] *= fade[::-1]
    size = fourier.next_fast_len(len(swing), real=True)
    frequencies = np.fft.rfftfreq(size, 1.0).astype(np.float32)
    spectrum, noise = fourier.rfft(swing, size) * (1 / response(frequencies)), noise_density(frequencies)
    is_message = smoothed(power_of(spectrum) / len(swing), _MASK_BINS) > 1.6 * noise
    sigma = float(noise[is_message].sum() / len(noise)) ** 0.5
    clean = 3 * np.abs(fourier.irfft(spectrum * is_message, 3 * size))  # so that no peak falls between samples
    peaks = clean[1 + np.flatnonzero((clean[1:-1] > clean[:-2]) & (clean[1:-1] >= clean[2:]))]
    if not len(peaks):
        return None
    # Of many equal peaks, the highest are those that noise has lifted: by about this much, on average.
    highest = peaks[peaks >= peaks.max() - 1.5 * sigma]
    independent = len(highest) * min(np.count_nonzero(is_message) / len(peaks), 1)
    peak = float(highest.mean() - 0.37 * sigma * np.log(max(independent, 1)))
    is_rare = peak**2 > _CREST**2 * float(clean @ clean) / len(clean)
    return peak if sigma < (_NOISIEST_RARE_PEAK if is_rare else _NOISIEST_PEAK) * peak else None
