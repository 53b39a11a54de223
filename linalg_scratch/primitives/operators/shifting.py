"""Factoring A − σB safely, for a σ that may be an eigenvalue.

The factored matrix is never exactly A − σB. Its *pole* is offset from σ by a few hundred rounding
errors, and its diagonal is perturbed by a few. That keeps it nonsingular. The solvers take their
eigenvalues from A and B themselves, so the offset does not reach the results.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError
lazy from scipy.sparse.csgraph import structural_rank

from ...results import ConvergenceError
from ..factor.solving import LinearSolver, factor_definite, factor_matrix
from ..factor.sparse_lu import MAX_MILD_SHIFT
from ..simd.lanes import EPS, Array
from .pencil import DIAGONAL_PERTURBATION, Pencil, add_to_diagonal

POLE_OFFSET = 256 * EPS
"""The distance of the pole from σ, relative to |σ| or to the smallest row, whichever is larger."""

# A defective eigenvalue with a Jordan block of order m leaves a singular value of only offsetᵐ.
_DEFECTIVE_POLE_OFFSET = 0.0137
_MAX_DENSE_ROWS = 2000  # Our dense LU stops safely at a zero pivot, so it needs no such offset.
_MAX_SOLVE_GROWTH = 1e290
_OFFSET_GROWTH, _MAX_OFFSET_INCREASES = 32, 16
_MAX_SHIFT_TRIALS = 100
_LARGE_ROW_RATIOS = (1e11, 1e12, 1e13, 1e14)  # The last is about 1 / DIAGONAL_PERTURBATION.


class ShiftedFactorization(NamedTuple):
    """The solver b ↦ (A − pole·B)⁻¹·b, for a `pole` near `sigma`."""

    sigma: complex
    pole: complex
    solve: LinearSolver


def factor_near(pencil: Pencil, sigma: complex, min_offset: float = 0.0) -> ShiftedFactorization:
    """Factor A − pole·B for a pole that is at least `min_offset` below σ."""
    scale = max(abs(sigma), pencil.min_row_scale)
    offset = max(POLE_OFFSET * scale, min_offset)
    is_densified = pencil.n <= _MAX_DENSE_ROWS and _may_be_defective(pencil, sigma)
    if needs_distant_pole(pencil, sigma):
        offset = max(offset, _DEFECTIVE_POLE_OFFSET * pencil.min_row_scale)
    if not (pencil.row_sums + pencil.b_diagonal).all():
        row = int(np.argmin(pencil.row_sums + pencil.b_diagonal))
        raise LinAlgError(f"row {row} is zero in both a and b, so every λ is an eigenvalue")
    for _ in range(_MAX_OFFSET_INCREASES):
        pole = sigma - offset
        shifted = pencil.build_shifted(pole)
        if is_densified and not isinstance(shifted, np.ndarray):
            shifted = shifted.toarray()
        solve = factor_matrix(shifted, pencil.A.is_hermitian, _has_large_diagonal(pencil, pole))
        if solve is not None and (pencil.A.is_hermitian or _is_bounded(solve, pencil.n, scale)):
            return ShiftedFactorization(sigma, pole, solve)
        offset *= _OFFSET_GROWTH
    raise ConvergenceError(f"A − σB cannot be factored near σ = {sigma * pencil.scale_factor:g}")


def needs_distant_pole(pencil: Pencil, sigma: complex) -> bool:
    """Whether σ is an eigenvalue near which the sparse LU could meet a zero pivot."""
    return pencil.n > _MAX_DENSE_ROWS and _may_be_defective(pencil, sigma)


def _may_be_defective(pencil: Pencil, sigma: complex) -> bool:
    """Whether the pattern of a sparse, unsymmetric A − σI suggests a defective eigenvalue at σ.

    It does if it is singular, with more zeros on its diagonal than independent null vectors.
    """
    a = pencil.a
    if pencil.A.is_hermitian or isinstance(a, np.ndarray):
        return False
    zero_count = np.count_nonzero(a.diagonal() == sigma)
    if zero_count < 2:
        return False
    nullity = pencil.n - structural_rank(add_to_diagonal(a, np.full(pencil.n, -sigma)))
    return bool(0 < nullity < zero_count)


def _has_large_diagonal(pencil: Pencil, pole: complex) -> bool:
    """Whether A − pole·B is diagonally dominant, or close to an A with a full diagonal."""
    diagonal, shifts = pencil.a.diagonal(), pole * pencil.b_diagonal
    if (abs(shifts) < MAX_MILD_SHIFT * abs(diagonal)).all():
        return True
    return bool((abs(diagonal - shifts) >= pencil.row_sums - abs(diagonal)).all())


def _is_bounded(solve: LinearSolver, n: int, scale: float) -> bool:
    with np.errstate(all="ignore"):
        return bool(abs(solve(np.cos(np.arange(n) ** 2.0))).max() * scale < _MAX_SOLVE_GROWTH)


def factor_below_zero(pencil: Pencil) -> ShiftedFactorization | None:
    """The factorization just below 0, if a Hermitian A is positive semidefinite."""
    return _factor_if_definite(pencil, -POLE_OFFSET * pencil.min_row_scale)


def factor_below_spectrum(
    pencil: Pencil, estimate: float, error: float
) -> ShiftedFactorization | None:
    """The factorization at a σ below all eigenvalues, given an `estimate` of the smallest.

    The trial σ moves down from the estimate in growing steps. If the estimate is not negative, the
    trials include zero and then grow geometrically, since a semidefinite A is the common case.
    """
    below_zero = -POLE_OFFSET * pencil.min_row_scale
    distance = max(error, 1e-8 * abs(estimate), EPS * pencil.min_row_scale)
    sigma = estimate + distance
    for _ in range(_MAX_SHIFT_TRIALS):
        next_near_zero = -math.inf
        if sigma > below_zero:
            next_near_zero = below_zero
        elif estimate >= 0:
            next_near_zero = 1e4 * sigma
        sigma = max(next_near_zero, estimate - distance)
        if sigma == estimate - distance:
            distance *= 8
        if factorization := _factor_if_definite(pencil, sigma):
            return factorization
    return None


def _factor_if_definite(pencil: Pencil, sigma: float) -> ShiftedFactorization | None:
    """All eigenvalues lie above σ exactly if A − σB is positive definite."""
    factors = factor_definite(pencil.build_shifted(sigma))
    return None if factors is None else ShiftedFactorization(sigma, sigma, factors.solve)


def may_displace_eigenvalue(pencil: Pencil, sigma: complex, radius: float) -> bool:
    """Whether rounding in the factors may have moved an eigenvalue out of this radius around σ.

    That requires rows whose rounding errors exceed the radius, and which are nearly singular
    among themselves.
    """
    is_at_sigma = radius <= 1e-10 * abs(sigma) + POLE_OFFSET * pencil.min_row_scale
    if is_at_sigma or not pencil.is_badly_scaled:
        return False
    # A singular block of smaller rows can hide one of larger rows, so each size is tested.
    row_sets = (np.flatnonzero(pencil.coupling_scales > r * radius) for r in _LARGE_ROW_RATIOS)
    return any(_is_singular_block(pencil, sigma, rows, radius) for rows in row_sets if len(rows))


def _is_singular_block(pencil: Pencil, sigma: complex, large_rows: Array, radius: float) -> bool:
    block = pencil.build_shifted(sigma)[np.ix_(large_rows, large_rows)]
    solve, x = factor_matrix(block, pencil.A.is_hermitian), np.cos(large_rows**2.0)
    if solve is None:
        return True
    for _ in range(2):  # Inverse iteration, with each row at its own scale.
        x = solve(x * pencil.row_sums[large_rows])
        x = x / abs(x).max()
    rounding_error = 4 * DIAGONAL_PERTURBATION * np.vdot(abs(x), abs(block) @ abs(x))
    mass = np.sum(abs(x) ** 2 * pencil.b_diagonal[large_rows])
    return not (abs(np.vdot(x, block @ x)) > rounding_error or radius * mass > rounding_error)
