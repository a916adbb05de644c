"""Small matrix products that stay in the registers, which a BLAS call costs more to set up than to do."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from amrclassify.models.kernels.lanes import FLOATS, LANES, emit_spread

TILE = 4  # rows, and groups of lanes, that are summed at once
COLUMNS = TILE * LANES

_CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
HAS_BFLOAT16 = "+avx512bf16" in _CPU_FEATURES
_GROUPS_IN_REGISTERS = TILE if "+avx512f" in _CPU_FEATURES else 1


def _multiply_add(builder: Any, total: Any, a: Any, b: Any) -> Any:
    return builder.fadd(total, builder.fmul(a, b, flags=["contract"]), flags=["contract"])


def _multiply_add_pairs(builder: Any, total: Any, a: Any, b: Any) -> Any:
    # With the operands as words, which is how LLVM 14 and 15 declare it, and which later versions upgrade.
    words = ir.VectorType(ir.IntType(32), LANES)
    kind = ir.FunctionType(FLOATS, [FLOATS, words, words])
    dot = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
    return builder.call(dot, [total, builder.bitcast(a, words), builder.bitcast(b, words)])


@intrinsic
def multiply(typing: Any, left: Any, bias: Any, right: Any, layout: Any, output: Any) -> Any:
    """output = bias[:, None] + left @ B, where `output` is (rows, COLUMNS) and rows is a multiple of TILE.

    With `layout` as (start, row_step, group_step), row k of B has its g-th sixteen values at
    `right.flat[start + k * row_step + g * group_step]`. If `left` is uint32, both factors hold pairs of bfloat16.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def array(position: int) -> Any:
            return context.make_array(signature.args[position])(context, builder, values[position])

        def element(position: int, index: list[Any], kind: Any) -> Any:
            address = cgutils.get_item_pointer(context, builder, signature.args[position], array(position), index)
            return builder.bitcast(address, kind.as_pointer())

        def spread(position: int, *index: Any) -> Any:
            return emit_spread(builder, builder.load(element(position, list(index), ir.FloatType())))

        whole = cgutils.intp_t
        rows, depth = cgutils.unpack_tuple(builder, array(0).shape)
        start, row_step, group_step = (
            context.cast(builder, part, kind, types.intp)
            for part, kind in zip(cgutils.unpack_tuple(builder, values[3]), layout, strict=True)
        )
        multiply_add = _multiply_add_pairs if left.dtype == types.uint32 else _multiply_add

        def tile(first_row: Any, groups: range) -> None:
            tile_rows = [builder.add(first_row, whole(row)) for row in range(TILE)]
            totals = [[cgutils.alloca_once_value(builder, spread(1, row)) for _ in groups] for row in tile_rows]
            with cgutils.for_range(builder, depth) as loop:
                at = builder.add(start, builder.mul(loop.index, row_step))
                places = [
                    builder.gep(array(2).data, [builder.add(at, builder.mul(group_step, whole(g)))]) for g in groups
                ]
                factors = [builder.load(builder.bitcast(place, FLOATS.as_pointer()), align=4) for place in places]
                for row, row_totals in zip(tile_rows, totals, strict=True):
                    weight = spread(0, row, loop.index)
                    for total, factor in zip(row_totals, factors, strict=True):
                        builder.store(multiply_add(builder, builder.load(total), weight, factor), total)
            for row, row_totals in zip(tile_rows, totals, strict=True):
                for group, total in zip(groups, row_totals, strict=True):
                    builder.store(builder.load(total), element(4, [row, whole(group * LANES)], FLOATS), align=4)

        with cgutils.for_range_slice(builder, whole(0), rows, whole(TILE)) as (first_row, _):
            for first_group in range(0, TILE, _GROUPS_IN_REGISTERS):
                tile(first_row, range(first_group, first_group + _GROUPS_IN_REGISTERS))

    return types.void(left, bias, right, layout, output), generate
