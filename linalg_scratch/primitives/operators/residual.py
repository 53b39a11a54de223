"""The one test that accepts an eigenpair or a singular triplet, against the user's own matrices.

A pair passes if ‖Ax − λBx‖ ≤ tol·|λ|·‖Bx‖. Rounding can make that impossible for a small λ, and the
pair then passes if its residual is within the rounding error of the products, both in norm and row
by row. A value that is within its own error is returned as exactly 0.

Rounding errors are measured, not bounded: the same vector is multiplied at several scales, and the
results are compared. That works for an operator too, and a large entry counts only as far as it
meets a large entry of the vector.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..blas.vectors import create_random_state, distance, dot, fill_random, norm
from ..simd.lanes import EPS, Array
from .linear_map import LinearMap

ROUNDING_MARGIN = 32
"""A residual within this many rounding errors is as small as it can be made."""

_SAMPLE_SCALES = (0.9137, 0.7411, 0.6067, 0.5279)  # Far from powers of two, which round alike.
_ROW_TOLERANCE = 1e-10  # The residual allowed in each row, relative to the row's norm.
_FIRST_ORDER_MARGIN = 4


class ResidualCheck(NamedTuple):
    """The outcome of `check_residual`.

    Attributes:
        value: λ, or 0 if λ is within its error.
        residual: ‖Ax − λBx‖ / ‖Bx‖.
        residual_bound: The residual that rounding allows. It is 0 if the pair met `tol`.
        value_error: The error that rounding causes in λ. It is 0 if the pair met `tol`.
        is_accepted: Whether the pair passed.
    """

    value: complex
    residual: float
    residual_bound: float
    value_error: float
    is_accepted: bool


def check_residual(
    A: LinearMap,
    value: complex,
    x: Array,
    tol: float,
    *,
    B: LinearMap | None = None,
    left_vector: Array | None = None,
    method_error: float = 0.0,
) -> ResidualCheck:
    """Test A·x = value·B·x for an x with xᴴBx = 1, or A·x = value·left_vector for a triplet.

    `method_error` is the residual that the solver's own rounding may have added.
    """
    u = x if left_vector is None else left_vector
    image, weighted = A.multiply(x), u if B is None else B.multiply(x)
    weighted_norm = norm(weighted) or 1.0
    residual = distance(image, value, weighted) / weighted_norm
    if residual <= (tol or ROUNDING_MARGIN * EPS) * abs(value):
        return ResidualCheck(value, residual, 0.0, 0.0, True)

    image_errors = _measure_rounding_errors(A, x)
    weighted_errors = EPS / 2 * abs(u) if B is None else _measure_rounding_errors(B, x)
    is_hermitian = A.is_hermitian or left_vector is not None
    if is_hermitian:  # The Rayleigh quotient has only the rounding error of this one product.
        value = dot(u, image).real
    value_error = _estimate_value_error(image_errors + abs(value) * weighted_errors, abs(u))
    # The errors of an operator with inexact products must not pass as rounding.
    max_bound = tol * norm(A.row_norms) * norm(x) if tol else math.inf

    def test_value(candidate: complex, min_error: float) -> ResidualCheck:
        residuals, row_scales = abs(image - candidate * weighted), _get_row_scales(A, B, candidate)
        errors = image_errors + abs(candidate) * weighted_errors
        requested = tol * abs(candidate) * weighted_norm
        bound = min(ROUNDING_MARGIN * (norm(errors) + min_error) + method_error, max_bound)
        row_tolerance = max(_ROW_TOLERANCE * norm(x), ROUNDING_MARGIN * norm(errors / row_scales))
        row_bounds = requested + row_tolerance * row_scales
        if is_hermitian:  # A residual r in a row changes the value by only about r² / row norm.
            excused_errors = np.minimum(value_error, _ROW_TOLERANCE * row_scales)
            excused_errors = np.maximum(excused_errors, tol * abs(candidate))
            row_bounds += np.sqrt(row_scales) * np.sqrt(excused_errors) / 10
        is_accepted = norm(residuals) <= max(bound, requested) and norm(residuals / row_bounds) <= 1
        relative_norms = norm(residuals) / weighted_norm, bound / weighted_norm
        return ResidualCheck(candidate, *relative_norms, value_error, is_accepted)

    residuals, row_scales = abs(image - value * weighted), _get_row_scales(A, B, value)
    if is_hermitian:
        residual_error = ROUNDING_MARGIN * dot(residuals, residuals / row_scales).real
    else:
        residual_error = norm(residuals / row_scales) / norm(abs(weighted) / row_scales)
        residual_error *= _FIRST_ORDER_MARGIN
    if abs(value) <= value_error + residual_error:
        # A product with a structural null vector has no rounding error, so that needs a floor.
        zero_check = test_value(0.0, EPS * A.min_row_norm * norm(x))
        if zero_check.is_accepted:
            return zero_check
    return test_value(value, 0.0)


def _get_row_scales(A: LinearMap, B: LinearMap | None, value: complex) -> Array:
    """The size of each row of A − value·B. A zero row counts as the smallest other one."""
    if B is None:
        return np.maximum(A.row_norms, max(abs(value), A.min_row_norm))
    return np.maximum(A.row_norms + abs(value) * B.row_norms, A.min_row_norm)


def sample_rounding_errors(A: LinearMap, x: Array) -> Iterator[Array]:
    """A few samples of the error in A·x, from rounding both x and the product."""
    image, jitter, random_state = A.multiply(x), np.empty(len(x)), create_random_state(0)
    for scale in _SAMPLE_SCALES:
        fill_random(jitter, len(x), random_state)  # Without it, equal entries would round alike.
        yield A.multiply((scale + EPS * jitter) * x) / scale - image


def _measure_rounding_errors(A: LinearMap, x: Array) -> Array:
    """The size of the rounding error in each entry of A·x."""
    errors = np.zeros(1)
    for sample in sample_rounding_errors(A, x):
        errors = np.maximum(errors, abs(sample))
    return errors


def _estimate_value_error(errors: Array, magnitudes: Array) -> float:
    """The error in xᴴAx, given those in the entries of A·x and the magnitudes of x's entries.

    Independent errors add like a random walk, and equal rows make them add in full.
    """
    full_sum, random_walk = dot(errors, magnitudes).real, norm(errors * magnitudes)
    return max(min(ROUNDING_MARGIN / 2 * full_sum, ROUNDING_MARGIN * random_walk), full_sum / 2)
