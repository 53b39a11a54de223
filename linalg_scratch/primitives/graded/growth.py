"""The growth factor of a Householder reduction of a sorted, graded matrix.

Step k subtracts a multiple of its reflector v from the trailing matrix, in proportion to the pivot
that it produces. If v_i is much larger than d_i/d_k, row i then holds numbers far above its own
scale d_i, and their rounding errors replace its small values. As in Gaussian elimination, the
relative error is about ε times the growth factor

    max over i of  Σ_k  (pivot_k / d_k²) · (v_i·d_k / d_i)².

It stays small if the scales fall smoothly. It approaches the ratio of the scales if a group of
similar rows is followed by much smaller rows.
"""

import numpy as np

from ..runtime.jit import kernel, step
from ..simd.lanes import Array, lanes, larger, magnitude, sqrt, zeros
from .sorting import MIN_NORM

VALUE_TOLERANCE = 1e-11
"""The relative error that is allowed in a value which the entries determine."""
# These limits keep the error below about that tolerance. Rounding errors grow with n
# in any case, and a bidiagonal reduction has smaller errors for the same growth factor.
_GROWTH_LIMIT = 8000
_GROWTH_LIMIT_PER_ROW = 32
_BIDIAGONAL_ALLOWANCE = 6


@kernel
def has_tridiagonal_growth(d: Array, e: Array, reflectors: Array, scales: Array) -> bool:
    """Whether the reduction to the tridiagonal (d, e) exceeded the limit on growth."""
    n = len(d)
    pivots = _compute_relative_pivots(d, e, scales, scales)
    return _compute_growth(reflectors, 1, pivots, scales, n) > _get_growth_limit(n)


@kernel
def has_bidiagonal_growth(
    d: Array, e: Array, left: tuple[Array, Array], right: tuple[Array, Array], m: int
) -> bool:
    """The same for a bidiagonal. `left` and `right` are each side's (reflectors, scales)."""
    n = len(d)
    pivots = _compute_relative_pivots(d, e, left[1], right[1])
    left_growth = _compute_growth(left[0], 0, pivots, left[1], m)
    right_growth = _compute_growth(right[0], 1, pivots, right[1], n)
    return sqrt(left_growth) * sqrt(right_growth) > _BIDIAGONAL_ALLOWANCE * _get_growth_limit(n)


@step
def _get_growth_limit(n: int) -> int:
    return _GROWTH_LIMIT + _GROWTH_LIMIT_PER_ROW * n


@kernel
def _compute_relative_pivots(d: Array, e: Array, row_scales: Array, column_scales: Array) -> Array:
    """The magnitude of each row of the reduced matrix, divided by the scale of its position."""
    pivots = zeros(len(d), np.float64)
    for k in range(len(d)):
        pivot = max(abs(d[k]), abs(e[k]))
        pivots[k] = pivot / larger(row_scales[k] * column_scales[k], MIN_NORM)
    return pivots


@kernel
def _compute_growth(
    reflectors: Array, offset: int, pivots: Array, scales: Array, length: int
) -> float:
    """The sum in this module's docstring. reflectors[k] begins at entry k + offset."""
    n = len(pivots)
    reciprocal_scales, sums = zeros(len(scales), np.float64), zeros(len(scales), np.float64)
    smallest_scale = scales[0]
    for i in range(length):
        if i < n:
            smallest_scale = min(scales[i], smallest_scale)
        # The rows after the first n determine no value that is below the scales of those.
        reciprocal_scales[i] = 1 / max(scales[i], smallest_scale, MIN_NORM)
    for k in range(offset, n):
        v = reflectors[k - offset]
        for at in lanes(v, k, length):
            ratios = magnitude(v[at]) * reciprocal_scales[at] * scales[k]
            sums[at] += pivots[k] * ratios * ratios
    growth = pivots[0]
    for i in range(length):
        growth = larger(sums[i], growth)
    return growth
