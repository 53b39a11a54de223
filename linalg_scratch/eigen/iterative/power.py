"""Power iteration: multiply by A again and again, and the dominant eigenvector takes over.

Golub and Van Loan, §7.3 and §8.2; Trefethen and Bau, Lecture 27.

Write the start as Σ c_i·v_i. After t products it is Σ c_i·λ_iᵗ·v_i, so every other direction
decays like |λ_i / λ₁|ᵗ. The Rayleigh quotient λ = vᵀAv estimates the eigenvalue, and the
iteration stops when the residual ‖Av − λv‖ is small. (A λ that has stopped changing proves
nothing.) For the next pair, those already found are removed as `deflation.py` describes.
"""

import math

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.blas.forms import Operator
from ...primitives.blas.matvec import multiply
from ...primitives.blas.vectors import allocate_vectors, distance, divide, dot, normalize
from ...primitives.boundary.finishing import Job
from ...primitives.boundary.recording import record_estimate
from ...primitives.operators.linear_map import LinearMap, MatrixLike
from ...primitives.operators.loading import load_linear_map
from ...primitives.operators.residual import ResidualCheck
from ...primitives.runtime.jit import kernel, step
from ...primitives.runtime.threads import pieces
from ...primitives.simd.lanes import EPS, Array
from ...results import EigenRun
from ...trace import DEFLATION, ITERATE, require_room
from .deflation import HOTELLING, METHODS, PROJECTION, WIELANDT, Deflation, KnownPairs, deflate
from .power_convergence import (
    INITIAL_STATE,
    Criteria,
    PowerIterationState,
    StateFields,
    advance_state,
    break_tie,
    describe_slow_convergence,
    find_complex_pair,
    has_converged,
    is_alternating,
    to_fields,
)
from .reporting import summarize_convergence

_DEFAULT_MAX_ITER = 100_000
# Hotelling's and Wielandt's methods build each pair's error into the next matrix, where it counts
# against a smaller eigenvalue. So all pairs but the last get this fraction of the tolerance,
_EARLIER_PAIR_TOL_FACTOR = 1e-4
_MIN_TOL = 16 * EPS  # unless that is less than rounding allows.
_STEP_OVERHEAD = 1000  # The fixed cost of a step, in multiply-adds.


@kernel
def iterate(
    A: Operator,
    vectors: tuple[Array, Array, Array],
    known: KnownPairs,
    state: PowerIterationState,
    criteria: Criteria,
    trace_buffer: Array | None,
) -> StateFields:
    """Turn v towards the dominant eigenvector of A without the `known` pairs."""
    v, w, previous_v = vectors
    while state.step_count < criteria.max_step_count:
        multiply(A, v, w)  # w = A·v
        deflate(A.team, known, v, w)
        value = dot(v, w).real  # the Rayleigh quotient
        residual = distance(w, value, v)  # ‖w − value·v‖
        state = advance_state(state, value, residual)
        record_iterate(trace_buffer, known, state, v)
        if has_converged(state, criteria):  # residual ≤ tol·|value|, or within rounding
            break
        if is_alternating(state, criteria, w, previous_v):  # λ₂ = −λ₁, which the book rules out
            break_tie(A.team, known, state, v, w, trace_buffer)
        divide(v, 1.0, previous_v)
        normalize(w, v)  # v = w / ‖w‖
    return to_fields(state)


@step
def record_iterate(
    trace_buffer: Array | None, known: KnownPairs, state: PowerIterationState, v: Array
) -> None:
    """Add this step to the trace, if there is one."""
    indices = known.pair_count, state.step_count
    record_estimate(trace_buffer, ITERATE, indices, (state.value, state.residual), v)


def iterate_pair(
    A: LinearMap,
    deflation: Deflation,
    vectors: tuple[Array, Array, Array],
    tol: float,
    max_iter: int,
    job: Job,
) -> tuple[PowerIterationState, str]:
    """Iterate until v converges. Return the last state, and an error message if v did not."""
    (v, _, previous_v), known, state = vectors, deflation.get_known_pairs(), INITIAL_STATE
    step_work = A.work + 4 * known.pair_count * len(v) + _STEP_OVERHEAD
    complex_value = 0j
    for _, stop in pieces(max_iter, step_work):  # Python handles Ctrl-C between the chunks.
        noise = deflation.measure_noise(v, job.tol)
        # Past the rank, Hotelling's product is only error, and another step would amplify it.
        min_noise_steps = 1 if known.method == HOTELLING else 2
        criteria = Criteria(tol, noise, min_noise_steps, stop, A.is_hermitian)
        fields = A.run(stop - state.step_count, iterate, vectors, known, state, criteria, job.tape)
        state = PowerIterationState(*fields)
        require_room(job.tape)
        if has_converged(state, criteria):
            return state, ""
        if not A.is_hermitian:
            complex_value = find_complex_pair(deflation.multiply, previous_v, v) * job.unit
        if complex_value:
            break
    if state.step_count:
        v[:] = previous_v  # This is the last vector that has a Rayleigh quotient.
    if complex_value:
        pair = f"{complex_value.real:.6g} ± {complex_value.imag:.6g}i"
        return state, f"the dominant eigenvalues are the complex pair {pair}, which arnoldi finds"
    if A.is_hermitian and state.residual <= job.tol * abs(state.value):
        return state, ""  # It has missed only the stricter tolerance of an earlier pair.
    return state, describe_slow_convergence(state, A.is_hermitian)


def choose_pair_tolerance(tol: float, k: int, index: int, method: int) -> float:
    """The tolerance for one of k pairs. Each inherits the errors of the earlier ones."""
    pair_tol = tol / math.sqrt(k)
    if method == PROJECTION or index == k - 1:
        return pair_tol
    return min(pair_tol, max(_EARLIER_PAIR_TOL_FACTOR * pair_tol, _MIN_TOL))


def power_iteration(
    a: MatrixLike | ArrayLike,
    k: int = 1,
    *,
    deflation: str = "projection",
    v0: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    trace: bool | int = False,
) -> EigenRun:
    """The k eigenpairs of largest magnitude, by power iteration.

    Args:
        a: A real array, SciPy sparse matrix or `LinearOperator`.
        k: How many pairs.
        deflation: How earlier pairs are removed. "projection" and "hotelling" need a symmetric
            matrix. "wielandt" also works for an unsymmetric one whose k values are real.
        v0: The start for the first pair. It is taken as given: one with no component along the
            dominant eigenvector leads to a lesser pair. The default is random.
        tol: Each pair has ‖Av − λv‖ ≤ tol·|λ|, or what rounding allows. The default is 1e-10.
        max_iter: The most products for each pair. The default, 100,000, is enough for
            |λ₂ / λ₁| = 0.9997.
        seed: Seeds the random starts.
        trace: True records every iterate and deflation; a number records that many.

    Returns:
        The eigenvalues, largest magnitude first, and their eigenvectors as columns.

    Raises:
        LinAlgError: The matrix is not real, finite and square, or `deflation` needs symmetry.
        ConvergenceError: A pair did not converge. The message says why.
    """
    job, A = load_linear_map(a, "power_iteration", square=True, tol=tol, seed=seed, trace=trace)
    inputs.require_real(A, "power_iteration", "arnoldi")
    n = A.shape[0]
    k = inputs.count("k", k, min(n, 1), n) if n or k != 1 else 0
    inputs.choice("deflation", deflation, METHODS)
    method, max_iter = METHODS[deflation], inputs.limit("max_iter", max_iter, _DEFAULT_MAX_ITER)
    if A.asymmetry_error and k > 1 and method != WIELANDT:
        raise LinAlgError(
            f'{A.asymmetry_error}. Without symmetry, pass k=1 or deflation="wielandt"'
        )

    deflated = Deflation(A, k, method)
    w, previous_v = allocate_vectors(2, n)
    checks: list[ResidualCheck] = []
    step_count, error_message = 0, ""
    for index in range(k):
        v = deflated.draw_start()
        if index == 0 and v0 is not None:
            v[:n] = inputs.direction(v0, "v0", n)
        pair_tol = choose_pair_tolerance(job.tol, k, index, method)
        state, error_message = iterate_pair(
            A, deflated, (v, w, previous_v), pair_tol, max_iter, job
        )
        step_count += state.step_count
        check = ResidualCheck(state.value, state.residual, 0.0, 0.0, not error_message)
        if not error_message and index < k - 1 and state.residual < abs(state.value) / 4:
            normalize(w, v)  # One more step shrinks the error along each later eigenvector.
        deflated.recover_eigenvector(state.value, job.tol)
        if k > 1 and not error_message:
            check, error_message = deflated.verify_pair(job.tol)
        checks.append(check)
        if error_message:
            error_message = f"pair {index + 1} did not converge: {error_message}"
            break
        if index < k - 1:
            record_estimate(
                job.tape, DEFLATION, (index, state.step_count), (check.value, check.residual), v
            )
            deflated.add_pair(check.value.real)

    values = [check.value.real for check in checks]
    # Of λ and −λ, the positive one comes first.
    order = sorted(range(len(values)), key=lambda i: -abs(values[i]) - 4 * job.tol * values[i])
    convergence = summarize_convergence(
        job, A, [checks[i] for i in order], step_count, 0, error_message
    )
    options = {"deflation": deflation}
    return job.eigenpairs(
        np.array(values), deflated.eigenvectors, order, options=options, convergence=convergence
    )
