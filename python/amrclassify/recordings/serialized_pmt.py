"""GNU Radio's serialized PMTs. Its own reader comes only with GNU Radio, and recordings must open without that."""

import io
import struct
from typing import Any, BinaryIO

_SYMBOL, _PAIR, _VECTOR, _DICT, _UNIFORM_VECTOR, _TUPLE = 2, 7, 8, 9, 10, 12
_CONSTANTS = {0: True, 1: False, 6: None}
_NUMBERS = {3: ">i", 4: ">d", 5: ">dd", 11: ">Q", 13: ">q"}
_ITEM_BYTES = (1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16)  # of a uniform vector: u8, s8, u16, ... f32, f64, c32, c64


def read_dict(stream: BinaryIO) -> dict[str, Any]:
    """The dictionary that comes next. Raises ValueError if none does. The content of a uniform vector is left out."""
    entries: dict[str, Any] = {}
    try:
        # It is a list of pairs. Before GNU Radio 3.9, its links were marked as plain pairs too.
        while (tag := _unpack(stream, "B")) in (_PAIR, _DICT):
            key, value = _value(stream)
            entries.setdefault(key, value)
    except (struct.error, LookupError, TypeError, RecursionError) as error:
        raise ValueError("a PMT is cut off or damaged") from error
    if _CONSTANTS.get(tag, tag) is not None:
        raise ValueError("a PMT is no dictionary")
    return entries


def _value(stream: BinaryIO) -> Any:
    tag = _unpack(stream, "B")
    if tag in _NUMBERS:
        return _unpack(stream, _NUMBERS[tag])
    if tag == _SYMBOL:
        return stream.read(_unpack(stream, ">H")).decode(errors="replace")
    if tag in (_PAIR, _DICT):
        return _value(stream), _value(stream)
    if tag in (_VECTOR, _TUPLE):
        return tuple(_value(stream) for _ in range(_unpack(stream, ">I")))
    if tag == _UNIFORM_VECTOR:
        kind, count, padding = _unpack(stream, ">BIB")
        stream.seek(padding + count * _ITEM_BYTES[kind], io.SEEK_CUR)
        return None
    return _CONSTANTS[tag]


def _unpack(stream: BinaryIO, layout: str) -> Any:
    values = struct.unpack(layout, stream.read(struct.calcsize(layout)))
    return values[0] if len(values) == 1 else values
