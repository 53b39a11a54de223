"""Shrinking a tall matrix by QR before its SVD, in blocks of rows that fit the cache.

Each block is Q_i·R_i. So A is diag(Q_i) times the much shorter stack of the R_i, and has that
stack's singular values and right vectors. Its left vectors are the stack's, block by block
times Q_i. Threads take whole blocks, or share each if it has many columns. A wide matrix is taken
as its transpose.
"""

from typing import Any

import numpy as np

from .. import inputs, thresholds
from ..primitives.boundary.copying import load_columns
from ..primitives.factor.householder_qr import factor_qr, write_triangle
from ..primitives.factor.reflectors import back_transform
from ..primitives.runtime.jit import kernel, step
from ..primitives.runtime.threads import (
    WORK_FOR_A_TEAM,
    Team,
    cancelled,
    portion,
    run,
    shared_with_buffers,
    team_size,
    team_within,
    thread_limit,
)
from ..primitives.simd.lanes import Array, padded, zeros
from .pipeline import tall_shape

_SHARED_FROM = 256  # Columns.


def shorten(matrix: Array, keep: bool) -> tuple[Array, Array, Array] | None:
    """The stack of the R_i, and if they are to `keep`, the Q_i's v and τ. None if not finite."""
    m, n, threads = max(matrix.shape), min(matrix.shape), thread_limit()
    # Blocks much longer than wide, or the stack would hardly be shorter than the matrix.
    blocks = -(-m // max(thresholds.TALL_BLOCK // n, 12 * n))
    work = matrix.size * (n + 32)
    if work >= WORK_FOR_A_TEAM and n < _SHARED_FROM:
        blocks = max(1, min(-(-blocks // threads) * threads, m // (4 * n)))
    stacked, tau = np.zeros((blocks * n, n), matrix.dtype), np.empty((blocks, n), matrix.dtype)
    at_once = blocks if keep else min(blocks, threads if n < _SHARED_FROM else 1)
    v = zeros((at_once, *padded(n, -(-m // blocks))), matrix.dtype)
    units = np.zeros(blocks)
    run(work, factor_blocks, matrix, (stacked, v, tau), units)
    return (stacked, v, tau) if units.all() else None


def triangular_factor(rows: Array) -> Array:
    """The R of a finite matrix, or the matrix itself if it is no taller than wide."""
    while len(rows) > rows.shape[1]:
        rows = (shorten(inputs.for_kernel(rows), keep=False) or inputs.refuse(rows))[0]
    return rows


@step
def _parts(team: Team, tau: Array) -> int:
    return min(team_size(team), len(tau)) if tau.shape[1] < _SHARED_FROM else 1


@kernel
def factor_blocks(team: Team, matrix: Array, out: Any, units: Array) -> None:
    """Factor each block. Unless v has room for all, a part's blocks take turns in one place."""
    _factor_some(team, _parts(team, out[2]), team, matrix, out, units)


@shared_with_buffers
def _factor_some(part: int, parts: int, team: Team, matrix: Array, out: Any, units: Array) -> None:
    (m, n, wide), (stacked, v, tau), own = tall_shape(matrix), out, team_within(team, parts)
    for i in range(*portion(part, parts, len(tau), 1)):
        if cancelled(team):
            return
        top, bottom = m * i // len(tau), m * (i + 1) // len(tau)
        a = v[i if len(v) == len(tau) else part]
        for j in range(n):  # The previous block may have been one row longer.
            a[j, -(-m // len(tau)) - 1] = 0.0
        units[i] = load_columns(matrix[:, top:bottom] if wide else matrix[top:bottom], a, wide)
        corners = factor_qr(own, a, bottom - top, n, tau[i])
        write_triangle(a, corners, units[i], stacked[i * n : (i + 1) * n])


@kernel
def expand_blocks(team: Team, v: Array, tau: Array, short: Array, order: Array, out: Array) -> None:
    """Turn the left vectors of the stack, `short`, into those of the matrix."""
    _expand_some(team, _parts(team, tau), team, v, tau, short, order, out)


@shared_with_buffers
def _expand_some(
    part: int, parts: int, team: Team, v: Array, tau: Array, short: Array, order: Array, out: Array
) -> None:
    (m, n, wide), own = tall_shape(out), team_within(team, parts)
    for i in range(*portion(part, parts, len(tau), 1)):
        if cancelled(team):
            return
        top, bottom = m * i // len(tau), m * (i + 1) // len(tau)
        target = out[:, top:bottom] if wide else out[top:bottom]
        vectors = short[i * n : (i + 1) * n].T
        back_transform(own, v[i], tau[i], order[:0], vectors, order, target, wide)
