"""A matrix in the middle of its reduction to a band, with its last update still owed.

A product with the matrix and an update of it would each read all of it, and memory is the
bottleneck. So an update is only noted, and the next product applies it to each entry on the way.
While the matrix is too large for the cache, updates wait longer still, in a `Backlog`.
"""

from typing import Any, NamedTuple

import numpy as np

from ..runtime.jit import step, step_with_buffers
from ..runtime.target import BACKLOG, BYTES_IN_CACHE
from ..runtime.threads import Team, cancelled, parts_for
from ..simd.lanes import Array, conj, copy, lanes, real, zeros
from .backlog import Backlog, add_column, pay, put_off
from .reflectors import make_reflector

SYMMETRIC, GENERAL = True, False


class Reduction(NamedTuple):
    """An m × n matrix: the band (d, e), and from row `corner[0]` and column `corner[1]` on,

    a − u·yᵀ − z·vᴴ,    where a[j] is column j.

    To that comes the `backlog`. A symmetric one is a − u·zᴴ − z·uᴴ, in its lower triangle. A
    finished column of `a` holds its reflector. The threads' shares of a product go into `sums`.
    `owed[0]` is 0 while the update is zero, as it stays for a band, which then needs no pass.
    """

    team: Team
    a: Array
    m: int
    n: int
    symmetric: bool
    d: Array
    e: Array
    corner: Array
    owed: Array
    u: Array
    y: Array
    z: Array
    v: Array
    sums: Array
    backlog: Backlog

    def __repr__(self) -> str:
        """The matrix as the book has it at this point, for a debugger."""
        return str(np.array([[entry(self, i, j) for j in range(self.n)] for i in range(self.m)]))


@step_with_buffers
def begin_reduction(team: Team, a: Array, m: int, n: int, symmetric: bool) -> Any:
    """The matrix in a work array, and room for two vectors."""
    # An allocation takes a noticeable part of a tiny solve, so the arrays share three.
    capacity = BACKLOG * _is_large(a, m * n, symmetric)
    rows = zeros((6 + parts_of_pass(team, m, n) + 2 * capacity, a.shape[1]), a.dtype)
    band, state = zeros((2, n), np.float64), zeros(4, np.int64)
    u, z, sums = rows[2], rows[3], rows[6 + 2 * capacity :]
    y, v = (z, u) if symmetric else (rows[4], rows[5])
    B = Backlog(rows[6 : 6 + capacity], rows[6 + capacity : 6 + 2 * capacity], state[3:])
    A = Reduction(team, a, m, n, symmetric, band[0], band[1], state, state[2:], u, y, z, v, sums, B)
    return A, rows[0], rows[1]


@step
def parts_of_pass(team: Team, m: int, n: int) -> int:
    """Into how many parts to cut a pass over what is left of the matrix."""
    return parts_for(team, 3 * m * n)


@step
def _is_large(a: Array, entries: int, symmetric: bool) -> bool:
    return entries * a.itemsize > BYTES_IN_CACHE * (1 + symmetric)


@step
def wait_longer(A: Reduction, first: int) -> bool:
    """If what is left from `first` on is large, move the update to the backlog, and say so."""
    B, large = A.backlog, _is_large(A.a, (A.m - first) * (A.n - first), A.symmetric)
    if large and A.owed[0]:
        put_off(B, A.u, A.y, A.symmetric, first)
        put_off(B, A.z, A.v, True, first)
    if B.owed[0] and (B.owed[0] == BACKLOG or not large) and not cancelled(A.team):
        pay(A.team, B, A.a, first, A.m, A.n, A.symmetric)
    B.owed[0] %= BACKLOG  # A cancelled run has paid nothing.
    return large


@step
def entry(A: Reduction, i: int, j: int) -> Any:
    """Entry (i, j) of a real matrix, with all that is owed."""
    top, left = A.corner[0], A.corner[1]
    if A.symmetric and i < j:
        i, j = j, i
    if i >= top and j >= left:
        value = A.a[j, i] - A.u[i] * A.y[j] - (A.z[i] * A.v[j] if top == left else 0.0)
        for r in range(A.backlog.owed[0]):
            value += A.backlog.left[r, i] * A.backlog.right[r, j]
        return value
    beside = i == j + 1 if A.symmetric else j == i + 1
    return A.d[i] if i == j else A.e[min(i, j)] if beside else 0.0


@step
def householder_of_column(A: Reduction, k: int, first: int, u: Array) -> tuple[float, Any]:
    """The reflector I − τ·u·uᴴ that clears column k below row `first`. Return (entry left, τ).

    It also stores the diagonal entry in d[k].
    """
    column, y_k, v_k = A.a[k], conj(A.y[k]) if A.symmetric else A.y[k], conj(A.v[k])
    for at in lanes(column, k, A.m):
        u[at] = column[at] - A.u[at] * y_k - A.z[at] * v_k
    add_column(A.backlog, k, k, A.m, u)
    A.d[k], A.y[k], A.v[k] = real(u[k]), 0.0, 0.0  # Column k must not be updated again.
    if first == A.m:
        return 0.0, 0 * u[k]
    left, tau = make_reflector(u, first, A.m, column)
    copy(column, u, max(k - 1, 0), A.m)
    return left, tau
