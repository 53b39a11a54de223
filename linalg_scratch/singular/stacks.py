"""Compiled loops over a stack for the SVD: one matrix in each SIMD lane, or in turn."""

import math
from collections.abc import Sequence

import numpy as np

from ..primitives.boundary.copying import load_columns
from ..primitives.boundary.stack_loop import (
    IN_LANES_COST,
    IN_TURN_COST,
    for_each_matrix,
    run_stack_kernel,
)
from ..primitives.boundary.status import NEEDS_REFINEMENT, write_batch_values
from ..primitives.graded.detection import has_small_values, is_bidiagonal
from ..primitives.runtime.jit import step
from ..primitives.runtime.threads import Team, cancelled, in_parts, portion, solo
from ..primitives.simd.batches import gather, reset_to_identity, scatter, sort_lanes
from ..primitives.simd.lanes import (
    BATCH,
    Array,
    anywhere,
    as_batch,
    dot,
    real,
    sqrt,
    squared,
    subtract,
    where,
    zeros,
)
from .one_sided_jacobi import compute_zero_threshold, orthogonalize
from .pipeline import solve_singular_values, solve_triplets, tall_shape

_MAX_SWEEPS_IN_LANES = 16  # A matrix that needs more would hold up all the others.


def solve_in_lanes(stacks: Sequence[Array], factors: Sequence[Array]) -> Array:
    """Solve the matrices by one-sided Jacobi, BATCH at a time. Return a status for each."""
    (stack,) = stacks
    no_vectors = np.empty((len(stack), 0, 0), stack.dtype)
    u, vh = factors[1:] or (no_vectors, no_vectors)
    return run_stack_kernel(_solve_batches, IN_LANES_COST, stack, factors[0], u, vh)


def solve_in_turn(
    leaf_size: int | None, stacks: Sequence[Array], factors: Sequence[Array]
) -> Array:
    """Run the kernel of `pipeline.py` on each matrix. Return a status for each."""
    u, vh = factors[1:] or (None, None)
    return run_stack_kernel(_solve_svd_item, IN_TURN_COST, stacks[0], leaf_size, factors[0], u, vh)


@for_each_matrix
def _solve_svd_item(
    team: Team,
    index: int,
    stack: Array,
    leaf_size: int | None,
    values: Array,
    u: Array | None,
    vh: Array | None,
) -> int:
    if u is None:
        return solve_singular_values(team, stack[index], leaf_size, values[index])
    return solve_triplets(team, stack[index], leaf_size, values[index], u[index], vh[index])  # type: ignore[index]


@in_parts
def _solve_batches(
    part: int,
    parts: int,
    team: Team,
    status: Array,
    stack: Array,
    values: Array,
    u: Array,
    vh: Array,
) -> None:
    """u and vh have no rows if only the values are requested."""
    (m, n, is_wide), with_vectors, serial_team = tall_shape(stack[0]), u.shape[1] > 0, solo()
    long_vector_count = max(n, vh.shape[1] if is_wide else u.shape[2])
    batch = zeros((stack.shape[1], stack.shape[2], BATCH), stack.dtype)
    long_vectors = zeros((long_vector_count, m, BATCH), stack.dtype)
    short_vectors = zeros((n, n * with_vectors, BATCH), stack.dtype)
    batch_values = zeros((n + 1, BATCH), np.float64)  # The last row holds the scale factors.
    U, V, lane_values = as_batch(long_vectors), as_batch(short_vectors), as_batch(batch_values)
    start, stop = portion(part, parts, len(stack), BATCH)
    for first in range(start, stop, BATCH):
        if cancelled(team):
            return
        gather(stack, first, stop, batch)
        lane_values[n] = load_columns(as_batch(batch), U, is_wide)
        reset_to_identity(V)
        zero_threshold = compute_zero_threshold(U, m, n)
        converged = orthogonalize(serial_team, U, m, V, zero_threshold, _MAX_SWEEPS_IN_LANES)
        for j in range(n):
            square = real(dot(U[j], U[j], 0, m))
            lane_values[j] = where(square > zero_threshold, sqrt(square), 0.0)
            reciprocal_norm = where(square > zero_threshold, 1 / lane_values[j], 0.0)
            for i in range(m * with_vectors):
                U[j, i] = U[j, i] * reciprocal_norm
        sort_lanes(lane_values[:n], True, V, U if with_vectors else V)
        for j in range(long_vector_count * with_vectors):
            is_missing = (lane_values[min(j, n)] == 0) | (j >= n)
            if anywhere(is_missing):
                _complete_basis_vector(U, j, is_missing)
        scatter(short_vectors if is_wide else long_vectors, True, u, first, stop)
        scatter(long_vectors if is_wide else short_vectors, False, vh, first, stop)
        write_batch_values(batch_values, converged, values[first:stop], status[first:stop])
        for index in range(first, min(first + BATCH, stop)):
            is_small = has_small_values(values[index, n - 1], values[index, 0], n)
            if is_small and _is_nonsingular_bidiagonal(stack[index]):
                status[index] = max(status[index], NEEDS_REFINEMENT)


@step
def _is_nonsingular_bidiagonal(matrix: Array) -> bool:
    """Whether the entries determine a small value that rotations of the columns could lose."""
    row_count, column_count = matrix.shape
    n, off_diagonal_count = min(row_count, column_count), 0
    for k in range(n):
        if matrix[k, k] == 0:
            return False
        if k > 0 and (matrix[k - 1, k] != 0 or matrix[k, k - 1] != 0):
            off_diagonal_count += 1
    return off_diagonal_count > 1 and is_bidiagonal(matrix, column_count, row_count)


@step
def _complete_basis_vector(U: Array, j: int, is_missing: bool) -> None:
    """Where `is_missing`, make U[j] a unit vector that is orthogonal to the vectors before it.

    It starts as the coordinate axis that has the least weight in their span.
    """
    vector, m = U[j], U.shape[1]
    best_axis, least_weight = 0.0, math.inf
    for i in range(m):
        weight = 0.0 * real(vector[i])
        for k in range(j):
            weight += squared(U[k, i])
        best_axis = where(weight < least_weight, float(i), best_axis)
        least_weight = where(weight < least_weight, weight, least_weight)
    for i in range(m):
        vector[i] = where(is_missing, where(best_axis == i, 1.0, 0.0), vector[i])
    for _ in range(2):  # The second pass of Gram-Schmidt removes the rounding error of the first.
        for k in range(j):
            subtract(vector, where(is_missing, dot(U[k], vector, 0, m), 0.0), U[k], 0, m)
    reciprocal_norm = where(is_missing, 1 / sqrt(real(dot(vector, vector, 0, m))), 1.0)
    for i in range(m):
        vector[i] = vector[i] * reciprocal_norm
