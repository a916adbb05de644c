"""A stretch of one signal as the correlator reads it: its frequency, phase steps, envelope, tones or subcarriers."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amrclassify import fourier
from amrclassify.dsp import band_of, power_of
from amrclassify.frontend.spectrum import runs
from amrclassify.loops import loop, parts_of, single, smoothed, squared_magnitudes
from amrclassify.measurement.waveform import Waveform, cycles_of
from amrclassify.systems.chance import MISSING
from amrclassify.systems.correlator import TIMINGS

_FADE = 64  # samples over which a signal's level is taken to be steady
_CLICK = 0.3  # of that level: the frequency of a weaker sample counts for less
_CENTRING = 64  # symbols over which the middle of two tones is found
_STEADY = 0.92
_OPENING = 32  # symbols; a transmitter may send a bare carrier before its preamble
_BINS_PER_SYMBOL_RATE = 2
_SUBCARRIERS = 270  # around the centre, that are searched
FRAME = 0.0205  # seconds, in which a base station sends its sync signal
_PILOT_CYCLES = 100
_PILOT_ERROR = 5e-4
_CLEAR_PILOT = 40.0  # times the median power around it; noise passes that in one bin of a million million
_FAINTEST_PILOT = 0.002  # its deviation, over the bandwidth; a tone's distortion is less


class Centred(NamedTuple):
    """Centred baseband, with a power of about 1."""

    samples: np.ndarray
    rate: float  # in hertz, as the bandwidth is
    bandwidth: float

    @classmethod
    def of(cls, wave: Waveform) -> "Centred":
        return cls(wave.samples, wave.rate, wave.bandwidth * wave.rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


class Demodulator:
    """Keeps what several patterns share."""

    def __init__(self, centred: Centred) -> None:
        self.samples, self.rate, self.bandwidth = centred
        self.seconds = centred.seconds
        self._soft: dict[tuple[str, float], np.ndarray] = {}
        self._subcarriers: dict[tuple[str, float, float], Demodulator] = {}
        self._audio_spectra: dict[str, np.ndarray] = {}
        self._spectrograms: dict[float, np.ndarray] = {}

    @cached_property
    def _frequency(self) -> np.ndarray:
        """With a discriminator's clicks damped, and without noise's bias to the centre."""
        turns = self.samples[1:] * self.samples[:-1].conj()
        power = np.abs(turns)
        return cycles_of(turns) * power * _limiter_gain(power, _FADE)

    def soft_symbols(self, domain: str, rate: float, compared_with: tuple[int, ...] = ()) -> np.ndarray:
        """`TIMINGS` for each symbol. A frequency is in bandwidths."""
        if (domain, rate) not in self._soft:
            self._soft[domain, rate] = self._demodulated(domain, self.rate / rate)
        soft = self._soft[domain, rate]
        if not compared_with or len(soft) <= (first := TIMINGS * max(compared_with)):
            return soft[: 0 if compared_with else None]
        signs = np.sign(soft - smoothed(soft, TIMINGS * _CENTRING))
        return math.prod((signs[first - TIMINGS * lag : -TIMINGS * lag] for lag in compared_with), start=signs[first:])

    def _demodulated(self, domain: str, length: float) -> np.ndarray:
        """`length` is a symbol's, in samples. Most of it is averaged: shaped pulses overlap at their ends."""
        if domain == "frequency":
            return moving_means(self._frequency, 0.8 * length, length / TIMINGS) * np.float32(
                self.rate / self.bandwidth
            )
        if domain == "envelope":
            return moving_means(np.abs(self.samples), 0.6 * length, length / TIMINGS)
        symbols = moving_means(self.samples, 0.7 * length, length / TIMINGS)
        steps = symbols[TIMINGS:] * symbols[:-TIMINGS].conj()
        return steps * _limiter_gain(np.abs(steps), TIMINGS * _FADE)

    def subcarrier(self, carried_by: str, frequency: float, width: float) -> "Demodulator":
        """What an FM or AM signal carries in this band of its audio."""
        if (key := (carried_by, frequency, width)) not in self._subcarriers:
            length = fourier.next_fast_len(len(self.samples), real=True)
            if carried_by not in self._audio_spectra:
                audio = self._frequency if carried_by == "FM" else np.abs(self.samples)
                self._audio_spectra[carried_by] = fourier.rfft(audio - audio.mean(), length, norm="ortho")
            centre, reach = (round(hertz / self.rate * length) for hertz in (frequency, width / 2))
            size, room = fourier.next_fast_len(5 * reach + 1), (centre - reach, min(centre + reach, length // 2))
            band = band_of(self._audio_spectra[carried_by], centre - size // 2, size, (max(room[0], 0), room[1]))
            samples = fourier.ifft(fourier.ifftshift(band), norm="ortho")
            self._subcarriers[key] = Demodulator(Centred(samples, self.rate * size / length, width))
        return self._subcarriers[key]

    def _spectrogram(self, rate: float) -> np.ndarray:
        """Complex spectra of one symbol each, in bins of half the rate, with zero in the middle."""
        # At a whole number of samples per symbol, the bins lie exactly on the tones.
        length = fourier.next_fast_len(math.ceil(self.rate / rate))
        samples = resampled(self.samples, length * rate / self.rate)
        if len(samples) < length:
            return np.zeros((0, _BINS_PER_SYMBOL_RATE * length), np.complex64)
        starts = np.rint(np.arange(0, len(samples) - length + 0.01, length / TIMINGS)).astype(np.intp)
        frames = sliding_window_view(samples, length)[starts]
        return fourier.fftshift(fourier.fft(frames, _BINS_PER_SYMBOL_RATE * length))

    def strongest_tones(self, rate: float, count: int, spacing: int) -> np.ndarray:
        """At each time, for each comb of `count` tones that reaches into the signal's band."""
        if rate not in self._spectrograms:
            spectra = self._spectrogram(rate)
            self._spectrograms[rate] = squared_magnitudes(parts_of(spectra).ravel()).reshape(spectra.shape)
        power, stride = self._spectrograms[rate], _BINS_PER_SYMBOL_RATE * spacing
        reach = min(math.ceil(1.7 * self.bandwidth / rate), power.shape[1] // 2 - 1)
        return _strongest_tones(power, count, stride, reach, float(1e-6 * power.sum() / (power.size + 1)))

    def subcarrier_steps(self, spacing: float) -> tuple[np.ndarray, int]:
        """For `search_subcarriers`: a row for each timing and each half of a spacing, and the rows' length."""
        ratio = min(_SUBCARRIERS * spacing / self.rate, 1.0)
        samples = resampled(self.samples[-round(FRAME * self.rate) :], ratio)
        spectra = Demodulator(Centred(samples, ratio * self.rate, self.bandwidth))._spectrogram(spacing)
        middle, reach = spectra.shape[1] // 2, min(_SUBCARRIERS, spectra.shape[1] // 2)
        spectra = spectra[:, middle - reach : middle + reach]
        rows = np.concatenate([spectra[:, half::_BINS_PER_SYMBOL_RATE] for half in range(_BINS_PER_SYMBOL_RATE)])
        steps = rows[:, 1:] * rows[:, :-1].conj()
        steps /= np.abs(steps) + np.float32(1e-30)
        return fourier.fft(steps, fourier.next_fast_len(reach)), reach - 1

    def is_steady(self) -> bool:
        """Whether its envelope varies less than that of noise, whose mean is 0.886 of its RMS."""
        envelope = np.abs(self.samples)
        return bool(envelope.mean() ** 2 > _STEADY**2 * np.square(envelope).mean())

    def alternations(self, rate: float) -> int:
        """The most symbols in a row that alternate in frequency, among its first."""
        power = power_of(self.samples)
        rise = (power > _CLICK * power.max()).argmax() * rate / self.rate
        soft = self.soft_symbols("frequency", rate)[TIMINGS * int(rise) :]
        timing = max(range(TIMINGS), key=lambda first: np.abs(soft[first::TIMINGS][: 4 * _OPENING]).sum())
        changes = np.diff(soft[timing::TIMINGS][: 2 * _OPENING] > 0)
        return 1 + max((end - first for first, end in runs(changes) if first < _OPENING), default=0)

    def is_long_enough_for(self, pilot: float) -> bool:
        return self.seconds * pilot >= _PILOT_CYCLES

    def has_pilot(self, pilot: float, in_frequency: bool) -> bool:
        """Whether its frequency, or else its envelope, carries a steady tone there, and no stronger one nearby."""
        if not self.is_long_enough_for(pilot) or pilot > 0.4 * self.rate:
            return False
        values = self._frequency if in_frequency else np.abs(self.samples)
        window = np.hanning(len(values)).astype(np.float32)
        size = fourier.next_fast_len(len(window), real=True)
        power = power_of(fourier.rfft((values - values.mean()) * window, size) * (2 / window.sum()))
        place = pilot / self.rate * size
        near = power[(first := int(0.85 * place)) : int(1.15 * place)]
        return bool(
            abs(first + near.argmax() - place) < 1 + _PILOT_ERROR * place
            and near.max() > max(_CLEAR_PILOT * np.median(near), (_FAINTEST_PILOT * self.bandwidth / self.rate) ** 2)
        )


@loop
def _strongest_tones(power: np.ndarray, count: int, stride: int, reach: int, least: float) -> np.ndarray:
    """For combs whose tones are `stride` bins apart, and that come within `reach` bins of the middle."""
    columns, lowest = 2 * reach + stride * (count - 1) + 1, power.shape[1] // 2 - reach - stride * (count - 1)
    strongest, most, tones = (
        np.empty((len(power), columns), np.int8),
        np.empty(columns, np.float32),
        np.empty(columns, np.int32),
    )
    for time in range(len(power)):
        for column in range(columns):
            most[column], tones[column] = least, MISSING
        for tone in range(count):
            shift = lowest + stride * tone
            first, end = max(-shift, 0), max(min(power.shape[1] - shift, columns), 0)
            here, best, best_tones = power[time, first + shift :], most[first:end], tones[first:end]
            for column in range(len(best)):
                best_tones[column] = np.int32(tone) if here[column] > best[column] else best_tones[column]
                best[column] = max(best[column], here[column])
        for column in range(columns):
            strongest[time, column] = tones[column]
    return strongest


def _limiter_gain(magnitudes: np.ndarray, span: int) -> np.ndarray:
    """It evens out fading, but does not lift a brief dip, which is mostly noise."""
    return 1 / (magnitudes + _CLICK * np.abs(smoothed(magnitudes, span)) + np.float32(1e-20))


def moving_means(values: np.ndarray, length: float, step: float) -> np.ndarray:
    """Of real or complex values, over `length` samples, every `step`. Neither need be whole."""
    values = single(values)
    return _moving_means(values.view(np.float32), values.itemsize // 4, max(float(length), 1.0), float(step)).view(
        values.dtype
    )


@loop
def _moving_means(parts: np.ndarray, width: int, length: float, step: float) -> np.ndarray:
    samples, share = len(parts) // width, 1 / length
    count = max(int((samples - length - 1) / step), 0)
    means, totals = np.empty(count * width, np.float32), np.zeros(samples + 2)  # of the samples before each
    for part in range(width):
        held = 0.0
        for index in range(samples):
            held += parts[np.uintp(index * width + part)]
            totals[index + 1] = held
        for index in range(count):
            start, stop = index * step, index * step + length
            first, end, one = np.uintp(np.floor(start)), np.uintp(np.floor(stop)), np.uintp(1)
            before = totals[first] + (start - np.floor(start)) * (totals[first + one] - totals[first])
            after = totals[end] + (stop - np.floor(stop)) * (totals[end + one] - totals[end])
            means[np.uintp(index * width + part)] = (after - before) * share
    return means


def resampled(samples: np.ndarray, ratio: float) -> np.ndarray:
    """At `ratio` times the rate, to within one sample over the whole length."""
    length = fourier.next_fast_len(len(samples))
    size = max(round(length * ratio), 1)
    spectrum = fourier.fftshift(fourier.fft(samples, length, norm="forward"))
    band = band_of(spectrum, length // 2 - size // 2, size, (0, length))
    return fourier.ifft(fourier.ifftshift(band), norm="forward")[: round(len(samples) * ratio)]
