"""The implicitly shifted QR iteration on an upper bidiagonal B, with diagonal d and e above it.

Golub and Van Loan, Algorithms 8.6.1 and 8.6.2; Trefethen and Bau, Lecture 31.

One sweep does to B what a shifted QR step would do to BᵀB, without forming that product, which
would lose every singular value below √ε·‖B‖. A rotation from the right, chosen from the shift,
puts a bulge below the diagonal. A rotation from the left removes it and makes one above the
superdiagonal, and so on in turns until it leaves at the bottom. The last e then shrinks
cubically, and wherever an e is negligible the problem splits.

Subtracting a shift costs each value about ε·σ₁, which is too much for a tiny one. The sweep without
a shift subtracts nothing, and keeps the leading digits of every value (Demmel and Kahan, 1990). It
also passes through a zero on the diagonal, which would stop the bulge halfway.
"""

from typing import Any

from ..eigen.symmetric.qr_iteration import UNDERFLOW, wilkinson_shift
from ..primitives.boundary.recording import record_rotation, record_sweep, split_at
from ..primitives.factor.rotations import (
    begin_turning,
    finish_turning,
    givens,
    rotate_vectors,
    rotated,
)
from ..primitives.graded.detection import has_small_values
from ..primitives.runtime.jit import kernel, step
from ..primitives.runtime.threads import Team
from ..primitives.simd.lanes import EPS, Array, sqrt
from ..trace import BIDIAGONAL, LEFT_ROTATION, RIGHT_ROTATION


@kernel
def bidiagonal_qr(
    team: Team, d: Array, e: Array, left: Any, right: Any, tol: float, limit: int, tape: Any
) -> tuple[int, bool]:
    """Turn d into the singular values and rotate the vectors along. Return (sweeps, converged)."""
    U, L = begin_turning(team, left, len(d))  # L and R are room for one sweep's rotations
    V, R = begin_turning(team, right, len(d))
    sweeps = 0
    first, last, graded = unsolved_block(d, e, len(d) - 1, tol, tape)
    while last > 0 and sweeps < limit:
        shift = 0.0 if graded else choose_shift(d, e, first, last)
        record_sweep(tape, shift)
        if shift:
            chase_bulge(d, e, first, last, shift, L, R, tape)  # B ← LᵀBR
        else:
            sweep_without_shift(d, e, first, last, L, R, tape)
        rotate_vectors(U, L, first, last)  # U ← U·L
        rotate_vectors(V, R, first, last)  # V ← V·R
        sweeps += 1
        first, last, graded = unsolved_block(d, e, last, tol, tape)
    finish_turning(U)
    finish_turning(V)
    make_nonnegative(d, left)
    return sweeps, last <= 0


@step
def chase_bulge(
    d: Array, e: Array, first: int, last: int, shift: float, L: Array, R: Array, tape: Any
) -> None:
    """One sweep over the rows `first` to `last`. Each rotation takes (x, bulge) to (r, 0)."""
    x, bulge = d[first] - shift * (shift / d[first]), e[first]  # column 1 of BᵀB − shift²·I, over d
    for k in range(first, last):
        c, s, r = givens(x, bulge)  # from the right, on columns k and k + 1
        R[k, 0], R[k, 1] = c, s
        if k > first:
            e[k - 1] = r
        d[k], e[k] = rotated(c, s, d[k], e[k])  # (c·d + s·e, c·e − s·d)
        below, d[k + 1] = s * d[k + 1], c * d[k + 1]  # the bulge is now below the diagonal
        record_rotation(tape, RIGHT_ROTATION, d, e, k, (c, s, bulge), below)
        bulge = clear_below(d, e, k, last, below, L, tape)
        x = e[k]


@step
def clear_below(d: Array, e: Array, k: int, last: int, below: float, L: Array, tape: Any) -> float:
    """Rotate rows k and k + 1 to remove the bulge below d[k]. Return the new one, beside e[k]."""
    c, s, d[k] = givens(d[k], below)
    L[k, 0], L[k, 1] = c, s
    e[k], d[k + 1] = rotated(c, s, e[k], d[k + 1])
    bulge = 0.0
    if k + 1 < last:
        bulge, e[k + 1] = s * e[k + 1], c * e[k + 1]
    record_rotation(tape, LEFT_ROTATION, d, e, k, (c, s, below), bulge)
    return bulge


@step
def sweep_without_shift(
    d: Array, e: Array, first: int, last: int, L: Array, R: Array, tape: Any
) -> None:
    """`chase_bulge` for a shift of zero, in which nothing can cancel.

    Rows k − 1 and k are parallel in columns k and k + 1. So row k gives the rotation, even when the
    other has vanished, and e[k] becomes exactly zero.
    """
    bulge = e[first]
    for k in range(first, last):
        c, s, r = givens(d[k], e[k])
        R[k, 0], R[k, 1] = c, s
        if k > first:
            e[k - 1] = c * e[k - 1] + s * bulge
        d[k], e[k] = r, 0.0
        below, d[k + 1] = s * d[k + 1], c * d[k + 1]
        record_rotation(tape, RIGHT_ROTATION, d, e, k, (c, s, bulge), below)
        bulge = clear_below(d, e, k, last, below, L, tape)


@step
def choose_shift(d: Array, e: Array, first: int, last: int) -> float:
    """The square root of Wilkinson's shift for BᵀB, from entries scaled so that none overflows."""
    scale = 1 / abs(d[last])
    outer = e[last - 2] * scale if last - 1 > first else 0.0
    inner, beside = d[last - 1] * scale, e[last - 1] * scale
    above, corner = inner * inner + outer * outer, 1 + beside * beside
    above = corner if abs(above - corner) < 16 * EPS * corner else above  # A tie takes the smaller.
    square = wilkinson_shift(above, corner, inner * beside)
    return float(sqrt(abs(square)) * abs(d[last]))


@step
def unsolved_block(d: Array, e: Array, last: int, tol: float, tape: Any) -> tuple[int, int, bool]:
    """The lowest block that does not split: its first and last row, and whether it is graded.

    Graded means that a shift, with its error of ε·σ_max, would cost σ_min too many digits.
    1 / `inverse` estimates the smallest singular value of the rows from `first` down. Dropping an
    entry above them that is δ of that changes every value by at most δ of itself. A shift is only
    good to a few roundings, so δ is 4·tol, or a cluster would never split.
    """
    first, largest = last, float(abs(d[last])) if last > 0 else 0.0
    inverse = largest_inverse = 1 / (largest + UNDERFLOW)
    while first > 0:
        beside, above = float(abs(e[first - 1])), float(abs(d[first - 1]))
        if beside * inverse > 4 * tol and beside > UNDERFLOW:
            first, inverse = first - 1, (1 + beside * inverse) * (1 / (above + UNDERFLOW))
            largest_inverse, largest = max(largest_inverse, inverse), max(largest, above, beside)
        else:
            split_at(tape, BIDIAGONAL, d, e, first - 1)  # e[first - 1] = 0
            if first < last:
                break
            first = last = last - 1
            largest = above
            inverse = largest_inverse = 1 / (above + UNDERFLOW)
    return first, last, has_small_values(1 / largest_inverse, largest, last - first)


@step
def make_nonnegative(d: Array, left: Array | None) -> None:
    """Move the signs of the diagonal into the left vectors, which lie in rows."""
    for i in range(len(d)):
        if left is not None:
            if d[i] < 0:
                for j in range(len(d)):
                    left[i, j] = -left[i, j]
        d[i] = abs(d[i])
