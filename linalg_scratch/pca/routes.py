"""From the centred table to its spectrum, by the fastest route that is accurate.

The components are the eigenvectors of the covariance XᵀX / (n − 1) of the centred data X, and
equally X's right singular vectors, with λ = σ² / (n − 1). There are three ways to them:

- *covariance*: the eigenvectors of XᵀX, for tall data;
- *gram*: the eigenvectors u of XXᵀ, for wide data, and then Xᵀu / σ;
- *svd*: the SVD of X, or of a triangular factor of it.

The first two square the data, which is fast but also squares its condition number. Columns in
different units do no harm to the covariance, because `eigh` keeps the small values of a graded
matrix. Nearly dependent columns do. So "auto" estimates the error of each component that it would
keep, and turns to the SVD if that is too large. The SVD checks a named solver likewise.
"""

import math
from typing import Any

import numpy as np

from ..eigen.iterative.power import power_iteration
from ..eigen.krylov.lanczos import lanczos
from ..eigen.symmetric.dense import eigh
from ..eigen.symmetric.jacobi import jacobi_eigh
from ..primitives.blas.matmul import matmul, product
from ..primitives.graded.growth import VALUE_TOLERANCE
from ..primitives.simd.lanes import EPS, Array
from ..results import ConvergenceError
from ..singular.dense import svd
from ..singular.golub_kahan import golub_kahan_svd
from .centering import Summarized
from .columns import Columns, Request, along
from .implicit import Implicit, by_lanczos
from .spectrum import Estimate, Spectrum, without_noise
from .summary import allowed_error, factor_sorted_rows, gram_noise, square_root

SOLVERS = ("auto", "covariance", "svd", "jacobi", "golub_kahan", "power", "lanczos")
_ITERATIVE = {"power": power_iteration, "lanczos": lanczos}
_ITERATIVE_TOL = 1e-12
_EIGH_ERROR = 4 * EPS  # Of an eigenvalue, relative to the largest.
_RANK_CHECKED_UP_TO = 200  # Columns up to which even the discarded components must be resolved.


def decompose(X: Summarized | Implicit, request: Request) -> Spectrum:
    """X's singular values and right singular vectors."""
    columns, solver = X.columns, request.solver
    if not len(columns.varying):
        route = "lanczos" if isinstance(X, Implicit) else "covariance"
        return without_noise(Estimate(np.zeros(0), np.zeros((0, 0)), np.zeros(0), route), columns)
    if isinstance(X, Implicit):
        return without_noise(by_lanczos(X, request), columns)
    if solver == "auto" and _is_too_graded_for_gram(X, request):
        solver = "svd"
    unsquared = solver in ("svd", "golub_kahan")
    estimate = _by_svd(X, request, solver) if unsquared else _by_squaring(X, request)
    if solver == "svd" or _is_sharp(estimate, columns, request):
        return without_noise(estimate, columns)
    if X.doubted and X.table is not None:
        X.read_carefully()
        return decompose(X, request)
    exact = without_noise(_by_svd(X, request, "svd"), columns)
    if solver == "auto":
        return exact
    return _if_confirmed(without_noise(estimate, columns), exact, columns, request)


def _is_too_graded_for_gram(X: Summarized, request: Request) -> bool:
    """Whether the column norms of wide data show that XXᵀ would lose a requested variance.

    The k-th variance is at most the sum of those of all but the k − 1 largest columns.
    """
    columns = X.columns
    if X.gram is not None or len(X.rows) >= len(columns.lengths) or request.fraction:
        return False
    k = request.count_needed(columns.lengths, min(len(X.rows), columns.count - request.center))
    max_variance = np.sort(columns.lengths**2)[::-1][k - 1 :].sum()
    return bool(allowed_error(columns.precision) * max_variance < _EIGH_ERROR)


def _if_confirmed(named: Spectrum, exact: Spectrum, columns: Columns, request: Request) -> Spectrum:
    """The blur is only a bound. A named solver that was right keeps its name and its own axes."""
    most, total = len(exact.values), columns.total_variance
    k, other_k = (request.count_needed(each.values**2 / total, most) for each in (named, exact))
    tol = allowed_error(columns.precision) / 2
    if k != other_k or not np.allclose(named.values[:k], exact.values[:k], tol, 0.0):
        return exact
    values = np.concatenate([named.values[:k], exact.values[k:]])
    axes = np.concatenate([named.axes[:k], exact.axes[k:]]) if k <= len(named.axes) else named.axes
    return exact._replace(values=values, axes=axes, route=named.route)


def _by_squaring(X: Summarized, request: Request) -> Estimate:
    gram, rows, columns = X.gram, X.rows, X.columns
    wide = gram is None and len(rows) < rows.shape[1]
    if rows is not None:
        squared = product(*((rows, rows.T) if wide else (rows.T, rows)), symmetric=True)
        gram = squared if gram is None else gram + squared
    most, solver = min(len(gram), columns.count - request.center), request.solver
    if solver == "auto" and request.wants_few(len(gram)):
        solver = "lanczos"
    variances, vectors, solver_noise = _eigenpairs(gram, solver, most, columns, request)
    values = np.sqrt(np.maximum(variances, 0.0))
    noise = np.full(len(values), solver_noise * variances[0])
    first_small = int(np.count_nonzero(noise <= allowed_error(columns.precision) * variances))
    if not wide and solver_noise and first_small < len(variances):
        # That bound is pessimistic for a graded matrix. The Rayleigh quotients show the real error.
        small = slice(first_small, None)
        quotients = np.einsum("ij,ij->i", matmul(vectors[small], gram), vectors[small])
        noise[small] = np.minimum(noise[small], 2 * np.abs(quotients - variances[small]))
    level = gram_noise(len(gram), columns.precision if X.doubted else EPS) + columns.summing
    if wide:
        noise += level * columns.total_variance / len(gram)
        resolved = int(np.count_nonzero(variances > noise))
        needed = min(resolved, request.count_needed(variances / columns.total_variance, most))
        vectors = _reorthogonalized(product(vectors[:needed] / values[:needed, None], rows), values)
    elif 4 * level < allowed_error(columns.precision) * variances[-1]:
        noise += level  # The most that it can be, and yet harmless.
    else:
        noise += level * along(vectors, columns.lengths) ** 2
    if solver in ("auto", "covariance"):
        solver = "gram" if wide else "covariance"
    blur = noise / np.maximum(np.maximum(values, np.sqrt(noise)), 1e-300)
    return Estimate(values, vectors, blur, solver, len(values) == most)


def _eigenpairs(
    gram: Array, solver: str, most: int, columns: Columns, request: Request
) -> tuple[Array, Array, float]:
    """Descending eigenvalues, their vectors as rows, and their error relative to the first."""
    if solver not in _ITERATIVE:
        values, vectors = jacobi_eigh(gram) if solver == "jacobi" else eigh(gram, "L")
        return (
            values[::-1][:most],
            vectors.T[::-1][:most],
            0.0 if solver == "jacobi" else _EIGH_ERROR,
        )
    solve: Any = _ITERATIVE[solver]
    for k in request.growing_counts(most):
        values, vectors = solve(gram, k, tol=_ITERATIVE_TOL)
        if request.count_needed(values / columns.total_variance, most) <= k:
            break
    return values, vectors.T, 0.0


def _reorthogonalized(axes: Array, values: Array) -> Array:
    """Xᵀu/σ leans on larger components by ε·σ₁²/σ². One step of Gram-Schmidt removes that."""
    if len(axes) and values[0] > 100 * values[len(axes) - 1]:
        leaning = np.tril(product(axes, axes.T, symmetric=True), -1)
        axes -= product(leaning, axes)
        axes /= np.sqrt(np.einsum("ij,ij->i", axes, axes))[:, None]
    return axes


def _is_sharp(estimate: Estimate, columns: Columns, request: Request) -> bool:
    """Whether squaring has left each kept variance accurate, and the sum of the others."""
    values, blur, allowed = estimate.values, estimate.blur, allowed_error(columns.precision)
    if estimate.complete and np.count_nonzero(blur <= allowed * values) == len(blur):
        return True
    if len(columns.lengths) <= _RANK_CHECKED_UP_TO and (values <= 10 * blur).any():
        return False
    kept = request.count_needed(values**2 / columns.total_variance, len(values))
    errors = blur * np.maximum(values, blur)
    if estimate.complete:
        error, leftover = errors[kept:].sum(), np.sum(values[kept:] ** 2)
    else:
        error, leftover = errors.sum(), columns.total_variance - values @ values
    return bool((blur <= allowed * values)[:kept].all() and error <= 100 * allowed * leftover)


def _by_svd(X: Summarized, request: Request, route: str) -> Estimate:
    rows, columns = X.rows, X.columns
    if X.gram is not None:
        root = square_root(X.gram)
        rows = root if rows is None else np.concatenate([root, rows])
    rows = factor_sorted_rows(rows)
    most, d = min(len(rows), columns.count - request.center), rows.shape[1]
    _, values, axes = svd(rows, False) if route == "svd" else golub_kahan_svd(rows)
    blur = np.full(len(values), EPS * (8 + math.sqrt(d)) * values[0])
    # Where a small value comes from a small column, it is known to far better than ε·σ₁.
    blur = np.minimum(blur, VALUE_TOLERANCE * along(axes, columns.lengths))
    if X.doubted:
        # Squaring blurred only the rows of that fit, however large the later ones are.
        noise = (
            gram_noise(d, 1.0)
            * along(axes, np.sqrt(X.doubt[columns.varying]) * columns.weights) ** 2
        )
        blur += noise / np.maximum(np.maximum(values, np.sqrt(noise)), 1e-300)
        kept = request.count_needed(values**2 / columns.total_variance, most)
        if (noise > 100 * allowed_error(columns.precision) * values**2)[:kept].any():
            raise ConvergenceError(
                "fit kept its rows only as accurately as its own settings needed, and these need "
                "more; fit again, or give the first rows to partial_fit too"
            )
    return Estimate(values[:most], axes[:most], blur[:most], route)
