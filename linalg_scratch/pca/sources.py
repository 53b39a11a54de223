"""Reading a table of any kind a chunk of rows at a time, so that it is never copied whole."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
lazy from dask.delayed import delayed

from .. import frames, inputs
from ..inputs import Array
from .summary import Summary, summarize

_VIEW_ENTRIES = 1 << 25  # A chunk that is read in place, twice; a disk cache holds it.
_COPY_ENTRIES = 1 << 19  # A chunk that must be converted first.
_FAN_IN = 4


def is_dask(table: Any) -> bool:
    """Whether this is a Dask array, without importing Dask to find out."""
    return hasattr(table, "__dask_graph__") and hasattr(table, "numblocks")


def as_table(table: Any, name: str = "X") -> Any:
    """Something two-dimensional that can be sliced by rows, or a Dask array of whole rows."""
    if (frame := frames.as_frame(table)) is not None:
        if not hasattr(frame, "__dask_graph__"):
            return frame
        table = frame.map_partitions(numeric_rows, meta=numeric_rows(frame._meta))
    elif isinstance(table, (np.ma.MaskedArray, np.matrix)) or not hasattr(table, "shape"):
        table = inputs.as_numbers(table, name)
    elif is_dask(table) and table.ndim == 2 and table.numblocks[1] > 1:
        table = table.rechunk({1: -1})
    if len(table.shape) != 2:
        raise ValueError(
            f"{name} must have a row for each sample and a column for each feature, "
            f"but its shape is {table.shape}. "
            "Reshape your data: reshape(-1, 1) for one feature, (1, -1) for one sample"
        )
    if getattr(getattr(table, "dtype", None), "kind", "") == "c":
        inputs.require_real(table, "PCA")
    return table


def in_order(table: Any, names: Array | None, count: int) -> Any:
    """`as_table`, with the columns that a model was fitted on, in that order."""
    given, table = None if names is None else frames.column_names(table), as_table(table)
    if names is not None and given is not None and list(given) != list(names):
        missing, unknown = Counter(names) - Counter(given), Counter(given) - Counter(names)
        if missing or unknown:
            raise ValueError(
                f"the columns differ from those fitted: missing {list(missing)}, "
                f"unknown {list(unknown)}"
            )
        if len(set(names)) < len(names):
            raise ValueError(
                "the columns are in another order, and repeated names make it ambiguous"
            )
        place = {name: j for j, name in enumerate(given)}
        return getattr(table, "iloc", table)[:, [place[name] for name in names]]
    if table.shape[1] != count:
        raise ValueError(
            f"X has {table.shape[1]} features, but PCA is expecting {count} features as input"
        )
    return table


def chunks(table: Any, entries: int | None = None) -> Iterator[tuple[int, Array]]:
    """Pairs of a first row's number and the numeric rows from there on."""
    n, d = table.shape
    if n * d < (entries or _COPY_ENTRIES) and hasattr(table, "__array__"):
        yield 0, numeric_rows(table)  # Slicing would take a good part of a small call.
        return
    if entries is None:
        contiguous = isinstance(table, np.ndarray) and table.flags.c_contiguous
        in_place = contiguous and table.dtype in (inputs.FLOAT64, inputs.FLOAT32)
        entries = _VIEW_ENTRIES if in_place else max(_COPY_ENTRIES, 4 * d * d)
    count = max(1, min(n, n * d // entries))
    table = table.tocsr() if inputs.is_sparse(table) else getattr(table, "iloc", table)
    for i in range(count):
        top = n * i // count
        yield top, numeric_rows(table[top : n * (i + 1) // count], top)


def numeric_rows(rows: Any, top: int = 0) -> Array:
    """A chunk as a real array. An error names the entry, or a data frame's column."""
    array = inputs.as_numbers(rows.toarray() if inputs.is_sparse(rows) else rows, "X", top)
    inputs.require_real(array, "PCA")
    return array


def summarize_table(table: Any, careful: bool) -> Summary | None:
    """The summary of all the rows; None if there are none."""
    if is_dask(table):
        return _summarize_in_a_tree(table)
    n, d = table.shape
    if n == 0:
        return None
    advice = 'for a few components, solver="lanczos" needs less'
    inputs.require_memory(32 * d * min(n, d), (n, d), advice)
    return reduce(Summary.merge, (summarize(rows, top, careful) for top, rows in chunks(table)))


def _summarize_in_a_tree(array: Any) -> Summary | None:
    """Each block is summarised where it lies, in one pass, and summaries merge a few at a time."""
    tops = np.nan_to_num(np.cumsum([0, *array.chunks[0]])).astype(int).tolist()
    blocks = zip(array.to_delayed().ravel(), tops, strict=False)
    level = [delayed(_summarize_block, pure=True)(block, top) for block, top in blocks]
    while len(level) > 1:
        groups = (level[i : i + _FAN_IN] for i in range(0, len(level), _FAN_IN))
        level = [delayed(_merge_all, pure=True)(*group) for group in groups]
    return level[0].compute()


def _summarize_block(block: Any, top: int) -> Summary | None:
    return summarize(numeric_rows(block, top), top) if block.shape[0] else None


def _merge_all(*summaries: Summary | None) -> Summary | None:
    present = [summary for summary in summaries if summary is not None]
    return reduce(Summary.merge, present) if present else None
