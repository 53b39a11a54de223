"""What each kind of solver must return, and how far an answer is from right."""

from typing import Any

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from ...inputs import Array, precision_of
from ..accuracy import Ratios, eig_ratios, eigh_ratios, qr_ratios, svd_ratios, value_ratio
from ..reference import true_values

FACTORS = {
    "eigh": ("eigenvalues", "eigenvectors"),
    "eigvalsh": ("eigenvalues",),
    "svd": ("U", "S", "Vh"),
    "svdvals": ("S",),
    "eig": ("eigenvalues", "eigenvectors"),
    "eigvals": ("eigenvalues",),
    "qr": ("Q", "R"),
    "dominant": ("eigenvalues", "eigenvectors"),
}
VALUES_ALONE = {"eigh": "eigvalsh", "svd": "svdvals", "eig": "eigvals"}


class BadAnswer(Exception):
    """The solver returned something that is not a decomposition of this shape."""


def as_factors(answer: Any, kind: str) -> tuple[Array, ...]:
    """The factors, from a tuple or from an object with their names. Further items are ignored."""
    names = FACTORS[kind]
    wanted = "(value, vector)" if kind == "dominant" else f"({', '.join(names)})"
    if all(hasattr(answer, name) for name in names):
        answer = [getattr(answer, name) for name in names]
    try:
        is_sequence = isinstance(answer, tuple | list) and any(map(np.ndim, answer))
        items = [*answer] if is_sequence else [answer]
        factors = tuple(np.asarray(factor) for factor in items[: len(names)])
    except ValueError:
        raise BadAnswer(f"it must return {wanted}, as arrays") from None
    if kind == "eigh" and len(items) > 2 and np.ndim(items[2]) == 2 and np.ndim(items[0]) == 2:
        raise BadAnswer(f'it must return {wanted}, or be checked with the kind "svd"')
    if len(factors) < len(names):
        lone = VALUES_ALONE.get(kind) if factors[0].ndim == 1 else None
        hint = f', or be checked with the kind "{lone}"' * bool(lone)
        raise BadAnswer(f"it must return {wanted}{hint}")
    if any(factor.dtype.kind not in "iufc" for factor in factors):
        raise BadAnswer(f"{wanted} must hold numbers")
    if kind == "dominant":
        value, vector = sorted(factors, key=lambda factor: (factor.size, factor.ndim))
        return value.ravel(), vector.reshape(-1, 1)
    return factors


def values_in(factors: tuple[Array, ...], kind: str) -> Array:
    """The eigenvalues or singular values among them."""
    return factors[kind == "svd"]


def judge(a: Array, factors: tuple[Array, ...], kind: str, compare: bool = True) -> Ratios:
    """The ratios, for values in any order. They are only held against LAPACK's if to `compare`."""
    (m, n), k, shapes = a.shape, min(a.shape), [factor.shape for factor in factors]
    allowed = {
        "svd": [[(m, i), (k,), (j, n)] for i in (k, m) for j in (k, n)],
        "qr": [[(m, i), (i, n)] for i in (k, m)],
        "dominant": [[(1,), (n, 1)]],
    }.get(kind, [[(k,), (n, n)][: len(FACTORS[kind])]])
    if shapes not in allowed:
        raise BadAnswer(f"it returned the shapes {shapes} for a {m} × {n} matrix, not {allowed[0]}")
    if kind == "qr":
        return qr_ratios(a, *factors)
    expected = true_values(a, kind) if compare or len(factors) == 1 else None
    if kind in ("eigh", "svd"):
        ratios: Any = eigh_ratios if kind == "eigh" else svd_ratios
        return ratios(a, *factors, expected)
    if kind in ("eigvalsh", "svdvals") and expected is not None:
        return Ratios(0.0, 0.0, value_ratio(a, factors[0], expected))
    with np.errstate(all="ignore"):  # Vectors that need not be orthogonal may have any length.
        units = [x / np.hypot.reduce(abs(x), axis=0, initial=0.0) for x in factors[1:]]
        residual = eig_ratios(a, factors[0], units[0]).residual if units else 0.0
        return Ratios(
            residual, 0.0, 0.0 if expected is None else _mismatch(a, factors[0], expected)
        )


def _mismatch(a: Array, values: Array, expected: Array) -> float:
    """Pair complex values with the nearest that is left. One value must be the dominant one."""
    if not np.isfinite(values).all():
        return np.inf
    scale = abs(a).max() or 1.0
    expected = expected[np.argsort(-abs(expected))[: len(values)]]
    distances = abs(values[:, None] / scale - expected / scale)
    unit = (abs(a / scale).sum(axis=0).max() or 1.0) * len(a) * precision_of(a)
    return float(distances[linear_sum_assignment(distances)].max() / unit)
