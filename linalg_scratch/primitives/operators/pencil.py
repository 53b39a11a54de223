"""The problem A·x = λ·B·x: its matrices, the scale of their rows, and the factor of B."""

from functools import cached_property

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike
lazy from scipy.sparse import csc_array

from ... import inputs
from ..blas.forms import Form
from ..factor.solving import factor_definite
from ..factor.sparse_lu import compute_row_sums
from ..simd.lanes import EPS, Array
from .linear_map import LinearMap, Matrix, MatrixLike
from .loading import detect_symmetry
from .wrapping import is_operator, wrap_matrix

DIAGONAL_PERTURBATION = 8 * EPS
"""This fraction of each row's norm is added to the diagonal, so that no pivot is exactly zero."""

_SINGULARITY_MARGIN = 4
_MAX_EVEN_RATIO = 1e3  # Rows whose norms differ by less need no scaling.
_EQUILIBRATION_STEPS = 8  # Each halves the error in the exponent of a scale.
_SOLVE_WORK_PER_PRODUCT, _SOLVE_OVERHEAD = 30, 1e5


class Pencil:
    """A and an optional B, each divided by its own scale factor. Without a B, B = I.

    Attributes:
        scale_factor: The user's eigenvalues are this multiple of the pencil's.
        mass: B with its factor, or None.
    """

    def __init__(
        self, A: LinearMap, b: MatrixLike | ArrayLike | None = None, tol: float = 0.0
    ) -> None:
        self.A, self.n = A, A.shape[0]
        self.B = None if b is None else _load_b(b, A, tol)
        self.scale_factor = A.scale_factor / (1.0 if self.B is None else self.B.scale_factor)
        self.work_type = np.promote_types(A.work_type, (self.B or A).work_type)
        self.mass = None if self.B is None else MassMatrix(self.B, self.work_type)

    @cached_property
    def a(self) -> Matrix:
        """A's entries, as an array or in CSC format."""
        if is_operator(self.A.source):
            raise TypeError("solving with A − σI needs an array or sparse matrix, not an operator")
        return _get_entries(self.A, self.work_type)

    @cached_property
    def row_sums(self) -> Array:
        """The 1-norm of each row of A."""
        return compute_row_sums(self.a)

    @cached_property
    def row_scales(self) -> Array:
        """The size of each row, as rounding errors in the factorization see it.

        In a graded D·H·D that is dᵢ², far below the row's norm. Symmetric equilibration finds it
        (Knight, Ruiz and Uçar, 2014).
        """
        row_sums = self.row_sums
        if row_sums.max() <= _MAX_EVEN_RATIO * row_sums.min():
            return row_sums
        magnitudes, roots = abs(self.a), np.sqrt(row_sums)
        for _ in range(_EQUILIBRATION_STEPS):
            inverses = np.divide(1.0, roots, out=np.zeros(self.n), where=roots > 0)
            roots = np.sqrt(roots) * np.sqrt(magnitudes @ inverses)
        return np.where(roots > 0, np.minimum(roots, np.sqrt(row_sums)) ** 2, row_sums)

    @cached_property
    def b_diagonal(self) -> Array:
        """B's diagonal."""
        return np.ones(self.n) if self.mass is None else self.mass.diagonal

    @cached_property
    def min_row_scale(self) -> float:
        """The smallest nonzero row scale of A over B's diagonal, which has the units of λ."""
        scales = self._divide_by_mass(self.row_scales)
        return float(scales.min(initial=scales.max() or 1.0, where=scales > 0))

    @cached_property
    def coupling_scales(self) -> Array:
        """Like the row scales, without A's diagonal. A large diagonal entry cancels nothing."""
        off_diagonal_sums = self.row_sums * (1 - 4 * EPS) - abs(self.a.diagonal())
        return self._divide_by_mass(np.maximum(off_diagonal_sums, 0.0))

    @cached_property
    def is_badly_scaled(self) -> bool:
        """Whether rounding in the largest rows can affect values at the scale of the smallest."""
        return bool(self.coupling_scales.max() > 1e9 * self.min_row_scale)

    @property
    def max_finite_count(self) -> int:
        """An upper bound on the number of finite eigenvalues."""
        return self.n if self.mass is None else self.mass.max_rank

    def get_row_weights(self) -> Array | None:
        """The padded inverses of the row norms of an unsymmetric A, if they differ widely."""
        if self.A.is_hermitian or "a" not in vars(self):  # Products alone do not need the entries.
            return None
        row_sums = np.maximum(self.row_sums, self.min_row_scale)
        if row_sums.max() < _MAX_EVEN_RATIO * self.min_row_scale:
            return None
        return self.A.pad_vector(self.min_row_scale / row_sums).real

    def create_operator(self, form: Form, is_complex: bool = False) -> LinearMap:
        """The map of a form that solves with this pencil. It is Hermitian if A is."""
        dtype = inputs.COMPLEX128 if is_complex else self.work_type
        work, shape = _SOLVE_WORK_PER_PRODUCT * self.A.work + _SOLVE_OVERHEAD, self.A.shape
        operator = LinearMap(None, dtype, shape, form, form, work)
        operator.is_hermitian, operator.random_state = self.A.is_hermitian, self.A.random_state
        return operator

    def _divide_by_mass(self, row_values: Array) -> Array:
        masses = self.b_diagonal
        return np.divide(row_values, masses, out=np.zeros(self.n), where=masses > 0)

    def build_shifted(self, sigma: complex) -> Matrix:
        """A − σB with a perturbed diagonal. It is sparse, in CSC format, if A and B both are."""
        perturbation = DIAGONAL_PERTURBATION * self.row_scales
        if self.mass is None:
            return add_to_diagonal(self.a, perturbation - sigma)
        shifted: csc_array = self.a - sigma * self.mass.entries
        shifted = shifted.tocsc() if inputs.is_sparse(shifted) else np.asarray(shifted)
        return add_to_diagonal(shifted, perturbation)


class MassMatrix:
    """A positive semidefinite B, and a factor G with B = G·Gᴴ up to rounding."""

    def __init__(self, B: LinearMap, work_type: np.dtype[np.inexact]) -> None:
        self.entries = _get_entries(B, work_type)
        self.diagonal = self.entries.diagonal().real
        is_massless = compute_row_sums(self.entries) == 0
        self.max_rank = len(is_massless) - int(np.count_nonzero(is_massless))
        if (self.diagonal[~is_massless] <= 0).any():
            raise _create_indefinite_error()
        roots = np.sqrt(np.where(is_massless, 1.0, self.diagonal))
        self._relative_perturbation = (
            DIAGONAL_PERTURBATION * (abs(self.entries) @ (1 / roots)) / roots
        )
        # A row of zeros is factored as a row of I, and then removed from G.
        perturbation = self._relative_perturbation * self.diagonal + is_massless
        factors = factor_definite(add_to_diagonal(self.entries, perturbation))
        if factors is None:
            raise _create_indefinite_error()
        self.solve, self.root = factors.solve, factors.build_root()
        if is_massless.any():
            root = self.root * ~is_massless[:, None]
            self.root = root if isinstance(root, np.ndarray) else root.tocsc()
        self.root_adjoint = self.root.conj().T if work_type.kind == "c" else self.root.T

    @cached_property
    def is_definite(self) -> bool:
        """Whether B, scaled to a unit diagonal, has no eigenvalue at the level of rounding."""
        n = len(self.diagonal)
        if self.max_rank < n:
            return False
        roots, x = np.sqrt(self.diagonal), np.cos(np.arange(n) ** 2.0)
        for _ in range(2):  # Inverse iteration.
            x = roots * self.solve(roots * x / abs(x).max())
        return bool(1 / abs(x).max() > _SINGULARITY_MARGIN * self._relative_perturbation.max())

    @cached_property
    def root_condition(self) -> float:
        """An estimate of G's condition number, from B's nonzero diagonal entries."""
        largest = self.diagonal.max()
        return float(
            np.sqrt(largest) / np.sqrt(self.diagonal.min(initial=largest, where=self.diagonal > 0))
        )

    def solve_root_adjoint(self, y: Array) -> Array:
        """G⁻ᴴ·y, for a definite B."""
        return self.solve(self.root @ y)


def add_to_diagonal(a: Matrix, diagonal: Array) -> Matrix:
    """A + diag(diagonal), as an array or in CSC format."""
    n = len(diagonal)
    if isinstance(a, np.ndarray):
        result = a.astype(np.result_type(a, diagonal))
        result.flat[:: n + 1] += diagonal
        return result
    indices = np.arange(n + 1, dtype=a.indices.dtype)
    return a + csc_array((diagonal, indices[:-1], indices), a.shape)


def _create_indefinite_error() -> LinAlgError:
    return LinAlgError(
        "b is not positive definite or semidefinite. If a is positive definite, swap the matrices: "
        "lanczos(b, k, b=a) gives the same eigenvectors, with the eigenvalues 1/λ"
    )


def _load_b(b: MatrixLike | ArrayLike, A: LinearMap, tol: float) -> LinearMap:
    if is_operator(b):
        raise TypeError("b is factored, so it must be an array or sparse matrix, not an operator")
    matrix: Matrix = b if inputs.is_sparse(b) else inputs.as_numbers(b, "b")
    if matrix.shape != A.shape:
        raise LinAlgError(f"b must have the shape of a, {A.shape}, not {matrix.shape}")
    B = wrap_matrix(matrix, square=True)
    source: Matrix = B.source
    if not (inputs.is_sparse(source) and np.isfinite(source.data).all()):
        inputs.require_finite(source, "b")
    detect_symmetry(B, tol, "b")
    if B.asymmetry_error:
        raise B.asymmetry_error
    return B


def _get_entries(matrix: LinearMap, work_type: np.dtype[np.inexact]) -> Matrix:
    source: Matrix = matrix.source
    if isinstance(source, np.ndarray):
        inputs.require_memory(32 * source.size, source.shape)
        entries = np.asarray(source, work_type)
    else:
        entries = csc_array(source, dtype=work_type, copy=source.format == "csc")
        entries.sum_duplicates()
    return entries if matrix.scale_factor == 1 else entries / matrix.scale_factor
