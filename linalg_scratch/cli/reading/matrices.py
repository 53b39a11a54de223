"""Samples or a matrix, from whatever a file holds or from the command line itself."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ... import inputs
from ..typed import is_typed, parse_matrix
from .options import ReadOptions
from .sources import Content, load_content
from .table import Table
from .text import TextFile
from .typed_tables import read_array_table, read_frame_table, to_dense
lazy from .text_tables import read_text_table

_CODE_SYNTAX = re.compile(rb"[\[/]|\xe2\x88\x9a|sqrt\(|[0-9][ij]\b|[0-9] +[-0-9.]+ *;")
_CODE_SAMPLE_SIZE = 2000
_CODE_FRAGMENT = re.compile(r"(?=.*[\[\];ij+ ])(?=.*\d)[-+\d.,;ij\[\]() ]+|\d+/\d+")


def read_data(path: Path, options: ReadOptions, names: Sequence[str] = ()) -> Table:
    """Rows of samples, by these `names` if the file can have any. A sparse file stays sparse."""
    content = load_content(path, options)
    if isinstance(content, np.ndarray) or inputs.is_sparse(content):
        table = read_table(content, options, str(path), is_matrix=False)
        if table.values.ndim != 2:
            shape = table.values.shape
            raise ValueError(f"{path} must hold rows and columns, but its shape is {shape}")
        return table
    options = options._replace(columns=names or options.columns)
    table = read_table(content, options, str(path), is_matrix=False)
    for name in {*filter(str.isdecimal, names)} - {*table.names}:  # It is no column's number.
        raise ValueError(f"{path} has no column called {name!r}; choose some with --columns")
    return table


def read_matrix(source: str, options: ReadOptions, *, dense: bool) -> Table:
    """A matrix or stack from a file, or typed as "3 1; 1 3". Unless `dense`, it may be sparse."""
    if source != "-" and not os.path.exists(source):
        if not is_typed(source):
            raise ValueError(f'{source} is no file, and no matrix like "3 1; 1 3"')
        return read_array_table(parse_matrix(source), options, "the matrix")
    content = load_content(Path(source), options)
    has_layout_options = options.separator or options.skip_lines.ranges
    if isinstance(content, TextFile) and not has_layout_options:
        if _CODE_SYNTAX.search(content.content[:_CODE_SAMPLE_SIZE]):
            with suppress(ValueError):
                content = parse_matrix(content.content.decode())
    table = read_table(content, options, source, is_matrix=True)
    if isinstance(content, TextFile) and not (options.columns or options.exclude):
        for name, cells in table.labels.items():
            if _CODE_FRAGMENT.fullmatch(cells[-1]):
                raise ValueError(
                    f"{source}, column {name!r}: {cells[-1]!r} is not a number; correct it, or "
                    "--exclude the column"
                )
    return table._replace(values=to_dense(table.values, "pass -k")) if dense else table


def read_table(content: Content, options: ReadOptions, name: str, *, is_matrix: bool) -> Table:
    """The table in a file's content, whatever its format."""
    if isinstance(content, TextFile):
        return read_text_table(content, options, is_matrix=is_matrix)
    if isinstance(content, np.ndarray) or inputs.is_sparse(content):
        return read_array_table(content, options, name)
    return read_frame_table(content, options, name)
