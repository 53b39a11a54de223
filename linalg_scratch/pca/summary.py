"""A summary of any number of rows that holds all PCA needs, and that merges with another.

`fit`, `partial_fit` and Dask all build one of these and decompose it. Beside the count and the
mean, it holds the scatter matrix Σ (x − mean)(x − mean)ᵀ in two parts:

    scatter = gram + Σ rowsᵀ·rows

`rows` are centred rows as they came, or the R of their QR factorisation: nothing was squared, so
small variances are intact. Squaring is several times faster, and a batch goes into `gram` when
that provably loses nothing. Two summaries merge by adding both parts, and one more row for the
distance between their means (Chan, Golub and LeVeque).
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .. import inputs
from ..eigen.symmetric.dense import eigh
from ..primitives.boundary.copying import unit_for
from ..primitives.factor.cholesky import cholesky
from ..primitives.simd.lanes import EPS, Array
from ..singular.dense import svd
from ..singular.tall import triangular_factor
from . import blocks
from .blocks import FACTOR, OFFSET, ORIGIN

_SAFETY = 0.1  # A lossless Gram matrix may use this part of the error allowed.


def allowed_error(precision: float) -> float:
    """The relative error allowed in a variance, for input of this precision."""
    return 1e-8 if precision < 1e-10 else 1e-3


def gram_noise(columns: int, eps: float) -> float:
    """A generous estimate of the rounding in a Gram matrix with a unit diagonal, as a norm."""
    return 2 * (12 + math.sqrt(columns)) * eps


@dataclass(frozen=True)
class Summary:
    """The mean is origin + offset. Column j of `gram` and `rows` is in units of `unit[j]`.

    `precision` is that of the input. Where rows were squared without checking, `doubt` holds each
    column's sum of squares times the precision of that arithmetic.
    """

    count: int
    origin: Array
    offset: Array
    unit: Array
    precision: float
    gram: Array | None = None
    rows: tuple[Array, ...] = ()
    doubt: Any = 0.0

    @property
    def mean(self) -> Array:
        """The mean of each column."""
        return np.asarray(self.origin + self.offset)

    def all_rows(self) -> Array | None:
        """`rows` as one array."""
        return np.concatenate(self.rows) if len(self.rows) > 1 else next(iter(self.rows), None)

    def merge(self, other: Summary) -> Summary:
        """The summary of both sets of rows."""
        count = self.count + other.count
        apart = (other.origin - self.origin) + (other.offset - self.offset)
        unit = np.maximum(np.maximum(self.unit, other.unit), unit_for(np.abs(apart)))
        first, second = self.in_units(unit), other.in_units(unit)
        grams = [part.gram for part in (first, second) if part.gram is not None]
        gram = sum(grams[1:], grams[0]) if grams else None
        link = apart / unit * math.sqrt(self.count * other.count / count)
        rows, doubt = (*first.rows, *second.rows, link[None]), first.doubt + second.doubt
        offset = self.offset + apart * (other.count / count)
        precision = max(self.precision, other.precision)
        return Summary(count, self.origin, offset, unit, precision, gram, rows, doubt).compacted()

    def in_units(self, unit: Array) -> Summary:
        """The same summary in other units."""
        if np.array_equal(unit, self.unit):
            return self
        factor = self.unit / unit
        gram = None if self.gram is None else self.gram * factor * factor[:, None]
        rows = tuple(part * factor for part in self.rows)
        return replace(self, unit=unit, gram=gram, rows=rows, doubt=self.doubt * factor**2)

    def about_zero(self) -> Summary:
        """The summary whose scatter is Σ x·xᵀ, for PCA without centring."""
        wider = self.in_units(np.maximum(self.unit, unit_for(np.abs(self.mean))))
        link = self.mean / wider.unit * math.sqrt(self.count)
        return replace(wider, rows=(*wider.rows, link[None]))

    def compacted(self) -> Summary:
        """Fold the rows up once there are many more of them than columns."""
        d = len(self.unit)
        if sum(map(len, self.rows)) <= 4 * d + 64:
            # Few long arrays, or merging row by row would take quadratic time.
            if len(self.rows) > 32:
                return replace(self, rows=(np.concatenate(self.rows),))
            return self
        rows = np.concatenate(self.rows)
        gram = blocks.gram(blocks.for_kernels(rows), blocks.frame_for(d), np.float64)
        if _is_lossless(gram, self.precision):
            return replace(self, gram=gram if self.gram is None else gram + self.gram, rows=())
        return replace(self, rows=(factor_sorted_rows(rows),))

    def anonymous(self) -> Summary:
        """The same summary, made of nothing but the mean and the whole scatter matrix.

        `origin` is a row of the data, and `rows` may be. Even a triangular factor can keep one,
        and so can the split between `gram` and `rows`.
        """
        mean, rows = self.mean, self.all_rows()
        moved = replace(self, origin=mean, offset=(self.origin - mean) + self.offset)
        if rows is None:
            return moved
        if self.gram is not None:
            if _is_lossless(whole := self.gram + rows.T @ rows, self.precision):
                return replace(moved, gram=whole, rows=())
            rows = np.concatenate([square_root(self.gram), rows])
        lengths = np.sqrt(np.einsum("ij,ij->j", rows, rows))  # Short columns keep their digits.
        _, values, axes = svd(factor_sorted_rows(rows / np.where(lengths, lengths, 1.0)), False)
        return replace(moved, gram=None, rows=((values[:, None] * axes * lengths)[: self.count],))


def factor_sorted_rows(rows: Array) -> Array:
    """`triangular_factor`, with the largest rows first so that they do not hide the others.

    The row for the distance between two batches can be far larger than the rest.
    """
    if len(rows) <= rows.shape[1]:
        return rows
    return triangular_factor(rows[np.argsort(-np.abs(rows).max(axis=1), kind="stable")])


def square_root(gram: Array) -> Array:
    """Rows whose Gram matrix this is. A column may be zero in this part of the summary."""
    lengths = np.sqrt(gram.diagonal())
    divisors = np.where(lengths > 0, lengths, 1.0)
    correlation = gram / divisors / divisors[:, None]
    np.fill_diagonal(correlation, 1.0)
    root = cholesky(correlation)
    if root is None:
        values, vectors = eigh(correlation, "L")
        root = np.sqrt(np.maximum(values, 0.0))[:, None] * vectors.T
    return root * lengths


def summarize(rows: Array, first_row: int = 0, careful: bool = True) -> Summary:
    """The summary of a block of rows. Without `careful`, tall data is squared unchecked."""
    n, d = rows.shape
    precision, rows = inputs.precision_of(rows), blocks.for_kernels(rows)
    frame, finite = blocks.measure(rows)
    if not finite:
        inputs.require_finite(rows, "X", first_row)
        raise LinAlgError("a column of X spans more than the range of float64; scale it down")
    origin, offset, unit = frame[ORIGIN, :d], frame[OFFSET, :d], 1 / frame[FACTOR, :d]
    if n > (2 * d if careful else d):
        gram = blocks.gram(rows, frame, np.float64 if careful else rows.dtype)
        if not careful or _is_lossless(gram, precision):
            doubt = 0.0 if careful else precision * gram.diagonal()
            return Summary(n, origin, offset, unit, precision, gram, (), doubt)
        height = max(8 * d, (1 << 20) // d)
        parts = (blocks.centered(rows[top : top + height], frame) for top in range(0, n, height))
        kept = triangular_factor(np.concatenate([*map(triangular_factor, parts)]))
    else:
        kept = blocks.centered(rows, frame)
    return Summary(n, origin, offset, unit, precision, None, (kept,))


def _is_lossless(gram: Array, precision: float) -> bool:
    """Whether rounding has changed every eigenvalue by a negligible part of itself.

    It has if the matrix, scaled to a unit diagonal, has no eigenvalue near its noise. That then
    stays true under any scaling of the columns, and in any sum with other scatter matrices.
    """
    lengths = np.sqrt(gram.diagonal())
    varying = np.flatnonzero(lengths)
    correlation = gram[np.ix_(varying, varying)] / lengths[varying] / lengths[varying, None]
    floor = gram_noise(len(gram), EPS) / (_SAFETY * allowed_error(precision))
    np.fill_diagonal(correlation, 1 - floor)
    return cholesky(correlation) is not None
