"""How samples are laid out in bytes."""

import re
from dataclasses import dataclass

import numpy as np

from amrclassify.errors import InputError, brief

_DATATYPE = re.compile(r"([cr])(f(?:16|32|64)|[iu](?:8|16|32|64))(?:_([lb])e)?")
_MOST_CHANNELS = 4096
_RTL_SDR_ZERO = 127.5


@dataclass(frozen=True)
class Encoding:
    kind: str  # as NumPy has it: f, i or u
    width: int  # bytes per real value
    is_complex: bool = True
    byte_order: str = "<"
    channels: int = 1  # interleaved
    channel: int = 0  # the one that is read
    zero: float | None = None  # of unsigned bytes, where it is not 128
    bits: int | None = None  # of a full-scale integer, where that leaves some of its bytes unused

    def __post_init__(self) -> None:
        if not 1 <= self.channels <= _MOST_CHANNELS:
            raise InputError(f"it states {self.channels} channels: correct that to between 1 and {_MOST_CHANNELS}")

    @property
    def sample_bytes(self) -> int:
        """Of all channels together."""
        return self.width * (1 + self.is_complex) * self.channels

    @property
    def datatype(self) -> str:
        """As SigMF would spell it."""
        order = "" if self.width == 1 else "_be" if self.byte_order == ">" else "_le"
        return f"{'c' if self.is_complex else 'r'}{self.kind}{8 * self.width}{order}"

    def decode(self, data: np.ndarray) -> np.ndarray:
        """Bytes to complex64 or float32, with integers scaled to +/-1. A last sample that is cut off is dropped."""
        data = data[: len(data) // self.sample_bytes * self.sample_bytes]
        if self.channels > 1:
            data = data.reshape(-1, self.channels, self.sample_bytes // self.channels)[:, self.channel].flatten()
        if self.width == 3:  # NumPy has no such integer, so each is read with the byte before it, which is then cleared
            values = np.ndarray(len(data) // 3, "<i4", np.pad(data, (1, 0)), strides=(3,)) & np.int32(-256)
        else:
            values = data.view(f"{self.byte_order}{self.kind}{self.width}")
        width = values.itemsize
        full_scale = 2 ** ((self.bits or 8 * width) - 1)
        if self.kind == "u" and self.zero is None:  # exact, where subtracting in float32 would round a weak signal away
            values = (values ^ values.dtype.type(full_scale)).view(f"i{width}")
        with np.errstate(over="ignore", invalid="ignore"):
            parts = values.astype(np.float32, copy=False)
        if self.zero is not None:
            parts -= np.float32(self.zero)
        if self.kind != "f":
            parts *= np.float32(1 / full_scale)
        return parts.view(np.complex64) if self.is_complex else parts


def encoding_of(datatype: object) -> Encoding:
    """From a SigMF datatype, such as `ci16_le`."""
    if not (match := _DATATYPE.fullmatch(str(datatype).strip().lower())):
        raise InputError(f"core:datatype is {brief(repr(datatype))}: give one of SigMF's, such as cf32_le or ci16_le")
    shape, number, order = match.groups()
    zero = _RTL_SDR_ZERO if match[0].startswith("cu8") else None
    return Encoding(number[0], int(number[1:]) // 8, shape == "c", ">" if order == "b" else "<", zero=zero)


def chosen_channel(channel: int | None, channels: int) -> int:
    if channel is None and channels > 1:
        raise InputError(f"it holds {channels} channels: choose one with --channel, from 0 to {channels - 1}")
    if channel is not None and not 0 <= channel < channels:
        raise InputError(f"it has no channel {channel}: they run from 0 to {channels - 1}")
    return channel or 0
