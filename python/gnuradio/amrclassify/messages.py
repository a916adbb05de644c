"""Results as PMT dicts, and the blocks' way of saying that something went wrong."""

import ctypes
import dataclasses
import functools
import math
from collections.abc import Callable
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np
import pmt

from amrclassify import InputError, Result
from gnuradio import gr  # type: ignore[attr-defined]

_symbol = functools.lru_cache(maxsize=1024)(pmt.intern)
_LARGEST_LONG = 2 ** (8 * ctypes.sizeof(ctypes.c_long) - 1) - 1
_FIELDS = dataclasses.fields(Result)
_SERIAL_INT32, _SERIAL_DOUBLE, _SERIAL_VECTOR = 3, 4, 8  # GNU Radio's pmt_serial_tags.h


def _kind_of(annotation: Any) -> Any:
    """Such as `float` or `tuple[str, ...]`, without the None of a field that may be left out."""
    return get_args(annotation)[0] if isinstance(annotation, UnionType) else annotation


_KINDS = {field.name: _kind_of(field.type) for field in _FIELDS}


def to_pmt(result: Result) -> "pmt.pmt_base":
    """The Result as a dict."""
    # `dict_add` would search for each key, which is needless in a dict that starts empty.
    entries, values = pmt.PMT_NIL, vars(result)
    for name, key, write in _ENTRIES:
        if (value := values[name]) is not None:
            entries = pmt.acons(key, write(value), entries)
    return entries


def result_from(message: "pmt.pmt_base") -> Result:
    """The Result in a dict, or in a PDU's metadata. Other keys are ignored."""
    if pmt.is_pdu(message):
        message = pmt.car(message)
    entries = _entries(message)
    fields = {}
    for field in _FIELDS:
        if field.name in entries:
            fields[field.name] = _read(entries[field.name], _KINDS[field.name], field.name)
        elif field.default is dataclasses.MISSING:
            raise _malformed(f"it has no {field.name}")
    result = Result(**fields)
    if not (0 <= result.start_offset < result.end_offset and result.sample_rate > 0):
        raise _malformed("its extent or sample rate is empty")
    return result


def from_integer(value: int) -> "pmt.pmt_base":
    """A PMT's `long` has 32 bits on Windows, which an offset outgrows in minutes."""
    return pmt.from_long(value) if value <= _LARGEST_LONG else pmt.from_uint64(value)


def nested_vectors(array: np.ndarray) -> "pmt.pmt_base":
    """An array of floats or small integers, as vectors of plain numbers: a uniform vector would lose the shape.

    It goes by way of PMT's serial format, which takes one call where making each number would take thousands.
    """
    is_integer = array.dtype.kind == "i"
    level = serial = np.empty((), _serial_layout(array.shape, is_integer))
    for length in array.shape:
        level["tag"], level["length"] = _SERIAL_VECTOR, length
        level = level["items"]
    level["tag"], level["number"] = _SERIAL_INT32 if is_integer else _SERIAL_DOUBLE, array
    return pmt.deserialize_str(serial.tobytes())


def uniform_vector(array: np.ndarray) -> "pmt.pmt_base":
    """The same array, flat, in 32 bits."""
    return (pmt.init_s32vector if array.dtype.kind == "i" else pmt.init_f32vector)(array.size, array.ravel().tolist())


def number_from(value: "pmt.pmt_base") -> float | None:
    """Any finite real number, or None."""
    if pmt.is_uint64(value):
        return pmt.to_uint64(value)
    if pmt.is_integer(value):
        return pmt.to_long(value)
    return real if pmt.is_real(value) and math.isfinite(real := pmt.to_double(value)) else None


class LogOnce:
    """Writes each kind of trouble to the block's log the first time only, so that it cannot flood it."""

    def __init__(self, block: "gr.basic_block") -> None:
        self._block = block
        self._said: set[str] = set()

    def error(self, what: str, cause: object = None) -> None:
        """`what` is fixed text, which tells one kind from another; `cause` may vary."""
        self._say("error", what, cause)

    def warn(self, what: str, cause: object = None) -> None:
        self._say("warn", what, cause)

    def _say(self, level: str, what: str, cause: object) -> None:
        if what not in self._said:
            self._said.add(what)
            if isinstance(cause, Exception) and not isinstance(cause, InputError):
                cause = repr(cause)
            getattr(gr.logger(self._block.alias()), level)(what if cause is None else f"{what}: {cause}")


@functools.lru_cache(maxsize=64)
def _serial_layout(shape: tuple[int, ...], is_integer: bool) -> np.dtype:
    if not shape:
        return np.dtype([("tag", "u1"), ("number", ">i4" if is_integer else ">f8")])
    return np.dtype([("tag", "u1"), ("length", ">u4"), ("items", _serial_layout(shape[1:], is_integer), shape[:1])])


def _shares(probabilities: dict[str, float]) -> "pmt.pmt_base":
    shares = pmt.PMT_NIL
    for label, share in probabilities.items():
        shares = pmt.acons(_symbol(label), pmt.from_double(share), shares)
    return shares


def _vector(values: tuple) -> "pmt.pmt_base":
    return pmt.to_pmt(list(values))


_WRITERS: dict[Any, Callable[[Any], "pmt.pmt_base"]] = {
    str: _symbol,
    int: from_integer,
    float: pmt.from_double,
    bool: pmt.from_bool,
    dict[str, float]: _shares,
    tuple[str, ...]: _vector,
    tuple[float, ...]: _vector,
}
_ENTRIES = [(field.name, pmt.intern(field.name), _WRITERS[_KINDS[field.name]]) for field in _FIELDS]


def _entries(message: "pmt.pmt_base") -> dict[str, "pmt.pmt_base"]:
    """In the order of adding. `pmt.to_python` would fail on a foreign value that we have no need to read."""
    entries = []
    while pmt.is_pair(message) and pmt.is_pair(entry := pmt.car(message)):
        if pmt.is_symbol(key := pmt.car(entry)):
            entries.append((pmt.symbol_to_string(key), pmt.cdr(entry)))
        message = pmt.cdr(message)
    if not pmt.is_null(message):
        raise _malformed("it is not a dict")
    return dict(reversed(entries))


def _read(value: "pmt.pmt_base", kind: Any, name: str) -> Any:
    if get_origin(kind) is dict:
        return {label: _read(share, float, name) for label, share in _entries(value).items()}
    if get_origin(kind) is tuple and (pmt.is_vector(value) or pmt.is_tuple(value)):
        items = pmt.to_tuple(value)
        return tuple(_read(pmt.tuple_ref(items, index), get_args(kind)[0], name) for index in range(pmt.length(items)))
    if kind is str and pmt.is_symbol(value):
        return pmt.symbol_to_string(value)
    if kind is bool and pmt.is_bool(value):
        return pmt.to_bool(value)
    if kind in (int, float) and (number := number_from(value)) is not None and kind(number) == number:
        return kind(number)
    raise _malformed(f"its {name} is no {'finite number' if kind is float else kind.__name__}")


def _malformed(cause: str) -> InputError:
    return InputError(f"the message is not a Result, as {cause}: connect a classifier's result port")
