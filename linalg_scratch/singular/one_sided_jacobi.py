"""One-sided Jacobi (Hestenes): rotate pairs of columns until all are orthogonal.

Golub and Van Loan, §8.6; Demmel and Veselić (1992).

Then A·V = U·Σ: the columns' lengths are the singular values, and their directions are U. This
is Jacobi's eigenvalue method on AᵀA, with each 2 × 2 block computed afresh from the columns, so
that AᵀA is never stored or rounded. It keeps Jacobi's relative accuracy for tiny values.
"""

import math

import numpy as np

from ..eigen.symmetric.jacobi import MAX_SWEEPS, matters, rotation
from ..primitives.boundary.copying import column_copy
from ..primitives.boundary.ordering import rank_values, reverse
from ..primitives.boundary.status import (
    INVALID_INPUT,
    NEEDS_REFINEMENT,
    NOT_CONVERGED,
    write_values,
)
from ..primitives.factor.householder_qr import complete_basis
from ..primitives.factor.nudging import begin_nudging, finish_nudging, nudge, rotate_vectors
from ..primitives.factor.rotations import identity
from ..primitives.graded.detection import is_bidiagonal, is_general_graded, needs_bisection
from ..primitives.graded.sorting import sort_general
from ..primitives.runtime.jit import interruptible, kernel
from ..primitives.runtime.threads import Team, cancelled, run
from ..primitives.simd.lanes import (
    EPS,
    TINY,
    Array,
    dot,
    gram_block,
    lanes,
    larger,
    sqrt,
    squared,
    where,
    zeros,
)

_NEGLIGIBLE_SQUARE = EPS**4


@kernel
def orthogonalize(
    team: Team, a: Array, m: int, vectors: Array, zero_threshold: float, max_sweeps: int
) -> bool:
    """Rotate the columns a[p], of m entries, and V with them. Return whether they converged.

    A column counts as zero once its squared norm is at most `zero_threshold`.
    """
    n, V = len(vectors), begin_nudging(team, vectors)
    tol = EPS * max(2.0, sqrt(m) / 4)  # What rounding leaves of a sum of m products.
    for _ in range(max_sweeps):
        rotations = 0
        for p in range(n):
            for q in range(p + 1, 0 if cancelled(team) else n):
                pp, qq, pq = gram_block(a[p], a[q], m)
                pq = where((pp > zero_threshold) & (qq > zero_threshold), pq, 0.0)
                if matters(pp, qq, pq, tol):
                    J = rotation(pp, qq, pq)
                    rotate_vectors(V, p, q, J)  # V ← V·J
                    nudge(a[p], a[q], J[1], J[2], 0, m)  # A ← A·J
                    rotations += 1
        if rotations == 0:
            finish_nudging(V)
            return True
    return False


@kernel
def compute_zero_threshold(a: Array, m: int, n: int) -> float:
    """A squared norm that is negligible even at the scale of the smallest nonzero entry.

    If the columns span too few dimensions, as with a row of zeros, one of them can never become
    orthogonal to the others. It shrinks by ε in each sweep instead, and this threshold ends that.
    """
    smallest_square, largest_square = math.inf, TINY
    for j in range(n):
        for i in range(m):
            square = squared(a[j, i])
            smallest_square = where(
                (square > 0) & (square < smallest_square), square, smallest_square
            )
            largest_square = larger(square, largest_square)
    smallest_square = where(smallest_square < largest_square, smallest_square, largest_square)
    return larger(_NEGLIGIBLE_SQUARE * smallest_square * (smallest_square / largest_square), TINY)


def solve_by_jacobi(
    matrix: Array, values: Array, u: Array | None = None, vh: Array | None = None
) -> int:
    """Fill `values`, and u and vh if they are given, and return a status."""
    m, n, is_wide = max(matrix.shape), min(matrix.shape), len(matrix) < matrix.shape[1]
    columns, scale_factor = column_copy(matrix, is_wide)
    if not scale_factor:
        return INVALID_INPUT
    is_reduced = is_bidiagonal(columns, m, n)
    row_order, column_order = np.arange(m), np.arange(n)
    if is_general_graded(columns, m, n):  # Sorted, it needs fewer sweeps.
        sorted_rows, sorted_columns = interruptible(sort_general)(columns, m, n)
        row_order = sorted_rows.order if len(sorted_rows.order) else row_order
        column_order = sorted_columns.order
    vectors = np.empty((n, 0)) if u is None else identity(n)
    zero_threshold = compute_zero_threshold(columns, m, n)
    if not run(12 * m * n * n, orthogonalize, columns, m, vectors, zero_threshold, MAX_SWEEPS):
        return NOT_CONVERGED
    order = np.empty(n, np.int64)
    status, rank = normalize_columns(columns, m, zero_threshold, scale_factor, order, values)
    if u is not None and vh is not None:
        long_vectors, short_vectors = (vh, u.T) if is_wide else (u.T, vh)
        # A zero column has no direction, so the basis is completed in its stead.
        nonzero_columns = columns.take(order[:rank], 0)[:, :m]
        long_vectors[:, row_order] = complete_basis(nonzero_columns, len(long_vectors))
        short_vectors[:, column_order] = vectors.take(order, 0)[:, :n]
    return max(status, NEEDS_REFINEMENT) if is_reduced and needs_bisection(values) else status


@kernel
def normalize_columns(
    a: Array, m: int, zero_threshold: float, scale_factor: float, order: Array, values: Array
) -> tuple[int, int]:
    """Their norms are the `values`, in this `order`. Return a status, and how many are not 0."""
    norms, rank = zeros(len(order), np.float64), 0
    for j in range(len(order)):
        square = dot(a[j], a[j], 0, m)
        if square > zero_threshold:
            norms[j], rank = sqrt(square), rank + 1
            for at in lanes(a[j], 0, m):
                a[j][at] = a[j][at] / norms[j]
    rank_values(order, norms, 0, len(order))
    reverse(order)
    return write_values(norms, order, scale_factor, values), rank
