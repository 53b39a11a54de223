"""Compiled loops over a stack of symmetric matrices: one matrix in each SIMD lane, or in turn."""

from collections.abc import Sequence

import numpy as np

from ...primitives.boundary.copying import load_symmetric
from ...primitives.boundary.stack_loop import (
    IN_LANES_COST,
    IN_TURN_COST,
    for_each_matrix,
    run_stack_kernel,
)
from ...primitives.boundary.status import write_batch_values
from ...primitives.runtime.jit import step_with_buffers
from ...primitives.runtime.threads import Team, cancelled, in_parts, portion, solo
from ...primitives.simd.batches import gather, reset_to_identity, scatter, sort_lanes
from ...primitives.simd.lanes import BATCH, EPS, Array, as_batch, real, zeros
from .jacobi import MAX_SWEEPS, cyclic_jacobi
from .pipeline import solve_eigenpairs, solve_eigenvalues


def solve_in_lanes(triangle: int, stacks: Sequence[Array], factors: Sequence[Array]) -> Array:
    """Solve the matrices by Jacobi's method, BATCH at a time. Return a status for each."""
    (stack,) = stacks
    vectors = factors[1] if len(factors) > 1 else np.empty((len(stack), 0, 0), stack.dtype)
    return run_stack_kernel(_solve_batches, IN_LANES_COST, stack, triangle, factors[0], vectors)


def solve_in_turn(
    leaf_size: int | None, triangle: int, stacks: Sequence[Array], factors: Sequence[Array]
) -> Array:
    """Run the kernel of `pipeline.py` on each matrix. Return a status for each."""
    vectors = factors[1] if len(factors) > 1 else None
    arguments = leaf_size, triangle, factors[0], vectors
    return run_stack_kernel(_solve_symmetric_item, IN_TURN_COST, stacks[0], *arguments)


@step_with_buffers
def diagonalize_batch(serial_team: Team, A: Array, V: Array, values: Array) -> bool:
    """Find each lane's ascending `values`, and its vectors in the rows of V. Return `converged`."""
    reset_to_identity(V)
    _, converged = cyclic_jacobi(serial_team, A, V, EPS, MAX_SWEEPS, None)
    for i in range(len(values)):
        values[i] = real(A[i, i])
    sort_lanes(values, False, V, V[:, :0])
    return converged


@in_parts
def _solve_batches(
    part: int,
    parts: int,
    team: Team,
    status: Array,
    stack: Array,
    triangle: int,
    values: Array,
    vectors: Array,
) -> None:
    """`vectors` has no rows if only the values are requested."""
    n, serial_team = stack.shape[1], solo()
    batch, work = zeros((n, n, BATCH), stack.dtype), zeros((n, n, BATCH), stack.dtype)
    batch_vectors = zeros((n, vectors.shape[1], BATCH), stack.dtype)
    batch_values = zeros((n + 1, BATCH), np.float64)  # The last row holds the scale factors.
    A, V, lane_values = as_batch(work), as_batch(batch_vectors), as_batch(batch_values)
    start, stop = portion(part, parts, len(stack), BATCH)
    for first in range(start, stop, BATCH):
        if cancelled(team):
            return
        gather(stack, first, stop, batch)
        lane_values[n] = load_symmetric(as_batch(batch), A, triangle, True)
        converged = diagonalize_batch(serial_team, A, V, lane_values[:n])
        scatter(batch_vectors, True, vectors, first, stop)
        write_batch_values(batch_values, converged, values[first:stop], status[first:stop])


@for_each_matrix
def _solve_symmetric_item(
    team: Team,
    index: int,
    stack: Array,
    leaf_size: int | None,
    triangle: int,
    values: Array,
    vectors: Array | None,
) -> int:
    if vectors is None:
        return solve_eigenvalues(team, stack[index], leaf_size, triangle, values[index])
    return solve_eigenpairs(team, stack[index], leaf_size, triangle, values[index], vectors[index])
