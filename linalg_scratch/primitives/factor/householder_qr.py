"""The QR factorisation by Householder reflectors.

Golub and Van Loan, §5.2; Trefethen and Bau, Lecture 10.

Reflector k clears column k below the diagonal. Columns are taken a strip at a time: a strip first
receives all the earlier reflectors in blocks, which is matrix products, and only then is
factored column by column. Threads bring several strips that far at once.
"""

from typing import Any

import numpy as np

from ..runtime.jit import kernel, step
from ..runtime.threads import Team, cancelled, parts_for, run, shared
from ..simd.lanes import (
    STRIP,
    Array,
    conj,
    empty,
    padded,
    round_up,
    transpose,
    zeros,
)
from .reflectors import (
    BLOCK,
    back_transform,
    first_written,
    make_reflector,
    measure_overlaps,
    reflect_block,
    reflect_columns,
)


@kernel
def factor_qr(team: Team, a: Array, m: int, n: int, tau: Array) -> Array:
    """Fill τ. Row k of `a`, column k of A, becomes R's column k above v_k.

    Applying a block of reflectors needs zeros just above each. The entries of R that these and
    v_k's leading 1 displace are returned, as the `corners`.
    """
    parts = min(parts_for(team, m * n * len(tau) // 16), -(-n // STRIP))
    Q, corners = (a, tau, empty((len(tau), BLOCK), a.dtype)), empty((len(tau), BLOCK + 1), a.dtype)
    strips = zeros((parts if n > STRIP else 0, BLOCK + round_up(m, 4), STRIP), a.dtype)
    for left in range(0, n, STRIP):
        right, known = min(left + STRIP, n), left - left % (parts * STRIP)
        if left > 0 and not cancelled(team):
            start, count = (0, parts) if left == known else (known, 1)
            _reflect_strips(team, count, Q, (start, min(left, len(tau))), left, (m, n), strips)
        for k in range(left, min(right, len(tau))):
            if not cancelled(team):
                for i in range(first_written(k), k):
                    corners[k, k - i] = a[k, i]
                corners[k, 0], tau[k] = make_reflector(a[k], k, m, a[k])
                reflect_columns(a, a[k], conj(tau[k]), k, m, k + 1, right)
        if right < n:
            measure_overlaps(a, left, min(right, len(tau)), m, Q[2])
    return corners


@step
def write_triangle(a: Array, corners: Array, unit: float, r: Array) -> None:
    """Copy R, times `unit`, into the upper triangle of r."""
    for k in range(r.shape[1]):
        displaced = first_written(k) if k < len(corners) else len(corners)
        for i in range(displaced):
            r[i, k] = a[k, i] * unit
        for i in range(displaced, min(k + 1, len(corners))):
            r[i, k] = corners[k, k - i] * unit


@step
def exchange_corners(a: Array, corners: Array) -> None:
    """Make R whole in `a`, at the expense of the reflectors; or, the second time, the reverse."""
    for k in range(len(corners)):
        for i in range(first_written(k), k + 1):
            a[k, i], corners[k, k - i] = corners[k, k - i], a[k, i]


@shared
def _reflect_strips(
    part: int, parts: int, Q: Any, reflectors: Any, left: int, shape: Any, strips: Array
) -> None:
    """Apply this range of reflectors to a strip of columns, from `left` on, for each part."""
    (first, stop), (m, n), w, strip = reflectors, shape, strips[part, :BLOCK], strips[part, BLOCK:]
    columns, width = Q[0][left + part * STRIP :], min(STRIP, n - left - part * STRIP)
    if width > 0 and first < stop:
        transpose(columns[:, first:], 0, width, m - first, strip[first:])
        for block in range(first, stop, BLOCK):
            reflect_block(Q, block, True, strip, width, w)
        transpose(strip, first, m, width, columns)


@kernel
def solve_qr(team: Team, a: Array, q: Array, r: Array) -> None:
    """Fill Q's first columns, and the upper triangle of R, from a work array."""
    tau = zeros(min(len(q), r.shape[1]), a.dtype)
    write_triangle(a, factor_qr(team, a, len(q), r.shape[1], tau), 1.0, r)
    no_order, no_vectors = empty(0, np.int64), empty((0, 0), np.float64)
    back_transform(team, a, tau, no_order, no_vectors, no_order, q, False)


def qr_factors(work: Array, m: int, n: int, columns: int) -> tuple[Array, Array]:
    """The first `columns` of Q, at least min(m, n), and as many rows of R, of an m × n matrix."""
    q, r = np.empty((m, columns), work.dtype), np.zeros((columns, n), work.dtype)
    run(m * min(m, n) * (n + columns), solve_qr, work, q, r)
    return q, r


def complete_basis(rows: Array, count: int) -> Array:
    """Orthonormal rows, followed by as many more as make `count`."""
    if len(rows) == count:
        return rows
    work, basis = zeros(padded(len(rows), count), np.float64), np.zeros((count, rows.shape[1]))
    work[: len(rows), :count] = rows[:, :count]  # Already the first coordinates have room for them.
    q, _ = qr_factors(work, count, len(rows), count)
    basis[: len(rows)], basis[len(rows) :, :count] = rows, q.T[len(rows) :]
    return basis
