"""Sparse LU by SciPy's SuperLU, and the choice of its pivots. Matrices are in CSC format.

After a pivot that is exactly zero, SuperLU can corrupt memory. Callers therefore pass only
matrices whose diagonal they have perturbed, as `operators/shifting.py` does. A tiny diagonal pivot
makes entries grow until that perturbation is rounded away, so only a matrix that is diagonally
dominant or nearly definite is factored without row exchanges.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csc_array
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee
lazy from scipy.sparse.linalg import SuperLU, splu

from ..blas.forms import Inverse, SparseColumns, get_compressed_arrays
from ..blas.vectors import create_random_state, fill_random
from ..simd.lanes import EPS, Array

type SparseFactors = SuperLU  # A field's annotation would import SciPy at once, unlike an alias.

MAX_MILD_SHIFT = 0.1
"""Subtracting this fraction of a definite matrix's diagonal leaves few negative pivots."""

_MAX_COPIED_ENTRIES = 300_000  # With larger factors, SuperLU's own substitution is as fast as ours.
_MAX_BACKWARD_ERROR = 256 * EPS  # Partial pivoting gives a few ε.
_CURVATURE_TEST_STEPS = 20
_RELAXED_SUPERNODE_SIZE, _PANEL_SIZE = 2, 8  # These are faster than SuperLU's defaults.


@dataclass(frozen=True)
class SparseSolver:
    """The function b ↦ A⁻¹·b."""

    factors: SparseFactors
    is_real_symmetric: bool

    def __call__(self, b: Array) -> Array:
        return self.factors.solve(b, "T" if self.is_real_symmetric else "N")  # "T" is faster.

    def to_kernel_form(self) -> Inverse | None:
        """A real solver as a kernel can call it, if its factors are small enough to copy."""
        if self.factors.nnz > _MAX_COPIED_ENTRIES:
            return None
        lower, upper = self.factors.L, self.factors.U
        row_order, column_order = self.factors.perm_r, self.factors.perm_c
        return Inverse(
            SparseColumns(*get_compressed_arrays(lower, lower.data)),
            SparseColumns(*get_compressed_arrays(upper, upper.data)),
            upper.diagonal(),
            row_order.astype(np.uint32),
            column_order.astype(np.uint32),
        )

    def build_root(self) -> csc_array:
        """A G with A = G·Gᴴ, if the pivots were diagonal and positive."""
        lower, pivots = self.factors.L, self.factors.U.diagonal().real
        entries = lower.data * np.repeat(np.sqrt(pivots), np.diff(lower.indptr))
        rows = np.argsort(self.factors.perm_r).astype(lower.indices.dtype)[lower.indices]
        return csc_array((entries, rows, lower.indptr), lower.shape)


def compute_row_sums(a: Array | csc_array) -> Array:
    """The sum of the magnitudes in each row."""
    if isinstance(a, np.ndarray):
        return abs(a).sum(axis=1)
    return np.bincount(a.indices, abs(a.data), a.shape[0])


def factor_sparse(
    a: csc_array, is_hermitian: bool, prefers_diagonal_pivots: bool
) -> SparseSolver | None:
    """The solver, or None if a pivot is zero.

    Diagonal pivots in a symmetric ordering halve the fill-in of partial pivoting, but can be
    unstable. They are kept only if a solve has a small backward error.
    """
    tries_diagonal_pivots = prefers_diagonal_pivots and (is_hermitian or _has_symmetric_pattern(a))
    if tries_diagonal_pivots and _is_nearly_definite(a, is_hermitian, MAX_MILD_SHIFT):
        solver = _run_superlu(a, is_hermitian, has_diagonal_pivots=True)
        if solver is not None and _is_backward_stable(a, solver):
            return solver
        del solver
    return _run_superlu(a, is_hermitian, has_diagonal_pivots=False)


def factor_sparse_definite(a: csc_array) -> SparseSolver | None:
    """The solver of a Hermitian matrix, or None unless it is positive definite.

    It is exactly when elimination without row exchanges meets only positive pivots.
    """
    if not ((a.diagonal().real > 0).all() and _is_nearly_definite(a, True, math.sqrt(EPS))):
        return None
    solver = _run_superlu(a, True, has_diagonal_pivots=True)
    if solver is None or (solver.factors.perm_r != solver.factors.perm_c).any():
        return None
    return solver if (solver.factors.U.diagonal().real > 0).all() else None


def _run_superlu(
    a: csc_array, is_hermitian: bool, has_diagonal_pivots: bool
) -> SparseSolver | None:
    options: dict[str, object] = {"relax": _RELAXED_SUPERNODE_SIZE, "panel_size": _PANEL_SIZE}
    if has_diagonal_pivots:
        # Minimum degree takes quadratic time on a dense row, which COLAMD orders last.
        has_dense_row = np.diff(a.indptr).max() > 10 * math.sqrt(a.shape[0])
        options["permc_spec"] = "COLAMD" if has_dense_row else "MMD_AT_PLUS_A"
        options |= {"diag_pivot_thresh": 0.0, "options": {"SymmetricMode": True}}
    try:
        return SparseSolver(splu(a, **options), is_hermitian and a.dtype.kind != "c")
    except RuntimeError:
        return None


def _is_nearly_definite(a: csc_array, is_hermitian: bool, margin: float) -> bool:
    """Whether A is diagonally dominant, or seems definite once its diagonal grows by `margin`.

    A few steps of conjugate gradients look for an x that gives xᴴAx the wrong sign.
    """
    diagonal = a.diagonal()
    if (2 * abs(diagonal) >= compute_row_sums(a)).all():
        return True
    diagonal = diagonal.real
    if not ((diagonal > 0).all() or (diagonal < 0).all()):
        return False
    scales, transpose = 1 / np.sqrt(abs(diagonal)), a.T
    residual = direction = np.cos(np.arange(len(diagonal)) ** 2.0)
    square = np.vdot(residual, residual).real
    for _ in range(_CURVATURE_TEST_STEPS):
        x = scales * direction
        image = a @ x if is_hermitian else (a @ x + (transpose @ x.conj()).conj()) / 2
        image = np.sign(diagonal[0]) * scales * image + margin * direction
        curvature = np.vdot(direction, image).real
        if not curvature > 0:
            return False
        residual = residual - square / curvature * image
        previous_square, square = square, np.vdot(residual, residual).real
        if square < EPS:
            break
        direction = residual + square / previous_square * direction
    return True


def _has_symmetric_pattern(a: csc_array) -> bool:
    return np.array_equal(a.tocsr().indices, a.indices)


def _is_backward_stable(a: csc_array, solve: SparseSolver) -> bool:
    b = np.empty(a.shape[0], a.dtype)
    fill_random(b, len(b), create_random_state(1))
    with np.errstate(all="ignore"):
        x = solve(b)
        row_errors = abs(a @ x - b) / compute_row_sums(a)
        return bool(row_errors.max() <= _MAX_BACKWARD_ERROR * abs(x).max() < math.inf)


def estimate_factorization_cost(a: Array | csc_array) -> tuple[float, float]:
    """Upper bounds on the multiply-adds and the entries of LU, from the band of a good ordering."""
    n = a.shape[0]
    if isinstance(a, np.ndarray):
        return n**3 / 3, n * n
    positions, is_nonempty = np.argsort(reverse_cuthill_mckee(a, True)), np.diff(a.indptr) > 0
    starts = a.indptr[:-1][is_nonempty]
    leftmost = np.minimum.reduceat(positions[a.indices], starts) if a.nnz else 0
    widths = np.maximum(positions[is_nonempty] - leftmost, 0.0)
    return float((widths * widths).sum()), float(2 * widths.sum() + n)
