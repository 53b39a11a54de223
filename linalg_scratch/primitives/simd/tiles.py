"""Transposing a square tile in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from ..runtime.internals import (
    DOUBLE,
    WORD,
    cgutils,
)
from ..runtime.jit import native
from ..runtime.target import WIDTH
from .lane_types import pick


def transpose_tile(source: NDArray[Any], i: int, j: int, target: NDArray[Any]) -> bool:
    """Copy the WIDTH × WIDTH tile at source[i, j], transposed, to target[j, i].

    Compiled, it declines anything but float64 in contiguous rows, and then returns False.
    """
    target[j : j + WIDTH, i : i + WIDTH] = source[i : i + WIDTH, j : j + WIDTH].swapaxes(0, 1)
    return True


def _row_addresses(context: Any, builder: Any, kind: Any, value: Any, i: Any, j: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    down, across = cgutils.unpack_tuple(builder, array.strides)
    if context.enable_boundscheck:
        for index, length in zip((i, j), cgutils.unpack_tuple(builder, array.shape), strict=True):
            cgutils.do_boundscheck(context, builder, builder.add(index, WORD(WIDTH - 1)), length)
    corner, vector = builder.gep(array.data, [j]), ir.VectorType(DOUBLE, WIDTH).as_pointer()
    offsets = (builder.mul(builder.add(i, WORD(row)), down) for row in range(WIDTH))
    rows = [cgutils.pointer_add(builder, corner, offset, vector) for offset in offsets]
    return rows, builder.icmp_signed("==", across, WORD(8))


@native(transpose_tile)
def _transpose_tile(source: Any, row: Any, column: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, values: Any) -> Any:
        if not source.dtype == target.dtype == types.float64:
            return cgutils.false_bit
        _, i, j, _ = values
        reads, readable = _row_addresses(context, builder, source, values[0], i, j)
        writes, writable = _row_addresses(context, builder, target, values[3], j, i)
        possible = builder.and_(readable, writable)
        with builder.if_then(possible, likely=True):
            rows = [builder.load(address, align=8) for address in reads]
            for bit in (1, 2, 4)[: WIDTH.bit_length() - 1]:  # Exchange it between row and lane.
                low = [WIDTH + lane - bit if lane & bit else lane for lane in range(WIDTH)]
                high = [lane + bit for lane in low]
                rows = [
                    pick(builder, high if k & bit else low, rows[k & ~bit], rows[k | bit])
                    for k in range(WIDTH)
                ]
            for vector, address in zip(rows, writes, strict=True):
                builder.store(vector, address, align=8)
        return possible

    return types.boolean, emit
