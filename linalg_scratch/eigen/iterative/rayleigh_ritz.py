"""The best eigenpairs in a given subspace, each tested against the user's matrices.

Golub and Van Loan, §8.1.

For a basis X with XᴴBX = I, the Rayleigh-Ritz method solves the small problem XᴴAX·y = λ·y, and
takes the pairs (λ, X·y). Those of a real unsymmetric matrix may be complex.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from ...primitives.blas.matmul import matmul
from ...primitives.blas.vectors import divide, dot, norm
from ...primitives.factor.gram_schmidt import orthonormalize, remove_components
from ...primitives.factor.solving import factor_matrix
from ...primitives.operators.pencil import Pencil
from ...primitives.operators.residual import ResidualCheck, check_residual
from ...primitives.runtime.threads import ALONE
from ...primitives.simd.lanes import EPS, Array
from ..general.dense import real_if_exact
from ..general.schur_form import SchurForm
from ..symmetric.dense import eigh

_MAX_COPY_DISTANCE = 1e-6  # Relative. The residual test decides whether nearer values are copies.
_MIN_TIE_TOLERANCE = 1e-13
_MIN_RELATIVE_MASS = 1000 * EPS


class Eigenpair(NamedTuple):
    """A padded vector, with its value and the outcome of its residual test."""

    vector: Array
    check: ResidualCheck

    @property
    def value(self) -> complex:
        """λ."""
        return self.check.value


def compute_scores(which: str, values: Array, tol: float) -> Array:
    """A higher score is a better match for `which`. Of λ and −λ, the positive one scores higher."""
    if which == "magnitude":
        return abs(values) + max(tol / 2, _MIN_TIE_TOLERANCE) * values.real
    return values.real if which == "largest" else -values.real


def compute_rayleigh_ritz_pairs(
    pencil: Pencil,
    basis: Array,
    score_values: Callable[[Array], Array],
    tol: float,
    method_error: float,
) -> list[Eigenpair]:
    """The Ritz pairs of the rows of `basis`, highest score first. The rows are orthonormalized."""
    check_pair = partial(check_eigenpair, pencil, tol, method_error)
    _orthonormalize_basis(pencil, basis)
    values, coefficients = solve_projected_matrix(
        project_pencil(pencil, basis), pencil.A.is_hermitian
    )
    order = np.argsort(-score_values(values), kind="stable")
    pairs: list[Eigenpair] = []
    for value, x in zip(values[order], _combine_rows(coefficients[order], basis), strict=True):
        pair = check_pair(value, x)
        if not pencil.A.is_hermitian:
            pair = simplify_pair(pencil, pair, pairs, check_pair)
        pairs.append(pair)
    scores = score_values(np.array([pair.value for pair in pairs]))  # Some values have become 0.
    return [pairs[i] for i in np.argsort(-scores, kind="stable")]


def check_eigenpair(
    pencil: Pencil, tol: float, method_error: float, value: complex, x: Array
) -> Eigenpair:
    """The pair, with the outcome of the residual test."""
    value = value if value.imag else value.real
    check = check_residual(pencil.A, value, x, tol, B=pencil.B, method_error=method_error)
    return Eigenpair(x, check)


def project_pencil(pencil: Pencil, basis: Array) -> Array:
    """The T that best fits A·X = B·X·T, for the B-orthonormal basis X with these rows.

    That is XᴴAX. But without symmetry, rounding in A's largest rows would reach every entry, so
    there it is the least-squares fit in which each row is divided by its norm.
    """
    images, weights = pencil.A.multiply_rows(basis), pencil.get_row_weights()
    if weights is None:
        return matmul(basis.conj(), images.T)
    test_basis = basis * weights
    orthonormalize(test_basis, pencil.n, pencil.A.random_state)
    test_basis = test_basis.conj() * weights
    solve = factor_matrix(matmul(test_basis, basis.T), False)
    if solve is None:
        return matmul(basis.conj(), images.T)
    return np.array([*map(solve, matmul(images, test_basis.T))]).T


def solve_projected_matrix(matrix: Array, is_hermitian: bool) -> tuple[Array, Array]:
    """The eigenvalues, and the unit eigenvectors as rows. They are real arrays if they can be."""
    if is_hermitian:
        values, vectors = eigh(matrix, "L")
        return values, vectors.T
    schur_form = SchurForm(matrix)  # `eig` would balance, which magnifies the errors in `matrix`.
    return real_if_exact(schur_form.values), real_if_exact(schur_form.eigenvectors().T)


def simplify_pair(
    pencil: Pencil,
    pair: Eigenpair,
    earlier_pairs: list[Eigenpair],
    check_pair: Callable[[complex, Array], Eigenpair],
) -> Eigenpair:
    """Make a pair real, and its vector orthogonal to its value's copies, if it then still passes.

    Rounding can make a repeated real value a conjugate pair, or make its vectors nearly parallel.
    """
    value, candidates = pair.value, [pair.vector]
    radius = _MAX_COPY_DISTANCE * abs(value) + pair.check.residual_bound
    if pencil.work_type.kind != "c" and pair.vector.dtype.kind == "c" and abs(value.imag) <= radius:
        value, candidates = value.real, [pair.vector.real.copy(), pair.vector.imag.copy()]
    copies = [other.vector for other in earlier_pairs if abs(other.value - value) <= radius]
    if len(candidates) == 1 and not copies:
        return pair
    for copy in 2 * copies:
        candidates = [x - np.vdot(copy, x) * copy for x in candidates]
    x = max(candidates, key=norm)
    simplified = check_pair(value, x / norm(x)) if norm(x) else pair
    return simplified if simplified.check.is_accepted else pair


def _orthonormalize_basis(pencil: Pencil, basis: Array) -> None:
    B, n = pencil.B, pencil.n
    if B is None:
        orthonormalize(basis, n, pencil.A.random_state)
        return
    for i, x in enumerate(basis):
        for _ in range(2 if i else 0):
            remove_components(ALONE, basis[:i], None, B.multiply(x), x)
        mass = dot(x, B.multiply(x)).real
        if not mass > _MIN_RELATIVE_MASS * np.sum(pencil.b_diagonal * abs(x[:n]) ** 2):
            raise LinAlgError(f"b is singular, and there are only {i} finite eigenvalues; lower k")
        divide(x, math.sqrt(mass), x)


def _combine_rows(coefficients: Array, basis: Array) -> list[Array]:
    """The rows of coefficients @ basis. Each is real if its coefficients and the basis are."""
    if basis.dtype.kind == "c" or coefficients.dtype.kind != "c":
        return [*matmul(coefficients, basis)]
    vectors = [*matmul(coefficients.real, basis)]
    complex_rows = np.flatnonzero(coefficients.imag.any(axis=1))
    for i, part in zip(complex_rows, matmul(coefficients[complex_rows].imag, basis), strict=True):
        vectors[i] = vectors[i] + 1j * part
    return vectors
