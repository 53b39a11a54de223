"""The three phases of a dense symmetric eigensolver: reduce, solve the tridiagonal, transform back.

Where an argument is None, Numba leaves out the code that it guards. So a call compiles only
the path that it takes.
"""

import numpy as np

from ...primitives.boundary.copying import load_symmetric
from ...primitives.boundary.ordering import rank_values
from ...primitives.boundary.status import (
    INVALID_INPUT,
    NEEDS_DEFLATION,
    NEEDS_REFINEMENT,
    NOT_CONVERGED,
    SOLVED,
    write_values,
)
from ...primitives.factor.reflectors import back_transform
from ...primitives.factor.rotations import identity
from ...primitives.graded.detection import (
    drop_rounding_errors,
    is_symmetric_graded,
    is_tridiagonal,
    needs_bisection,
)
from ...primitives.runtime.jit import kernel, step_with_buffers
from ...primitives.runtime.threads import Team, cancelled
from ...primitives.simd.lanes import Array, empty, padded, zeros
from .bisection import bisect
from .divide_conquer import divide_and_conquer
from .graded import copy_if_steep, has_inaccurate_values, prepend_reflector, reduce_graded
from .qr_iteration import SWEEPS_PER_VALUE, WILKINSON, qr_iterate
from .tridiagonal import reduce_to_tridiagonal
from .two_stage import reduce_in_two_stages


@kernel
def solve_eigenpairs(
    team: Team, matrix: Array, leaf_size: int | None, triangle: int, values: Array, vectors: Array
) -> int:
    """Fill `values` and `vectors`, by divide and conquer or, if `leaf_size` is None, by QR."""
    n = len(matrix)
    a, order = zeros(padded(n, n), matrix.dtype), empty(n, np.int64)
    scale_factor = load_symmetric(matrix, a, triangle, False)
    if not scale_factor:
        return INVALID_INPUT

    is_reduced, row_order, status = is_tridiagonal(a, n), order[:0], SOLVED
    is_graded = not is_reduced and is_symmetric_graded(a, n)
    if is_graded:
        d, e, tau, first_reflector, row_order, status = reduce_graded(team, a, n)
        tau = prepend_reflector(first_reflector, a, tau)
        steep_band = copy_if_steep(d, e)
    else:
        d, e, tau = reduce_to_tridiagonal(team, a, n, None)
        if not is_reduced:
            drop_rounding_errors(d, e)
    if cancelled(team):
        return NOT_CONVERGED

    if leaf_size is None:
        rows = identity(n)
        _, converged = qr_iterate(team, d, e, rows, WILKINSON, SWEEPS_PER_VALUE * n, None)
        rank_values(order, d, 0, n)
    else:
        rows, converged = divide_and_conquer(team, d, e, order, leaf_size, None)
    if not converged or cancelled(team):
        return NOT_CONVERGED
    if is_reduced and needs_bisection(d):
        status = NEEDS_REFINEMENT
    if is_graded and has_inaccurate_values(steep_band, d, order):
        status = NEEDS_DEFLATION

    back_transform(team, a, tau, row_order, rows, order, vectors, False)
    return max(status, write_values(d, order, scale_factor, values))


@kernel
def solve_eigenvalues(
    team: Team, matrix: Array, leaf_size: int | None, triangle: int, values: Array
) -> int:
    """Fill `values`, by bisection or, if `leaf_size` is None, by QR."""
    return _compute_eigenvalues(team, matrix, None, leaf_size, triangle, values)


@kernel
def solve_eigenvalues_in_two_stages(
    team: Team, matrix: Array, leaf_size: int | None, triangle: int, values: Array
) -> int:
    """The same for a very large matrix, which is reduced to a band first unless it is graded."""
    return _compute_eigenvalues(team, matrix, True, leaf_size, triangle, values)


@step_with_buffers
def _compute_eigenvalues(
    team: Team,
    matrix: Array,
    two_stages: bool | None,
    leaf_size: int | None,
    triangle: int,
    values: Array,
) -> int:
    n = len(matrix)
    a, order = zeros(padded(n, n), matrix.dtype), empty(n, np.int64)
    scale_factor = load_symmetric(matrix, a, triangle, False)
    if not scale_factor:
        return INVALID_INPUT

    is_reduced, status = is_tridiagonal(a, n), SOLVED
    is_graded = not is_reduced and is_symmetric_graded(a, n)
    if is_graded:
        d, e, _, _, _, status = reduce_graded(team, a, n)
    elif two_stages is None:
        d, e, _ = reduce_to_tridiagonal(team, a, n, None)
    else:
        d, e = reduce_in_two_stages(team, a, n)
    if status == NEEDS_DEFLATION:
        return status
    tolerance = 0.0 if is_graded or is_reduced else drop_rounding_errors(d, e)

    if leaf_size is not None:
        d = bisect(team, d, e, False, tolerance, None)
        rank_values(order, d, 0, n)
        return write_values(d, order, scale_factor, values)

    if is_graded:
        steep_band = copy_if_steep(d, e)
    _, converged = qr_iterate(team, d, e, None, WILKINSON, SWEEPS_PER_VALUE * n, None)
    if not converged:
        return NOT_CONVERGED
    rank_values(order, d, 0, n)
    if is_reduced and needs_bisection(d):
        status = NEEDS_REFINEMENT
    if is_graded and has_inaccurate_values(steep_band, d, order):
        status = NEEDS_DEFLATION
    return max(status, write_values(d, order, scale_factor, values))
