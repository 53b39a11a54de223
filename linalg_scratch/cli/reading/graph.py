"""A graph as `pagerank` gets it, and building one from columns of endpoints."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import polars as pl
lazy from scipy.sparse import coo_array, csr_array

from ...inputs import Array
from .options import GraphOptions
from .rules.roles import Roles
from .table import Report


class Graph(NamedTuple):
    """`links[i, j]` is the summed weight of the links from `names[i]` to `names[j]`."""

    names: list[str]
    links: csr_array
    link_count: int
    is_weighted: bool
    is_undirected: bool
    report: Report
    header: Sequence[str] = ()


def build_graph(
    links: pl.DataFrame, roles: Roles, weights: Array | None, options: GraphOptions
) -> Graph:
    """The graph of these links, with its nodes in the order of their names."""
    node_type = pl.Categorical(pl.Categories.random())
    endpoints = [
        links[name].cast(pl.String).cast(node_type) for name in (roles.source, roles.target)
    ]
    nodes = pl.concat(column.unique() for column in endpoints).unique().sort()
    index_by_code = np.argsort(nodes.to_physical().to_numpy()).astype(np.int32)
    sources, targets = (index_by_code[column.to_physical().to_numpy()] for column in endpoints)
    is_two_way = np.full(len(links), bool(options.undirected))
    if roles.direction and options.undirected is None:
        is_two_way = (
            (links[roles.direction].str.to_lowercase() == "undirected").fill_null(False).to_numpy()
        )
    values = np.ones(len(links)) if weights is None else weights
    shape, is_reversed = (len(nodes), len(nodes)), is_two_way & (sources != targets)
    matrix = coo_array((values, (sources, targets)), shape).tocsr()
    if is_reversed.any():
        matrix += coo_array(
            (values[is_reversed], (targets[is_reversed], sources[is_reversed])), shape
        )
    report: Report = {"unused_columns": [name for name in links.columns if name not in roles]}
    names = nodes.cast(pl.String).to_list()
    return Graph(names, matrix, len(links), weights is not None, bool(is_two_way.any()), report)


def find_invalid_weight(weights: Array) -> int | None:
    """The index of the first weight that is not a finite number of 0 or more."""
    is_valid = np.isfinite(weights) & (weights >= 0)
    return None if is_valid.all() else int(is_valid.argmin())
