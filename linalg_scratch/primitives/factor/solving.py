"""Factoring a dense or sparse matrix once, to solve with it many times."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import sparray

from ..runtime.threads import run
from ..simd.lanes import Array
from .cholesky import cholesky
from .lu import factor_lu, lu_room, solve_lu
from .sparse_lu import compute_row_sums, factor_sparse, factor_sparse_definite

type LinearSolver = Callable[[Array], Array]
type RootBuilder = Callable[[], Array | sparray]

_MAX_UNSCALED_RATIO = 1e4  # Rows whose norms differ by less than this need no equilibration.


class DefiniteFactors(NamedTuple):
    """The solver b ↦ A⁻¹·b, and a function that builds a G with A = G·Gᴴ."""

    solve: LinearSolver
    build_root: RootBuilder


def factor_matrix(
    a: Array | sparray, is_hermitian: bool, prefers_diagonal_pivots: bool = False
) -> LinearSolver | None:
    """The solver b ↦ A⁻¹·b, or None if a pivot is zero. Badly scaled rows are equilibrated first.

    A sparse matrix is in CSC format, and must not be singular: see `sparse_lu.py`.
    """
    row_sums = compute_row_sums(a)
    if not row_sums.all():
        return None
    if 1e-100 < row_sums.max() <= _MAX_UNSCALED_RATIO * row_sums.min() < 1e100:
        return _factor_unscaled(a, is_hermitian, prefers_diagonal_pivots)
    exponents = -np.frexp(row_sums)[1]
    row_scales = np.ldexp(1.0, exponents // 2 if is_hermitian else exponents)
    column_scales = row_scales if is_hermitian else np.ones(len(row_sums))
    scaled = a * row_scales[:, None] * column_scales
    scaled = scaled if isinstance(scaled, np.ndarray) else scaled.tocsc()
    solve = _factor_unscaled(scaled, is_hermitian, prefers_diagonal_pivots)
    return None if solve is None else lambda b: column_scales * solve(row_scales * b)


def _factor_unscaled(
    a: Array | sparray, is_hermitian: bool, prefers_diagonal_pivots: bool
) -> LinearSolver | None:
    if not isinstance(a, np.ndarray):
        return factor_sparse(a, is_hermitian, prefers_diagonal_pivots)
    n, factors, row_order = len(a), lu_room(len(a), a.dtype), np.arange(len(a))
    factors[:n, :n] = a
    if not run(n**3 // 3, factor_lu, factors, n, row_order):
        return None
    return lambda b: solve_lu(factors, row_order, np.array(b, factors.dtype))


def factor_definite(a: Array | sparray) -> DefiniteFactors | None:
    """The factors of a Hermitian matrix, or None unless it is positive definite."""
    if not isinstance(a, np.ndarray):
        solver = factor_sparse_definite(a)
        return None if solver is None else DefiniteFactors(solver, solver.build_root)
    r = cholesky(a)
    if r is None:
        return None
    # RᴴR is L·U, with R's diagonal moved from the first factor to the second.
    n, pivots, factors = len(r), r.diagonal()[:, None], lu_room(len(r), r.dtype)
    factors[:n, :n] = r * pivots + np.tril((r / pivots).conj().T, -1)
    return DefiniteFactors(
        lambda b: solve_lu(factors, np.arange(n), np.array(b, factors.dtype)), lambda: r.conj().T
    )
