"""Whether the two channels of a sound file are I and Q, or one receiver's audio."""

from collections.abc import Callable

import numpy as np

from amrclassify.recordings.base import Recording
from amrclassify.recordings.encoding import chosen_channel

_FRAME = 2**14  # samples
_MOST_FRAMES = 256  # that are looked at, spread over the file
_LINE = 0.01  # the power across the samples' main axis, over that along it, under which they lie on a line
_EQUAL = 1e-4  # the power of the channels' difference, over that of their sum, under which they are copies
_CARD_NOISE = 1e-7  # -70 dBFS; a sound card's own noise is weaker
_BINS_AT_ZERO = 16  # of a frame's spectrum, which is 47 Hz at 48 kS/s
_SHARE_AT_ZERO = 0.1  # of the signal's power density, over which a signal sits on 0 Hz


def sound_recording(open_channel: Callable[[int | None], Recording], channels: int, channel: int | None) -> Recording:
    """The `channel` that is asked for, or else what the file holds. `open_channel(None)` opens a pair as I/Q."""
    if channels != 2 or channel is not None:
        return open_channel(chosen_channel(channel, channels))
    pair = open_channel(None)
    audio = _audio_channel(pair)
    return pair if audio is None else open_channel(audio)


def _audio_channel(pair: Recording) -> int | None:
    """The louder channel if both carry the same audio, at whatever gains, or if one is dead. None for I/Q.

    I/Q samples fill the complex plane, whereas such audio lies on a line through it. So does strong AM or BPSK that
    is tuned exactly to 0 Hz. AM is told by its carrier. BPSK is told by its power at 0 Hz, together with the radio's
    noise across the line, where audio has only the sound card's.
    """
    products, carrier, at_zero, overall = np.zeros((2, 2)), 0.0, 0.0, 0.0
    step = max(_FRAME, pair.length // _MOST_FRAMES)
    first, count = 0, 0
    while first < pair.length:
        frame = np.nan_to_num(pair.read(first, min(_FRAME, pair.length - first)), posinf=0, neginf=0).astype(complex)
        first += step if frame.any() else _FRAME  # under a squelch, the audio may be anywhere
        count += len(frame)
        mean = frame.mean()
        frame -= mean
        carrier += len(frame) * abs(mean) ** 2
        parts = frame.view(float).reshape(-1, 2)
        products += parts.T @ parts
        power = np.abs(np.fft.fft(frame * np.hanning(len(frame)), _FRAME)) ** 2
        at_zero += np.r_[power[1:_BINS_AT_ZERO], power[1 - _BINS_AT_ZERO :]].mean()
        overall += (power**2).sum() / (power.sum() or 1)  # the density where the power is
    across, along = np.linalg.eigvalsh(products)
    total, common = products.trace(), 2 * products[0, 1]
    if total - common < _EQUAL * (total + common):
        return 0
    is_at_zero = carrier > total or (at_zero > _SHARE_AT_ZERO * overall and across > _CARD_NOISE * count)
    return int(products.diagonal().argmax()) if across < _LINE * along and not is_at_zero else None
