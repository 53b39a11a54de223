"""PCA by Lanczos on the data itself, centred inside each product and so never copied or densified.

(X − 1·meanᵀ)·v is X·v minus one number, and its transpose times u is Xᵀu minus a multiple of the
mean. This serves sparse data, and dense data so large that its covariance would cost more.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import inputs
from ..primitives.blas.forms import Callback, Centered, CenteredTranspose
from ..primitives.blas.vectors import allocate_vectors, norm
from ..primitives.boundary.copying import unit_for
from ..primitives.factor.gram_schmidt import orthogonalize
from ..primitives.operators.linear_map import LinearMap, Matrix
from ..primitives.operators.wrapping import wrap_matrix
from ..primitives.runtime.jit import interruptible, kernel
from ..primitives.runtime.threads import ALONE
from ..primitives.simd.lanes import Array, zeros
from ..singular.truncated import compute_leading_triplets
from .columns import Columns, Request, along
from .sources import chunks
from .spectrum import Estimate

_TOL = 1e-10
_MOST_MEASURED = 200
_BIASED_SUMS = 10  # Errors do not average out in a sum of equal terms, as sparse columns often are.
_FAR_FROM_ZERO = 100  # A mean of this many deviations would cancel too many digits in a product.


class Implicit(NamedTuple):
    """X as products with it and with its transpose. They leave no summary to add rows to."""

    matrix: LinearMap
    columns: Columns
    summary: None = None


def center_sparse(table: Any, request: Request) -> Implicit:
    """X for a SciPy sparse matrix."""
    inputs.as_numbers(np.empty(0, table.dtype), "X")
    table = table if table.format in ("csr", "csc") else table.tocsr()
    if not table.has_canonical_format:  # Repeated entries would be squared separately.
        table = table.copy()
        table.sum_duplicates()
    n, d = table.shape
    owners = table.indices  # The column of each stored entry.
    if table.format == "csc":
        owners = np.repeat(np.arange(d), np.diff(table.indptr))
    peaks, sums, filled = _column_totals(owners, table.data, d, n)
    if not np.isfinite(sums).all():
        inputs.require_finite(table, "X")
    unit, mean = unit_for(peaks), sums * request.center
    squares, drift = _column_squares(owners, table.data, mean, 1 / unit)
    squares += (n - filled) * (mean / unit) ** 2
    drift -= (n - filled) * mean / unit
    correction = drift / n * unit * request.center  # The deviations show how `mean` was rounded.
    first_mean, mean = mean, mean + correction
    if request.center:
        squares = np.maximum(squares - drift**2 / n, 0.0)
    columns = Columns(n, mean, unit, squares, inputs.precision_of(table), request)

    # Only a column without zeros can lie far from zero, so it can be shifted and stay as sparse.
    shift = np.where((filled == n) & (np.abs(mean) > _FAR_FROM_ZERO * columns.spreads), mean, 0.0)
    if shift[columns.varying].any():
        table = type(table)((table.data - shift[owners], table.indices, table.indptr), table.shape)
    else:
        shift[:] = 0.0
    remainder = (first_mean - shift) + correction  # Keeps the digits that `mean` has no room for.
    return _centered(_wrap_table(table), remainder, unit, columns)


def center_dense(table: Array, request: Request) -> Implicit | None:
    """The same for an array, or None if a large mean or its layout rules this route out."""
    n, d = table.shape
    data = _wrap_table(table)
    shares = allocate_vectors(1, n)[0]
    shares[:n] = request.center / n
    with np.errstate(all="ignore"):
        mean = data.adjoint.multiply(shares)[:d]
        squares = sum(((rows - mean) ** 2).sum(axis=0) for _, rows in chunks(table, 1 << 16))
    underflowed = (squares < 1e-250) & ((squares > 0) | (mean != 0))
    in_range = np.isfinite(squares).all() and not underflowed.any()
    if isinstance(data.forward, Callback) or not in_range or not np.any(squares):
        return None
    columns = Columns(n, mean, np.ones(d), np.asarray(squares), inputs.precision_of(table), request)
    if (np.abs(mean) > _FAR_FROM_ZERO * np.sqrt(squares / n)).any():
        return None
    return _centered(data, mean, np.ones(d), columns)


def _wrap_table(table: Matrix) -> LinearMap:
    inputs.require_real(table, "PCA")
    return wrap_matrix(table, square=False)


def _centered(data: LinearMap, mean: Array, unit: Array, columns: Columns) -> Implicit:
    n, d = data.shape
    padded_mean, weights = allocate_vectors(2, d)
    padded_mean[:d], weights[columns.varying] = mean, columns.weights / unit[columns.varying]
    forward = Centered(data.forward, padded_mean, weights, n)
    backward = CenteredTranspose(data.backward, padded_mean, weights, n)
    return Implicit(replace(data, forward=forward, backward=backward), columns)


def by_lanczos(X: Implicit, request: Request) -> Estimate:
    """The leading singular values and axes."""
    matrix, columns, (n, d) = X.matrix, X.columns, X.matrix.shape
    varying, most = columns.varying, min(n - request.center, len(columns.varying))
    for k in request.growing_counts(most):
        left, values, axes = compute_leading_triplets(matrix, k, _TOL)
        if request.count_needed(values**2 / columns.total_variance, most) <= k:
            break
    # A null vector may point along a constant column, which `as_components` adds by itself.
    axes = axes[values > 0] if len(varying) < d else axes
    beyond = _beyond(matrix, left, values[: len(axes)], axes, columns) if k < most else 0.0
    blur = np.zeros(k)
    blur[: len(axes)] = _BIASED_SUMS * columns.summing * along(axes[:, varying], columns.lengths)
    return Estimate(values, axes[:, varying], blur, "lanczos", k == most, beyond)


def _beyond(matrix: LinearMap, left: Array, values: Array, axes: Array, columns: Columns) -> float:
    """The sum of the other squared singular values: of each column, what the axes leave.

    For a long column that they all but explain, the subtraction cancels, and a product measures it.
    """
    squares, (k, d) = columns.lengths**2, axes.shape
    known = allocate_vectors(k, d)
    known[:, :d] = axes
    if values @ values > (1 - 1e-6) * columns.total_variance:
        # An axis is right to ε in each entry, which in a short column may be all there is. Xᵀu is
        # right to each column's own size.
        u = allocate_vectors(1, len(left))[0]
        for i in range(k):
            u[: len(left)] = left[:, i]
            axis = matrix.adjoint.multiply(u)
            orthogonalize(ALONE, known[:i], axis, np.inf)
            if length := norm(axis):
                known[i] = axis / length
    explained = np.einsum("ij,i->j", known[:, :d] ** 2, values**2)[columns.varying]
    parts = np.maximum(squares - explained, 0.0)
    for j in np.argsort(-squares)[:_MOST_MEASURED]:
        if squares[j] <= 1e4 * parts.sum():
            break
        x = allocate_vectors(1, d)[0]
        x[columns.varying[j]] = 1.0
        orthogonalize(ALONE, known, x, np.inf)
        parts[j] = norm(matrix.multiply(x)) ** 2
    # Rounding counts only along the directions that are left, not along the axes.
    outside = np.maximum(1 - np.einsum("ij,ij->j", known, known)[columns.varying], 0.0)
    rounding = columns.rounding + _BIASED_SUMS * columns.summing * columns.lengths
    return float(parts.sum()) if parts.sum() > outside @ rounding**2 else 0.0


@interruptible
@kernel
def _column_totals(owners: Array, entries: Array, d: int, n: int) -> tuple[Array, Array, Array]:
    """Each column's largest magnitude, mean, and number of stored entries."""
    totals = zeros((d, 4), np.float64)
    share = 1 / n
    for k in range(len(entries)):
        column, entry = totals[np.uint64(owners[k])], np.float64(entries[k])
        column[0] = max(column[0], abs(entry))
        column[1] += entry * share
        column[2] += 1
    return totals[:, 0], totals[:, 1], totals[:, 2]


@interruptible
@kernel
def _column_squares(
    owners: Array, entries: Array, mean: Array, factor: Array
) -> tuple[Array, Array]:
    """Over each column's stored entries, the sums of y² and of y, for y = (x − mean)·factor."""
    totals = zeros((len(mean), 2), np.float64)
    for k in range(len(entries)):
        j = np.uint64(owners[k])
        deviation = (entries[k] - mean[j]) * factor[j]
        totals[j, 0] += deviation * deviation
        totals[j, 1] += deviation
    return totals[:, 0], totals[:, 1]
