"""Recovering the small values of a graded matrix when its reduction had excessive growth.

A solver with errors of ε·‖A‖ still finds the dominant values and their vectors accurately. One step
of orthogonal iteration (Golub and Van Loan, §8.2.4) then makes each entry of those vectors accurate
at the scale of its own row. The Householder QR factorization of the vectors gives a unitary Q with

    QᴴAQ = diag(dominant values, A₂₂),

in which no large row is mixed into a small one. A₂₂ is again graded, and is solved at its own scale
by a recursive call. The SVD is deflated in the same way, with one such Q on each side.
"""

from collections.abc import Callable

import numpy as np

from ..blas.matmul import matmul
from ..boundary.copying import PEAK, column_copy, unit_for
from ..boundary.driver import Factors
from ..factor.householder_qr import factor_qr
from ..factor.reflectors import apply_reflectors
from ..runtime.threads import run
from ..simd.lanes import Array
from .detection import is_graded
from .growth import VALUE_TOLERANCE

DOMINANT_FRACTION = 2.0**-12
"""A value above this fraction of the largest has a relative error of at most about 1e-12."""

type SubmatrixSolver = Callable[[Array], Factors]


class DominantBasis:
    """The unitary Q whose first k columns orthonormalize k nearly orthonormal `columns`."""

    def __init__(self, columns: Array) -> None:
        self.length, self.count = columns.shape
        # The reflectors pivot on the largest rows, so that they leave the small rows small.
        self.row_order = np.argsort(-np.abs(columns).max(axis=1), kind="stable")
        self.reflectors, _ = column_copy(columns[self.row_order], False)
        self.tau = np.empty(self.count, columns.dtype)
        work = columns.size * self.count
        r_entries = run(work, factor_qr, self.reflectors, self.length, self.count, self.tau)
        self.signs = np.sign(r_entries[:, 0].real)  # The diagonal of R is ±1.

    def project_on_complement(self, matrix: Array) -> Array:
        """The rows of Qᴴ·matrix after the first k."""
        product = np.ascontiguousarray(matrix[self.row_order])
        self._multiply_in_place(product, adjoint=True)
        return product[self.count :]

    def expand_vectors(self, complement_vectors: Array) -> Array:
        """Q·diag(I, complement_vectors): the k dominant vectors, and then the others."""
        k = self.count
        product = np.zeros((self.length, k + complement_vectors.shape[1]), self.tau.dtype)
        np.fill_diagonal(product[:k], self.signs)
        product[k:, k:] = complement_vectors
        self._multiply_in_place(product, adjoint=False)
        return product[np.argsort(self.row_order)] + 0.0  # Adding zero turns −0 into 0.

    def _multiply_in_place(self, matrix: Array, adjoint: bool) -> None:
        work = 2 * matrix.size * self.count
        run(work, apply_reflectors, self.reflectors, self.tau, adjoint, matrix)


def deflate_eigenpairs(matrix: Array, factors: Factors, solve: SubmatrixSolver) -> Factors:
    """Accurate (values,) or (values, vectors), as `solve` returns, from those accurate to ε·‖A‖.

    `solve` reads the lower triangle of A₂₂.
    """
    values, vectors = factors
    magnitudes = np.abs(values)
    dominant_count = _count_dominant(magnitudes)
    if dominant_count == len(values):
        return factors
    dominant = np.argsort(-magnitudes, kind="stable")[:dominant_count]
    scale_factor = unit_for(magnitudes.max() / PEAK)
    A = matrix / scale_factor

    Q = DominantBasis(matmul(A, vectors[:, dominant]) / (values[dominant] / scale_factor))
    A22 = Q.project_on_complement(Q.project_on_complement(A).conj().T)
    small_values, *small_vectors = solve(A22)

    values = np.concatenate([values[dominant], small_values * scale_factor])
    order = np.argsort(values, kind="stable")
    if not small_vectors:
        return (values[order],)
    return values[order], Q.expand_vectors(small_vectors[0]).take(order, axis=1)


def deflate_triplets(matrix: Array, factors: Factors, solve: SubmatrixSolver) -> Factors:
    """Accurate (S,) or (S, U, Vh), as `solve` returns, from those accurate to ε·‖A‖."""
    values, u, vh = factors
    k = _count_dominant(values)
    if k == len(values):
        return factors
    scale_factor = unit_for(values[0] / PEAK)
    A, dominant_values = matrix / scale_factor, values[:k] / scale_factor

    Q = DominantBasis(matmul(A, vh[:k].conj().T) / dominant_values)
    P = DominantBasis(matmul(A.conj().T, u[:, :k]) / dominant_values)
    A22 = Q.project_on_complement(P.project_on_complement(A.conj().T).conj().T)
    small_values, *small_vectors = solve(A22)

    # Rounding can put the first small value just above the last dominant one.
    values = np.concatenate([values[:k], np.minimum(small_values * scale_factor, values[k - 1])])
    if not small_vectors:
        return (values,)
    u22, vh22 = small_vectors
    return values, Q.expand_vectors(u22), P.expand_vectors(vh22.conj().T).conj().T


def needs_deflation(matrix: Array, values: Array, exact_values: Array) -> bool:
    """Whether the errors in a band's `values` show that its vectors ignore the small rows too."""
    if not is_graded(matrix):
        return False
    row_norms = np.abs(matrix).max(axis=1)
    error_scales = np.maximum(np.abs(exact_values), row_norms[row_norms > 0].min())
    return bool((np.abs(values - exact_values) > VALUE_TOLERANCE * error_scales).any())


def _count_dominant(magnitudes: Array) -> int:
    return int(np.count_nonzero(magnitudes >= DOMINANT_FRACTION * magnitudes.max()))
