"""The three phases of a dense SVD: reduce, solve the bidiagonal, transform back.

A wide matrix is solved as its conjugate transpose, with the two sets of vectors exchanged. A graded
matrix is sorted first, largest rows and columns first. Where an argument is None, Numba leaves out
the code that it guards.
"""

import numpy as np

from ..eigen.symmetric.bisection import bisect
from ..eigen.symmetric.qr_iteration import SWEEPS_PER_VALUE
from ..primitives.boundary.copying import load_columns
from ..primitives.boundary.ordering import rank_values, reverse
from ..primitives.boundary.status import (
    INVALID_INPUT,
    NEEDS_DEFLATION,
    NEEDS_REFINEMENT,
    NOT_CONVERGED,
    SOLVED,
    write_values,
)
from ..primitives.factor.reflectors import back_transform
from ..primitives.factor.rotations import identity
from ..primitives.graded.detection import (
    drop_rounding_errors,
    is_banded,
    is_bidiagonal,
    is_general_graded,
    needs_bisection,
)
from ..primitives.graded.growth import has_bidiagonal_growth
from ..primitives.graded.sorting import sort_general
from ..primitives.runtime.jit import kernel, step, step_with_buffers
from ..primitives.runtime.threads import Team, cancelled
from ..primitives.simd.lanes import EPS, Array, empty, padded, zeros
from .bidiagonal import reduce_to_bidiagonal
from .bidiagonal_qr import bidiagonal_qr
from .divide_conquer import divide_and_conquer


@kernel
def solve_triplets(
    team: Team, matrix: Array, leaf_size: int | None, values: Array, u: Array, vh: Array
) -> int:
    """Fill `values`, u and vh, by divide and conquer or, if `leaf_size` is None, by QR."""
    m, n, is_wide = tall_shape(matrix)
    a, p = zeros(padded(n, m), matrix.dtype), zeros(padded(n, n), matrix.dtype)
    order = empty(n, np.int64)
    scale_factor = load_columns(matrix, a, is_wide)
    if not scale_factor:
        return INVALID_INPUT

    is_reduced, status = is_bidiagonal(a, m, n), SOLVED
    row_order = column_order = order[:0]
    if not is_reduced and is_general_graded(a, m, n):
        d, e, tau, sigma, row_order, column_order, status = reduce_graded(team, a, m, n, p)
    else:
        d, e, tau, sigma = reduce_to_bidiagonal(team, a, m, n, p, None)
        if not is_reduced:
            drop_rounding_errors(d, e)
    if cancelled(team):
        return NOT_CONVERGED

    if leaf_size is None:
        left, right = identity(n), identity(n)
        _, converged = bidiagonal_qr(team, d, e, left, right, EPS, SWEEPS_PER_VALUE * n, None)
        rank_values(order, d, 0, n)
    else:
        left, right, converged = divide_and_conquer(team, d, e, order, leaf_size)
    if not converged or cancelled(team):
        return NOT_CONVERGED
    if is_reduced and needs_bisection(d):
        status = NEEDS_REFINEMENT

    reverse(order)
    back_transform(team, a, tau, row_order, left, order, vh if is_wide else u, is_wide)
    back_transform(team, p, sigma, column_order, right, order, u if is_wide else vh, not is_wide)
    return max(status, write_values(d, order, scale_factor, values))


@kernel
def solve_singular_values(team: Team, matrix: Array, leaf_size: int | None, values: Array) -> int:
    """Fill `values`, by bisection or, if `leaf_size` is None, by QR."""
    m, n, is_wide = tall_shape(matrix)
    a = zeros(padded(n, m), matrix.dtype)
    scale_factor = load_columns(matrix, a, is_wide)
    if not scale_factor:
        return INVALID_INPUT
    return compute_values_in_place(team, a, m, n, scale_factor, leaf_size, values)


@kernel
def compute_values_in_place(
    team: Team, a: Array, m: int, n: int, scale_factor: float, leaf_size: int | None, values: Array
) -> int:
    """The same from a work array, which is overwritten."""
    is_reduced, status, tolerance = is_bidiagonal(a, m, n), SOLVED, 0.0
    # Only an upper bidiagonal matrix passes through the reduction without rounding.
    is_exact = is_reduced and leaf_size is not None and is_banded(a, m, n, 0, 1)
    if not is_reduced and is_general_graded(a, m, n):
        d, e, _, _, _, _, status = reduce_graded(team, a, m, n, zeros(padded(n, n), a.dtype))
    else:
        d, e, _, _ = reduce_to_bidiagonal(team, a, m, n, a[:0], None)
        if not is_reduced:
            tolerance = drop_rounding_errors(d, e)

    if leaf_size is None:
        _, converged = bidiagonal_qr(team, d, e, None, None, EPS, SWEEPS_PER_VALUE * n, None)
        if not converged:
            return NOT_CONVERGED
    else:
        # A zero diagonal with the off-diagonal d₀, e₀, d₁, … has the eigenvalues ±σ.
        off_diagonal = empty(2 * n, np.float64)
        for i in range(n):
            off_diagonal[2 * i], off_diagonal[2 * i + 1] = d[i], e[i]
        d = bisect(team, zeros(2 * n, np.float64), off_diagonal, True, tolerance, None)
    order = empty(len(d), np.int64)
    rank_values(order, d, 0, len(d))
    reverse(order)
    status = max(status, write_values(d, order, scale_factor, values))
    if is_reduced and not is_exact and needs_bisection(values):
        return max(status, NEEDS_REFINEMENT)
    return status


@step_with_buffers
def reduce_graded(
    team: Team, a: Array, m: int, n: int, p: Array
) -> tuple[Array, Array, Array, Array, Array, Array, int]:
    """Sort and reduce. Return d, e, τ and σ, the orders of the rows and columns, and a status."""
    rows, columns = sort_general(a, m, n)
    d, e, tau, sigma = reduce_to_bidiagonal(team, a, m, n, p, None)
    has_growth = has_bidiagonal_growth(d, e, (a, rows.scales), (p, columns.scales), m)
    return d, e, tau, sigma, rows.order, columns.order, NEEDS_DEFLATION if has_growth else SOLVED


@step
def tall_shape(matrix: Array) -> tuple[int, int, bool]:
    """The longer side, the shorter side, and whether the matrix is wide."""
    rows, columns = matrix.shape
    return max(rows, columns), min(rows, columns), rows < columns
