"""Gu and Eisenstat's divide and conquer (1995) for the SVD of an upper bidiagonal matrix.

Every block here has one more column than rows; the whole matrix gets a column of zeros. Taking
out one row, with entries α and β, leaves two such blocks B₁ and B₂. In their own singular vectors
the matrix is their values on a diagonal, plus the row z = (α·last entries of V₁, β·first entries
of V₂). Each block also has a null vector. One rotation gathers both their parts of z into the
first, which then counts as a value of zero; the second is the null vector of the merged block.

The squared singular values are the eigenvalues of D² + z·zᵀ, found as `eigh` does.
See `eigen/symmetric/merge.py`.
"""

from typing import Any

import numpy as np

from ..eigen.symmetric.merge import BIDIAGONAL_NORM, boundary, merge, parts_of_level, plan_division
from ..eigen.symmetric.qr_iteration import SWEEPS_PER_VALUE
from ..primitives.boundary.ordering import rank_values
from ..primitives.factor.rotations import givens, identity, place_block, rotate
from ..primitives.runtime.jit import kernel, step
from ..primitives.runtime.threads import Team, cancelled, portion, shared_with_buffers, team_within
from ..primitives.simd.lanes import EPS, Array, padded, zeros
from .bidiagonal_qr import bidiagonal_qr


@kernel
def divide_and_conquer(
    team: Team, d: Array, e: Array, order: Array, leaf: int
) -> tuple[Array, Array, bool]:
    """Turn d into the singular values and fill `order`. Return (left, right, converged)."""
    n = len(d) + 1
    left, right = zeros(padded(n, n), np.float64), zeros(padded(n, n), np.float64)
    z = zeros(right.shape[1], np.float64)
    count, unit = plan_division(d, e, n, leaf, BIDIAGONAL_NORM)
    problem, stalled = (d, e, order, left, right), zeros(1, np.bool_)
    solve_blocks(team, parts_of_level(team, n, count), team, problem, count, stalled)
    while count > 1 and not (stalled[0] or cancelled(team)):
        merge_pairs(team, parts_of_level(team, n, count // 2), team, problem, count, z)
        count //= 2
    for i in range(n - 1):
        d[i] *= unit
    return left, right, not stalled[0]


@shared_with_buffers
def solve_blocks(
    part: int, parts: int, team: Team, problem: Any, count: int, stalled: Array
) -> None:
    """The QR iteration on this part's share of the `count` blocks."""
    (d, e, order, left, right), team = problem, team_within(team, parts)
    n = len(d) + 1
    for i in range(*portion(part, parts, count, 1)):
        start, stop = boundary(n, count, i), boundary(n, count, i + 1)
        rows = slice(start, stop - 1)
        u, v = identity(stop - start), identity(stop - start)
        clear_last_column(d[rows], e[rows], v)
        if not bidiagonal_qr(team, d[rows], e[rows], u, v, EPS, SWEEPS_PER_VALUE * n, None)[1]:
            stalled[0] = True
        place_block(u, left, start)
        place_block(v, right, start)
        rank_values(order, d, start, stop - 1)


@shared_with_buffers
def merge_pairs(part: int, parts: int, team: Team, problem: Any, count: int, z: Array) -> None:
    """Merge this part's share of the `count` blocks, two by two."""
    (d, e, order, left, right), team = problem, team_within(team, parts)
    n, (first, last) = len(d) + 1, portion(part, parts, count, 2)
    for i in range(first, last, 2):
        start, middle = boundary(n, count, i), boundary(n, count, i + 1)
        stop = boundary(n, count, i + 2)
        joint, null = middle - 1, stop - 1
        for row in range(start, middle):
            z[row] = d[joint] * right[row, joint]
        for row in range(middle, stop):
            z[row] = e[joint] * right[row, middle]
        c, s, z[joint] = givens(z[joint], z[null])
        rotate(right[joint], right[null], c, s, start, stop)
        for place in range(joint, start, -1):
            order[place] = order[place - 1]
        d[joint], order[start] = 0.0, joint
        merge(team, d, z, order, (start, middle, stop), right, left)


@step
def clear_last_column(d: Array, e: Array, right: Array) -> None:
    """Chase the one entry of a block's extra column up and out, so that the block is square."""
    extra = len(d)
    bulge = e[extra - 1] if extra else 0.0
    for i in range(extra - 1, -1, -1):
        c, s, d[i] = givens(d[i], bulge)
        rotate(right[i], right[extra], c, s, 0, extra + 1)
        if i > 0:
            bulge, e[i - 1] = -s * e[i - 1], c * e[i - 1]
