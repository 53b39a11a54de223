"""Orthonormalizing the columns of a tall matrix by matrix products.

If YᴴY = RᴴR, then Y·R⁻¹ has orthonormal columns. Forming YᴴY squares the condition number, so an
ill-conditioned Y takes further passes, and a shift where the factorization would break down
(Fukaya, Kannan, Nakatsukasa, Yamamoto and Yanagisawa, 2020).
"""

import math

import numpy as np

from ... import inputs
from ...results import too_large
from ..runtime.jit import kernel
from ..runtime.threads import solo
from ..simd.lanes import Array, padded, squared, zeros
from .cholesky import factor_cholesky
from .householder_qr import qr_factors
from .triangular import UPPER, solve_triangular

_MAX_PASSES = 5  # Each gains half of the digits, so only dependent columns need more.
_MAX_FINAL_GROWTH = 16  # The last pass leaves an overlap of about this many roundings.
_MAX_RELATIVE_ERROR = 0.1


def orthonormalize_columns(y: Array) -> Array:
    """The Q of Y = Q·R, in the precision of y. Dependent columns get new directions."""
    limits, work_type = np.finfo(y.dtype), inputs.get_work_type(y)
    precision, min_square = float(limits.eps), float(limits.tiny / limits.eps)
    for _ in range(_MAX_PASSES):
        with np.errstate(all="ignore"):
            gram = np.ascontiguousarray(y.conj().T @ y, work_type)
        inverse = np.empty_like(gram)
        growth = _invert_cholesky_factor(gram, 0.0, min_square, inverse)
        if growth * precision > _MAX_RELATIVE_ERROR:
            growth = _invert_cholesky_factor(gram, 4 * len(gram) * precision, min_square, inverse)
        if growth == math.inf:
            break
        y = y @ inverse.astype(y.dtype, copy=False)
        if growth <= _MAX_FINAL_GROWTH:
            return y
    return _orthonormalize_by_reflectors(y)


@kernel
def _invert_cholesky_factor(gram: Array, shift: float, min_square: float, inverse: Array) -> float:
    """Set `inverse` to R⁻¹, where RᴴR is `gram` with its diagonal multiplied by 1 + shift.

    Return the factor by which R⁻¹ magnifies the relative errors of `gram`, or infinity if there is
    no R or a diagonal entry is out of range.
    """
    n, team = len(gram), solo()
    r, x = zeros(padded(n, n), gram.dtype), zeros(padded(n, n), gram.dtype)
    for i in range(n):
        if not min_square < gram[i, i].real < math.inf:
            return math.inf
        for j in range(n):
            r[i, j] = gram[i, j]
        r[i, i], x[i, i] = gram[i, i].real * (1 + shift), 1.0
    if factor_cholesky(team, r, n) < n:
        return math.inf
    solve_triangular(team, r, n, UPPER, x, n)
    max_growth = 0.0
    for j in range(n):
        growth = 0.0
        for i in range(n):
            inverse[i, j] = x[i, j]
            growth += gram[i, i].real * squared(x[i, j])
        max_growth = max(max_growth, growth) if growth < math.inf else math.inf
    return max_growth


def _orthonormalize_by_reflectors(y: Array) -> Array:
    (m, n), max_magnitude = y.shape, float(abs(y).max(initial=0))
    if not max_magnitude < math.inf:
        raise too_large(y.dtype.char.lower())
    columns = zeros(padded(n, m), inputs.get_work_type(y))
    columns[:n, :m] = y.T
    columns /= max_magnitude or 1.0
    return qr_factors(columns, m, n, n)[0].astype(y.dtype, copy=False)
