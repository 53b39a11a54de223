"""Applying a decomposition to rows: their scores, and the rows that scores stand for."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import inputs
from ..inputs import Array
from ..primitives.simd.lanes import binade
from . import blocks
from .algorithm import project
from .decomposition import Decomposition
from .sources import chunks, is_dask, numeric_rows

_NEAR_ZERO = 8  # A mean within this many deviations can be subtracted after the product.
_SCALED_ENTRIES = 1 << 19  # A chunk that is copied in order to scale it.


def unit_rows(rows: Array) -> Array:
    """The rows scaled to length 1. A row of zeros stays as it is."""
    rows = np.ascontiguousarray(rows, inputs.result_type(rows))
    with np.errstate(all="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        scaled = rows / lengths[:, None]
        extreme = np.flatnonzero(~((lengths > 1e-15) & (lengths < np.inf)))
        for i in extreme:  # Their squares left the range of the type.
            row = rows[i] / (np.abs(rows[i]).max() or 1.0)
            scaled[i] = row / (np.sqrt(row @ row) or 1.0)
    return scaled


class Projection:
    """scores = (X − mean) @ weights, a chunk of rows at a time, and the way back.

    With `unit_length`, each row is scaled to length 1 before that, and its scores after.
    """

    def __init__(self, fit: Decomposition, whiten: bool, unit_length: bool = False) -> None:
        self.fit, self.whiten, self.unit_length = fit, whiten, unit_length
        self.stretch = fit.deviations if whiten else np.ones(len(fit.deviations))
        self._plans: dict[Any, tuple[Array, Array]] = {}

    @cached_property
    def weights(self) -> Array:
        """Worked out when first needed, since reading an attribute does not need them."""
        return project(self.fit, self.whiten)

    def scores(self, table: Any) -> Any:
        """An array, or a lazy Dask array for a Dask array."""
        k = len(self.stretch)
        if is_dask(table):
            return _lazily(self.scores, table, k)
        if inputs.is_sparse(table) and not self.unit_length:
            return self._sparse_scores(table)
        out = np.empty(0)
        for top, given in chunks(table, _SCALED_ENTRIES if self.unit_length else None):
            rows = blocks.for_kernels(unit_rows(given) if self.unit_length else given)
            if top == 0:
                out = np.empty((table.shape[0], k), rows.dtype)
            scores = out[top : top + len(rows)]
            if scores.size:
                blocks.project(rows, *self._plan(rows.dtype), scores)
            # NaN and infinity spread to every score of their row, so one column tells.
            if np.count_nonzero(np.isfinite(scores[:, :1])) < len(rows):
                inputs.require_finite(given, "X", top)
            if self.unit_length:
                scores[:] = unit_rows(scores)
        return out

    def rows(self, scores: Any) -> Any:
        """The rows that have these scores and nothing outside the kept components."""
        fit = self.fit
        if is_dask(scores):
            return _lazily(self.rows, scores, len(fit.mean))
        scores = numeric_rows(scores)
        inputs.require_finite(scores, "scores")
        dtype = inputs.result_type(scores)
        axes = fit.components * self.stretch[:, None] * fit.scale
        rows = scores.astype(dtype, copy=False) @ axes.astype(dtype)
        rows += fit.mean
        return rows

    def distances(self, table: Any) -> Array:
        """Each row's distance from its reconstruction, as one column."""
        if is_dask(table):
            return _lazily(self.distances, table, 1).compute()
        plain, parts = Projection(self.fit, whiten=False), []
        for top, rows in chunks(table, _SCALED_ENTRIES):
            inputs.require_finite(rows, "X", top)
            rows = unit_rows(rows) if self.unit_length else rows
            lost = rows - plain.rows(plain.scores(rows))
            parts.append(np.hypot.reduce(lost, axis=1, initial=0, keepdims=True))
        return np.concatenate(parts)

    def _plan(self, dtype: np.dtype[Any]) -> tuple[Array, Array]:
        """The frame and the weights. Each column is brought near 1, where float32 has room."""
        if dtype not in self._plans:
            fit, d = self.fit, len(self.fit.mean)
            frame = blocks.frame_for(d)
            unit = binade(np.where(fit.spreads > 1e-300, fit.spreads, 1.0))
            frame[blocks.ORIGIN, :d], frame[blocks.FACTOR, :d] = fit.mean, 1 / unit
            self._plans[dtype] = frame, blocks.in_strips(self.weights * unit[:, None], dtype)
        return self._plans[dtype]

    def _sparse_scores(self, table: Any) -> Array:
        mean, weights = self.fit.mean, self.weights.copy()
        far = np.flatnonzero(np.abs(mean) > _NEAR_ZERO * self.fit.spreads)
        weights[far] = 0.0
        scores = np.asarray(table @ weights) - mean @ weights
        if len(far):  # These columns have almost no zeros to lose.
            scores += (table.tocsc()[:, far].toarray() - mean[far]) @ self.weights[far]
        if not np.isfinite(scores[:, :1].sum()):
            inputs.require_finite(table, "X")
        return np.asarray(scores, inputs.result_type(table))


def _lazily(function: Any, array: Any, width: int) -> Any:
    meta = np.empty((0, 0), inputs.result_type(array))
    return array.map_blocks(function, chunks=(array.chunks[0], (width,)), meta=meta)
