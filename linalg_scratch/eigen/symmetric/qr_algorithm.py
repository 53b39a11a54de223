"""The symmetric QR algorithm by name: Householder's reduction, then the implicit QR iteration.

Golub and Van Loan, Algorithm 8.3.3; Trefethen and Bau, Lectures 26 and 29.

The two phases are in `tridiagonal.py` and `qr_iteration.py`. `eigh` runs the same kernels.
A graded matrix is sorted first, largest row first, to keep its small values. A trace keeps the rows
in their given order, as the book does, and the small values are then recovered after its last step.
"""

import numpy as np
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.boundary.loading import TRIANGLE, load
from ...primitives.factor.reflectors import back_transform
from ...primitives.factor.rotations import identity
from ...primitives.graded.detection import (
    is_symmetric_graded,
    is_tridiagonal,
    may_lose_small_values,
)
from ...primitives.graded.growth import has_tridiagonal_growth
from ...primitives.graded.sorting import sort_symmetric
from ...primitives.runtime.jit import interruptible
from ...primitives.runtime.threads import run
from ...results import EigenRun
from ...trace import require_room
from .graded import copy_if_steep, has_inaccurate_values
from .methods import recover_job_values
from .qr_iteration import RAYLEIGH, SWEEPS_PER_VALUE, UNSHIFTED, WILKINSON, qr_iterate
from .tridiagonal import reduce_to_tridiagonal

_RULES = {"wilkinson": WILKINSON, "rayleigh": RAYLEIGH, None: UNSHIFTED}
_UNSHIFTED_SWEEPS = 100_000
_WHY_IT_STALLS = {
    "wilkinson": "",
    "rayleigh": ": the Rayleigh shift stalls halfway between two eigenvalues; Wilkinson's does not",
    None: ": without a shift, eigenvalues of nearly equal magnitude separate slowly or never",
}


def qr_eigh(
    a: ArrayLike,
    *,
    shift: str | None = "wilkinson",
    max_iter: int | None = None,
    trace: bool | int = False,
) -> EigenRun:
    """All eigenvalues (ascending) and eigenvectors of a real symmetric matrix, by the QR algorithm.

    Args:
        a: The matrix.
        shift: "wilkinson", "rayleigh" (the last diagonal entry), or None.
        max_iter: The most QR sweeps. The default is 30·n, or 100,000 without a shift.
        trace: True records every reflector, rotation and split; a number records that many.

    Raises:
        LinAlgError: The matrix is not real, finite, square and symmetric.
        ConvergenceError: The sweeps ran out.
    """
    job, work = load(a, "qr_eigh", TRIANGLE, trace, complex_in="eigh")
    inputs.choice("shift", shift, _RULES)
    n, tape = job.shape[0], job.tape
    limit = inputs.limit("max_iter", max_iter, SWEEPS_PER_VALUE * n if shift else _UNSHIFTED_SWEEPS)

    sorted_rows = None
    if not (trace or is_tridiagonal(work, n)) and is_symmetric_graded(work, n):
        sorted_rows = interruptible(sort_symmetric)(work, n, False)
    d, e, tau = run(n**3, reduce_to_tridiagonal, work, n, tape)
    require_room(tape)
    if sorted_rows is not None:
        has_growth = has_tridiagonal_growth(d, e, work, sorted_rows.scales)
        steep_band = copy_if_steep(d, e)

    rotated, rows = identity(n), np.empty((n, n))
    cost = 4 * n**3 if shift else max(n, 10) ** 2 * limit
    sweeps, converged = run(cost, qr_iterate, d, e, rotated, _RULES[shift], limit, tape)
    order = d.argsort(kind="stable")
    row_order = sorted_rows.order if sorted_rows else order[:0]
    run(n**3, back_transform, work, tau, row_order, rotated, order, rows, True)
    values, vectors = d[order], rows.T

    if sorted_rows is None:
        needs_recovery = may_lose_small_values(job.matrix, values)
    else:
        needs_recovery = has_growth or has_inaccurate_values(steep_band, d, order)
    if converged and needs_recovery:
        recover_job_values(job, (values, vectors), "qr")
    error_message = f"QR did not converge in {sweeps} sweeps{_WHY_IT_STALLS[shift]}"
    return job.eigenpairs(
        values,
        vectors.T,
        None,
        iterations=sweeps,
        options={"shift": shift},
        trouble="" if converged else error_message,
    )
