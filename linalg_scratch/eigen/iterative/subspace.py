"""Subspace iteration: power iteration on k vectors at once.

Golub and Van Loan, §7.3 and §8.2; Trefethen and Bau, Algorithm 28.3.

Left alone, every column of Aᵗ·Q would turn towards the dominant eigenvector. Making them
orthonormal after each product keeps them apart, and their span approaches that of the k dominant
eigenvectors, by |λ_{k+1} / λ_k| a step. The pairs within the span come from the small QᵀAQ.

With k = n and Q = I at the start, QᵀAQ is the iterate of the unshifted QR algorithm.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.blas.matmul import matmul
from ...primitives.blas.vectors import allocate_vectors, fill_random
from ...primitives.boundary.finishing import Job
from ...primitives.boundary.recording import record
from ...primitives.factor.gram_schmidt import orthonormalize
from ...primitives.operators.linear_map import MatrixLike
from ...primitives.operators.loading import load_linear_map
from ...primitives.operators.pencil import Pencil
from ...primitives.simd.lanes import EPS, Array
from ...results import EigenRun
from ...trace import BASIS, SUBSPACE, VALUES
from .rayleigh_ritz import (
    Eigenpair,
    compute_rayleigh_ritz_pairs,
    compute_scores,
    solve_projected_matrix,
)
from .reporting import build_eigen_run, summarize_convergence

_MAX_ROUNDING_RESIDUAL = 1000 * EPS  # Relative to ‖A‖. A larger residual is not due to rounding.


def iterate(pencil: Pencil, Q: Array, max_iter: int, job: Job) -> tuple[int, list[Eigenpair]]:
    """Turn the orthonormal rows of Q towards the dominant subspace. Return (steps, pairs)."""
    A, n, tol = pencil.A, pencil.n, job.tol
    score_magnitudes = partial(compute_scores, "magnitude", tol=tol)
    for t in range(max_iter + 1):
        Z = A.multiply_rows(Q)
        H = matmul(Q, Z.T)  # QᵀAQ
        values, residuals = estimate_ritz_pairs(H, Z - matmul(H.T, Q), A.is_hermitian, tol)
        arrays = {BASIS: Q[:, :n].T, VALUES: values}
        record(job.tape, SUBSPACE, (0, t), (np.nan, residuals.max()), arrays)
        tolerances = tol * abs(values) + _MAX_ROUNDING_RESIDUAL * abs(H).max()
        if t == max_iter or all(residuals <= tolerances):
            pairs = compute_rayleigh_ritz_pairs(pencil, Q, score_magnitudes, tol, 0.0)
            if t == max_iter or all(pair.check.is_accepted for pair in pairs):
                break
        Q[:] = Z
        orthonormalize(Q, n, A.random_state)  # the Q of Z = Q·R
    return t, pairs


def estimate_ritz_pairs(
    H: Array, residual_rows: Array, is_symmetric: bool, tol: float
) -> tuple[Array, Array]:
    """H's values, largest first, and the norms of their residuals, given AQ − QH."""
    values, coefficients = solve_projected_matrix(H, is_symmetric)
    order = np.argsort(-compute_scores("magnitude", values, tol), kind="stable")
    scale = abs(residual_rows).max() or 1.0
    residual_rows /= scale
    gram = matmul(residual_rows, residual_rows.T)
    squares = (coefficients @ gram * coefficients.conj()).sum(axis=1).real
    return values[order], np.sqrt(abs(squares[order])) * scale


def subspace_iteration(
    a: MatrixLike | ArrayLike,
    k: int,
    *,
    v0: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    trace: bool | int = False,
) -> EigenRun:
    """The k eigenpairs of largest magnitude, largest first, by subspace iteration.

    Args:
        a: A real array, SciPy sparse matrix or `LinearOperator`. If it is not symmetric, the pairs
            may be complex.
        k: How many pairs. It must not part two values of equal magnitude, such as a complex pair.
        v0: The start, with up to k columns. It is taken as given, and filled up at random.
        tol: Each pair has ‖Av − λv‖ ≤ tol·|λ|, or what rounding allows. The default is 1e-10.
        max_iter: The most steps. The default, 10,000, is enough for a ratio of 0.997.
        seed: Seeds the random start.
        trace: True records every basis with its Ritz values; a number records that many.

    Returns:
        The eigenvalues, and their eigenvectors as columns.

    Raises:
        LinAlgError: The matrix is not real, finite and square.
        ConvergenceError: The steps ran out.
    """
    job, A = load_linear_map(a, "subspace_iteration", square=True, tol=tol, seed=seed, trace=trace)
    inputs.require_real(A, "subspace_iteration", "arnoldi")
    n = inputs.count("the number of rows", A.shape[0], 1)
    k, max_iter = inputs.count("k", k, 1, n), inputs.limit("max_iter", max_iter, 10_000)
    inputs.require_memory(40 * n * k, A.shape, "ask for fewer pairs")
    Q = allocate_vectors(k, n)
    for row in Q:
        fill_random(row, n, A.random_state)
    if v0 is not None:
        start = inputs.as_numbers(v0, "v0")
        columns = start.T if start.ndim == 2 and len(start) == n else [start]
        inputs.count("the number of columns of v0", len(columns), 1, k)
        Q[: len(columns), :n] = [inputs.direction(column, "v0", n) for column in columns]
    orthonormalize(Q, n, A.random_state)

    pencil = Pencil(A)
    step_count, pairs = iterate(pencil, Q, max_iter, job)

    checks, error_message = [pair.check for pair in pairs], ""
    if not all(check.is_accepted for check in checks):
        residual = max(check.residual for check in checks) / (abs(checks[0].value) or 1)
        error_message = (
            f"no convergence in {step_count} steps: the residual is {residual:.1e}; "
            f"eigenvalues {k} and {k + 1} may be about equally large"
        )
    convergence = summarize_convergence(job, A, checks, step_count, 0, error_message)
    return build_eigen_run(job, pencil, pairs, {}, convergence)
