"""Householder reflectors H = I − τ·v·vᴴ: making one, and applying many in blocks.

Golub and Van Loan, §5.1; Trefethen and Bau, Lecture 10.

A set of reflectors is an array with v_k in row k, zeros included, and an array of the τ_k.
It stands for Q = H_0·H_1·…, and v_k is zero before entry k.
"""

from typing import Any

import numpy as np

from ..blas.products import copy_rows, multiply_stretch
from ..runtime.jit import kernel, step, step_with_buffers
from ..runtime.threads import Team, cancelled, parts_for, run, shared, shared_with_buffers
from ..simd.lanes import (
    STRIP,
    TINY,
    Array,
    binade,
    conj,
    copy,
    copysign,
    dot_four,
    empty,
    lanes,
    magnitude,
    positions,
    real,
    round_up,
    sqrt,
    squared,
    subtract,
    total,
    where,
    wide_lanes,
    zeros,
)

BLOCK = 16
"""Reflectors applied together."""


@step
def make_reflector(x: Array, first: int, n: int, v: Array) -> tuple[float, Any]:
    """Write the v for which Hᴴ takes x[first:n] to (β, 0, …, 0), and return (β, τ). v may be x.

    β is real even for complex x, and v[first] = 1.
    """
    squares = 0.0
    for at in lanes(x, first, n):
        squares += where(positions(at) > first, squared(x[at]), 0.0)
    beta, tau, scale = reflector_numbers(x[first], total(squares))
    for at in lanes(x, first_written(first), n):
        index = positions(at)
        v[at] = where(index > first, x[at] * scale, where(index == first, 1.0, 0.0))
    return beta, tau


@step
def first_written(first: int) -> int:
    """Where a reflector's zeros begin: with the block that it may be applied in."""
    return (first - 1) & -BLOCK if first else 0


@step
def reflector_numbers(alpha: Any, tail: float) -> tuple[float, Any, Any]:
    """β, τ and the factor from x to v, given x's first entry and the sum of the others' squares.

    The sign of β is opposite to that of α, so that α − β does not cancel.
    """
    beta, tau, scale = real(alpha), 0 * alpha, 0 * alpha
    if tail + squared(alpha - beta) > TINY:
        beta = -copysign(sqrt(squared(alpha) + tail), beta + 0.0)  # −0 counts as 0.
        tau, scale = (beta - alpha) / beta, 1 / (alpha - beta)
    return beta, tau, scale


@step
def short_reflector(x: Any, y: Any, z: Any) -> tuple[float, Any]:
    """β, and the reflector (v₁, v₂, τ) of three numbers, however small they are."""
    unit = 1.0
    if squared(y) + squared(z) < 2.0**-800:
        unit = binade(max(magnitude(x), magnitude(y), magnitude(z), 2.0**-1000))
        x, y, z = x / unit, y / unit, z / unit
    beta, tau, scale = reflector_numbers(x, squared(y) + squared(z))
    return beta * unit, (y * scale, z * scale, tau)


@step
def reflect_columns(a: Array, v: Array, tau: Any, top: int, m: int, start: int, stop: int) -> None:
    """Apply I − τ·v·vᴴ, which changes the rows top:m, to the columns start:stop."""
    for group in range(start & -4, stop, 4):
        dots = dot_four(v, a, group, top, m, True)
        for j in range(max(group, start), min(group + 4, stop)):
            subtract(a[j], tau * dots[j - group], v, top, m)


@step
def keep_reflector(reflectors: Array, k: int, v: Array) -> None:
    """Make v reflector k of a set, unless `reflectors` has no rows."""
    if len(reflectors):
        copy(v, reflectors[k], k, reflectors.shape[1])


@step
def measure_overlaps(v: Array, first: int, last: int, n: int, overlaps: Array) -> None:
    """overlaps[i, j] = v_iᴴ·v_j for i in first:last and each later j of i's block."""
    for i in range(first, last):
        block = i & -BLOCK
        for j in range((i + 1) & -4, min(block + BLOCK, last), 4):
            row = overlaps[i][j - block :]
            row[0], row[1], row[2], row[3] = dot_four(v[i], v, j, i, n, True)


@step
def reflect_block(Q: Any, block: int, adjoint: bool, strip: Array, width: int, w: Array) -> None:
    """Multiply `width` columns Z of a strip by the reflectors from `block` on, or by the adjoint.

    Together they add V·W to Z. Row i of W is −τ_i·v_iᴴ times Z as it stands when H_i's turn
    comes, which follows from VᴴZ and the overlaps without touching Z in between.
    """
    v, tau, overlaps = Q
    count, n = min(BLOCK, len(tau) - block), len(strip)
    if _are_identities(tau[block : block + count]):
        return
    rows = v[block : block + round_up(count, 4), block:n]
    multiply_stretch(rows, True, strip[block:], w, False, 0, width)
    for turn in range(count):
        i = turn if adjoint else count - 1 - turn
        factor = -(conj(tau[block + i]) if adjoint else tau[block + i])
        for at in wide_lanes(w[i], 0, width):
            w[i][at] = added = factor * w[i][at]
            for j in range(i + 1 if adjoint else 0, count if adjoint else i):
                overlap = conj(overlaps[block + i, j]) if adjoint else overlaps[block + j, i]
                w[j][at] += overlap * added
    multiply_stretch(rows[:count].T, False, w, strip[block:], True, 0, width)


@step
def _are_identities(tau: Array) -> bool:
    all_zero = True
    for i in range(len(tau)):
        all_zero &= tau[i] == 0
    return all_zero


@kernel
def back_transform(
    team: Team,
    v: Array,
    tau: Array,
    row_order: Array,
    vectors: Array,
    order: Array,
    out: Array,
    as_rows: bool,
) -> None:
    """Set column i of `out` to Q·vectors[order[i]], or with `as_rows`, row i to its conjugate.

    The vectors have len(order) entries, and are continued with zeros. Further columns of `out`
    receive Q's own, which complete the orthonormal basis. Unless `row_order` is empty, entry j of
    each result is written at the index row_order[j].
    """
    count, n = (out.shape[0], out.shape[1]) if as_rows else (out.shape[1], out.shape[0])
    Q = v, tau, _compute_overlaps(team, v, len(tau), n)
    parts = parts_for(team, count * len(tau) * n)
    _transform_strips(team, parts, team, Q, (vectors, order, row_order), out, as_rows)


@kernel
def apply_reflectors(team: Team, v: Array, tau: Array, adjoint: bool, matrix: Array) -> None:
    """Overwrite `matrix` with Q·matrix, or with Qᴴ·matrix if `adjoint`."""
    Q = v, tau, _compute_overlaps(team, v, len(tau), len(matrix))
    _apply_to_strips(team, parts_for(team, matrix.size * len(tau)), team, Q, adjoint, matrix)


def orthogonal_factor(v: Array, tau: Array, length: int, columns: int) -> Array:
    """The first columns of Q."""
    q = np.empty((length, columns), v.dtype)
    no_order, no_vectors = np.arange(0), np.empty((0, 0))
    run(q.size * len(tau), back_transform, v, tau, no_order, no_vectors, no_order, q, False)
    return q


@step_with_buffers
def _compute_overlaps(team: Team, v: Array, count: int, n: int) -> Array:
    overlaps = empty((count, BLOCK), v.dtype)
    _measure_blocks(team, parts_for(team, 8 * count * n), v, n, overlaps)
    return overlaps


@shared
def _measure_blocks(part: int, parts: int, v: Array, n: int, overlaps: Array) -> None:
    for block in range(part * BLOCK, len(overlaps), parts * BLOCK):
        measure_overlaps(v, block, min(block + BLOCK, len(overlaps)), n, overlaps)


@shared_with_buffers
def _transform_strips(
    part: int, parts: int, team: Team, Q: Any, given: Any, out: Array, as_rows: bool
) -> None:
    (v, tau, _), (vectors, order, row_order) = Q, given
    count, n = (out.shape[0], out.shape[1]) if as_rows else (out.shape[1], out.shape[0])
    room = empty((BLOCK + round_up(n, 4), STRIP), v.dtype)
    w, strip = room[:BLOCK], room[BLOCK:]
    # Strips take turns, since they differ in cost.
    for left in range(part * STRIP, count, parts * STRIP):
        if cancelled(team):
            return
        width = min(STRIP, count - left)
        for i in range(len(strip)):
            for at in wide_lanes(strip[i], 0, width):
                strip[i][at] = 0.0
        # The reflectors that begin below a strip's last nonzero row leave it as it is.
        nonzero_length = 0
        for j in range(width):
            if left + j < len(order):
                vector, length = vectors[order[left + j]], len(order)
                while length > 0 and vector[length - 1] == 0:
                    length -= 1
                for i in range(length):
                    strip[i, j] = vector[i]
            else:
                strip[left + j, j], length = 1.0, left + j + 1
            nonzero_length = max(length, nonzero_length)
        for block in range((min(nonzero_length, len(tau)) - 1) & -BLOCK, -1, -BLOCK):
            reflect_block(Q, block, False, strip, width, w)
        write_strip(strip, width, row_order, out, left, as_rows)


@shared_with_buffers
def _apply_to_strips(
    part: int, parts: int, team: Team, Q: tuple[Array, Array, Array], adjoint: bool, matrix: Array
) -> None:
    workspace = zeros((BLOCK + round_up(len(matrix), 4), STRIP), matrix.dtype)
    w, strip = workspace[:BLOCK], workspace[BLOCK:]
    last_block = (len(Q[1]) - 1) & -BLOCK
    for left in range(part * STRIP, matrix.shape[1], parts * STRIP):
        if cancelled(team):
            return
        width = min(STRIP, matrix.shape[1] - left)
        copy_rows(matrix, left, width, strip, 0)
        for block in range(0, last_block + 1, BLOCK):
            reflect_block(Q, block if adjoint else last_block - block, adjoint, strip, width, w)
        copy_rows(strip[: len(matrix)], 0, width, matrix, left)


@step
def write_strip(
    strip: Array, width: int, row_order: Array, out: Array, left: int, as_rows: bool
) -> None:
    """Copy a strip's first columns to those of `out` from `left` on, or conjugated to its rows."""
    is_permuted = len(row_order) > 0
    if as_rows:
        for j in range(width):
            row = out[left + j]
            for i in range(len(row)):
                # Adding zero turns −0 into 0.
                row[row_order[i] if is_permuted else i] = conj(strip[i, j]) + 0.0
    else:
        for i in range(len(out)):
            row = out[row_order[i] if is_permuted else i][left:]
            for j in range(width):
                row[j] = strip[i, j] + 0.0
