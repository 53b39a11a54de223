"""Solving with an upper triangular R or its transpose, for many right-hand sides.

Golub and Van Loan, §3.1; Trefethen and Bau, Lecture 17.

Right-hand sides go a strip at a time, and threads share the strips. Rows go in groups, so that
nearly all of each sum is a matrix product.
"""

from typing import Any

from ..blas.products import copy_rows, multiply_stretch
from ..runtime.jit import kernel, step
from ..runtime.threads import Team, cancelled, parts_for, shared_with_buffers
from ..simd.lanes import STRIP, Array, conj, lanes, real, subtract, transpose, where, zeros

GROUP = 8
UPPER, ADJOINT, FROM_THE_RIGHT = range(3)
"""X ← R⁻¹X; X ← R⁻ᴴX; or X ← X·R⁻¹ in the lower triangle alone."""


@step
def substitute(r: Array, n: int, form: int, strip: Array, width: int, sums: Array) -> None:
    """Solve in the first n rows of a strip. R's diagonal is real. `sums` has GROUP rows."""
    t, conjugate, done = r[:n, :n] if form == UPPER else r[:n, :n].T, form == ADJOINT, 0
    while done < n:
        count = (n - done - 1) % GROUP + 1  # A short group goes first, since it has no sum.
        top, known = (n - done - count, n - done) if form == UPPER else (done, 0)
        if done:
            terms = t[top : top + GROUP, known : known + done]
            multiply_stretch(terms, conjugate, strip[known:], sums, False, 0, width)
            for k in range(top, top + count):
                subtract(strip[k], 1.0, sums[k - top], 0, width)
        substitute_block(r, form, top, count, strip, width)
        done += count


@step
def substitute_block(r: Array, form: int, top: int, count: int, x: Array, width: int) -> None:
    """Solve with a diagonal block of R, Rᴴ or Rᵀ, in the `count` rows of x from `top` on."""
    is_upper = form == UPPER
    for solved_count in range(count):
        k = top + (count - 1 - solved_count if is_upper else solved_count)
        first, reciprocal_pivot = k + 1 if is_upper else top, 1 / real(r[k, k])
        for at in lanes(x[k], 0, width):
            entry = 1.0 * x[k][at]
            for j in range(first, first + solved_count):
                factor = r[k, j] if is_upper else r[j, k]
                entry = entry - where(form == ADJOINT, conj(factor), factor) * x[j][at]
            x[k][at] = entry * reciprocal_pivot


@kernel
def solve_triangular(team: Team, r: Array, n: int, form: int, x: Array, columns: int) -> None:
    """Overwrite the first n rows of x, in this many columns."""
    parts = min(parts_for(team, n * n * columns // 2), max(1, -(-columns // STRIP)))
    _solve_strips(team, parts, team, (r, n, form), x, columns)


@shared_with_buffers
def _solve_strips(part: int, parts: int, team: Team, system: Any, x: Array, columns: int) -> None:
    r, n, form = system
    room = zeros((GROUP + n, STRIP), x.dtype)
    sums, strip = room[:GROUP], room[GROUP:]
    for left in range(part * STRIP, columns, parts * STRIP):
        if cancelled(team):
            return
        width = min(STRIP, columns - left)
        rows = left + width if form == FROM_THE_RIGHT else n
        if form == FROM_THE_RIGHT:
            transpose(x[left:], 0, width, rows, strip)
        else:
            copy_rows(x[:n], left, width, strip, 0)
        substitute(r, rows, form, strip, width, sums)
        if form == FROM_THE_RIGHT:
            transpose(strip, 0, rows, width, x[left:])
        else:
            copy_rows(strip, 0, width, x, left)
