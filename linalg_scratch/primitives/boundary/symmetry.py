"""Telling rounding from asymmetry.

Mirrored entries may differ by about single precision of the two rows that they lie in, so a huge
entry elsewhere excuses nothing. A row that has all but cancelled, as in a posterior covariance,
still carries the errors of the numbers that it came from, and a typical row stands in for those.
"""

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ... import inputs
from ...inputs import Array

BOTH, LOWER, UPPER = range(3)
"""Which triangles of a symmetric matrix are read."""

ROUNDING = 1e-6
_CANCELLED = 0.01


class AsymmetryError(LinAlgError):
    """Mirrored entries differ by more than rounding."""


def symmetric_part(a: Any, name: str = "a", tolerance: float | None = None) -> Any:
    """(A + Aᴴ) / 2 of a matrix, a stack or a sparse matrix that is finite and nearly symmetric.

    `tolerance` replaces the default bound on the relative difference of mirrored entries.
    """
    inputs.require_finite(a, name)
    allowed = tolerance or get_symmetry_tolerance(a.shape[-1], inputs.precision_of(a))
    # Halves, so that no difference overflows.
    if inputs.is_sparse(a):
        half = a.tocsr(copy=True).astype(inputs.get_work_type(a)) * 0.5  # SciPy sorts in place.
        excess = (half - half.conj().T).tocoo()
        roots = np.sqrt(
            floor_row_norms(abs(half).maximum(abs(half.T)).max(axis=1).toarray().ravel())
        )
        ratios = abs(excess.data) / roots[excess.row] / roots[excess.col]
        if ratios.max(initial=0.0) > allowed:
            worst = ratios.argmax()
            raise _error(a.tocsr(), name, (excess.row[worst], excess.col[worst]))
        return (half + half.conj().T).tocsr()
    half = inputs.for_kernel(a) * 0.5
    mirrored, sizes = half.conj().swapaxes(-1, -2), np.abs(half)
    roots = np.sqrt(floor_row_norms(np.maximum(sizes.max(axis=-1), sizes.max(axis=-2))))
    ratios = np.abs(half - mirrored) / roots[..., None] / roots[..., None, :]
    for which in np.argwhere(ratios.max(axis=(-1, -2)) > allowed)[:1]:
        raise _error(a, name, (*which, *divmod(ratios[tuple(which)].argmax(), a.shape[-1])))
    return np.ascontiguousarray(half + mirrored)


def validate_symmetric(a: Array, triangle: int, name: str = "a") -> Array:
    """The whole symmetric matrix or stack that `triangle` selects. An error names a bad entry."""
    if triangle == BOTH:
        return symmetric_part(a, name)
    inputs.require_finite(np.tril(a) if triangle == LOWER else np.triu(a), name)
    return mirror_triangle(inputs.for_kernel(a), triangle)


def mirror_triangle(a: Array, triangle: int) -> Array:
    """The whole symmetric matrix or stack that a kernel has read from `a`, without any check."""
    adjoint = a.conj().mT
    if triangle == BOTH:
        return np.ascontiguousarray(a + 0.5 * (adjoint - a))
    is_lower = np.tri(a.shape[-1], dtype=bool)
    whole = np.where(is_lower, a, adjoint) if triangle == LOWER else np.where(is_lower, adjoint, a)
    diagonal = np.einsum("...ii->...i", whole)
    diagonal[...] = diagonal.real
    return np.ascontiguousarray(whole)


def get_symmetry_tolerance(n: int, precision: float) -> float:
    """The relative difference of mirrored entries that counts as rounding."""
    return max(ROUNDING, 100 * math.sqrt(n) * precision)


def floor_row_norms(row_norms: Array) -> Array:
    """The row norms, raised to a fraction of their median where a row has nearly cancelled."""
    median = np.quantile(row_norms, 0.5, axis=-1, keepdims=True, method="lower")
    return np.maximum(row_norms, _CANCELLED * median + 5e-324)


def _error(a: Any, name: str, index: tuple[Any, ...]) -> AsymmetryError:
    mirror = (*index[:-2], index[-1], index[-2])
    other = "" if index == mirror else f" but {name}{inputs.subscript(mirror)} is {a[mirror]}"
    quality, x = "Hermitian" if a.dtype.kind == "c" else "symmetric", name
    return AsymmetryError(
        f"the matrix is not {quality}: {x}{inputs.subscript(index)} is {a[index]}{other}; to solve "
        f"its symmetric part pass ({x} + {x}.conj().T) / 2, or to mirror its lower triangle, "
        f"np.tril({x}) + np.tril({x}, -1).conj().T"
        + "; eig and arnoldi take unsymmetric matrices"
        * (name == "a")
    )
