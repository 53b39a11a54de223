"""Golub and Kahan's reduction of an m × n matrix, m ≥ n, to real upper bidiagonal form, A = Q·B·Pᴴ.

Golub and Van Loan, Algorithm 5.4.2; Trefethen and Bau, Lecture 31.

Step k clears column k below the diagonal with a reflector I − τ·u·uᴴ from the left, and then
row k beyond the superdiagonal with a reflector I − σ·v·vᴴ from the right. The second leaves
column k alone, so it spoils no zero of the first.
"""

from typing import Any

from ..primitives.boundary.recording import record_reflector
from ..primitives.factor.reduction import GENERAL, begin_reduction, householder_of_column
from ..primitives.factor.reflectors import keep_reflector
from ..primitives.factor.two_sided_update import (
    householder_of_row,
    reflect_from_left,
    reflect_from_right,
)
from ..primitives.runtime.jit import kernel
from ..primitives.runtime.threads import Team
from ..primitives.simd.lanes import Array, zeros
from ..trace import LEFT_REFLECTOR, RIGHT_REFLECTOR


@kernel
def reduce_to_bidiagonal(team: Team, a: Array, m: int, n: int, P: Array, tape: Any) -> Any:
    """Return B's diagonal d, its superdiagonal e, τ and σ. Each u is left in `a`, each v in P."""
    A, u, v = begin_reduction(team, a, m, n, GENERAL)  # u and v are room for two vectors
    d, e, tau, sigma = A.d, A.e, zeros(n, a.dtype), zeros(n, a.dtype)
    for k in range(n):
        d[k], tau[k] = householder_of_column(A, k, k, u)  # clears column k below row k
        reflect_from_left(A, k, u, tau[k])  # A ← (I − τ·u·uᴴ)ᴴ·A
        record_reflector(tape, LEFT_REFLECTOR, A, u, tau[k])
        if k < n - 1:
            e[k], sigma[k] = householder_of_row(A, k, v)  # clears row k beyond the superdiagonal
            reflect_from_right(A, k, v, sigma[k])  # A ← A·(I − σ·v·vᴴ)
            keep_reflector(P, k, v)
            record_reflector(tape, RIGHT_REFLECTOR, A, v, sigma[k])
    return d, e, tau, sigma[: n - 1]
