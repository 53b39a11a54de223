"""Estimating the errors of unsymmetric eigenvalues, which a small residual does not bound.

Golub and Van Loan, §7.2; Trefethen and Embree, Spectra and Pseudospectra, chapter 28.

An eigenvalue's error is about its residual times its condition number 1/|yᴴx|, for the unit left
and right eigenvectors y and x. Arnoldi's method has those only for H, and A's condition number can
be much larger than H's. So that estimate only selects the values to examine. If one is suspect, the
solver runs again from another start. Its rounding errors differ, and the distance between the two
results measures the error.
"""

import math
from collections.abc import Callable

import numpy as np

from ...primitives.factor.solving import factor_matrix
from ...primitives.operators.pencil import Pencil
from ...primitives.simd.lanes import EPS, Array
from .transformation import Solution

MAX_RELATIVE_ERROR = 1e-6
"""A value that is more uncertain than this fraction of its size raises `ConvergenceError`."""

_MAX_CONDITION_PER_TOL = 100  # With a loose tol, an error of this multiple of tol is expected.
_CONDITION_SAFETY_FACTOR = 1e4  # How far A's condition number may exceed that in H unnoticed.
_MAX_BENIGN_CONDITION = 10  # Ritz vectors this close to orthogonal are those of a benign problem.
_MAX_ZERO_CONDITION = 1e4  # A zero is well conditioned if its error is at most this many roundings.
_MIN_DISTINCT_DISTANCE = 1e-3
_MAX_SPLIT_RATIO = 100  # The values into which a zero splits can be this near those of another run.


def compute_condition_numbers(eigenvectors: Array, indices: Array) -> Array:
    """1/|yᴴx| for these of the unit eigenvectors x. The vectors yᴴ are the rows of the inverse."""
    solve, identity = factor_matrix(eigenvectors.T, False), np.eye(len(eigenvectors))
    if solve is None:
        return np.full(len(indices), math.inf)
    with np.errstate(all="ignore"):
        conditions = [math.hypot(*abs(solve(identity[i]))) for i in indices]
    return np.nan_to_num(np.array(conditions), nan=math.inf, posinf=math.inf)


def estimate_value_errors(
    solution: Solution, tol: float, solve_again: Callable[[], Solution]
) -> Array:
    """The estimated error of each eigenvalue."""
    values = np.array([pair.value for pair in solution.pairs])
    residuals = np.array([pair.check.residual for pair in solution.pairs])
    condition = min(solution.search.max_condition, 1 / EPS)
    errors = condition * np.maximum(residuals, EPS * abs(values))
    is_safe = _CONDITION_SAFETY_FACTOR * errors <= _get_allowed_errors(values, tol)
    if condition <= _MAX_BENIGN_CONDITION or is_safe.all() or not solution.search.is_converged:
        return errors
    second = solve_again()
    second_values = np.array([pair.value for pair in second.pairs])
    distances = abs(values[:, None] - second_values).min(axis=1)
    # Of several values that tie for the last rank, the two runs may have chosen different ones.
    score_differences = abs(solution.scores - second.scores[-1])
    is_other_value = distances > np.maximum(_MIN_DISTINCT_DISTANCE * abs(values), errors)
    return np.where(is_other_value, np.minimum(distances, score_differences), distances)


def describe_uncertainty(pencil: Pencil, solution: Solution, errors: Array, tol: float) -> str:
    """The error message for the first value that is too uncertain, or "" if there is none."""
    values = np.array([pair.value for pair in solution.pairs])
    if solution.search.max_condition <= _MAX_BENIGN_CONDITION or not solution.search.is_converged:
        return ""
    for index in np.flatnonzero(errors > _get_allowed_errors(values, tol)):
        value, error, check = values[index], errors[index], solution.pairs[index].check
        rounding_error = EPS * pencil.A.row_norms.max()
        if error <= _MAX_ZERO_CONDITION * rounding_error:
            continue
        user_value, user_error = value * pencil.scale_factor, error * pencil.scale_factor
        user_value = user_value if user_value.imag else user_value.real
        condition = error / max(check.residual, rounding_error)
        cause = f"its condition number is about {condition:.0e}"
        if abs(value) <= _MAX_SPLIT_RATIO * error:
            cause += ", and it may be a defective zero that rounding has split into several values"
        return (
            f"eigenvalue {index + 1}, {user_value:.6g}, has an estimated error of "
            f"{user_error:.0e}: {cause}. `eig` can use the structure of the dense matrix, and may "
            "do better"
        )
    return ""


def _get_allowed_errors(values: Array, tol: float) -> Array:
    return max(MAX_RELATIVE_ERROR, _MAX_CONDITION_PER_TOL * tol) * abs(values)
