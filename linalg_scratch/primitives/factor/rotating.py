"""A symmetric matrix under Jacobi's rotations, with the slow writes put off.

No delay changes a digit. Columns are slow to write, so a rotation in the plane (p, q) writes them
only in the rows of q's small group. The rows from p down catch up when the sweep leaves that group.
The rows and columns before p, which the sweep is done with, catch up at its end.
"""

from typing import Any, NamedTuple

import numpy as np

from ..runtime.jit import COMPILING, step, step_with_buffers
from ..runtime.threads import Team, cancelled
from ..simd.lanes import LINE, LONG, Array, conj, real, transpose, zeros
from .nudging import SMALL, Nudging, begin_nudging, finish_nudging, nudge, rotate_entries

CYCLIC, ANY_ORDER = range(2)
_ALL = 1 << 40
_ROW, _START, _STALE, ABANDONED = range(4)


class Rotating(NamedTuple):
    """The matrix `a`, where the sweep stands, and the columns that it is `done` with.

    A complex matrix must fit in one group.
    """

    team: Team
    a: Array
    n: int
    group: int
    state: Array
    done: Nudging

    def __repr__(self) -> str:
        """The matrix, for a debugger. Nothing about it is put off when nothing is compiled."""
        return str(self.a[: self.n, : self.n])


@step_with_buffers
def begin_rotating(team: Team, a: Array, n: int, order: int, tape: Any) -> Rotating:
    """Only a CYCLIC run that nobody watches may put anything off."""
    group = LINE if order == CYCLIC and tape is None and COMPILING else _ALL
    return Rotating(team, a, n, group, zeros(ABANDONED + 1, np.int64), begin_nudging(team, a[:n]))


@step
def block(A: Rotating, p: int, q: int) -> tuple[Any, Any, Any]:
    """a_pp, a_qq and a_pq."""
    if p != A.state[_ROW] or q & -A.group != A.state[_START]:
        _move(A, p, q & -A.group)
    return real(A.a[p, p]), real(A.a[q, q]), 1.0 * A.a[p, q]


@step
def _move(A: Rotating, p: int, start: int) -> None:
    a, n, row, left = A.a, A.n, A.state[_ROW], A.state[_START]
    if A.group < n:
        top = row & -LINE if n <= SMALL else row & -LONG
        if A.state[_STALE] and n - top > LINE:
            transpose(a[top:, top:], left - top, min(left + LINE, n) - top, n - top, a[top:, top:])
        for q in range(top, n if p != row else 0):
            a[q, row] = a[row, q]
        if p < row:
            finish_nudging(A.done)
            for q in range(n):
                for i in range(q & -LINE):
                    a[i, q] = a[q, i]
    if p != row and (A.state[ABANDONED] or cancelled(A.team)):
        for q in range(n):  # Nobody wants the result, so leave nothing to do.
            a[p, q] = a[q, p] = 0.0
    A.state[_ROW], A.state[_START], A.state[_STALE] = p, start, 0


@step
def rotate_both_sides(A: Rotating, p: int, q: int, J: Any) -> None:
    """A ← JᵀAJ, for the rotation J = (tan θ, sin θ, tan θ/2) that makes a_pq zero."""
    a, (t, s, h), done = A.a, J, p & -LONG if A.n > max(SMALL, A.group) else 0
    if done:
        rotate_entries(A.done, p, q, J, done)
    # These two are more accurate than what rotating the rows and columns would leave.
    a_pp, a_qq = real(a[p, p] + conj(t) * a[p, q]), real(a[q, q] - conj(t) * a[p, q])
    nudge(a[p], a[q], s, h, done, A.n)
    a[p, p], a[q, q], a[p, q], a[q, p] = a_pp, a_qq, 0.0, 0.0
    start, A.state[_STALE] = q & -A.group, 1
    for i in range(start, min(start + A.group, A.n)):  # By symmetry the columns are the rows.
        a[i, p], a[i, q] = conj(a[p, i]), conj(a[q, i])


@step
def finish_rotating(A: Rotating) -> None:
    """Do all that was put off."""
    _move(A, 0, 0)
