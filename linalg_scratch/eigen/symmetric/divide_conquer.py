"""Cuppen's divide and conquer for a symmetric tridiagonal matrix T.

Cuppen (1981); Golub and Van Loan, §8.4; Trefethen and Bau, Lecture 30.

Take |β| off the two diagonal entries beside an off-diagonal entry β. What is left of T is two
independent blocks and a matrix of rank one:

    T = diag(T₁, T₂) + |β|·u·uᵀ,    u = (0, …, 0, 1, sign β, 0, …, 0).

In the blocks' own eigenvectors this is D + z·zᵀ, where z is made of the last entries of T₁'s
vectors and the first entries of T₂'s. `merge.py` solves that. Tearing goes on until the blocks
are small enough for the QR iteration; then they are merged in pairs, level by level.
"""

from typing import Any

import numpy as np

from ...primitives.boundary.ordering import rank_values
from ...primitives.boundary.recording_tridiagonal import (
    begin_merge,
    finish_merge,
    record_leaves,
    record_tear,
)
from ...primitives.factor.rotations import identity, place_block
from ...primitives.runtime.jit import kernel, step
from ...primitives.runtime.threads import Team, cancelled, portion, shared_with_buffers, team_within
from ...primitives.simd.lanes import WIDTH, Array, binade, copysign, padded, sqrt, zeros
from .merge import TRIDIAGONAL_NORM, boundary, merge, parts_of_level, plan_division
from .qr_iteration import SWEEPS_PER_VALUE, WILKINSON, qr_iterate

_UNEVEN_TEAR = 16


@kernel
def divide_and_conquer(
    team: Team, d: Array, e: Array, order: Array, leaf: int, tape: Any
) -> tuple[Array, bool]:
    """Turn d into the eigenvalues and fill `order`. Return (eigenvectors, converged)."""
    n = len(d)
    vectors, z = zeros(padded(n, n + WIDTH), np.float64), zeros(n + 2 * WIDTH, np.float64)
    count, unit = plan_division(d, e, n, leaf, TRIDIAGONAL_NORM)
    cuts, weights = zeros(count - 1, np.int64), zeros(n, np.float64)
    for i in range(count - 1):
        middle = cuts[i] = boundary(n, count, i + 1)
        beta = abs(e[middle - 1])
        weights[middle] = (
            choose_tear_weight(d[middle - 1], d[middle], beta) if tape is None else 1.0
        )
        d[middle - 1] -= beta * weights[middle]
        d[middle] -= beta / weights[middle]
        record_tear(tape, d, e, cuts[: i + 1], unit)
    problem, stalled = (d, e, order, vectors), zeros(1, np.bool_)
    solve_blocks(team, parts_of_level(team, n, count), team, problem, count, stalled)
    record_leaves(tape, problem, count, unit)
    while count > 1 and not (stalled[0] or cancelled(team)):
        parts = parts_of_level(team, n, count // 2)
        merge_pairs(team, parts, team, problem, count, weights, z, unit, tape)
        count //= 2
    for i in range(n):
        d[i] *= unit
    return vectors, not stalled[0]


@step
def choose_tear_weight(above: float, below: float, beta: float) -> float:
    """The w for which the tear takes w·β from the diagonal entry above, and β/w from that below.

    It is 1 unless β lies far between the two. Subtracting β would then erase the smaller entry.
    """
    above, below = abs(above), abs(below)
    if min(above, below) * _UNEVEN_TEAR < beta < max(above, below) / _UNEVEN_TEAR:
        return binade(above / beta) / 2 if above > below else 2 / binade(below / beta)
    return 1.0


@shared_with_buffers
def solve_blocks(
    part: int, parts: int, team: Team, problem: Any, count: int, stalled: Array
) -> None:
    """The QR iteration on this part's share of the `count` blocks."""
    (d, e, order, vectors), team = problem, team_within(team, parts)
    for i in range(*portion(part, parts, count, 1)):
        start, stop = boundary(len(d), count, i), boundary(len(d), count, i + 1)
        block, limit = identity(stop - start), SWEEPS_PER_VALUE * len(d)
        if not qr_iterate(team, d[start:stop], e[start:stop], block, WILKINSON, limit, None)[1]:
            stalled[0] = True
        place_block(block, vectors, start)
        rank_values(order, d, start, stop)


@shared_with_buffers
def merge_pairs(
    part: int,
    parts: int,
    team: Team,
    problem: Any,
    count: int,
    weights: Array,
    z: Array,
    unit: float,
    tape: Any,
) -> None:
    """Merge this part's share of the `count` blocks, two by two."""
    (d, e, order, vectors), team = problem, team_within(team, parts)
    first, last = portion(part, parts, count, 2)
    for i in range(first, last, 2):
        start, middle = boundary(len(d), count, i), boundary(len(d), count, i + 1)
        stop, beta = boundary(len(d), count, i + 2), e[middle - 1]
        upper_entry = sqrt(abs(beta) * weights[middle])
        lower_entry = copysign(sqrt(abs(beta) / weights[middle]), beta)
        for row in range(start, middle):
            z[row] = upper_entry * vectors[row, middle - 1]
        for row in range(middle, stop):
            z[row] = lower_entry * vectors[row, middle]
        recorded = begin_merge(tape, problem, (start, middle, stop), unit)
        merge(team, d, z, order, (start, middle, stop), vectors, None)
        e[middle - 1] = 0.0
        finish_merge(tape, recorded, problem, unit)
