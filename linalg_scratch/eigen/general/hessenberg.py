"""Householder's reduction of any square matrix to upper Hessenberg form, A = Q·H·Qᴴ.

Golub and Van Loan, Algorithm 7.4.2; Trefethen and Bau, Algorithm 26.1.

Step k takes the reflector that clears column k below its subdiagonal. It leaves the rows up to k
alone, so from the right it leaves the columns up to k alone, and spoils no zero.
"""

from typing import Any

from ...primitives.boundary.recording_schur import record_hessenberg
from ...primitives.factor.reflectors import keep_reflector
from ...primitives.factor.similarity_update import (
    begin_transforming,
    clear_column,
    reflect_both_sides,
    update_column,
)
from ...primitives.runtime.jit import kernel
from ...primitives.runtime.threads import Team
from ...primitives.simd.lanes import Array, zeros


@kernel
def reduce_to_hessenberg(team: Team, a: Array, n: int, Q: Array, tape: Any) -> Array:
    """Turn `a` into H, and return each τ. Each v goes in Q, unless that has no rows."""
    A, v = begin_transforming(team, a, n)  # v is room for a vector
    tau = zeros(max(n - 1, 0), a.dtype)
    for k in range(n - 1):
        tau[k] = clear_column(A, k, v)  # clears A[k + 2:, k] by P = I − τ·v·vᴴ
        reflect_both_sides(A, k + 1, v, tau[k])  # A ← PᴴAP
        keep_reflector(Q, k, v)
        record_hessenberg(tape, A, k, v, tau[k])
    if n:
        update_column(A, n - 1)
    return tau
