"""Arnoldi's method: Lanczos for a matrix that is not symmetric.

Golub and Van Loan, §10.5; Trefethen and Bau, Algorithm 33.1.

Each product A·v_j is made orthogonal to all of the basis so far,

    h_{j+1,j}·v_{j+1} = A·v_j − Σ_{i≤j} h_ij·v_i,    with h_ij = v_iᴴ·A·v_j,

so H = VᴴAV is Hessenberg, and its eigenvalues approach the outermost of A's.

A full basis restarts from H's Schur vectors, with the best values moved to the top. Unlike
eigenvectors those are orthogonal, and real for a real matrix. The loop is in `restart.py`.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.blas.forms import Operator
from ...primitives.blas.matvec import multiply
from ...primitives.boundary.recording import record_arnoldi
from ...primitives.factor.gram_schmidt import Basis, append_vector, project_out
from ...primitives.operators.linear_map import MatrixLike
from ...primitives.operators.loading import load_linear_map
from ...primitives.operators.pencil import Pencil
from ...primitives.operators.shifting import factor_near
from ...primitives.runtime.jit import kernel
from ...primitives.simd.lanes import Array
from ...results import EigenRun
from ..general.schur_form import SchurForm
from ..iterative.reporting import build_eigen_run, summarize_convergence
from .conditioning import compute_condition_numbers, describe_uncertainty, estimate_value_errors
from .context import SolveContext, validate_max_iter
from .direct import solve_directly
from .factorization import Factorization, Subspace
from .selection import WHICH
from .shift_invert import solve_near_shift
from .transformation import Solution
from .whole_spectrum import solve_whole_spectrum


@kernel
def expand(
    A: Operator, V: Basis, H: Array, start: int, stop: int, trace_buffer: Array | None
) -> None:
    """The steps start:stop, which fill in the basis V. H[j] is column j of the matrix H."""
    v = V.vectors
    for j in range(start, stop):
        multiply(A, v[j], v[j + 1])  # w = A·v_j
        project_out(A.team, V, j + 1, H[j])  # h_ij = v_iᴴw, and w −= Σ h_ij·v_i
        H[j, j + 1] = append_vector(A.team, V, j + 1)  # ‖w‖, and v_{j+1} = w / ‖w‖
        record_arnoldi(trace_buffer, j, H[j], v[j])


class ArnoldiFactorization(Factorization):
    """A·V = V·H + β·v·eᵀ.

    H is Hessenberg, except that after a restart it begins with a Schur form, and the residuals of
    its vectors in the next row.
    """

    is_hermitian = False
    max_spare_count = 6  # The Schur form of a larger H costs more than the restarts that it saves.

    def run_recurrence(self, start: int, stop: int) -> None:
        arguments = self.get_kernel_basis(), self.projected_matrix, start, stop
        self.operator.run(stop - start, expand, *arguments, self.context.job.tape)

    def solve_projected_problem(self) -> tuple[Array, Array]:
        self._schur_form = SchurForm(self.projected_matrix[: self.size, : self.size].T)
        self._eigenvectors = self._schur_form.eigenvectors()
        return self._schur_form.values, self._eigenvectors[-1]

    def extract_subspace(self, indices: Array, max_count: int) -> Subspace:
        matrix, coefficients = self._schur_form.move_to_top(indices, max_count)
        values, other_values = np.split(self._schur_form.values, [len(matrix)])
        return Subspace(values, matrix, coefficients, coefficients[:, -1], other_values)

    def lock_pairs(self, indices: Array) -> None:
        conditions = compute_condition_numbers(self._eigenvectors, indices)
        self.max_condition = conditions.max(initial=self.max_condition)
        # Without symmetry, ‖H‖ can be far above every Ritz value.
        self.max_magnitude = max(self.max_magnitude, float(abs(self.projected_matrix).max()))
        super().lock_pairs(indices)


def arnoldi(
    a: MatrixLike | ArrayLike,
    k: int,
    *,
    which: str = "magnitude",
    sigma: complex | None = None,
    v0: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    trace: bool | int = False,
) -> EigenRun:
    """k eigenpairs of any real or complex square matrix.

    A repeated eigenvalue appears as often as it occurs. Of a conjugate pair, the positive
    imaginary part comes first, and may come alone if it is the k-th.

    Args:
        a: An array, SciPy sparse matrix or `LinearOperator`.
        k: How many pairs, up to all of them.
        which: "magnitude" (largest in absolute value), or the "largest" or "smallest" real parts.
        sigma: Find the k nearest to this real or complex number instead, by shift-and-invert. The
            matrix is factored, so it cannot be an operator.
        v0: The start. The default is random.
        tol: Each pair has ‖Av − λv‖ ≤ tol·|λ|, or what rounding allows. The default is 0, which
            asks for what rounding allows.
        max_iter: The most steps, each one product or solve. The default is 20,000 + 200·n.
        seed: Seeds the random starts.
        trace: True records every new basis vector and every check of the Ritz values; a number
            records that many steps.

    Returns:
        The eigenvalues, with the best match first, and their eigenvectors as columns. They are
        real if the matrix and all k values are.

    Raises:
        LinAlgError: The matrix is not finite and square.
        ConvergenceError: The pairs did not reach `tol`, or a value is so sensitive that it is
            uncertain beyond 1e-6 of its size.
    """
    job, A = load_linear_map(
        a, "arnoldi", square=False, tol=0.0 if tol is None else tol, seed=seed, trace=trace
    )
    inputs.require_shape(A.shape, square=True)
    n, pencil = A.shape[0], Pencil(A)
    k = inputs.count("k", k, min(n, 1), n)
    inputs.choice("which", which, WHICH if sigma is None else WHICH[:1])
    shift = None if sigma is None else inputs.shift("sigma", sigma, A.scale_factor)
    start = None if v0 is None else inputs.direction(v0, "v0", n, A.work_type)
    context = SolveContext(job, validate_max_iter(max_iter, n), start)
    options = {"which": which, "sigma": sigma}
    if k == n and not (trace and n) and context.max_iter >= n:
        pairs = solve_whole_spectrum(pencil, which, shift)
        convergence = summarize_convergence(job, A, [pair.check for pair in pairs], n)
        return build_eigen_run(job, pencil, pairs, options, convergence)

    solution = _solve(pencil, k, which, shift, context)
    # A second run must not add to the trace, or use up the first run's steps.
    second_context = SolveContext(replace(job, tape=None), context.max_iter)
    value_errors = estimate_value_errors(
        solution, job.tol, lambda: _solve(pencil, k, which, shift, second_context)
    )
    error_message = describe_uncertainty(pencil, solution, value_errors, job.tol) if k < n else ""
    step_count = context.step_count + second_context.step_count
    restart_count = context.restart_count + second_context.restart_count
    error_message = error_message or solution.error_message
    checks = [pair.check for pair in solution.pairs]
    convergence = summarize_convergence(
        job, A, checks, step_count, restart_count, error_message, value_errors
    )
    return build_eigen_run(job, pencil, solution.pairs, options, convergence)


def _solve(
    pencil: Pencil, k: int, which: str, sigma: complex | None, context: SolveContext
) -> Solution:
    if sigma is None:
        return solve_directly(ArnoldiFactorization, pencil, k, which, context)
    return solve_near_shift(ArnoldiFactorization, pencil, k, factor_near(pencil, sigma), context)
