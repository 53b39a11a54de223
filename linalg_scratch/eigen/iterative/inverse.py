"""Inverse iteration: power iteration on (A − μI)⁻¹, whose dominant pair is A's nearest to μ.

Golub and Van Loan, §8.2; Trefethen and Bau, Lecture 27.

With a fixed shift μ the error shrinks by |λ − μ| / |λ′ − μ| a step, where λ′ is the next nearest
eigenvalue. Taking each step's Rayleigh quotient as the next shift triples the correct digits
every step (or doubles them, without symmetry),
but may end at an eigenvalue that is not the nearest to the first shift.

A − μI is then nearly singular, and that is harmless: the large error of the solve points along
the very eigenvector that is wanted.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.blas.vectors import (
    allocate_vectors,
    create_random_state,
    distance,
    dot,
    fill_random,
    norm,
)
from ...primitives.boundary.finishing import Job
from ...primitives.boundary.recording import record, record_estimate
from ...primitives.operators.linear_map import LinearMap, Matrix
from ...primitives.operators.loading import load_linear_map, to_dense_copy
from ...primitives.operators.pencil import Pencil
from ...primitives.operators.residual import ResidualCheck, check_residual
from ...primitives.operators.shifting import ShiftedFactorization, factor_near, needs_distant_pole
from ...primitives.simd.lanes import EPS, Array
from ...results import EigenRun
from ...trace import ITERATE, ONE_VECTOR, SHIFTS, VALUES
from .power_convergence import find_complex_pair
from .rayleigh_ritz import Eigenpair, check_eigenpair, simplify_pair
from .reporting import build_eigen_run, summarize_convergence

_DEFAULT_MAX_ITER, _DEFAULT_RAYLEIGH_MAX_ITER = 10_000, 100
_MAX_ROUNDING_RESIDUAL = 1000 * EPS  # Relative to ‖A‖. A larger residual is not due to rounding.


def iterate(
    pencil: Pencil, v: Array, mu: complex, rayleigh: bool, max_iter: int, job: Job
) -> tuple[int, Eigenpair]:
    """Turn v towards an eigenvector. Return the number of solves, and the last pair."""
    A, shifted = pencil.A, None
    pair = Eigenpair(v, ResidualCheck(dot(v, A.multiply(v)), np.inf, 0.0, 0.0, False))
    for t in range(1, max_iter + 1):
        shifted = shifted or factor_near(pencil, mu)  # factors A − μI
        previous, v = pair, solve_normalized(A, shifted, v)  # v = (A − μI)⁻¹·v, scaled
        w = A.multiply(v)
        value = dot(v, w).real if A.is_hermitian else dot(v, w)  # the Rayleigh quotient
        residual = distance(w, value, v)  # ‖w − value·v‖
        record_iterate(job.tape, t, value, residual, mu, v[: pencil.n])
        pair = Eigenpair(v, check_iterate(pencil, shifted, previous, v, value, residual, job.tol))
        if pair.check.is_accepted:
            return t, pair
        if complex_value := find_circled_value(A, previous.vector, v):
            shifted, mu = None, complex_value
        elif rayleigh:
            shifted, mu = None, value
    return max_iter, pair


def solve_normalized(A: LinearMap, shifted: ShiftedFactorization, v: Array) -> Array:
    """The padded unit vector along (A − μI)⁻¹·v, whose norm may be huge."""
    with np.errstate(all="ignore"):
        x = shifted.solve(v[: A.shape[0]])
        if not np.isfinite(x).all():
            x = shifted.solve(v[: A.shape[0]] * 2.0**-200)
    w = A.pad_vector(x / abs(x).max())
    return w / norm(w)


def check_iterate(
    pencil: Pencil,
    shifted: ShiftedFactorization,
    previous: Eigenpair,
    v: Array,
    value: complex,
    residual: float,
    tol: float,
) -> ResidualCheck:
    """Accept an iterate that passes the residual test, and that more steps would not improve."""
    unconverged = ResidualCheck(value, residual, 0.0, 0.0, False)
    tolerance = tol * abs(value)
    if residual > tolerance and (
        not tol or residual > _MAX_ROUNDING_RESIDUAL * pencil.row_sums.max()
    ):
        return unconverged
    check = check_residual(pencil.A, value, v, tol)
    # Without symmetry a small residual does not imply a nearby eigenvalue, so λ must have settled.
    is_settled = pencil.A.is_hermitian or abs(value - previous.value) <= max(
        tolerance, 4 * EPS * abs(value)
    )
    # Rounding can mask the residual. Its exact value follows from the change in v.
    pole_distance, previous_v = abs(value - shifted.pole), previous.vector.astype(v.dtype)
    exact_residual = pole_distance * norm(previous_v - dot(v, previous_v) * v)
    is_stationary = exact_residual <= max(
        tolerance * pencil.A.is_hermitian, check.value_error, 8 * EPS * pole_distance
    )
    is_final = (residual <= tolerance and is_settled) or is_stationary
    return check if check.is_accepted and is_final else unconverged


def find_circled_value(A: LinearMap, previous_v: Array, v: Array) -> complex:
    """The complex eigenvalue in whose plane two real iterates circle, or else 0."""
    if A.is_hermitian or v.dtype.kind == "c":
        return 0j
    return find_complex_pair(A.multiply, previous_v, v)


def record_iterate(
    trace_buffer: Array | None, t: int, value: complex, residual: float, mu: complex, v: Array
) -> None:
    """Record a step. A complex value and shift go among its arrays."""
    if v.dtype.kind == "c":
        arrays = {ONE_VECTOR: v, VALUES: [value], SHIFTS: [mu]}
        record(trace_buffer, ITERATE, (0, t), (value.real, residual, mu.real), arrays)
    else:
        record_estimate(trace_buffer, ITERATE, (0, t), (value, residual, mu), v)


def inverse_iteration(
    a: Matrix | ArrayLike,
    shift: complex | None,
    *,
    rayleigh: bool = False,
    v0: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    trace: bool | int = False,
) -> EigenRun:
    """The eigenpair of a real or complex matrix that is nearest to `shift`.

    If a conjugate pair of a real matrix is nearest to a real shift, it finds the one in the upper
    half plane.

    Args:
        a: An array or SciPy sparse matrix, which need not be symmetric.
        shift: Where to look, real or complex. None takes the Rayleigh quotient of the start.
        rayleigh: Move the shift to the Rayleigh quotient after every step. That is much faster, but
            may end at a pair that is not the nearest.
        v0: The start. The default is a fixed random vector.
        tol: The pair has ‖Av − λv‖ ≤ tol·|λ|, or what rounding allows. The default is 1e-10.
        max_iter: The most solves. The default is 10,000, or 100 with `rayleigh`.
        trace: True records every iterate; a number records that many.

    Returns:
        An array of one eigenvalue, and its eigenvector as a column.

    Raises:
        LinAlgError: The matrix is not finite and square.
        ConvergenceError: The solves ran out.
    """
    job, A = load_linear_map(a, "inverse_iteration", square=True, tol=tol, trace=trace)
    n, pencil = inputs.count("the number of rows", A.shape[0], 1), Pencil(A)
    if isinstance(pencil.a, np.ndarray):
        job.matrix = to_dense_copy(A)
    default_max_iter = _DEFAULT_RAYLEIGH_MAX_ITER if rayleigh else _DEFAULT_MAX_ITER
    max_iter = inputs.limit("max_iter", max_iter, default_max_iter)
    start = allocate_vectors(1, n, A.work_type)[0]
    fill_random(start, n, create_random_state(0))
    start[:n] = inputs.direction(start[:n] if v0 is None else v0, "v0", n, A.work_type)
    mu = dot(start, A.multiply(start)) if shift is None else inputs.shift("shift", shift, job.unit)
    if A.is_hermitian:
        mu = mu.real  # The eigenvalues are real, so the same one is nearest.

    solve_count, pair = iterate(pencil, start, mu, rayleigh, max_iter, job)

    error_message = ""
    is_at_shift = abs(pair.value - mu) <= _MAX_ROUNDING_RESIDUAL * pencil.row_sums.max()
    if not (is_at_shift and pair.check.is_accepted) and needs_distant_pole(pencil, mu):
        error_message = (
            "the pattern of A − shift·I is singular, so the shift is an eigenvalue; it appears to "
            "be defective, and the sparse factorization cannot come close enough to find its vector"
        )
    elif pair.check.is_accepted:  # A complex shift may have led to a real pair.
        pair = simplify_pair(pencil, pair, [], partial(check_eigenpair, pencil, job.tol, 0.0))
    else:
        error_message = (
            f"no convergence in {solve_count} solves: the relative residual is "
            f"{pair.check.residual / (abs(pair.value) or 1):.1e}; two eigenvalues may be almost "
            "equally near the shift"
        )
    convergence = summarize_convergence(job, A, [pair.check], solve_count, 0, error_message)
    options = {"shift": shift, "rayleigh": rayleigh}
    traced_start = None if job.tape is None else start[:n]
    return build_eigen_run(job, pencil, [pair], options, convergence, start=traced_start)
