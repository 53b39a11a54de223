"""Input of the dense algorithms by name: validate the matrix, and copy and scale it."""

from typing import Any

from ... import inputs
from ...trace import new_tape
from ..simd.lanes import Array
from .copying import column_copy, square_copy, symmetric_copy
from .finishing import Job
from .symmetry import BOTH, LOWER, symmetric_part

TRIANGLE, WHOLE, SQUARE, COLUMNS, TALL = range(5)
"""Of a symmetric matrix, a triangle or all. Of any other its columns, or if TALL and wide its rows.
A SQUARE one has room for `Chasing`."""


def load(
    a: Any, method: str, layout: int, trace: Any = False, complex_in: str = ""
) -> tuple[Job, Array]:
    """A dense matrix's job and work array. A real method names the solver to take `complex_in`."""
    matrix = inputs.as_numbers(a)
    inputs.require_shape(matrix.shape, square=layout < COLUMNS)
    if complex_in:
        inputs.require_real(matrix, method, complex_in)
    elif trace:
        inputs.require_real(matrix, "a trace", "an untraced run")
    inputs.require_memory(48 * matrix.size, matrix.shape)
    (m, n), source = matrix.shape, inputs.for_kernel(matrix)
    wide = layout == TALL and m < n
    if layout < SQUARE:
        work, unit = symmetric_copy(source, BOTH, layout == WHOLE)
        if not unit:
            work, unit = symmetric_copy(symmetric_part(matrix), LOWER, layout == WHOLE)
    elif layout == SQUARE:
        work, unit = square_copy(source)
    else:
        work, unit = column_copy(source, wide)
    if not unit:
        inputs.refuse(matrix)
    kept = source.copy() if complex_in or layout == SQUARE else None
    dtype = inputs.result_type(matrix)
    return Job(
        method, a, dtype, (n, m) if wide else (m, n), unit, new_tape(trace), kept, 0, wide
    ), work
