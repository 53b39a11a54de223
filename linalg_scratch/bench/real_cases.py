"""The calls that are timed on the inputs of `real_inputs.py`, and the checks of their answers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.linalg import LinAlgError

import linalg_scratch as ls

from ..inputs import Array
from ..primitives.simd.lanes import EPS
from ..study import reference
from .contests import Contest, Errors, compute_pca_errors, dense_errors, random

_MAX_REFERENCE_ROWS = 600  # LAPACK's Jacobi method would take minutes on the largest inputs.
_MAX_SCALED_CONDITION = 1e7  # Beyond this, the entries determine the small values poorly.


def make_dense_case(name: str, make_input: Callable[[], Array]) -> Contest:
    """`eigh`, `eigvalsh`, the thin `svd` or `svdvals`, beside NumPy's."""
    a = make_input()
    arguments = (a, False) if name == "svd" else (a,)
    expected = _compute_reference_values(a)

    def compute_relative_error(answer: Array | Sequence[Array]) -> float:
        values = answer if name.endswith(("valsh", "vals")) else answer[name == "svd"]
        return float(np.abs(np.sort(values) / expected - 1).max())

    return Contest(
        partial(getattr(ls, name), *arguments),
        {"NumPy": partial(reference.numpy_solver(name), *arguments)},
        partial(dense_errors, a, name),
        None if expected is None else compute_relative_error,
    )


def _compute_reference_values(a: Array) -> Array | None:
    """The ascending values to high relative accuracy, if the entries determine them so well."""
    if min(a.shape) > _MAX_REFERENCE_ROWS:
        return None
    is_symmetric = np.array_equal(a, a.T)
    scales = np.sqrt(np.abs(a.diagonal())) if is_symmetric else np.abs(a).max(axis=0)
    if not scales.all():
        return None
    scaled = a / np.outer(scales, scales) if is_symmetric else a / scales
    if reference.numpy_solver("cond")(scaled) > _MAX_SCALED_CONDITION:
        return None
    if not is_symmetric:
        return reference.compute_accurate_singular_values(a)[::-1]
    with suppress(LinAlgError):  # The matrix is indefinite.
        return reference.compute_definite_eigenvalues(a)
    return None


def make_singular_stack_case(count: int, axis: int) -> Contest:
    """`svd` of 3 × 3 matrices whose last row (axis 1) or last column (axis 2) is zero."""
    stack = random(count, 3, 3)
    np.moveaxis(stack, axis, 0)[-1] = 0.0
    peers = {"NumPy": partial(reference.numpy_solver("svd"), stack)}
    return Contest(partial(ls.svd, stack), peers, partial(dense_errors, stack, "svd"))


def make_pencil_stack_case(count: int, n: int) -> Contest:
    """`eigh(a, b=b)` of a stack, beside NumPy's Cholesky factorization and `eigh`."""
    a, root = random(2, count, n, n)
    a, b = a + a.mT, root @ root.mT + n * np.eye(n)

    def compute_errors(answer: Sequence[Array]) -> Errors:
        values, vectors = answer
        residual = np.abs(a @ vectors - b @ vectors * values[:, None]).max() / np.abs(a).max()
        orthogonality = np.abs(vectors.mT @ b @ vectors - np.eye(n)).max()
        return float(residual / (n * EPS)), float(orthogonality / (n * EPS))

    peers = {"NumPy": partial(reference.solve_pencils_by_cholesky, a, b)}
    return Contest(partial(ls.eigh, a, b=b), peers, compute_errors)


def make_pca_case(make_table: Callable[[], Array]) -> Contest:
    """`PCA.fit` with all components, beside scikit-learn's default."""
    table = make_table()
    peers = {"scikit-learn": lambda: reference.sklearn_pca(None).fit(table)}
    return Contest(lambda: ls.PCA().fit(table), peers, partial(compute_pca_errors, table))
