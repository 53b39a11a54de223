"""Matrix-vector products with a user's matrix where it lies, dense or sparse, never copied.

`times` compiles to the product for the form that it is given.
Vectors are float64 and padded with zeros; the matrix is neither. `Rows` and `Columns` may also be
complex, with complex vectors.
"""

from typing import Any

import numpy as np

from ..runtime.jit import by_class, kernel, step
from ..runtime.threads import Team, parts_for, portion, shared
from ..simd.lanes import (
    WIDTH,
    Array,
    clear,
    dot,
    dot_four,
    empty,
    in_lanes,
    lanes,
    round_up,
    span,
    total,
    zeros,
)
from . import forms
from .vectors import divide


@kernel
def times_rows(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """y = A·x, one dot product for each row."""
    _dot_rows(team, parts_for(team, 2 * matrix.array.size), matrix.array, x, y)


@kernel
def times_columns(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """y = A·x as a sum of columns."""
    sums = empty((parts_for(team, 2 * matrix.array.size) - 1, len(y)), y.dtype)
    _add_rows(team, len(sums) + 1, matrix.array, x, y, sums)
    gather_sums(sums, y)


@kernel
def times_triangle(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """y = A·x, using each entry below the diagonal for its mirror image too."""
    sums = empty((parts_for(team, matrix.array.size) - 1, len(y)), np.float64)
    _dot_and_add_rows(team, len(sums) + 1, matrix.array, x, y, sums)
    gather_sums(sums, y)


@kernel
def times_sparse_rows(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """`times_rows` for a sparse matrix."""
    _dot_sparse_rows(team, parts_for(team, 6 * len(matrix.indices)), matrix, x, y)


@kernel
def times_sparse_columns(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """`times_columns` for a sparse matrix. Each part sums a vector of its own."""
    count = len(matrix.indices)
    sums = empty((min(parts_for(team, 6 * count), count // len(y) + 1) - 1, len(y)), np.float64)
    _add_sparse_rows(team, len(sums) + 1, matrix, x, y, sums)
    gather_sums(sums, y)


@kernel
def times_inverse(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """y = A·x by forward and back substitution."""
    lower, upper, pivots, rows, columns = matrix
    n, z = len(pivots), empty(len(pivots), np.float64)
    for i in range(n):
        z[rows[i]] = x[i]
    for j in range(n):
        _eliminate(lower, j, z[j], z)
    for j in range(n - 1, -1, -1):
        _eliminate(upper, j, z[j] / pivots[j], z)
    for i in range(n):
        y[i] = z[columns[i]]


@step
def _eliminate(triangle: Any, j: int, unknown: float, z: Array) -> None:
    starts, indices, entries = triangle
    for k in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
        z[indices[k]] -= entries[k] * unknown
    z[j] = unknown


@kernel
def times_chain(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """y = A·x, a factor at a time."""
    between = zeros(len(y), np.float64)
    times(team, matrix.first, x, y)
    times(team, matrix.middle, y, between)
    times(team, matrix.last, between, y)


@kernel
def times_centered(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """y = A·x, with the mean taken off afterwards."""
    data, mean, weights, samples = matrix
    weighted = empty(len(mean), np.float64)
    for at in lanes(mean, 0, len(mean)):
        weighted[at] = weights[at] * x[at]
    times(team, data, weighted, y)
    shift = dot(mean, weighted, 0, len(mean))
    for i in range(samples):
        y[i] -= shift


@kernel
def times_centered_transpose(team: Team, matrix: Any, x: Array, y: Array) -> None:
    """The same for the transpose."""
    data, mean, weights, samples = matrix
    times(team, data, x, y)
    sums: Any = 0.0
    for at in lanes(x, 0, samples):
        sums += x[at]
    for at in lanes(mean, 0, len(mean)):
        y[at] = weights[at] * (y[at] - total(sums) * mean[at])


times = by_class(
    {
        forms.Rows: times_rows,
        forms.Columns: times_columns,
        forms.Triangle: times_triangle,
        forms.SparseRows: times_sparse_rows,
        forms.SparseColumns: times_sparse_columns,
        forms.Inverse: times_inverse,
        forms.Chain: times_chain,
        forms.Centered: times_centered,
        forms.CenteredTranspose: times_centered_transpose,
        forms.Callback: lambda team, matrix, x, y: matrix.function(x, y),
    }
)
"""`times(team, form, x, y)` sets y = A·x."""


@step
def multiply(A: forms.Operator, x: Array, y: Array) -> None:
    """y = A·x."""
    times(A.team, A.form, x, y)
    if A.scale_factor != 1:
        divide(y, A.scale_factor, y)


@shared
def _dot_rows(part: int, parts: int, a: Array, x: Array, y: Array) -> None:
    start, stop = portion(part, parts, len(a), WIDTH)
    dot_rows(a, start, stop, x, y)


@step
def dot_rows(a: Array, start: int, stop: int, x: Array, y: Array) -> None:
    """y[start:stop] = a[start:stop] @ x, from a multiple of four."""
    n, whole = a.shape[1], a.shape[1] & -WIDTH
    for i in range(start, stop & -4, 4):
        y[i], y[i + 1], y[i + 2], y[i + 3] = dot_four(x, a, i, 0, whole, False)
    for i in range(max(start, stop & -4), stop):
        sums = 0.0
        for at in lanes(x, 0, whole):
            sums += a[i][at] * x[at]
        y[i] = total(sums)
    if whole < n:
        for i in range(start, stop):
            y[i] += _short_dot(x, a[i], whole, n)


@shared
def _add_rows(part: int, parts: int, a: Array, x: Array, y: Array, sums: Array) -> None:
    start, stop = portion(part, parts, len(a), 4)
    y = sums[part - 1] if part else y
    clear(y, 0, len(y))
    add_rows(a, start, stop, x, y)


@step
def add_rows(a: Array, start: int, stop: int, x: Array, y: Array) -> None:
    """y += x[start:stop] @ a[start:stop], from a multiple of four."""
    n = a.shape[1]
    for i in range(start, stop, 4):
        # Past the last row, x is zero, and any row will do.
        a0, a1 = a[i], a[min(i + 1, stop - 1)]
        a2, a3 = a[min(i + 2, stop - 1)], a[min(i + 3, stop - 1)]
        x0, x1, x2, x3 = x[i], x[i + 1], x[i + 2], x[i + 3]
        for at in lanes(y, 0, n & -WIDTH):
            y[at] = y[at] + a0[at] * x0 + a1[at] * x1 + a2[at] * x2 + a3[at] * x3
        for j in range(n & -WIDTH, n):
            y[j] += a0[j] * x0 + a1[j] * x1 + a2[j] * x2 + a3[j] * x3


@shared
def _dot_and_add_rows(part: int, parts: int, a: Array, x: Array, y: Array, sums: Array) -> None:
    y, n = sums[part - 1] if part else y, len(a)
    clear(y, 0, len(y))
    # Rows grow longer, so equal shares of the triangle end at square roots.
    start = int(n * (part / parts) ** 0.5) & -WIDTH
    stop = n if part == parts - 1 else int(n * ((part + 1) / parts) ** 0.5) & -WIDTH
    for i in range(start, stop, 4):
        a0, a1, a2, a3 = a[i], a[min(i + 1, n - 1)], a[min(i + 2, n - 1)], a[min(i + 3, n - 1)]
        x0, x1, x2, x3 = x[i], x[i + 1], x[i + 2], x[i + 3]
        dot0 = dot1 = dot2 = dot3 = 0.0
        block = i & -WIDTH
        for at in lanes(y, 0, block):
            r0, r1, r2, r3, x_j = a0[at], a1[at], a2[at], a3[at], x[at]
            y[at] = y[at] + r0 * x0 + r1 * x1 + r2 * x2 + r3 * x3
            dot0, dot1 = dot0 + r0 * x_j, dot1 + r1 * x_j
            dot2, dot3 = dot2 + r2 * x_j, dot3 + r3 * x_j
        # The block on the diagonal is read whole, and so serves only once.
        end = block + WIDTH if block + WIDTH <= n else block
        for at in lanes(y, block, end):
            dot0, dot1 = dot0 + a0[at] * x[at], dot1 + a1[at] * x[at]
            dot2, dot3 = dot2 + a2[at] * x[at], dot3 + a3[at] * x[at]
        sums_of_four = total(dot0), total(dot1), total(dot2), total(dot3)
        y[span(block)] += in_lanes(span(block), i, sums_of_four)
    for i in range(max(start, n & -WIDTH), stop):
        y[i] += _short_dot(x, a[i], n & -WIDTH, n)
    for i in range(n, round_up(n, 4)):
        y[i] = 0.0


@shared
def _dot_sparse_rows(part: int, parts: int, matrix: forms.SparseRows, x: Array, y: Array) -> None:
    starts = matrix.starts
    for i in range(first_row_of(part, parts, starts), first_row_of(part + 1, parts, starts)):
        row = np.uint64(i)  # An unsigned index needs no check for Python's negative indices.
        y[row] = dot_sparse_row(matrix, row, x)


@shared
def _add_sparse_rows(
    part: int, parts: int, matrix: forms.SparseColumns, x: Array, y: Array, sums: Array
) -> None:
    starts = matrix.starts
    y = sums[part - 1] if part else y
    clear(y, 0, len(y))
    for i in range(first_row_of(part, parts, starts), first_row_of(part + 1, parts, starts)):
        row = np.uint64(i)
        if x[row] != 0:
            add_sparse_row(matrix, row, x[row], y)


@step
def dot_sparse_row(matrix: forms.SparseRows, row: np.uint64, x: Array) -> float:
    """The product of one compressed row and x."""
    starts, indices, entries = matrix
    product = 0.0
    for k in range(np.uint64(starts[row]), np.uint64(starts[row + np.uint64(1)])):
        product += entries[k] * x[indices[k]]
    return product


@step
def add_sparse_row(
    matrix: forms.SparseRows | forms.SparseColumns, row: np.uint64, factor: float, y: Array
) -> None:
    """Add a multiple of one compressed row to y."""
    starts, indices, entries = matrix
    for k in range(np.uint64(starts[row]), np.uint64(starts[row + np.uint64(1)])):
        y[indices[k]] += entries[k] * factor


@step
def first_row_of(part: int, parts: int, starts: Array) -> int:
    """Where a part's rows begin, so that all have about as many entries and rows."""
    low, high = 0, len(starts) - 1
    share = (np.int64(starts[high]) + high) * part // parts
    while low < high:
        middle = (low + high) // 2
        if np.int64(starts[middle]) + middle < share:
            low = middle + 1
        else:
            high = middle
    return low


@step
def _short_dot(x: Array, row: Array, start: int, stop: int) -> float:
    product = 0.0
    for j in range(start, stop):
        product += x[j] * row[j]
    return product


@step
def gather_sums(sums: Array, y: Array) -> None:
    """Add the other parts' vectors to the first part's."""
    for part in range(len(sums)):
        for at in lanes(y, 0, len(y)):
            y[at] += sums[part][at]
