"""A few singular triplets by Golub-Kahan-Lanczos bidiagonalization.

Golub and Van Loan, §10.4.

Multiplying by A and Aᴴ in turn builds two orthonormal bases,

    α_j·u_j = A·v_j − β_{j−1}·u_{j−1},        β_j·v_{j+1} = Aᴴ·u_j − α_j·v_j,

in which A is the small upper bidiagonal B = UᴴAV. B's largest singular values soon approach A's.
This is Lanczos on AᴴA without ever squaring, so small values keep their accuracy.

Only V is stored and reorthogonalized, which is enough (Simon and Zha, 2000). The left singular
vectors come from A·V at the end. The loop around the recurrence is in `eigen/krylov/restart.py`.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..eigen.iterative.reporting import describe_rejection, summarize_convergence
from ..eigen.krylov.context import SolveContext, validate_max_iter
from ..eigen.krylov.factorization import Factorization, Subspace, select_eigenpairs
from ..eigen.krylov.rounds import search_in_rounds
from ..eigen.krylov.selection import Selection
from ..primitives.blas.forms import Form, Operator
from ..primitives.blas.matmul import matmul
from ..primitives.blas.matvec import multiply
from ..primitives.blas.products import combine_rows
from ..primitives.blas.round_trip import try_round_trip
from ..primitives.blas.vectors import allocate_vectors, create_random_state, divide, norm, subtract
from ..primitives.boundary.finishing import Job
from ..primitives.factor.gram_schmidt import (
    Basis,
    append_vector,
    factor_gram_schmidt,
    orthogonalize,
    orthonormalize,
)
from ..primitives.operators.linear_map import LinearMap, MatrixLike
from ..primitives.operators.loading import estimate_scale, load_linear_map
from ..primitives.operators.residual import ResidualCheck, check_residual
from ..primitives.runtime.jit import kernel, step_with_buffers
from ..primitives.runtime.threads import ALONE
from ..primitives.simd.lanes import EPS, Array, zeros
from ..results import SVDRun
from .dense import svd

_MAX_SQUARED = 1e140  # The square of an α beyond this, or below its inverse, is out of range.


@kernel
def expand(
    A: Operator, adjoint: Form, V: Basis, U: Array, B: Array, beta: float, start: int, stop: int
) -> None:
    """The steps start:stop of the recurrence, which fill in V and B. U's last row is u."""
    v = V.vectors
    for j in range(start, stop):
        w = v[j + 1]
        # α_j·u_j = A·v_j − β_{j−1}·u_{j−1}, and w = Aᴴ·u_j
        alpha = advance_left_vector(A, adjoint, V, v[j], beta, U, w)
        subtract(w, alpha, v[j])  # w −= α_j·v_j
        beta = append_vector(A.team, V, j + 1)  # ‖w‖, and v_{j+1} = w / ‖w‖
        B[j, j], B[j, j + 1] = alpha, beta


@step_with_buffers
def advance_left_vector(
    A: Operator, adjoint: Form, V: Basis, v: Array, beta: float, U: Array, w: Array
) -> float:
    """Replace u by (A·v − β·u) / α, orthogonal to U's other rows. Set w = Aᴴ·u, and return α."""
    deflated_vectors, u = U[:-1], U[-1]
    has_both_products = len(deflated_vectors) == 0 and try_round_trip(A, v, beta, u, w)
    if has_both_products:
        image, alpha = u, norm(u)
    else:
        image = zeros(len(u), u.dtype)
        multiply(A, v, image)
        subtract(image, beta, u)
        if len(deflated_vectors):
            orthogonalize(A.team, deflated_vectors, image, V.dominant_magnitude)
        alpha = norm(image)
    alpha = alpha if alpha > V.breakdown_norm else 0.0
    divide(image, alpha, u)
    if has_both_products and 1 / _MAX_SQUARED < alpha < _MAX_SQUARED:
        divide(w, alpha, w)
    else:
        multiply(Operator(A.team, adjoint, A.scale_factor), u, w)
    return alpha


class GolubKahanFactorization(Factorization):
    """A·V = U·B and Aᴴ·U = V·Bᵀ + β·v·eᵀ, where B is real and upper triangular.

    Of U it keeps only the deflated left vectors, followed by the one that the next step subtracts.
    """

    _left_vectors: Array

    def start_round(self, capacity: int | None = None) -> None:
        if not self.has_deflated:
            self._left_vectors = allocate_vectors(
                1, self.operator.shape[0], self.operator.work_type
            )
        super().start_round(capacity)
        self._left_factor = 0.0

    def run_recurrence(self, start: int, stop: int) -> None:
        arguments = self.get_kernel_basis(), self._left_vectors, self.projected_matrix
        adjoint, work = self.operator.backward, 2 * (stop - start)
        self.operator.run(work, expand, adjoint, *arguments, self._left_factor, start, stop)
        self._left_factor = float(self.projected_matrix[stop - 1, stop])

    def solve_projected_problem(self) -> tuple[Array, Array]:
        self._u, self._values, self._vh = svd(self.projected_matrix[: self.size, : self.size])
        return self._values, self._u[-1]

    def extract_subspace(self, indices: Array, max_count: int) -> Subspace:
        return select_eigenpairs(self._values, self._vh, self._u[-1], indices)

    def resume_from(self, kept: Subspace) -> None:
        """The next step subtracts Σ ρ_i·u_i, where ρ_i is the residual of the kept triplet i.

        With u_i = A·v_i / σ_i, that takes one product. A σ_i within rounding counts as zero.
        """
        residuals, is_nonzero = self.beta * kept.last_components, kept.values > EPS * kept.values[0]
        weights = np.divide(residuals, kept.values, out=np.zeros(len(residuals)), where=is_nonzero)
        combination = matmul(weights[None], self.basis.vectors[: len(weights)])[0]
        self._left_vectors[-1], self._left_factor = self.operator.multiply(combination), 1.0
        super().resume_from(kept)

    def deflate_pairs(self, min_magnitude: float) -> None:
        count, A = self.basis.locked_count, self.operator
        self._left_vectors = allocate_vectors(count + 1, A.shape[0], A.work_type)
        super().deflate_pairs(0.0)

    def apply_power_step(self, index: int) -> Array:
        u, image = self._left_vectors[index], super().apply_power_step(index)
        divide(image, orthogonalize(ALONE, self._left_vectors[:index], image, math.inf), u)
        return self.operator.adjoint.multiply(u)

    def get_divisors(self, start: int, stop: int) -> Array:
        alphas = self.projected_matrix.diagonal()[start:stop]
        return np.concatenate([alphas, super().get_divisors(start, stop)])

    def get_polynomial_roots(self, ritz_values: Array) -> Array:
        return np.concatenate([ritz_values, -ritz_values])

    def _measure_noise(self, v: Array) -> float:
        A, deflated_vectors = self.operator, self._left_vectors[:-1]
        u = A.multiply(v)
        divide(u, orthogonalize(ALONE, deflated_vectors, u, math.inf), u)
        forward_noise = self.measure_noise(A, v, u, deflated_vectors)
        return max(forward_noise, self.measure_noise(A.adjoint, u, v, self.basis.locked_vectors))


def truncated_svd(
    a: MatrixLike | ArrayLike, k: int, *, tol: float | None = None, seed: int = 0
) -> SVDRun:
    """The k largest singular values of a real or complex matrix, with their vectors.

    Args:
        a: An array, SciPy sparse matrix, or `LinearOperator` with an `rmatvec`.
        k: How many triplets, up to min(m, n).
        tol: Each triplet has ‖Av − σu‖ and ‖Aᴴu − σv‖ ≤ tol·σ, or as little as rounding allows.
            The default is 1e-10.
        seed: Seeds the random starts.

    Returns:
        U with k columns, the k values in descending order, and Vh with k rows.

    Raises:
        LinAlgError: The matrix is not finite.
        ConvergenceError: The triplets did not reach `tol`.
    """
    job, A = load_linear_map(a, "truncated_svd", square=False, tol=tol, seed=seed)
    return _solve(A, inputs.count("k", k, min(*A.shape, 1), min(A.shape)), job)


def spectral_norm(a: MatrixLike | ArrayLike) -> float:
    """‖A‖₂, the largest singular value, of an array, sparse matrix or `LinearOperator`."""
    job, A = load_linear_map(a, "spectral_norm", square=False)
    job.dtype = A.work_type
    return float(_solve(A, 1, job).S[0]) if min(A.shape) else 0.0


def compute_leading_triplets(A: LinearMap, k: int, tol: float) -> SVDRun:
    """`truncated_svd` in float64, for a matrix that is wrapped already."""
    A.random_state = create_random_state(0)
    estimate_scale(A)
    job = Job("truncated_svd", None, inputs.FLOAT64, A.shape, A.scale_factor, None, None, tol)
    return _solve(A, k, job)


def _solve(A: LinearMap, k: int, job: Job) -> SVDRun:
    # V must hold the shorter vectors: they take less memory, and can span their whole space.
    (m, n), is_wide = A.shape, A.shape[0] < A.shape[1]
    tall = A.adjoint if is_wide else A
    context = SolveContext(job, validate_max_iter(None, min(m, n)))
    selection = Selection(k, "largest", job.tol, lambda values: job.tol / 2 * values)
    left, right = (allocate_vectors(0, length, A.work_type) for length in tall.shape)
    checks: list[ResidualCheck] = []
    error_message = ""
    for reorthogonalization in ("partial", "full") if k else ():
        right, search = search_in_rounds(
            GolubKahanFactorization(tall, selection, context, reorthogonalization)
        )
        left, checks, right = _extract_triplets(tall, right, k, job.tol)
        error_message = describe_rejection(checks, job.tol, context.step_count, search.is_converged)
        if not error_message or context.remaining_steps <= 0:
            break
    if is_wide:
        left, right = right, left
    values = np.array([check.value.real for check in checks])
    counts = context.step_count, context.restart_count
    convergence = summarize_convergence(job, A, checks, *counts, error_message)
    return job.triplets(left[:, :m].T, values, right[:, :n].conj(), convergence=convergence)


def _extract_triplets(
    A: LinearMap, right: Array, k: int, tol: float
) -> tuple[Array, list[ResidualCheck], Array]:
    """The best k triplets with right vectors in the span of these rows: A·V = Q·R, and R's SVD."""
    orthonormalize(right, A.shape[1], A.random_state)
    left = A.multiply_rows(right)
    u, values, vh = svd(factor_gram_schmidt(left, A.shape[0], A.random_state))
    combine_rows(u.T[:k], left)
    combine_rows(vh[:k].conj(), right)
    checks = []
    for u_i, value, v_i in zip(left[:k], values[:k], right[:k], strict=True):
        forward = check_residual(A, value, v_i, tol, left_vector=u_i)
        backward = check_residual(A.adjoint, value, u_i, tol, left_vector=v_i)
        worse = min(forward, backward, key=lambda check: (check.is_accepted, -check.residual))
        checks.append(worse._replace(value=min(forward.value.real, backward.value.real)))
    order = sorted(range(len(checks)), key=lambda i: -checks[i].value.real)  # Some have become 0.
    if order != sorted(order):
        left, right = left[order], right[order]
    return left[:k], [checks[i] for i in order], right[:k]
