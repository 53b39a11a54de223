"""A graph from any file: a list of links, or a matrix of their weights."""

from pathlib import Path

import numpy as np
lazy import polars as pl
lazy from scipy.sparse import csr_array, triu

from ... import inputs
from ...frames import UNNAMED_INDEX
from ...inputs import Array
from .edges import read_edge_list
from .graph import Graph, build_graph, find_invalid_weight
from .matrices import read_table
from .options import GraphOptions, ReadOptions
from .rules.roles import find_roles
from .sources import load_content
from .table import Table
from .text import TextFile
from .typed_tables import require_no_text_options


def read_graph(path: Path, read_options: ReadOptions, options: GraphOptions) -> Graph:
    """Text, a frame or a narrow array lists links, and any other array is a matrix."""
    content, name = load_content(path, read_options), str(path)
    if not options.adjacency:
        if isinstance(content, TextFile):
            if read_options.transpose:
                raise ValueError("--transpose applies to an array, or with --adjacency")
            return read_edge_list(content, read_options, options)
        require_no_text_options(read_options, name)
        if isinstance(content, pl.DataFrame):
            return _read_typed_links(content, True, options, name)
        if isinstance(content, np.ndarray) and content.ndim == 2:
            inputs.require_real(content, "pagerank")
            links = _orient_links(content, read_options.transpose, bool(options.endpoints), name)
            if links is not None:
                frame = pl.from_numpy(
                    links, [f"x{j + 1}" for j in range(links.shape[1])], orient="row"
                )
                options = options._replace(endpoints=options.endpoints or ["1,2"])
                return _read_typed_links(frame, False, options, name)
    if options.weight is not None or options.endpoints:
        raise ValueError(f"{path} is read as a matrix of weights, so it has no columns to choose")
    return _build_from_adjacency(read_table(content, read_options, name, is_matrix=True), options)


def _orient_links(array: Array, transpose: bool, has_endpoints: bool, name: str) -> Array | None:
    """The array with a link in each row, or None if it is a matrix of weights.

    Two or three columns list links, and so do two rows. A shape that allows two readings raises.
    """
    array = array.T if transpose else array
    (m, n), is_explicit = array.shape, transpose or has_endpoints
    if has_endpoints or (n in (2, 3) and m != n and (is_explicit or m != 2)):
        return array
    if m == 2 and n > 3:
        return array.T
    if (m, n) == (2, 3):
        raise ValueError(
            f"{name} may hold two weighted links (--columns 1,2), or a row of sources above a row "
            "of targets (--transpose)"
        )
    if m == n in (2, 3) and not (array[:, :2] % 1).any() and array[:, 2:].all():
        raise ValueError(
            f"{name} may be a matrix or a list of links; pass --adjacency or --columns 1,2"
        )
    return None


def _read_typed_links(
    links: pl.DataFrame, has_names: bool, options: GraphOptions, name: str
) -> Graph:
    links = (
        links.select(column for column in links.columns if not UNNAMED_INDEX.fullmatch(column))
        if has_names
        else links
    )
    if links.is_empty():
        raise ValueError(f"{name} has no links")
    roles = find_roles(links, has_names, options, name)
    for role in roles.source, roles.target:
        column = links[role].fill_nan(None) if links[role].dtype.is_float() else links[role]
        for index in column.is_null().arg_true()[:1]:
            raise ValueError(f"{name}, row {index + 1}, column {role!r}: the node is missing")
        if column.dtype.is_float():  # An array with weights stores its node numbers as floats.
            column = column.cast(pl.String).str.strip_suffix(".0")
        links = links.with_columns(column)
    weights = None
    if roles.weight is not None:
        weights = links[roles.weight].cast(pl.Float64, strict=False).to_numpy()
        if (index := find_invalid_weight(weights)) is not None:
            raise ValueError(
                f"{name}, row {index + 1}: the weight {links[roles.weight][index]!r} is not a "
                "number of 0 or more; correct it, or pass --unweighted"
            )
    return build_graph(links, roles, weights, options)


def _build_from_adjacency(table: Table, options: GraphOptions) -> Graph:
    weights = table.values
    inputs.require_shape(weights.shape, square=True)
    for cells in table.labels.values():  # The rows may be in another order than the columns.
        row_names = cells.cast(pl.String).fill_null("").to_list()
        if sorted(row_names) == sorted(table.columns):
            weights = weights[np.argsort(row_names)[np.argsort(np.argsort(table.columns))]]
            break
    links = csr_array(
        weights if options.weighted else weights != 0, dtype=np.result_type(weights.dtype, float)
    )
    names = table.columns if table.has_names else [str(i + 1) for i in range(links.shape[0])]
    link_count = links.nnz
    if options.undirected and (links != links.T).nnz:
        links = links + triu(links, 1).T + triu(links.T, 1)
    return Graph(
        names, links, link_count, options.weighted, bool(options.undirected), table.build_report()
    )
