"""The centred table X, which is never formed: it is summarised, or centred inside each product."""

from typing import Any

import numpy as np

from .. import inputs
from . import sources
from .columns import Columns, Request
from .implicit import Implicit, center_dense, center_sparse
from .summary import Summary

SPARSE_SOLVERS = ("auto", "lanczos", "covariance")
_TOO_LARGE_TO_SQUARE = 6000  # Rows and columns from which a few products beat the covariance.


class Summarized:
    """X as XᵀX = gram + rowsᵀ·rows, over the columns that vary. Either part may be None.

    Where rows were squared unchecked, they are `doubted`, and the `table` can be read again.
    """

    def __init__(self, summary: Summary, request: Request, table: Any = None) -> None:
        self.request, self.table = request, table
        self._take(summary)

    def read_carefully(self) -> None:
        """Summarise the table again, this time squaring only what provably loses nothing."""
        table, self.table = self.table, None
        self._take(_summary_of(table, self.request, careful=True))

    def _take(self, summary: Summary) -> None:
        self.summary, mean, request = summary, summary.mean, self.request
        summary = summary if request.center else summary.about_zero()
        gram, rows = summary.gram, summary.all_rows()
        squares: Any = 0.0 if rows is None else np.einsum("ij,ij->j", rows, rows)
        squares = squares if gram is None else squares + gram.diagonal()
        columns = Columns(summary.count, mean, summary.unit, squares, summary.precision, request)
        varying, weights = columns.varying, columns.weights
        everything = len(varying) == len(mean)
        if gram is not None:
            gram = (gram if everything else gram[varying][:, varying]) * weights
            gram *= weights[:, None]
        if rows is not None:
            rows = (rows if everything else rows[:, varying]) * weights
        self.columns, self.doubt = columns, summary.doubt
        self.doubted = bool(np.count_nonzero(summary.doubt))
        self.gram: Any = gram
        self.rows: Any = rows


def center(table: Any, request: Request) -> Summarized | Implicit:
    """X for a table, or for the summary of the batches that `partial_fit` has seen."""
    if isinstance(table, Summary):
        return Summarized(table, request)
    if not sources.is_dask(table):
        request.require_enough(*table.shape)
    if inputs.is_sparse(table) and request.solver != "covariance":  # That takes dense chunks.
        inputs.choice("solver, for sparse input,", request.solver, SPARSE_SOLVERS)
        return center_sparse(table, request)
    if isinstance(table, np.ndarray) and _lanczos_on_data(table.shape, request):
        if implicit := center_dense(table, request):
            return implicit
    careful = request.solver not in ("auto", "covariance")
    return Summarized(_summary_of(table, request, careful), request, table)


def _summary_of(table: Any, request: Request, careful: bool) -> Summary:
    summary = sources.summarize_table(table, careful)
    request.require_enough(summary.count if summary else 0, table.shape[1])  # Dask knows only now.
    assert summary is not None
    return summary


def _lanczos_on_data(shape: tuple[int, ...], request: Request) -> bool:
    if request.solver == "auto":
        return min(shape) >= _TOO_LARGE_TO_SQUARE and request.wants_few(min(shape) // 5)
    return request.solver == "lanczos" and min(shape) >= _TOO_LARGE_TO_SQUARE // 3
