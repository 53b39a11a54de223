"""The Cholesky factorisation C = RᴴR, which also tests whether C is positive definite.

Golub and Van Loan, §4.2; Trefethen and Bau, Lecture 23.
"""

import numpy as np

from ..blas.products import copy_rows, multiply_stretch
from ..blas.vectors import RANDOM_MODULUS, get_next_random
from ..runtime.jit import kernel, step
from ..runtime.threads import Team, cancelled, run
from ..simd.lanes import (
    EPS,
    STRIP,
    Array,
    clear,
    conj,
    lanes,
    real,
    round_up,
    sqrt,
    squared,
    subtract,
    total,
    where,
    zeros,
)
from .triangular import ADJOINT, substitute

# The input has an error of one rounding, and the factorization adds about √n. This is the margin.
_SINGULAR_ROUNDINGS = 4


def cholesky(c: Array) -> Array | None:
    """The upper triangular R, or None if a pivot is not positive."""
    n = len(c)
    r = zeros((n, round_up(n, 8) | 8), c.dtype)
    r[:, :n] = c
    return np.triu(r[:, :n]) if run(n**3 // 6, factor_cholesky, r, n) == n else None


@kernel
def factor_cholesky(team: Team, r: Array, n: int) -> int:
    """Overwrite C's upper triangle with R. Return the number of leading pivots that are positive.

    Above the diagonal, a strip of R's columns X solves R₁₁ᴴ·X = C₁₂. Then C₂₂ − XᴴX is factored.
    """
    room = zeros((STRIP + round_up(n, 4), STRIP), r.dtype)
    sums, strip = room[:STRIP], room[STRIP:]
    for left in range(0, n, STRIP):
        if cancelled(team):
            return 0
        width, block = min(STRIP, n - left), strip[left:]
        copy_rows(r[: left + width], left, width, strip, 0)
        substitute(r, left, ADJOINT, strip, width, sums)
        multiply_stretch(strip[:left, : round_up(width, 4)].T, True, strip, sums, False, 0, width)
        for k in range(width):
            subtract(block[k], 1.0, sums[k], k, width)
        factor_block(block, width)
        for k in range(width):
            if not real(block[k, k]) > 0:
                return left + k
        copy_rows(strip[: left + width], 0, width, r, left)
    return n


@step
def factor_block(block: Array, n: int) -> None:
    """The unblocked factorization. A pivot that is not positive leaves 0 or NaN on the diagonal."""
    for k in range(n):
        for i in range(k):
            subtract(block[k], conj(block[i, k]), block[i], k, n)
        pivot = sqrt(real(block[k, k]))
        reciprocal_pivot = 1 / pivot
        for j in range(n):
            block[k, j] = block[k, j] * reciprocal_pivot if j > k else 0.0
        block[k, k] = pivot


@step
def is_nearly_singular(r: Array, n: int, workspace: Array, precision: float) -> bool:
    """Whether RᴴR, scaled to a unit diagonal, has an eigenvalue within its rounding errors of 0.

    The scaling makes the test independent of the units of the rows. The estimate of the eigenvalue
    is one step of inverse iteration, and is never too small. `workspace` has two rows like R's.
    """
    x, diagonal = workspace[0], workspace[1]
    clear(diagonal, 0, n)
    for k in range(n):
        for at in lanes(diagonal, k, n):
            diagonal[at] += squared(r[k][at])
    random_number = 1
    for k in range(n):
        diagonal[k] = sqrt(real(diagonal[k]))
        random_number = get_next_random(random_number)
        x[k] = diagonal[k] * (random_number / RANDOM_MODULUS - 0.5)

    start_square = end_square = 0.0
    for k in range(n):  # x ← R⁻ᴴ·x
        entry = x[k] / real(r[k, k])
        for at in lanes(x, k, n):
            x[at] = x[at] - conj(r[k][at]) * entry
        x[k], start_square = entry, start_square + squared(entry)
    for k in range(n - 1, -1, -1):  # x ← R⁻¹·x
        entry, x[k], sums = 1.0 * x[k], 0.0, 0.0
        for at in lanes(x, k, n):
            sums += r[k][at] * x[at]
        x[k] = (entry - total(sums)) / real(r[k, k])
        end_square += squared(x[k] * diagonal[k])

    tolerance = _SINGULAR_ROUNDINGS * (precision + sqrt(float(n)) * EPS)
    return where(start_square > tolerance * end_square, 0.0, 1.0) != 0  # NaN counts as singular.
