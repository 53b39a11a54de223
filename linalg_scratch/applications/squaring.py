"""Least squares by way of a triangle: QR changes no length and no singular value.

A tall A = Q·R leaves R·x = Qᴴb, and the rest of Qᴴb is the residual. A wide A = Rᴴ·Qᴴ leaves
Rᴴ·y = b, and x = Q·y is the shortest solution. If all of R's singular values count, V·Σ⁺·Uᴴ is its
inverse, and substitution applies that without U and V.

It all happens in one copy of A. So x comes first, because finding the values uses R up.
"""

from typing import Any, NamedTuple

import numpy as np

from .. import inputs, thresholds
from ..primitives.boundary.copying import load_columns
from ..primitives.boundary.status import INVALID_INPUT, OVERFLOWED, SOLVED
from ..primitives.factor.householder_qr import exchange_corners, factor_qr
from ..primitives.factor.reflectors import reflect_columns
from ..primitives.factor.triangular import ADJOINT, UPPER, solve_triangular
from ..primitives.runtime.jit import kernel, step
from ..primitives.runtime.threads import Team, cancelled, run
from ..primitives.simd.lanes import STRIP, Array, binade, larger, magnitude, padded, squared, zeros
from ..results import too_large
from ..singular.dense import svd
from ..singular.pipeline import compute_values_in_place
from ..singular.tall import shorten

_DEFICIENT = -1


class Factors(NamedTuple):
    """The rows of `work` are the columns of R / `unit`, and then those of Qᴴb, or of b if wide."""

    work: Array
    corners: Array
    tau: Array
    m: int
    unit: float
    unit_of_b: float


def least_squares(a: Array, b: Array, cutoff: float) -> tuple[Array, Array, int, Array]:
    """For columns b: x, the residuals' sums of squares if A is tall, the rank and the values."""
    given, (m, n), count = (a, b), a.shape, b.shape[1]
    if (a.dtype.kind == "c") != (b.dtype.kind == "c"):
        a, b = a.astype(complex), b.astype(complex)
    if a.size >= thresholds.TALL_FROM:
        inputs.require_memory(18 * (a.size + b.size), a.shape)
        a, b = _shortened(a, b) if m >= 8 * (n + count) and count <= max(n, 8) else (a, b)
    a, b, k = inputs.for_kernel(a), inputs.for_kernel(b), min(m, n)
    out = x, squares, values = np.empty((n, count), a.dtype), np.empty(count * (m > n)), np.empty(k)
    work = (a.size + b.size + k * k) * k
    (status, factors), rank = run(work, _solve, a, b, cutoff, out), k
    if status == _DEFICIENT:
        r, c = np.triu(factors.work[:k, :k].T), factors.work[k : k + count, :k].T
        u, values[:], vh = svd(r.conj().T if m < n else r)
        rank = int(np.count_nonzero(values > cutoff * values[0]))
        y = vh[:rank].conj().T @ (u[:, :rank].conj().T @ c / values[:rank, None])
        status = run(work, _restore, factors, y, out)
        with np.errstate(over="ignore"):
            values *= factors.unit
    if status == INVALID_INPUT:
        inputs.require_finite(given[1], "b")
        inputs.refuse(given[0])
    if status == OVERFLOWED or (k and values[0] == np.inf):
        raise too_large(float)
    return x, squares if rank == n else squares[:0], rank, values


@kernel
def _solve(team: Team, a: Array, b: Array, cutoff: float, out: Any) -> tuple[int, Factors]:
    """Fill `out` if the rank is full. Otherwise the factors are whole."""
    (m, n), k, values = a.shape, min(a.shape), out[2]
    factors = _triangularize(team, a, b)
    work, y = factors.work, zeros((k, b.shape[1]), a.dtype)
    if not (factors.unit and factors.unit_of_b):
        return INVALID_INPUT, factors
    least, most = np.inf, 0.0  # The diagonal lies between σₙ and σ₁, so it may tell at once.
    for i in range(k):
        least, most = min(least, magnitude(work[i, i])), max(most, magnitude(work[i, i]))
        for j in range(b.shape[1]):
            y[i, j] = work[k + j, i]
    if not least > cutoff * most:
        return _DEFICIENT, factors
    solve_triangular(team, work.T, k, ADJOINT if m < n else UPPER, y, b.shape[1])
    status = _restore(team, factors, y, out)
    for j in range(len(work)):
        for i in range(j + 1 if j < k else 0, min(k + STRIP, work.shape[1])):
            work[j, i] = 0.0
    if k:
        compute_values_in_place(team, work, k, k, 1.0, k, values)
        if not values[-1] > cutoff * values[0]:
            return _DEFICIENT, _triangularize(team, a, b)
    for i in range(k):
        values[i] *= factors.unit
    return status, factors


@kernel
def _triangularize(team: Team, a: Array, b: Array) -> Factors:
    (m, n), k, count, wide = a.shape, min(a.shape), b.shape[1], a.shape[0] < a.shape[1]
    work, tau = zeros(padded(k + count + 3, max(m, n)), a.dtype), zeros(k, a.dtype)
    unit, unit_of_b, peak = load_columns(a, work, wide), load_columns(b, work[k:], False), 0.0
    corners = factor_qr(team, work, max(m, n), k if wide else k + count, tau)
    exchange_corners(work, corners)
    for j in range(k):
        for i in range(j + 1):
            peak = larger(magnitude(work[j, i]), peak)
    scale = 1 / binade(peak) if 0 < peak < np.inf else 1.0
    for j in range(k):
        for i in range(j + 1):
            work[j, i] *= scale
    return Factors(work, corners, tau, m, unit / scale, unit_of_b)


@kernel
def _restore(team: Team, factors: Factors, y: Array, out: Any) -> int:
    """Fill in x and the squares from the triangle's solution, in the user's units."""
    (work, corners, tau, m, unit, unit_of_b), (x, squares, _) = factors, out
    (n, count), k, finite = x.shape, len(y), True
    for j in range(len(squares)):
        squares[j] = 0.0
        for i in range(k, m):
            squares[j] += squared(work[k + j, i] * unit_of_b)
    for j in range(count):
        for i in range(k):
            work[k + j, i] = y[i, j]
    if m < n:
        exchange_corners(work, corners)
        for i in range(k - 1, -1, -1):
            if not cancelled(team):
                reflect_columns(work, work[i], tau[i], i, n, k, k + count)
        exchange_corners(work, corners)
    for i in range(n):
        for j in range(count):
            x[i, j] = _rescaled(work[k + j, i], unit_of_b, unit) + 0.0
            finite &= 0 * x[i, j] == 0
    return SOLVED if finite else OVERFLOWED


@step
def _rescaled(x: Any, over: float, under: float) -> Any:
    """x·over/under, for powers of two whose quotient may be out of range."""
    ratio = over / under
    return x * ratio if 0 < ratio < np.inf else x * over / under


def _shortened(a: Array, b: Array) -> tuple[Array, Array]:
    """The same problem with far fewer rows, if [a b] can be factored at one scale."""
    both = np.concatenate([a, b], axis=1, dtype=np.result_type(a, b, float))
    stacked, n = (shorten(inputs.for_kernel(both), keep=False) or (both,))[0], a.shape[1]
    parts = stacked[:, :n], stacked[:, n:]
    return parts if all(1e-100 < abs(part).max(initial=0.0) < 1e100 for part in parts) else (a, b)
