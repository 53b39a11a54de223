"""The product with a symmetric `Reduction` and its rank-two update, in one pass over a triangle."""

from typing import Any

from ..runtime.jit import step, step_with_buffers
from ..runtime.threads import cancelled, shared
from ..simd.lanes import (
    STRIP,
    WIDTH,
    Array,
    clear,
    conj,
    dot,
    in_lanes,
    lanes,
    positions,
    span,
    subtract,
    total,
    where,
    zeros,
)
from .backlog import add_product
from .reduction import Reduction, parts_of_pass, wait_longer


@step
def multiply_rest(A: Reduction, first: int, tau: Any, x: Array, out: Array) -> None:
    """out = τ·A·x, in the rows and columns from `first` on."""
    n, sums = A.n, A.sums
    parts = parts_of_pass(A.team, n - first, n - first)
    if wait_longer(A, first):
        if tau != 0 and not cancelled(A.team):
            _update_and_multiply(A.team, parts, A.a, first, n, None, A.backlog, x, sums)
    elif (tau != 0 or A.owed[0]) and not cancelled(A.team):
        _update_and_multiply(A.team, parts, A.a, first, n, (A.u, A.z), None, x, sums)
    A.owed[0] = tau != 0
    for at in lanes(out, first - 1, n):
        product = sums[0][at]
        for part in range(1, parts):
            product = product + sums[part][at]
        out[at] = where(positions(at) >= first, tau * product, 0.0)


@step
def subtract_rank_two(A: Reduction, first: int, v: Array, w: Array) -> None:
    """A −= v·wᴴ + w·vᴴ, in the rows and columns from `first` on."""
    A.corner[0] = A.corner[1] = first
    for at in lanes(v, first - 1, A.n):
        A.u[at], A.z[at] = v[at], w[at]


@step_with_buffers
def reflect_symmetric(a: Array, n: int, v: Array, tau: complex) -> None:
    """A ← HᴴAH at once, for H = I − τ·v·vᴴ and a matrix that is stored as its lower triangle."""
    w = zeros(len(v), a.dtype)
    for j in range(0, n, 4):
        visit_four_columns(a, j, j, n, None, v, w)  # w = A·v
    for at in lanes(w, 0, n):
        w[at] = tau * w[at]
    subtract(w, tau * dot(w, v, 0, n) / 2, v, 0, n)
    for j in range(0, n, 4):
        visit_four_columns(a, j, j, n, (v, w), None, w)  # A −= v·wᴴ + w·vᴴ


@shared
def _update_and_multiply(
    part: int, parts: int, a: Array, first: int, n: int, update: Any, B: Any, u: Array, sums: Array
) -> None:
    """This part's share of A·u from `first` on, after an `update` (v, w) or with a backlog B."""
    y = sums[part]
    clear(y, first - 1, n)
    if B is not None:
        add_product(B, part, parts, 1.0, u, first, y)
    low, high = first // 4, (n - 1) // 4
    for count in range(high - low + 1):
        # Alternate passes run backwards, and so begin with what is still in the cache.
        j = 4 * (high - count if first & 1 else low + count)
        if parts == 1 or j // STRIP % parts == part:
            visit_four_columns(a, j, j, n, update, u, y)


@step
def visit_four_columns(
    a: Array, j: int, top: int, bottom: int, update: Any, u: Any, y: Array
) -> None:
    """A −= v·wᴴ + w·vᴴ for any `update` (v, w), and then y += A·u for any u, in these rows.

    An entry a_ij below the diagonal serves twice: in y_i as itself, and in y_j as its mirror
    image. With four columns at a time, v, w, u and y are read once for all four.
    """
    a0, a1, a2, a3 = a[j], a[j + 1], a[j + 2], a[j + 3]
    if update is not None:
        v, w = update
        v0, v1, v2, v3 = conj(v[j]), conj(v[j + 1]), conj(v[j + 2]), conj(v[j + 3])
        w0, w1, w2, w3 = conj(w[j]), conj(w[j + 1]), conj(w[j + 2]), conj(w[j + 3])
    if u is not None:
        u0, u1, u2, u3 = u[j], u[j + 1], u[j + 2], u[j + 3]
        dot0 = dot1 = dot2 = dot3 = 0.0
        diagonal = span(j & -WIDTH)  # It is stored whole, so it must serve only once.
        before = 1.0 * y[diagonal]
    for at in lanes(y, top, bottom):
        x0, x1, x2, x3 = a0[at], a1[at], a2[at], a3[at]
        if update is not None:
            v_i, w_i = v[at], w[at]
            x0, x1 = x0 - v_i * w0 - w_i * v0, x1 - v_i * w1 - w_i * v1
            x2, x3 = x2 - v_i * w2 - w_i * v2, x3 - v_i * w3 - w_i * v3
            a0[at], a1[at], a2[at], a3[at] = x0, x1, x2, x3
        if u is not None:
            u_i = u[at]
            y[at] = y[at] + x0 * u0 + x1 * u1 + x2 * u2 + x3 * u3
            dot0, dot1 = dot0 + conj(x0) * u_i, dot1 + conj(x1) * u_i
            dot2, dot3 = dot2 + conj(x2) * u_i, dot3 + conj(x3) * u_i
    if u is not None:
        dots = total(dot0), total(dot1), total(dot2), total(dot3)
        y[diagonal] = before + in_lanes(diagonal, j, dots)
