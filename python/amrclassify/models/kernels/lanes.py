"""Sixteen float32 values as one Numba value, which LLVM maps to whatever vector registers the CPU has.

Numba's own vectoriser gives up on, or spends its time entering, loops as short as a layer's channels.
Lanes take `+ - * /` with each other and with scalars. Nothing here checks bounds.
Numba's cache does not see edits to this file: delete the kernels' `__pycache__` after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

FLOATS = ir.VectorType(ir.FloatType(), LANES)
_WORDS = ir.VectorType(ir.IntType(32), LANES)
_HALF_WORDS = ir.VectorType(ir.IntType(16), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


def _words(value: int) -> ir.Constant:
    return ir.Constant(_WORDS, [value] * LANES)


def emit_spread(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.Constant(FLOATS, ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _words(0))


def _as_lanes(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _lanes:
        return value
    return emit_spread(builder, context.cast(builder, value, numba_type, types.float32))


def _elementwise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of two lanes or scalars, from the function that emits its instructions."""

    @intrinsic
    def function(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = [_as_lanes(context, builder, *pair) for pair in zip(values, signature.args, strict=True)]
            return emit(builder, *operands)

        return _lanes(left, right), generate

    return function


def _define_arithmetic(instruction: str, *operators: Any) -> None:
    function = _elementwise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for python_operator in operators:
        overload(python_operator)(lambda a, b: (lambda a, b: function(a, b)) if _lanes in (a, b) else None)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub)
_define_arithmetic("fmul", operator.mul)
_define_arithmetic("fdiv", operator.truediv)


def emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def emit_minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


# Both pass on a NaN in their second argument.
maximum = _elementwise(emit_maximum)
minimum = _elementwise(emit_minimum)
is_above = _elementwise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), FLOATS))


def _emit_scaling(builder: Any, value: Any, rounded: Any) -> Any:
    exponent = builder.shl(builder.bitcast(rounded, _WORDS), _words(23))
    return builder.fmul(value, builder.bitcast(exponent, FLOATS), flags=["contract"])


# Adding this rounds a float to an integer k, and leaves k's biased exponent in the low bits.
ROUNDER = 1.5 * 2**23 + 127
# times_power_of_two(value, k + ROUNDER) is value * 2**k.
times_power_of_two = _elementwise(_emit_scaling)


def _emit_bfloat16(builder: Any, value: Any) -> Any:
    """Rounded, in the low half of each word."""
    return builder.lshr(builder.add(builder.bitcast(value, _WORDS), _words(0x8000)), _words(16))


def _emit_pair(builder: Any, low: Any, high: Any) -> Any:
    pair = builder.or_(_emit_bfloat16(builder, low), builder.shl(_emit_bfloat16(builder, high), _words(16)))
    return builder.bitcast(pair, FLOATS)


# Two bfloat16 values in the bits of each lane.
bfloat16_pair = _elementwise(_emit_pair)


@intrinsic
def spread(typing: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    return _lanes(scalar), lambda context, builder, signature, values: _as_lanes(context, builder, values[0], scalar)


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), FLOATS])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(reduce, [ir.FloatType()(-0.0), values[0]], fastmath=["reassoc"])

    return types.float32(value), generate


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    return builder.bitcast(cgutils.get_item_pointer(context, builder, array_type, array, index), vector.as_pointer())


def _is_addressable(array: Any, index: Any) -> bool:
    return array.layout == "C" and array.dtype in (types.float32, types.int16) and len(index) == array.ndim


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Sixteen values along the last axis, from the tuple `index` on. An int16 array holds bfloat16 bits."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if array.dtype == types.float32:
            return builder.load(_address(context, builder, signature, values, FLOATS), align=4)
        bits = builder.load(_address(context, builder, signature, values, _HALF_WORDS), align=2)
        return builder.bitcast(builder.shl(builder.zext(bits, _WORDS), _words(16)), FLOATS)

    return (_lanes(array, index), generate) if _is_addressable(array, index) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        if array.dtype == types.float32:
            builder.store(values[2], _address(context, builder, signature, values, FLOATS), align=4)
        else:
            bits = builder.trunc(_emit_bfloat16(builder, values[2]), _HALF_WORDS)
            builder.store(bits, _address(context, builder, signature, values, _HALF_WORDS), align=2)

    return (types.void(array, index, _lanes), generate) if _is_addressable(array, index) else None
