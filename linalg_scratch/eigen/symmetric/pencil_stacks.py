"""Compiled loops over stacks of pencils (A, B): one in each SIMD lane, or in turn.

Both follow the steps of `generalized.py`. A matrix in a lane is small enough to be one block of the
Cholesky factorization and of the triangular solves.
"""

from collections.abc import Sequence

import numpy as np

from ...primitives.boundary.copying import UNSQUARED_PEAK, scale_if_needed
from ...primitives.boundary.stack_loop import (
    IN_LANES_COST,
    IN_TURN_COST,
    for_each_matrix,
    run_stack_kernel,
)
from ...primitives.boundary.status import (
    INVALID_INPUT,
    NOT_DEFINITE,
    OVERFLOWED,
    SOLVED,
    write_batch_values,
)
from ...primitives.boundary.symmetry import LOWER
from ...primitives.factor.cholesky import factor_block, is_nearly_singular
from ...primitives.factor.triangular import ADJOINT, UPPER, substitute_block
from ...primitives.runtime.jit import step
from ...primitives.runtime.threads import Team, cancelled, in_parts, portion, solo
from ...primitives.simd.batches import gather, scatter, sort_lanes, transpose_in_place
from ...primitives.simd.lanes import BATCH, Array, as_batch, conj, empty, where, zeros
from .generalized import compute_sort_keys, load_rows, recover_vectors, reduce_to_standard
from .pipeline import solve_eigenpairs, solve_eigenvalues
from .stacks import diagonalize_batch


def solve_in_lanes(
    triangle: int, precision: float, stacks: Sequence[Array], factors: Sequence[Array]
) -> Array:
    """Solve the pencils BATCH at a time, by Jacobi's method. Return a status for each."""
    a, b = stacks
    vectors = factors[1] if len(factors) > 1 else np.empty((len(a), 0, 0), a.dtype)
    arguments = b, triangle, precision, factors[0], vectors
    return run_stack_kernel(_solve_pencil_batches, 2 * IN_LANES_COST, a, *arguments)


def solve_in_turn(
    leaf_size: int | None,
    triangle: int,
    precision: float,
    stacks: Sequence[Array],
    factors: Sequence[Array],
) -> Array:
    """Solve one pencil after another. Return a status for each."""
    a, b = stacks
    vectors = factors[1] if len(factors) > 1 else None
    arguments = b, leaf_size, triangle, precision, factors[0], vectors
    return run_stack_kernel(_solve_pencil_item, IN_TURN_COST, a, *arguments)


@for_each_matrix
def _solve_pencil_item(
    team: Team,
    index: int,
    a: Array,
    b: Array,
    leaf_size: int | None,
    triangle: int,
    precision: float,
    values: Array,
    vectors: Array | None,
) -> int:
    n = a.shape[1]
    packed, order = empty((n + 1, n), a.dtype), empty(n, np.int64)
    status = reduce_to_standard(team, a[index], b[index], triangle, precision, packed, order)
    if status != SOLVED:
        return status
    if vectors is None:
        return solve_eigenvalues(team, packed[1:], leaf_size, LOWER, values[index])
    status = solve_eigenpairs(team, packed[1:], leaf_size, LOWER, values[index], vectors[index])
    recover_vectors(team, packed, order, vectors[index])
    return status


@in_parts
def _solve_pencil_batches(
    part: int,
    parts: int,
    team: Team,
    status: Array,
    a: Array,
    b: Array,
    triangle: int,
    precision: float,
    values: Array,
    vectors: Array,
) -> None:
    """`vectors` has no rows if only the values are requested."""
    n, serial_team = a.shape[1], solo()
    batch, matrices = zeros((n, n, BATCH), a.dtype), zeros((2, n, n, BATCH), a.dtype)
    batch_vectors = zeros((n, vectors.shape[1], BATCH), a.dtype)
    batch_values = zeros((n + 1, BATCH), np.float64)  # The last row holds the scale factors.
    batch_status = zeros((1, BATCH), np.float64)
    C, R, V = as_batch(matrices[0]), as_batch(matrices[1]), as_batch(batch_vectors)
    lane_values, lane_status = as_batch(batch_values), as_batch(batch_status)
    keys = as_batch(zeros((3, n, BATCH), np.float64))
    order = as_batch(zeros((n, 1, BATCH), np.float64))
    workspace = as_batch(zeros((2, n, BATCH), a.dtype))
    start, stop = portion(part, parts, len(a), BATCH)
    for first in range(start, stop, BATCH):
        if cancelled(team):
            return
        gather(a, first, stop, batch)
        a_scale_factor = load_rows(as_batch(batch), C, triangle)
        gather(b, first, stop, batch)
        b_scale_factor = load_rows(as_batch(batch), R, triangle)
        is_sorted = compute_sort_keys(C, R, keys[0])
        if is_sorted:
            _sort_pencil_lanes(C, R, keys, order)

        is_singular = _reduce_lanes(C, R, workspace, precision)
        lane_values[n] = scale_if_needed(C, n, n, False, UNSQUARED_PEAK)
        lane_status[0] = where(lane_values[n] == 0, float(OVERFLOWED), float(SOLVED))
        lane_status[0] = where(is_singular, float(NOT_DEFINITE), lane_status[0])
        is_invalid = (a_scale_factor == 0) | (b_scale_factor == 0)
        lane_status[0] = where(is_invalid, float(INVALID_INPUT), lane_status[0])

        converged = diagonalize_batch(serial_team, C, V, lane_values[:n])
        if V.shape[1]:
            transpose_in_place(V, False)
            substitute_block(R, UPPER, 0, n, V, n)  # x = R⁻¹·y
            if is_sorted:
                sort_lanes(order[:, 0], False, V, V[:, :0])
            transpose_in_place(V, False)
        scatter(batch_vectors, True, vectors, first, stop)
        write_batch_values(batch_values, converged, values[first:stop], status[first:stop])
        for lane in range(min(BATCH, stop - first)):
            if batch_status[0, lane] != SOLVED:
                status[first + lane] = int(batch_status[0, lane])


@step
def _reduce_lanes(C: Array, R: Array, workspace: Array, precision: float) -> bool:
    """Overwrite B with R, and A with C = R⁻ᴴ·A·R⁻¹ by columns. Return where B is not definite."""
    n = len(C)
    factor_block(R, n)
    substitute_block(R, ADJOINT, 0, n, C, n)  # R⁻ᴴ·A
    transpose_in_place(C, True)
    substitute_block(R, ADJOINT, 0, n, C, n)  # R⁻ᴴ·A·R⁻¹
    for i in range(n):
        for j in range(i):  # The lower triangle is the accurate one for a graded pencil.
            C[j, i], C[i, j] = 1.0 * C[i, j], conj(C[i, j])
    return is_nearly_singular(R, n, workspace, precision)


@step
def _sort_pencil_lanes(A: Array, B: Array, keys: Array, order: Array) -> None:
    """Sort the rows and columns by descending keys[0], and put their former indices in `order`.

    Each sort consumes a row of `keys`.
    """
    for i in range(len(A)):
        keys[1, i], keys[2, i], order[i, 0] = keys[0, i], keys[0, i], float(i)
    sort_lanes(keys[0], True, A, B)
    transpose_in_place(A, True)
    transpose_in_place(B, True)
    sort_lanes(keys[1], True, A, B)
    sort_lanes(keys[2], True, order, order[:, :0])
