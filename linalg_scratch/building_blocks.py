"""The steps that coursework asks for one at a time, as functions over the solvers' own kernels."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import inputs
from .eigen.general.pipeline import reduce_with_vectors
from .eigen.symmetric.tridiagonal import reduce_to_tridiagonal
from .primitives.boundary.loading import COLUMNS, SQUARE, TALL, TRIANGLE, load
from .primitives.factor import rotations
from .primitives.factor.householder_qr import factor_qr, qr_factors
from .primitives.factor.reflectors import orthogonal_factor
from .primitives.runtime.threads import ALONE, run
from .primitives.simd.lanes import Array, padded, zeros
from .results import too_large
from .singular.bidiagonal import reduce_to_bidiagonal


class Rotation(NamedTuple):
    """[[c, s], [−s, c]] takes (x, y) to (r, 0)."""

    c: float
    s: float
    r: float


class Reflector(NamedTuple):
    """H = I − tau·v·vᴴ, with v[0] = 1, for which Hᴴ·x = (beta, 0, …, 0)."""

    v: Array
    tau: Any
    beta: Any


class QRResult(NamedTuple):
    """A = Q·R."""

    Q: Array
    R: Array


class Tridiagonalization(NamedTuple):
    """A = Q·T·Qᴴ, with T real."""

    Q: Array
    T: Array


class HessenbergReduction(NamedTuple):
    """A = Q·H·Qᴴ, with H zero below its subdiagonal."""

    Q: Array
    H: Array


class Bidiagonalization(NamedTuple):
    """A = U·B·Vh, with B real."""

    U: Array
    B: Array
    Vh: Array


def givens(x: float, y: float) -> Rotation:
    """The plane rotation that takes the real pair (x, y) to (r, 0), with r ≥ 0."""
    x, y = inputs.to_vector([x, y], "(x, y)", 2).tolist()
    unit = 2.0 ** (math.frexp(max(abs(x), abs(y)))[1] - 1)
    c, s, r = map(float, rotations.givens(x / unit, y / unit))
    if math.isinf(r * unit):
        raise too_large(float)
    return Rotation(c, s, r * unit)


def householder(x: ArrayLike) -> Reflector:
    """The reflector that takes a vector to a multiple of the first axis.

    beta has the sign opposite to x[0], unless x lies on that axis already, when H = I.
    """
    vector = inputs.as_numbers(x, "x")
    if vector.ndim != 1 or not len(vector):
        raise ValueError(
            f"x must be a vector with at least one entry, but its shape is {vector.shape}"
        )
    inputs.require_finite(vector, "x")
    job, v = load(vector[:, None], "householder", COLUMNS)
    tau = np.zeros(1, v.dtype)
    r = factor_qr(ALONE, v, len(vector), 1, tau)
    return Reflector(
        job.factor(v[0, : len(vector)].copy()), job.factor(tau)[0], job.in_units(r[0, :1].real)[0]
    )


def qr(a: ArrayLike, mode: str = "reduced") -> QRResult:
    """The QR factorisation by Householder reflectors. With `mode="complete"`, Q is square."""
    inputs.choice("mode", mode, ("reduced", "complete"))
    job, work = load(a, "qr", COLUMNS)
    m, n = job.shape
    columns = m if mode == "complete" else min(m, n)
    inputs.require_memory(16 * m * columns, (m, columns), 'use mode="reduced"')
    q, r = qr_factors(work, m, n, columns)
    return QRResult(job.factor(q), job.in_units(r))


def tridiagonalize(a: ArrayLike) -> Tridiagonalization:
    """Householder's reduction of a symmetric or Hermitian matrix."""
    job, work = load(a, "tridiagonalize", TRIANGLE)
    n = job.shape[0]
    d, e, tau = run(n**3, reduce_to_tridiagonal, work, n, None)
    q, t = orthogonal_factor(work, tau, n, n), _bidiagonal(d, e)
    return Tridiagonalization(job.factor(q), job.in_units(t + np.triu(t, 1).T))


def hessenberg(a: ArrayLike) -> HessenbergReduction:
    """Householder's reduction of any square matrix."""
    job, work = load(a, "hessenberg", SQUARE)
    n = job.shape[0]
    rows = run(2 * n**3, reduce_with_vectors, work, n, True, None)
    return HessenbergReduction(job.factor(rows[:n, :n].T + 0.0), job.in_units(work[:n, :n].T + 0.0))


def bidiagonalize(a: ArrayLike) -> Bidiagonalization:
    """Golub and Kahan's reduction. B is square: upper bidiagonal, or lower for wide input."""
    job, work = load(a, "bidiagonalize", TALL)
    m, n = job.shape
    right = zeros(padded(n, n), work.dtype)
    d, e, tau, sigma = run(2 * m * n * n, reduce_to_bidiagonal, work, m, n, right, None)
    u, v = orthogonal_factor(work, tau, m, n), orthogonal_factor(right, sigma, n, n)
    u, b, v = (v, _bidiagonal(d, e).T, u) if job.transposed else (u, _bidiagonal(d, e), v)
    return Bidiagonalization(job.factor(u), job.in_units(b), job.factor(v.conj().T))


def _bidiagonal(d: Array, e: Array) -> Array:
    return np.diag(d) + np.diag(e, 1)[: len(d), : len(d)]
