"""Demodulating an excerpt to sound."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import scipy.signal

from amrclassify.extraction.signals import is_demodulated
from amrclassify.labels import Measurements, facts_of
from amrclassify.result import Result

_BROADCAST_FM = 50e3  # hertz of bandwidth
_DE_EMPHASIS = 75e-6  # seconds
_VOICE, _MUSIC = 4e3, 15e3  # the highest pitch
_LOWEST_PITCH = 20.0
_SQUELCH = 0.1  # of the signal's mean power
_SIDEBAND = 3.2e3  # hertz, from the carrier
_SIDEBAND_GAP = 300.0  # between the carrier and the occupied band, as in a transmitter's filter

Chunks = Iterable[np.ndarray]


def has_audio(result: Result) -> bool:
    return is_demodulated(result) or facts_of(result.label).measurements in _DEMODULATORS


def demodulated(chunks: Chunks, result: Result, decimation: int) -> Iterator[np.ndarray]:
    """The sound, at any level. `result` is the excerpt's own."""
    demodulator = _sound if is_demodulated(result) else _DEMODULATORS[facts_of(result.label).measurements]
    audio, highest = demodulator(_signal_alone(chunks, result), result)
    skip = 0
    for chunk in _low_passed(audio, min(highest, 0.4 * result.sample_rate / decimation), result.sample_rate):
        yield chunk[skip::decimation]
        skip = (skip - len(chunk)) % decimation


def _signal_alone(chunks: Chunks, result: Result) -> Iterator[np.ndarray]:
    """Without the margins, whose noise a discriminator would make louder than any speech."""
    first = 0
    for chunk in chunks:
        if len(part := chunk[max(result.start_offset - first, 0) : max(result.end_offset - first, 0)]):
            yield part.astype(np.complex128)
        first += len(chunk)


def _sound(chunks: Chunks, result: Result) -> tuple[Chunks, float]:
    return map(np.real, chunks), np.inf


def _am(chunks: Chunks, result: Result) -> tuple[Chunks, float]:
    audio = _costas(chunks, result) if result.suppressed_carrier else map(np.abs, chunks)
    return _without_dc(audio, result.sample_rate), _MUSIC


def _fm(chunks: Chunks, result: Result) -> tuple[Chunks, float]:
    audio = _without_dc(_frequency(chunks, result), result.sample_rate)
    if (result.bandwidth or 0) < _BROADCAST_FM:
        return audio, _VOICE
    pole = np.exp(-1 / (_DE_EMPHASIS * result.sample_rate))
    return _filtered(audio, np.array([[1 - pole, 0, 0, 1, -pole, 0]])), _MUSIC


def _fsk(chunks: Chunks, result: Result) -> tuple[Chunks, float]:
    """As from a discriminator's tap, which is what decoders of pagers and digital voice read."""
    return _frequency(chunks, result), np.inf


def _ssb(chunks: Chunks, result: Result) -> tuple[Chunks, float]:
    rate, side = result.sample_rate, -1 if result.sideband == "lower" else 1
    carrier = (result.relative_frequency or 0) - side * ((result.bandwidth or 0) / 2 + _SIDEBAND_GAP)
    middle = side * min(_SIDEBAND, 0.8 * rate) / 2
    sideband = _low_passed(_shifted(chunks, -(carrier + middle) / rate), abs(middle), rate)
    return map(np.real, _shifted(sideband, middle / rate)), _VOICE


def _costas(chunks: Chunks, result: Result) -> Iterator[np.ndarray]:
    """The square of a double sideband has a line at twice its missing carrier."""
    sections = scipy.signal.butter(1, 2 * _LOWEST_PITCH, fs=result.sample_rate, output="sos")
    state, angle = np.zeros((1, 2), complex), 0.0
    for chunk in _shifted(chunks, -(result.relative_frequency or 0) / result.sample_rate):
        line, state = scipy.signal.sosfilt(sections, chunk**2, zi=state)
        angles = np.unwrap(np.append(angle, np.angle(line)))[1:]
        angle = angles[-1] % (4 * np.pi)
        yield (chunk * np.exp(-0.5j * angles)).real


def _frequency(chunks: Chunks, result: Result) -> Iterator[np.ndarray]:
    """Squelched where the carrier is gone, since a single click would otherwise set the level of the whole file."""
    before = 0j
    for chunk in chunks:
        turns = chunk * np.append(before, chunk[:-1]).conj()
        yield np.angle(turns) * np.minimum(np.abs(turns) / (_SQUELCH * result.power or 1), 1) ** 2
        before = chunk[-1]


def _shifted(chunks: Chunks, frequency: float) -> Iterator[np.ndarray]:
    first = 0
    for chunk in chunks:
        yield chunk * np.exp(2j * np.pi * frequency * np.arange(first, first + len(chunk)))
        first += len(chunk)


def _without_dc(chunks: Chunks, rate: float) -> Iterator[np.ndarray]:
    """The first chunk's mean is taken off too, or the filter would begin with a thump."""

    def levelled() -> Iterator[np.ndarray]:
        level = None
        for chunk in chunks:
            level = chunk.mean() if level is None else level
            yield chunk - level

    return _filtered(levelled(), scipy.signal.butter(1, min(_LOWEST_PITCH, rate / 8), "high", fs=rate, output="sos"))


def _low_passed(chunks: Chunks, edge: float, rate: float) -> Iterator[np.ndarray]:
    return _filtered(chunks, scipy.signal.butter(10, edge, fs=rate, output="sos"))


def _filtered(chunks: Chunks, sections: np.ndarray) -> Iterator[np.ndarray]:
    state = np.zeros((len(sections), 2))
    for chunk in chunks:
        filtered, state = scipy.signal.sosfilt(sections, chunk, zi=state)
        yield filtered


_DEMODULATORS: dict[Measurements, Callable[[Chunks, Result], tuple[Chunks, float]]] = {
    "am": _am,
    "fm": _fm,
    "ssb": _ssb,
    "frequency-keying": _fsk,
}
