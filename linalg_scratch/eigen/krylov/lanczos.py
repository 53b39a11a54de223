"""The Lanczos method: power iteration that keeps every iterate.

Golub and Van Loan, §10.1; Trefethen and Bau, Algorithm 36.1.

The vectors v, Av, A²v, … span a Krylov space. Power iteration uses only the last of them. The best
eigenvectors in the whole space come from the small matrix T = VᵀAV, for an orthonormal basis V.
Because A is symmetric, each new basis vector needs only the two before it,

    β_j·v_{j+1} = A·v_j − α_j·v_j − β_{j−1}·v_{j−1},

and T is tridiagonal, with α on its diagonal and β beside it. Where power iteration needs about
1/gap products, this needs 1/√gap. The loop around the recurrence is in `restart.py`.
"""

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.blas.forms import Operator
from ...primitives.blas.matvec import multiply
from ...primitives.blas.vectors import dot, subtract
from ...primitives.boundary.recording import record_estimate
from ...primitives.factor.gram_schmidt import Basis, append_vector
from ...primitives.operators.linear_map import Matrix, MatrixLike
from ...primitives.operators.loading import load_linear_map, require_symmetric_on
from ...primitives.operators.pencil import Pencil
from ...primitives.operators.shifting import factor_near
from ...primitives.runtime.jit import kernel
from ...primitives.simd.lanes import Array
from ...results import EigenRun
from ...trace import EXPANSION
from ..iterative.rayleigh_ritz import Eigenpair
from ..iterative.reporting import build_eigen_run, summarize_convergence
from ..symmetric.dense import solve_normwise
from .context import SolveContext, validate_max_iter
from .direct import DirectTransformation, solve_directly
from .factorization import Factorization, Subspace, select_eigenpairs
from .ghosts import run_without_reorthogonalization
from .selection import WHICH
from .shift_invert import ShiftInvertTransformation, solve_near_shift
from .smallest import solve_smallest
from .transformation import Solution, Transformation


@kernel
def expand(
    A: Operator, V: Basis, T: Array, start: int, stop: int, trace_buffer: Array | None
) -> None:
    """The steps start:stop of the recurrence, which fill in the basis V and T's upper triangle."""
    v = V.vectors
    for j in range(start, stop):
        w = v[j + 1]
        multiply(A, v[j], w)  # w = A·v_j
        if j > 0:
            subtract(w, T[j - 1, j], v[j - 1])  # w −= β_{j−1}·v_{j−1}
        alpha = dot(v[j], w).real
        subtract(w, alpha, v[j])  # w −= α_j·v_j
        # β_j = ‖w‖ and v_{j+1} = w / β_j. First `append_vector` removes any component along
        # earlier vectors that rounding or a restart has left.
        beta = append_vector(A.team, V, j + 1)
        T[j, j], T[j, j + 1] = alpha, beta
        record_estimate(trace_buffer, EXPANSION, (0, j), (alpha, beta), v[j])


class LanczosFactorization(Factorization):
    """A·V = V·T + β·v·eᵀ, where T is real and symmetric.

    T is tridiagonal, except that after a restart it begins with the kept Ritz values on its
    diagonal, and their residuals in the next row and column.
    """

    def run_recurrence(self, start: int, stop: int) -> None:
        arguments = self.get_kernel_basis(), self.projected_matrix, start, stop
        self.operator.run(stop - start, expand, *arguments, self.context.job.tape)

    def solve_projected_problem(self) -> tuple[Array, Array]:
        self._values, self._vectors = solve_normwise(
            self.projected_matrix[: self.size, : self.size].T
        )
        return self._values, self._vectors[-1]

    def extract_subspace(self, indices: Array, max_count: int) -> Subspace:
        return select_eigenpairs(self._values, self._vectors.T, self._vectors[-1], indices)


def lanczos(
    a: MatrixLike | ArrayLike,
    k: int,
    *,
    b: Matrix | ArrayLike | None = None,
    which: str = "magnitude",
    sigma: float | None = None,
    v0: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    reorthogonalize: bool = True,
    seed: int = 0,
    trace: bool | int = False,
) -> EigenRun:
    """k eigenpairs of a real symmetric or complex Hermitian matrix.

    A repeated eigenvalue appears as often as it occurs.

    Args:
        a: An array, SciPy sparse matrix or `LinearOperator`.
        k: How many pairs, up to all of them.
        b: A positive definite array or sparse matrix, to solve A·x = λ·B·x. Then VᴴBV = I. With
            `sigma` or `which="smallest"` it may be semidefinite.
        which: "magnitude" (largest in absolute value), "largest" or "smallest". For the smallest of
            a sparse matrix or with `b`, it switches to shift-and-invert once that looks faster.
        sigma: Find the k nearest to this number instead, by shift-and-invert. It may be an
            eigenvalue. The matrix is factored, so it cannot be an operator.
        v0: The start. The default is random.
        tol: Each pair has ‖Av − λv‖ ≤ tol·|λ|, or what rounding allows. The default is 1e-10.
        max_iter: The most steps, each one product or solve. The default is 20,000 + 200·n.
        reorthogonalize: False runs the bare recurrence, to show its ghost values: for all of
            `max_iter`, or else until k Ritz pairs converge or n steps are done. It returns the
            Ritz pairs as they are then, and `.converged` may be False.
        seed: Seeds the random starts.
        trace: True records every new basis vector and every check of the Ritz values; a number
            records that many steps.

    Returns:
        The eigenvalues, with the best match first, and their eigenvectors as columns.

    Raises:
        LinAlgError: A matrix is not finite, square and symmetric, or b is indefinite.
        ConvergenceError: The pairs did not reach `tol`.
    """
    job, A = load_linear_map(a, "lanczos", square=True, tol=tol, seed=seed, trace=trace)
    n = A.shape[0]
    k = inputs.count("k", k, min(n, 1), n)
    inputs.choice("which", which, WHICH if sigma is None else WHICH[:1])
    if A.asymmetry_error:
        raise A.asymmetry_error
    options = {"which": which, "sigma": sigma, "generalized": b is not None}
    if not n:
        return build_eigen_run(job, Pencil(A), [], options, summarize_convergence(job, A, [], 0))
    pencil = Pencil(A, b, job.tol)
    shift = _validate_problem(pencil, k, sigma, trace)
    job.unit, job.dtype = pencil.scale_factor, np.promote_types(job.dtype, (pencil.B or A).dtype)
    context = SolveContext(job, validate_max_iter(max_iter, n), _transform_start(pencil, v0))

    if not reorthogonalize:
        context.max_iter = n if max_iter is None else context.max_iter
        pairs, is_converged = _solve_bare(pencil, k, which, shift, context, max_iter is None)
        convergence = summarize_convergence(
            job, A, [pair.check for pair in pairs], context.step_count
        )
        return build_eigen_run(job, pencil, pairs, options, convergence, converged=is_converged)
    solution = _solve(pencil, k, which, shift, context)
    if solution.error_message:
        for pair in solution.pairs:
            require_symmetric_on(A, pair.vector)
    if sigma is None and solution.sigma is not None:
        options["sigma"] = solution.sigma.real * pencil.scale_factor
    checks, counts = (
        [pair.check for pair in solution.pairs],
        (context.step_count, context.restart_count),
    )
    convergence = summarize_convergence(job, A, checks, *counts, solution.error_message)
    return build_eigen_run(job, pencil, solution.pairs, options, convergence)


def _solve(
    pencil: Pencil, k: int, which: str, sigma: float | None, context: SolveContext
) -> Solution:
    if sigma is not None:
        return solve_near_shift(
            LanczosFactorization, pencil, k, factor_near(pencil, sigma), context
        )
    if which == "smallest":
        return solve_smallest(LanczosFactorization, pencil, k, context)
    return solve_directly(LanczosFactorization, pencil, k, which, context)


def _solve_bare(
    pencil: Pencil,
    k: int,
    which: str,
    sigma: float | None,
    context: SolveContext,
    stops_on_convergence: bool,
) -> tuple[list[Eigenpair], bool]:
    transformation: Transformation
    if sigma is None:
        transformation = DirectTransformation(pencil, which, context.job.tol)
    else:
        transformation = ShiftInvertTransformation(
            pencil, factor_near(pencil, sigma), context.job.tol
        )
    factorization = transformation.create_factorization(LanczosFactorization, k, context, "none")
    return run_without_reorthogonalization(factorization, transformation, stops_on_convergence)


def _validate_problem(
    pencil: Pencil, k: int, sigma: float | None, trace: bool | int
) -> float | None:
    """Check the arguments against the pencil, and return σ in its units."""
    if k > pencil.max_finite_count:
        raise LinAlgError(
            f"k is {k}, but b has only {pencil.max_finite_count} nonzero rows, and so there are "
            "at most that many finite eigenvalues"
        )
    if trace and pencil.B is not None:
        inputs.require_real(pencil.B, "a trace", "an untraced run")
    if sigma is None:
        return None
    shift = inputs.shift("sigma", sigma, pencil.scale_factor)
    if shift.imag:
        raise ValueError(f"sigma must be real, as the eigenvalues are, not {sigma!r}")
    return shift


def _transform_start(pencil: Pencil, v0: ArrayLike | None) -> Array | None:
    """The unit vector along Gᴴ·v0."""
    if v0 is None:
        return None
    x = inputs.direction(v0, "v0", pencil.n, pencil.work_type)
    if pencil.mass is None:
        return x
    return inputs.direction(pencil.mass.root_adjoint @ x, "b @ v0", pencil.n, pencil.work_type)
