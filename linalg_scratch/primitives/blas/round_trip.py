"""A product with A and then one with Aᴴ, in a single pass over the matrix where its rows allow.

Entry i of the first result needs only row i, and that row is still in the cache when its
contribution to the second is added. That halves the memory traffic.
"""

import numpy as np

from ..runtime.jit import by_class, kernel, step
from ..runtime.threads import Team, parts_for, portion, shared
from ..simd.lanes import Array, clear, empty
from . import forms, matvec

_ROWS_IN_CACHE = 4

type _Vectors = tuple[Array, Array, Array]


@kernel
def _multiply_dense(team: Team, a: forms.Rows, beta: float, vectors: _Vectors) -> bool:
    w = vectors[2]
    sums = empty((parts_for(team, 4 * a.array.size) - 1, len(w)), np.float64)
    _visit_dense_rows(team, len(sums) + 1, a.array, beta, vectors, sums)
    matvec.gather_sums(sums, w)
    return True


@kernel
def _multiply_sparse(team: Team, a: forms.SparseRows, beta: float, vectors: _Vectors) -> bool:
    w, entry_count = vectors[2], len(a.indices)
    chunk_count = min(parts_for(team, 12 * entry_count), entry_count // len(w) + 1)
    sums = empty((chunk_count - 1, len(w)), np.float64)
    _visit_sparse_rows(team, chunk_count, a, beta, vectors, sums)
    matvec.gather_sums(sums, w)
    return True


@kernel
def _skip(team: Team, a: forms.Form, beta: float, vectors: _Vectors) -> bool:
    return False


_multiply_by_form = by_class(
    {
        forms.Rows: _multiply_dense,
        forms.SparseRows: _multiply_sparse,
        forms.Callback: lambda *_: False,
    },
    _skip,
)


@step
def try_round_trip(A: forms.Operator, v: Array, beta: float, u: Array, w: Array) -> bool:
    """Set u = A·v − β·u and then w = Aᴴ·u, if one pass can. Return whether it did."""
    return A.scale_factor == 1 and _multiply_by_form(A.team, A.form, beta, (v, u, w))


@shared
def _visit_dense_rows(
    chunk: int, chunk_count: int, a: Array, beta: float, vectors: _Vectors, sums: Array
) -> None:
    v, u, w = vectors
    w = sums[chunk - 1] if chunk else w
    clear(w, 0, len(w))
    start, stop = portion(chunk, chunk_count, len(a), _ROWS_IN_CACHE)
    for top in range(start, stop, _ROWS_IN_CACHE):
        bottom = min(top + _ROWS_IN_CACHE, stop)
        previous = u[top], u[top + 1], u[top + 2], u[top + 3]
        matvec.dot_rows(a, top, bottom, v, u)
        for i in range(top, bottom):
            u[i] -= beta * previous[i - top]
        matvec.add_rows(a, top, bottom, u, w)


@shared
def _visit_sparse_rows(
    chunk: int, chunk_count: int, a: forms.SparseRows, beta: float, vectors: _Vectors, sums: Array
) -> None:
    v, u, w = vectors
    w = sums[chunk - 1] if chunk else w
    clear(w, 0, len(w))
    start = matvec.first_row_of(chunk, chunk_count, a.starts)
    for i in range(start, matvec.first_row_of(chunk + 1, chunk_count, a.starts)):
        row = np.uint64(i)
        u[row] = u_i = matvec.dot_sparse_row(a, row, v) - beta * u[row]
        matvec.add_sparse_row(a, row, u_i, w)
