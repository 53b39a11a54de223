"""The Golub-Kahan SVD: a finite reduction to bidiagonal form, then an iteration on that.

Golub and Van Loan, Algorithm 8.6.2; Trefethen and Bau, Lecture 31.

1. Reflectors from both sides give A = Q·B·Pᵀ with B upper bidiagonal (`bidiagonal.py`).
2. Rotations from both sides give B = L·Σ·Rᵀ with Σ diagonal (`bidiagonal_qr.py`).
3. So U = Q·L and V = P·R.

Every step is orthogonal and works on A itself. The eigenvalues of AᵀA would be the σ² too, but
rounding that product erases each σ below 10⁻⁸·σ₁, where this finds them down to 10⁻¹⁶·σ₁,
and further if the matrix is graded from large to small. So a graded matrix is sorted first. A trace
keeps the given order, as the book does, and the small values are recovered after its last step.
"""

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..eigen.symmetric.qr_iteration import SWEEPS_PER_VALUE
from ..primitives.boundary.loading import TALL, load
from ..primitives.boundary.status import raise_for_status
from ..primitives.factor.reflectors import back_transform
from ..primitives.factor.rotations import identity
from ..primitives.graded.detection import is_bidiagonal, is_general_graded, may_lose_small_values
from ..primitives.graded.growth import has_bidiagonal_growth
from ..primitives.graded.sorting import sort_general
from ..primitives.runtime.jit import interruptible
from ..primitives.runtime.threads import run
from ..primitives.simd.lanes import EPS, padded, zeros
from ..results import SVDRun
from ..trace import require_room
from .bidiagonal import reduce_to_bidiagonal
from .bidiagonal_qr import bidiagonal_qr
from .methods import recover_small_values


def golub_kahan_svd(
    a: ArrayLike,
    *,
    full_matrices: bool = False,
    tol: float | None = None,
    max_iter: int | None = None,
    trace: bool | int = False,
) -> SVDRun:
    """The singular value decomposition A = U·diag(S)·Vh of a real matrix, with S descending.

    Args:
        a: The matrix. If it is wide, the algorithm and its trace work on the transpose.
        full_matrices: Whether U and Vh are square. Otherwise they hold min(m, n) vectors.
        tol: A superdiagonal entry is dropped once that changes no singular value by more than
            about tol of itself. The default is 2⁻⁵².
        max_iter: The most QR sweeps. The default is 30·min(m, n).
        trace: True records every reflector, rotation and split; a number records that many.

    Raises:
        LinAlgError: The matrix is not real and finite.
        ConvergenceError: The sweeps ran out.
    """
    job, q = load(a, "golub_kahan_svd", TALL, trace, complex_in="svd")
    (m, n), tape, wide = job.shape, job.tape, job.transposed
    tol = inputs.tolerance(tol, EPS)
    max_iter = inputs.limit("max_iter", max_iter, SWEEPS_PER_VALUE * n)
    if full_matrices:
        inputs.require_full_factor(m, 8)

    sorted_axes = None
    if not (trace or is_bidiagonal(q, m, n)) and is_general_graded(q, m, n):
        sorted_axes = interruptible(sort_general)(q, m, n)
    p = zeros(padded(n, n), float)
    d, e, tau, sigma = run(2 * m * n * n, reduce_to_bidiagonal, q, m, n, p, tape)
    require_room(tape)
    row_order = column_order = np.arange(0)
    if sorted_axes is not None:
        (row_order, row_scales), (column_order, column_scales) = sorted_axes
        has_growth = has_bidiagonal_growth(d, e, (q, row_scales), (p, column_scales), m)

    left, right = identity(n), identity(n)
    sweeps, converged = run(8 * n**3, bidiagonal_qr, d, e, left, right, tol, max_iter, tape)

    order = np.argsort(-d, kind="stable")
    values, u, vh = d[order], np.empty((m, m if full_matrices else n)), np.empty((n, n))
    run(u.size * n, back_transform, q, tau, row_order, left, order, u, False)
    run(n**3, back_transform, p, sigma, column_order, right, order, vh, True)
    if wide:
        u, vh = vh.T, u.T

    if sorted_axes is None:
        has_growth = may_lose_small_values(job.matrix, values)
    if converged and tol <= EPS and has_growth:
        raise_for_status(
            recover_small_values(job.matrix / job.unit, (values, u, vh), "golub_kahan")
        )
    error_message = f"Golub-Kahan did not converge within max_iter={max_iter}"
    return job.triplets(
        u,
        values,
        vh,
        iterations=sweeps,
        options={"transposed": wide},
        trouble="" if converged else error_message,
    )
