"""The largest values in each of sixteen columns, by a bitonic sorting network, which needs no branch."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from amrclassify.models.kernels.lanes import FLOATS, emit_maximum, emit_minimum

CANDIDATES, RANKS = 64, 16


def _sorted_bitonic(builder: Any, values: list[Any]) -> list[Any]:
    if len(values) == 1:
        return values
    pairs = list(zip(values[: len(values) // 2], values[len(values) // 2 :], strict=True))
    upper, lower = ([emit(builder, *pair) for pair in pairs] for emit in (emit_maximum, emit_minimum))
    return _sorted_bitonic(builder, upper) + (_sorted_bitonic(builder, lower) if len(upper) < RANKS else [])


def _best(builder: Any, rows: range, read: Any) -> list[Any]:
    if len(rows) == 1:
        return [read(rows[0])]
    first, second = (_best(builder, half, read) for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]))
    return _sorted_bitonic(builder, first + second[::-1])


@intrinsic
def rank(typing: Any, scores: Any, column: Any, ranked: Any) -> Any:
    """Fill `ranked` (RANKS, columns) with the best of `scores` (CANDIDATES, columns), largest first, from `column`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def lanes(position: int, row: int) -> Any:
            kind = signature.args[position]
            array = context.make_array(kind)(context, builder, values[position])
            index = [cgutils.intp_t(row), context.cast(builder, values[1], column, types.intp)]
            return builder.bitcast(cgutils.get_item_pointer(context, builder, kind, array, index), FLOATS.as_pointer())

        for row, value in enumerate(
            _best(builder, range(CANDIDATES), lambda row: builder.load(lanes(0, row), align=4))
        ):
            builder.store(value, lanes(2, row), align=4)

    return types.void(scores, column, ranked), generate
