"""A table from an array or a typed frame. The types say which columns are data."""

import numpy as np
lazy import polars as pl
lazy from scipy.sparse import csr_array

from ... import inputs
from ...frames import as_frame, to_array
from ...inputs import Array
from .columns import deduplicate_names, select_columns
from .numbers import parse_missing_codes
from .options import ReadOptions
from .rules.columns import IDENTIFIER_HEADING
from .table import Table, describe_missing_value


def read_array_table(values: Array | csr_array, options: ReadOptions, file_name: str) -> Table:
    """The columns are called x1, x2 and so on. A stack of matrices is returned as it is."""
    require_no_text_options(options, file_name)
    if values.ndim != 2:
        return Table(values, [], [], False, {})
    values = values.T if options.transpose else values
    indices = {f"x{j + 1}": j for j in range(values.shape[1])}
    names = [*indices]
    used, label_names, unused = (
        select_columns(names, names, options, file_name) if names else ([], [], [])
    )
    labels = {name: pl.Series(to_dense(values[:, [indices[name]]])[:, 0]) for name in label_names}
    if used != names:
        values = values[:, [indices[name] for name in used]]
    return _handle_missing(Table(values, used, names, False, labels, unused), options, file_name)


def read_frame_table(frame: pl.DataFrame, options: ReadOptions, file_name: str) -> Table:
    """Columns of a numeric type are data, except integers under a heading such as `id`."""
    require_no_text_options(options, file_name)
    numeric_names = [
        name
        for name, dtype in frame.schema.items()
        if dtype.is_numeric() and not (dtype.is_integer() and IDENTIFIER_HEADING.fullmatch(name))
    ]
    if options.transpose:
        frame = _transpose_frame(frame, numeric_names, file_name)
        numeric_names = frame.columns[1:]
    used, label_names, unused = select_columns(frame.columns, numeric_names, options, file_name)
    for name in used:
        if not frame.schema[name].is_numeric():
            raise ValueError(f"{file_name}: column {name!r} is not typed as numbers")
    labels = {name: frame[name] for name in label_names}
    table = Table(to_array(as_frame(frame[used])), used, frame.columns, True, labels, unused)
    table = _handle_missing(table, options, file_name)
    for i, j in (
        np.argwhere(~np.isfinite(table.values))[:1] if not np.isfinite(table.values).all() else ()
    ):
        value = table.values[i, j]
        message = (
            describe_missing_value(options.drop_missing)
            if np.isnan(value)
            else f"{value} is not finite"
        )
        raise ValueError(f"{file_name}, row {i + 1}, column {used[j]!r}: {message}")
    return table


def _transpose_frame(frame: pl.DataFrame, numeric_names: list[str], file_name: str) -> pl.DataFrame:
    """The one label column, if there is one, gives the new headings."""
    label_names = [name for name in frame.columns if name not in {*numeric_names}]
    if len(label_names) > 1 or not numeric_names:
        raise ValueError(
            f"{file_name}: --transpose needs columns of numbers and at most one of labels"
        )
    headings = [f"x{i + 1}" for i in range(len(frame))]
    if label_names:
        headings = frame[label_names[0]].cast(pl.String).fill_null("").to_list()
    corner, *headings = deduplicate_names(["row", *headings])
    return frame[numeric_names].transpose(
        include_header=True, header_name=corner, column_names=headings
    )


def _handle_missing(table: Table, options: ReadOptions, file_name: str) -> Table:
    """Drop the rows with NaN or one of `--na-values`, if `--drop-missing` is given."""
    values, codes = table.values, parse_missing_codes(options.na_values)
    if not (options.drop_missing or codes):
        return table
    is_missing = values != values
    for code in codes:
        is_missing = is_missing + (values == code)
    is_complete = is_missing.sum(axis=1) == 0
    if is_complete.all():
        return table
    if not options.drop_missing:
        message = describe_missing_value(options.drop_missing)
        raise ValueError(f"{file_name}, row {is_complete.argmin() + 1}: {message}")
    labels = {name: cells.filter(is_complete) for name, cells in table.labels.items()}
    dropped_count = int((~is_complete).sum())
    return table._replace(
        values=values[np.flatnonzero(is_complete)], labels=labels, dropped_count=dropped_count
    )


def require_no_text_options(options: ReadOptions, file_name: str) -> None:
    """An option that would change the rows of a text file must not be ignored silently."""
    if options.skip_lines.ranges:
        raise ValueError(f"{file_name} has no lines; leave out --skip-lines")
    if options.decimal == ",":
        raise ValueError(f"the numbers of {file_name} have no decimal mark; leave out --decimal")


def to_dense(values: Array | csr_array, advice: str = "") -> Array:
    """A sparse matrix as an array, if that fits in memory."""
    if isinstance(values, np.ndarray):
        return values
    inputs.require_memory(24 * values.shape[0] * values.shape[1], values.shape, advice)
    return values.toarray()
